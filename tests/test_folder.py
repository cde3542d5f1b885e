"""Writing into a folder loses nothing: neither the user's files nor, after a fault, the previous result."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.errors import InputError
from cuspid.folder import LOCK, check_replaceable, replacing, settle
from cuspid.ledger import OF_RESULT as LEDGER

OLD = {"record": "old", "teeth/11": "old", "teeth/12": "old", "labels/a": "old"}
NEW = {"record": "new", "teeth/11": "new", "gums/upper": "new"}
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
    assert {path.name for path in tmp_path.iterdir()} == {LEDGER, LOCK, "record", "teeth", "gums"}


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
    put(tmp_path, {"record": "theirs"})
    with pytest.raises(InputError, match="not written by Cuspid"):
        check_replaceable(tmp_path, ("record",))
    with pytest.raises(InputError, match="cannot be written to"):
        check_replaceable(tmp_path / "record" / "out", ("record",))


def test_a_file_where_a_subfolder_must_go_is_kept(tmp_path):
    put(tmp_path, {"teeth": "theirs"})
    with pytest.raises(InputError, match="teeth"):
        write(tmp_path, NEW)
    assert visible(tmp_path) == {"teeth": "theirs"}


def test_a_ledger_cannot_claim_files_outside_its_folder(tmp_path):
    write(tmp_path / "other", {"record": "old"})
    write(tmp_path / "out", {})
    digest = json.loads((tmp_path / "other" / LEDGER).read_text())["record"]
    put(tmp_path / "out", {LEDGER: json.dumps({"../other/record": digest, str(tmp_path / "other/record"): digest})})
    write(tmp_path / "out", NEW)
    assert visible(tmp_path / "other") == {"record": "old"}


def test_a_fault_while_writing_leaves_only_the_old_result(tmp_path):
    write(tmp_path, OLD)
    before = set(tmp_path.rglob("*"))
    with pytest.raises(OSError, match="space"), replacing(tmp_path) as staging:
        put(staging, NEW)
        raise OSError("No space left on device")
    assert set(tmp_path.rglob("*")) == before
    assert visible(tmp_path) == OLD


DIE_AT_STEP = """
import itertools, json, os, sys
from pathlib import Path
from cuspid.folder import replacing
steps, last = itertools.count(), int(sys.argv[2])
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and next(steps) == last and os._exit(9))
with replacing(Path(sys.argv[1])) as staging:
    for name, text in json.loads(sys.argv[3]).items():
        (staging / name).parent.mkdir(exist_ok=True)
        (staging / name).write_text(text)
"""


def test_death_at_any_step_leaves_one_whole_result(tmp_path):
    outcomes = []
    for step in range(20):
        write(tmp_path, OLD)
        code = subprocess.run([sys.executable, "-c", DIE_AT_STEP, tmp_path, str(step), json.dumps(NEW)]).returncode
        settle(tmp_path)
        outcomes.append(visible(tmp_path))
        if code == 0:
            break
    assert code == 0
    assert outcomes[0] == OLD
    assert len(outcomes) > len(NEW)
    assert all(outcome == NEW for outcome in outcomes[1:])
    assert {name for name in os.listdir(tmp_path) if name.startswith(".")} == {LEDGER, LOCK}
