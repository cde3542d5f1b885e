"""Writing into a folder loses nothing: neither the user's files nor, after a fault, the previous result."""

import itertools
import json
import os
import shutil
import signal
import sys
import time
import tracemalloc
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.errors import InputError
from cuspid.storage.folder import LOCK, read_whole, settle
from cuspid.storage.manifest import OF_RESULT as MANIFEST
from cuspid.storage.writer import check_replaceable, replacing
from tests.support import faults

OLD = {"record.json": "old", "teeth/11": "old", "teeth/12": "old", "labels/a": "old"}
NEW = {"record.json": "new", "teeth/11": "new", "gums/upper": "new"}
FILES = st.dictionaries(st.sampled_from(sorted(OLD | NEW)), st.sampled_from(["one", "two"]))


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def write(folder, files):
    with replacing(folder) as staging:
        put(staging, files)


def visible(folder):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in files.items() if not name.startswith(".")}


def test_a_new_result_replaces_all_of_the_old(tmp_path):
    write(tmp_path, OLD)
    write(tmp_path, NEW)
    assert visible(tmp_path) == NEW
    assert {path.name for path in tmp_path.iterdir()} == {MANIFEST, LOCK, "record.json", "teeth", "gums"}


@given(old=FILES, theirs=FILES, new=FILES)
def test_what_the_user_wrote_or_changed_survives(tmp_path_factory, old, theirs, new):
    folder, theirs = tmp_path_factory.mktemp("out"), dict.fromkeys(theirs, "theirs")
    write(folder, old)
    put(folder, theirs)
    if theirs.keys() & new.keys():
        with pytest.raises(InputError, match="would be overwritten"):
            write(folder, new)
        assert visible(folder) == old | theirs
    else:
        write(folder, new)
        assert visible(folder) == new | theirs


def test_a_hopeless_folder_is_refused_before_the_work(tmp_path):
    put(tmp_path, {"record.json": "theirs"})
    with pytest.raises(InputError, match="not written by Cuspid"):
        check_replaceable(tmp_path, ("record.json",))
    with pytest.raises(InputError, match="cannot be written to"):
        check_replaceable(tmp_path / "record.json" / "out", ("record.json",))


def test_a_file_where_a_subfolder_must_go_is_kept(tmp_path):
    put(tmp_path, {"teeth": "theirs"})
    with pytest.raises(InputError, match="teeth"):
        write(tmp_path, NEW)
    assert visible(tmp_path) == {"teeth": "theirs"}


def test_a_manifest_cannot_claim_files_outside_its_folder(tmp_path):
    write(tmp_path / "other", {"record.json": "old"})
    write(tmp_path / "out", {})
    digest = json.loads((tmp_path / "other" / MANIFEST).read_text())["record.json"]
    put(
        tmp_path / "out",
        {MANIFEST: json.dumps({"../other/record.json": digest, str(tmp_path / "other/record.json"): digest})},
    )
    write(tmp_path / "out", NEW)
    assert visible(tmp_path / "other") == {"record.json": "old"}


def test_a_fault_while_writing_leaves_only_the_old_result(tmp_path):
    write(tmp_path, OLD)
    before = set(tmp_path.rglob("*"))
    with pytest.raises(OSError, match="space"), replacing(tmp_path) as staging:
        put(staging, NEW)
        raise OSError("No space left on device")
    assert set(tmp_path.rglob("*")) == before
    assert visible(tmp_path) == OLD


def test_nothing_is_written_through_a_link(tmp_path):
    write(tmp_path / "out", {"record.json": "old"})
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out/teeth").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="teeth: was not written by Cuspid"):
        write(tmp_path / "out", NEW)
    assert not os.listdir(tmp_path / "elsewhere")


def test_the_folder_itself_stays_even_for_a_run_inside_it(tmp_path, monkeypatch):
    write(tmp_path, OLD)
    tmp_path.chmod(0o750)
    before = tmp_path.stat()
    monkeypatch.chdir(tmp_path)
    write(Path("."), NEW)
    assert visible(Path(".")) == visible(tmp_path) == NEW
    assert os.path.samestat(tmp_path.stat(), before) and tmp_path.stat().st_mode == before.st_mode


def stopped(folder, theirs, sign):
    """After each way to stop a write of NEW over OLD, and at last after one that ended, yields its exit code."""
    for step in itertools.count():
        shutil.rmtree(folder.parent, ignore_errors=True)
        write(folder, OLD)
        put(folder, theirs)
        yield (code := faults.stopped_at(step, sign, lambda: write(folder, NEW)))
        if code == 0:
            assert step > 5
            return


@pytest.mark.parametrize("theirs", [{}, {"teeth/mine": "theirs", "notes": "theirs"}])
def test_after_a_kill_at_any_step_readers_find_one_whole_result_and_cuspid_writes_again(tmp_path, theirs):
    outcomes = []
    for _ in stopped(out := tmp_path / "shot" / "out", theirs, signal.SIGKILL):
        is_whole = visible(out) in (OLD | theirs, NEW | theirs)
        has_double = sys.platform == "linux" and not theirs
        assert is_whole or not (has_double or (out / "record.json").exists())
        settle(out)
        outcomes.append(visible(out))
        write(out, OLD)
        assert visible(out) == OLD | theirs
        assert os.listdir(out.parent) == ["out"] and set(out.glob(".*")) == {out / MANIFEST, out / LOCK}
    count = outcomes.count(OLD | theirs)
    assert count and outcomes[count:] == [NEW | theirs] * (len(outcomes) - count)


def test_what_the_user_changes_after_a_kill_survives(tmp_path):
    for _ in stopped(out := tmp_path / "shot" / "out", {"notes": "theirs"}, signal.SIGKILL):
        put(out, {"teeth/11": "theirs"})
        settle(out)
        assert visible(out)["teeth/11"] == "theirs"


@pytest.mark.parametrize("theirs", [{}, {"teeth/mine": "theirs"}])
def test_a_cancel_at_any_step_leaves_one_whole_result_for_all_readers(tmp_path, theirs):
    for _ in stopped(out := tmp_path / "shot" / "out", theirs, signal.SIGINT):
        assert (left := visible(out)) in (OLD | theirs, NEW | theirs)
        settle(out)
        assert visible(out) == left


def test_a_file_that_was_cut_short_without_a_word_is_not_taken(tmp_path):
    write(tmp_path, OLD)
    with faults.write_limit(100_000), pytest.raises(OSError) as fault, replacing(tmp_path) as new, suppress(OSError):
        (new / "movie").write_bytes(bytes(200_000))
    assert fault.value.filename == str(tmp_path) and visible(tmp_path) == OLD


def test_runs_into_one_folder_take_turns_and_a_reader_sees_one_of_them(tmp_path):
    sets = [{f"{kind}/{i}": text for kind in "abc" for i in range(5)} for text in "xyz"]
    write(tmp_path / "out", sets[0])

    def rewrite(files):
        for _ in range(8):
            check_replaceable(tmp_path / "out", tuple(files))
            write(tmp_path / "out", files)

    runs = [faults.forked(partial(rewrite, files)) for files in sets]
    while any(run.is_alive() for run in runs):
        assert (
            read_whole(tmp_path / "out", lambda: {name: (tmp_path / "out" / name).read_text() for name in sets[0]})
            in sets
        )
        time.sleep(0.003)
    assert [run.exitcode for run in runs] == [0, 0, 0] and visible(tmp_path / "out") in sets


def test_many_frames_take_few_moves_and_a_large_file_little_memory(tmp_path, monkeypatch):
    frames = {f"labels/{i}": "frame" for i in range(300)}
    write(tmp_path, frames)
    moves, rename = [], os.rename
    monkeypatch.setattr(os, "rename", lambda *paths: moves.append(paths) or rename(*paths))
    tracemalloc.start()
    with replacing(tmp_path) as staging, open(staging / "movie", "wb") as file:
        put(staging, frames)
        file.truncate(30_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 2 < len(moves) < 10 and peak < 3_000_000


def test_runs_that_keep_each_others_files_write_side_by_side(tmp_path):
    write(tmp_path, OLD)
    with replacing(tmp_path, keep_others=True) as first:
        put(first, {"teeth/11": "first"})

        def second():
            with replacing(tmp_path, keep_others=True) as staging:
                put(staging, {"teeth/21": "second"})

        (run := faults.forked(second)).join(30)
        assert run.exitcode == 0
    assert visible(tmp_path) == OLD | {"teeth/11": "first", "teeth/21": "second"}
    write(tmp_path, NEW)
    assert visible(tmp_path) == NEW


def test_a_kill_while_files_are_added_loses_none_of_the_others(tmp_path):
    def add():
        with replacing(tmp_path / "out", keep_others=True) as staging:
            put(staging, NEW)

    for step in itertools.count():
        write(tmp_path / "out", OLD)
        code = faults.stopped_at(step, signal.SIGKILL, add)
        settle(tmp_path / "out")
        assert visible(tmp_path / "out") in (OLD, OLD | NEW)
        if code == 0:
            break
    assert step > 5 and visible(tmp_path / "out") == OLD | NEW


def test_a_hidden_folder_adds_little_to_a_path(tmp_path):
    with replacing(tmp_path) as staging:
        assert len(str(staging)) - len(str(tmp_path)) <= 24
