"""Ranges of frames add up, whether they run one after the other or at once."""

import subprocess
import sys

import pytest

from cuspid import api
from cuspid.storage.manifest import OF_RESULT, read_manifest
from tests.support import faults, filmed, replaced


def at_once(*commands):
    runs = [subprocess.Popen([sys.executable, "-m", "cuspid", *map(str, command)]) for command in commands]
    assert [run.wait() for run in runs] == [0] * len(runs)


def frames_in(folder):
    return [[int(path.stem) for path in sorted(folder.glob(f"{kind}/*"))] for kind in ("layers", "composites")]


@pytest.fixture(scope="module")
def shot(sample_result):
    return api.read_result(replaced.shot(sample_result))


def test_two_tracks_at_once_into_a_new_folder_keep_both_ranges(sample_result, tmp_path):
    clip = filmed.write_movie(tmp_path / "shot.mp4", [filmed.picture(frame) for frame in range(1, 7)])
    options = "--mouth", sample_result, "--no-movie", "-o", tmp_path / "out"
    at_once(*(["track", clip, "--frames", frames, *options] for frames in ("1-3", "4-6")))
    assert list(api.read_result(tmp_path / "out").track.moments) == [1, 2, 3, 4, 5, 6]


def test_a_shot_that_a_farm_splits_has_the_frames_of_one_run(sample_result, shot, tmp_path):
    api.write_result(new := replaced.lifted(shot, [11]), tmp_path / "new")
    api.replace_teeth(shot, api.read_result(tmp_path / "new"), tmp_path / "whole")
    command = "replace", replaced.shot(sample_result), "--mouth", tmp_path / "new", "-o", tmp_path / "farm"
    at_once(*([*command, "--frames", frames] for frames in ("1001-1003", "1004-1005")))
    assert faults.snapshot(tmp_path / "farm") == faults.snapshot(tmp_path / "whole")
    assert read_manifest(tmp_path / "farm" / OF_RESULT) == read_manifest(tmp_path / "whole" / OF_RESULT)
    api.replace_teeth(shot, new, tmp_path / "farm", frames=range(1002, 1003), clear=True)
    assert frames_in(tmp_path / "farm") == [[1002]] * 2


def test_a_painted_frame_stops_only_a_range_that_would_overwrite_it(shot, tmp_path):
    api.replace_teeth(shot, shot, tmp_path, frames=range(1001, 1002))
    (tmp_path / "composites/001001.png").write_text("painted")
    api.replace_teeth(shot, shot, tmp_path, frames=range(1002, 1003))
    with pytest.raises(api.InputError, match=r"001001\.png: has changed"):
        api.replace_teeth(shot, shot, tmp_path, frames=range(1001, 1003))
    assert frames_in(tmp_path) == [[1001, 1002]] * 2 and (tmp_path / "composites/001001.png").read_text() == "painted"


def test_frames_that_were_copied_without_their_hidden_files_can_be_run_into(shot, tmp_path):
    api.replace_teeth(shot, shot, tmp_path, frames=range(1001, 1003))
    for path in tmp_path.glob(".*"):
        path.unlink()
    assert "set-aside" in api.replace_teeth(shot, shot, tmp_path, frames=range(1002, 1004))[0]
    assert frames_in(tmp_path) == [[1001, 1002, 1003]] * 2
