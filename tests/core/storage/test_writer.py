"""A file that the user names is saved whole or not at all, and never over one of theirs."""

import itertools
import os
import signal

import pytest

from cuspid import api
from cuspid.storage.writer import replacing, saving
from tests.support import faults


def save(path, text, overwrite=False):
    with saving(path, overwrite) as draft:
        draft.write_text(text)
        (draft.parent / "maps").mkdir()
        (draft.parent / "maps/colour").write_text(text)


def test_only_what_cuspid_saved_and_nobody_changed_is_replaced(tmp_path):
    save(path := tmp_path / "new" / "a.glb", "one")
    save(path, "two")
    assert faults.snapshot(path.parent) == {"a.glb": b"two", "maps/colour": b"two"}
    path.write_text("theirs")
    path.with_name("b.glb").write_text("theirs")
    for name, cause in (("a.glb", "has changed"), ("b.glb", "was not written"), ("maps", "is a folder")):
        with pytest.raises(api.InputError, match=f"{name}: {cause}"):
            save(path.with_name(name), "three")
    assert faults.snapshot(path.parent) == {"a.glb": b"theirs", "b.glb": b"theirs", "maps/colour": b"two"}


def test_consent_covers_the_named_file_and_not_a_painted_map(tmp_path):
    (tmp_path / "a.glb").write_text("theirs")
    save(tmp_path / "a.glb", "one", overwrite=True)
    (tmp_path / "maps/colour").write_text("painted")
    with pytest.raises(api.InputError, match="colour: has changed"):
        save(tmp_path / "a.glb", "two", overwrite=True)
    assert faults.snapshot(tmp_path) == {"a.glb": b"one", "maps/colour": b"painted"}


def test_a_result_and_an_export_may_take_each_others_place(tmp_path):
    for _ in range(2):
        with replacing(tmp_path) as staging:
            (staging / "mouth.glb").write_text("result")
        save(tmp_path / "mouth.glb", "export")
    assert faults.snapshot(tmp_path) == {"mouth.glb": b"export", "maps/colour": b"export"}


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT])
def test_a_stop_at_any_step_leaves_a_whole_file_that_can_be_saved_again(tmp_path, sign):
    left = []
    for step in itertools.count():
        save(tmp_path / "a.glb", "old")
        assert len(os.listdir(tmp_path)) == 4
        code = faults.stopped_at(step, sign, lambda: save(tmp_path / "a.glb", "new"))
        left.append((tmp_path / "a.glb").read_text())
        if code == 0:
            break
    assert left == sorted(left, reverse=True) and set(left) == {"old", "new"}


def test_a_full_disk_leaves_the_last_prior(tmp_path):
    api.write_prior(api.load_prior(), path := tmp_path / "prior.npz")
    before = faults.snapshot(tmp_path)
    with faults.write_limit(100_000), pytest.raises(OSError) as fault:
        api.write_prior(api.load_prior(), path)
    assert fault.value.filename == str(path) and faults.snapshot(tmp_path) == before
