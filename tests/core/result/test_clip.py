"""A clip is known by its pictures, not by its path."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid import api, cli
from cuspid.media.footage import open_footage
from cuspid.result.clip import is_same_clip
from cuspid.track.fingerprint import fingerprint_of, matches
from tests.support import faults, filmed, stored

FRAMES = range(1, 7)
OTHERS = {
    "reframed": lambda frame: np.roll(filmed.picture(frame), 3, axis=1),
    "zoomed": lambda frame: cv2.resize(filmed.picture(frame)[12:-12, 10:-10], filmed.SIZE),
    "retimed": lambda frame: filmed.picture(frame + 3),
    "flopped": lambda frame: filmed.picture(frame)[:, ::-1],
    "someone else": lambda frame: np.roll(filmed.picture(frame, person=1), 1, axis=0),
}


def graded(pixels, gamma=0.6, gains=(0.7, 0.8, 1.0)):
    return (20 + 220 * (pixels / 255) ** gamma * gains).astype(np.uint8)


def deliver(path, picture, frames=FRAMES):
    return filmed.write_movie(path, [picture(frame) for frame in frames])


def cuspid(*arguments):
    return cli.main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def original(tmp_path_factory, sample_result):
    folder = tmp_path_factory.mktemp("project")
    api.track(deliver(folder / "shot.mp4", filmed.picture), folder / "shot", mouth=api.read_result(sample_result))
    return folder


@pytest.fixture
def project(original, tmp_path, monkeypatch):
    """A copy to work in, while the original is still there."""
    monkeypatch.chdir(folder := shutil.copytree(original, tmp_path / "copy"))
    return folder


@pytest.fixture(scope="module")
def camera(original):
    return api.read_result(original / "shot", textures=False).track.view(2).camera


@given(st.floats(0.4, 2), st.tuples(*[st.floats(0.5, 1)] * 3), st.floats(0, 6))
def test_a_fingerprint_outlasts_any_grade_and_grain(camera, gamma, gains, grain):
    pixels = graded(filmed.picture(2), gamma, gains) + np.random.default_rng(0).normal(0, grain, (480, 400, 3))
    assert matches(pixels.clip(0, 255).astype(np.uint8), fingerprint_of(filmed.picture(2), camera))


@given(st.tuples(st.integers(-40, 40), st.integers(-40, 40)).filter(lambda shift: np.hypot(*shift) >= 2))
def test_a_fingerprint_tells_any_shift(camera, shift):
    assert matches(np.roll(filmed.picture(2), shift, (0, 1)), fingerprint_of(filmed.picture(2), camera)) is False


def test_a_range_in_a_copied_project_keeps_the_other_frames_and_the_mouth(project):
    before = api.read_result("shot")
    assert cuspid("track", "shot.mp4", "--frames", "4-5", "-o", "shot") == 0
    after = api.read_result("shot")
    assert list(after.track.moments) == list(FRAMES) and after.track.clip == str(project / "shot.mp4")
    assert all((after.track.moments[n].upper == before.track.moments[n].upper).all() for n in (1, 2, 3, 6))
    assert (after.mouth.teeth[11].vertices == before.mouth.teeth[11].vertices).all()


COMMANDS = [
    "track {} --frames 4-5 -o shot",
    "track {} --frames 4-5 --keep shot -o out",
    "track {} --mouth shot --motion shot -o out",
    "lips {} --track shot -o out",
    "replace shot --clip {} --mouth shot --frames 2 -o out",
]


@pytest.mark.parametrize("other", OTHERS)
def test_another_clip_under_the_old_name_is_refused_and_nothing_is_lost(project, other, capsys):
    deliver(project / "shot.mp4", OTHERS[other])
    before = faults.snapshot(project)
    for command in COMMANDS:
        assert cuspid(*command.format("shot.mp4").split()) == 2
        assert "shot.mp4: does not show what was tracked" in capsys.readouterr().err
    assert faults.snapshot(project) == before


@pytest.mark.parametrize("command", COMMANDS)
def test_another_grade_under_another_name_passes(project, command):
    filmed.write_sequence(project / "graded", {frame: graded(filmed.picture(frame)) for frame in FRAMES})
    assert cuspid(*command.format("graded").split()) == 0


def test_a_plate_that_is_delivered_again_is_refused_at_its_own_path_and_gets_no_review(project, sample_result):
    result = api.track("shot.mp4", "shot", frames=range(1, 2))
    deliver(project / "shot.mp4", OTHERS["reframed"])
    with pytest.raises(api.InputError, match="reframed"):
        api.replace_teeth(result, result, "frames")
    api.write_result(result, "again")
    assert not (project / "again/overlay.mp4").exists()
    assert list(api.track("shot.mp4", "shot", mouth=result, frames=range(2, 4), retrack=True).track.moments) == [2, 3]


def test_a_result_to_keep_must_have_a_track(project, sample_result, capsys):
    for folder, cause in (("typo", "typo: no such folder"), (sample_result, "has no track")):
        assert cuspid("track", "shot.mp4", "--frames=4-5", "--keep", folder, "-o", "shot") == 2
        assert cause in capsys.readouterr().err


def test_a_range_through_another_lens_is_refused(project):
    hints = api.Hints(footage=api.FootageHints(K=api.read_result("shot").track.K * [[1.2], [1.2], [1]]))
    with pytest.raises(api.InputError, match="another lens"):
        api.track("shot.mp4", "shot", frames=range(4, 6), hints=hints)


@pytest.mark.parametrize(
    ("track", "name", "picture", "frames", "is_same"),
    [
        ("track", "graded.mp4", lambda frame: graded(filmed.picture(frame)), FRAMES, True),
        ("track", "shot.mp4", OTHERS["reframed"], FRAMES, False),
        ("track-of-mouth", "shot.mp4", filmed.picture, FRAMES, True),
        ("track-of-mouth", "other.mp4", filmed.picture, FRAMES, False),
        ("track-of-mouth", "shot.mp4", filmed.picture, FRAMES[:4], False),
    ],
)
def test_a_track_without_fingerprints_goes_by_its_stored_frames_or_else_by_name_and_length(
    tmp_path_factory, tmp_path, track, name, picture, frames, is_same
):
    result = api.read_result(stored.unpacked(tmp_path_factory.getbasetemp(), "0.3.0") / track, textures=False)
    assert is_same_clip(result, open_footage(deliver(tmp_path / name, picture, frames))) == is_same


def test_a_track_without_fingerprints_is_compared_with_its_clip_while_that_is_there(project):
    result = api.read_result("shot", textures=False)
    moments = {frame: replace(moment, fingerprint="") for frame, moment in result.track.moments.items()}
    result = replace(result, track=replace(result.track, moments=moments))
    assert is_same_clip(result, open_footage((project / "shot.mp4").rename(project / "renamed.mp4")))
    assert not is_same_clip(result, open_footage(deliver(project / "shot.mp4", OTHERS["retimed"])))


def test_a_clip_with_wide_pixels_is_its_own(project):
    footage = open_footage(shutil.copy(project / "shot.mp4", project / "wide.mp4"))
    assert is_same_clip(api.read_result("shot", textures=False), replace(footage, pixel_aspect=4 / 3))
