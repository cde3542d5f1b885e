"""Tracking, on small clips whose motion is known."""

import json
import shutil
from dataclasses import replace

import cv2
import filmed
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cuspid import api, cli
from cuspid.fit.pose import PER_VIEW
from cuspid.geometry.cameras import intrinsics, pixel_grid, pixel_rays, project
from cuspid.geometry.transforms import apply
from cuspid.jobs.track import RESUME
from cuspid.model.contact import contacts, opposites
from cuspid.model.jaw import MOVEMENT_LIMITS, moved_jaw
from cuspid.model.prior import load_prior
from cuspid.track.bite import kept_apart
from cuspid.track.follow import Step
from cuspid.track.smooth import smoothed
from cuspid.track.state import AIM, JAW, OPENING, PIVOT, SIZE, Pinhole, about, spreads, view_slopes

FRAMES, SHUT = range(1001, 1031), range(1010, 1022)
CAMERA = Pinhole((640, 480), 900.0)
STATE = np.array([0.1, -0.4, 0.3, 300, 200, 1.1, 0.1, 1, -1])


@pytest.fixture(scope="module")
def mouth(sample_result):
    return api.read_result(sample_result, textures=False)


@pytest.fixture(scope="module")
def plate(tmp_path_factory):
    pictures = {frame: filmed.picture(frame, shut=frame in SHUT) for frame in FRAMES}
    return filmed.write_sequence(tmp_path_factory.mktemp("plate"), pictures)


@pytest.fixture(scope="module")
def tracked(plate, sample_result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracked")
    assert cli.main(["track", str(plate), "-o", str(folder), "--mouth", str(sample_result), "--save-labels"]) == 0
    return folder


def incisors(track):
    return {n: project(track.K, track.distortion, apply(each.upper, PIVOT)) for n, each in track.moments.items()}


def slip_px(track, frames=None, origin=0):
    """How far the incisors stray over the face."""
    points = incisors(track)
    on_face = [apply(cv2.invertAffineTransform(filmed.motion(n)), points[n] - origin) for n in frames or points]
    assert np.linalg.norm(np.median(on_face, axis=0) - filmed.MOUTH) < 15
    return np.linalg.norm(on_face - np.median(on_face, axis=0), axis=1).max()


def test_the_record_has_a_view_for_each_frame(tracked, plate):
    views = json.loads((tracked / "result.json").read_text())["views"]
    assert [(view["name"], view["frame"]) for view in views] == [(f"00{frame}", frame) for frame in FRAMES]
    assert [view["status"] for view in views] == ["interpolated" if frame in SHUT else "fitted" for frame in FRAMES]
    assert views[3]["source"] == str(plate / "plate_v2.1004.jpg")
    assert np.allclose(views[3]["lower"], views[3]["upper"] @ moved_jaw(views[3]["jaw"]))
    assert not (tracked / RESUME).exists()


def test_the_teeth_stay_in_the_face_while_the_lips_are_shut(tracked):
    assert slip_px(api.read_result(tracked).track) < 1


def test_labels_and_the_movie_show_each_frame(tracked):
    assert sorted(path.stem for path in (tracked / "labels").iterdir()) == [f"00{frame}" for frame in FRAMES]
    assert not np.asarray(Image.open(tracked / "labels" / "001015.png")).any()
    labels = np.asarray(Image.open(tracked / "labels" / "001005.png"))
    x, y = apply(filmed.motion(1005), np.array([183.0, 332])).round().astype(int)
    assert labels[y, x] == 11
    assert cv2.VideoCapture(str(tracked / "overlay.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == len(FRAMES)


def test_a_range_without_teeth_is_tracked_again_and_the_rest_kept(tracked, plate, tmp_path):
    folder = shutil.copytree(tracked, tmp_path / "again")
    before, after = api.read_result(folder).track, api.track(plate, folder, frames=range(1012, 1018), movie=False).track
    same = [frame for frame in FRAMES if (after.moments[frame].upper == before.moments[frame].upper).all()]
    assert same == [frame for frame in FRAMES if not 1012 <= frame < 1018]
    assert slip_px(after) < 1
    assert (folder / "labels" / "001001.png").exists()


def test_a_cancelled_track_goes_on_from_where_it_was(plate, mouth, tmp_path):
    steps = []

    def cancel(fraction, step):
        if step.startswith("Frame 20 of 30, "):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.track(plate, tmp_path, mouth=mouth, movie=False, progress=cancel)
    with next((tmp_path / RESUME).glob("*/journal")).open("ab") as journal:
        journal.write(b"half a step")
    result = api.track(plate, tmp_path, mouth=mouth, movie=False, progress=lambda _, step: steps.append(step))
    assert sum(step.endswith("left") for step in steps) == 10
    assert slip_px(result.track) < 1


def test_without_a_mouth_one_is_fitted_and_baked_from_the_frames(tmp_path):
    movie = filmed.write_movie(tmp_path / "clip.mp4", [filmed.picture(frame) for frame in range(1, 9)])
    result = api.track(movie, tmp_path / "out", frames=range(3, 6), texture_size=512)
    assert list(result.track.moments) == [3, 4, 5]
    assert {11, 21, 31, 41} <= result.seen
    assert result.textures
    assert {view.source for view in result.views} == {str(movie)}
    assert slip_px(result.track) < 1


def test_it_locks_on_again_after_a_cut_and_not_onto_a_stranger(mouth, tmp_path):
    cut = {n: np.pad(filmed.picture(n, person=n in range(7, 13)), ((0, 0), (0, 300), (0, 0))) for n in range(1, 19)}
    cut |= {n: np.roll(cut[n], 300 if n > 12 else 150, axis=1) for n in range(7, 19)}
    track = api.track(filmed.write_sequence(tmp_path / "plate", cut), tmp_path / "out", mouth=mouth, movie=False).track
    assert [n for n, moment in track.moments.items() if not moment.confidence] == list(range(7, 13))
    assert slip_px(track, range(1, 7)) < 1
    assert slip_px(track, range(13, 19), origin=[300, 0]) < 1


@pytest.mark.parametrize("side", [0, 1])
def test_of_two_people_it_follows_the_one_chosen(mouth, tmp_path, side):
    pair = {n: np.hstack([filmed.picture(n), filmed.picture(n, person=1)]) for n in range(1, 4)}
    hints = api.Hints.from_json({"footage": {"person": [2, 200 + 400 * side, 200]}})
    result = api.track(filmed.write_sequence(tmp_path / "plate", pair), tmp_path / "out", mouth=mouth, hints=hints)
    assert slip_px(result.track, origin=[400 * side, 0]) < 1


def test_a_distorted_anamorphic_plate_is_tracked_in_its_own_pixels(mouth, tmp_path):
    ideal, distortion = intrinsics(700, filmed.SIZE), np.array([-0.3, 0, 0, 0, 0])
    K = np.array([[350, 0, 110], [0, 700, 230], [0, 0, 1.0]])
    grid = project(ideal, np.zeros(5), pixel_rays(K, distortion, pixel_grid(200, 480))).astype(np.float32)
    shot = {n: cv2.remap(filmed.picture(n), grid, None, cv2.INTER_CUBIC) for n in range(1, 6)}
    hints = api.Hints(footage=api.FootageHints(K=K, distortion=distortion))
    folder = filmed.write_sequence(tmp_path / "plate", shot)
    track = api.track(folder, tmp_path / "out", mouth=mouth, hints=hints, labels=True).track
    assert (track.K == K).all()
    assert slip_px(replace(track, K=ideal, distortion=np.zeros(5))) < 1
    x, y = project(K, distortion, apply(track.moments[3].upper, PIVOT - [4, 0, 0])).round().astype(int)
    assert np.asarray(Image.open(tmp_path / "out" / "labels" / "000003.png"))[y, x] == 11


def test_the_artists_head_track_carries_a_face_that_is_hidden(tracked, mouth, tmp_path):
    true = api.read_result(tracked).track
    hidden = {n: filmed.picture(n) * (n < 1005) for n in range(1001, 1020)}
    hints = api.Hints(footage=api.FootageHints(K=true.K, head={n: each.upper for n, each in true.moments.items()}))
    result = api.track(filmed.write_sequence(tmp_path / "plate", hidden), tmp_path / "out", mouth=mouth, hints=hints)
    assert slip_px(result.track) < 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--frames=1012-1014"], "no teeth show"), (["--frames=1-9"], "has frames 1001-1030"), (["--hints=hints"], "K")],
)
def test_refusals(plate, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hints").write_text('{"footage": {"distortion": [0.1, 0, 0, 0, 0]}}')
    assert cli.main(["track", str(plate), "-o", "out", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_state_survives_its_pose():
    assert CAMERA.state(CAMERA.pose(STATE).camera_from_rows[0], STATE[JAW]) == pytest.approx(STATE)


def test_view_slopes_match_finite_differences():
    assert view_slopes(STATE).shape == (PER_VIEW, SIZE)
    for change in 1e-5 * np.eye(SIZE):
        stepped = CAMERA.pose(STATE).stepped(view_slopes(STATE) @ change).camera_from_rows
        assert np.allclose(stepped, CAMERA.pose(STATE + change).camera_from_rows, rtol=0, atol=1e-7)


def test_smoothing_stills_a_resting_jaw_and_neither_lags_nor_flattens_speech():
    rng, time = np.random.default_rng(0), np.arange(120)
    true = np.tile(STATE, (120, 1))
    true[:, OPENING] += 0.04 * (1 - np.cos(time * np.pi / 3)) * (time >= 60)
    noise = spreads(STATE, 1, 0.2, 0.01, 0.2)
    seen = true + noise * rng.standard_normal(true.shape)
    moves = np.diff(true, axis=0, prepend=true[:1]) + noise / 4 * rng.standard_normal(true.shape)
    steps = [Step(n, max(n - 1, 0), seen[n], about(moves[n], noise / 4), about(seen[n], noise), 1) for n in time]
    errors = (smoothed(CAMERA, steps, {}) - true) / noise
    assert errors[:55, [*range(SIZE)[AIM], OPENING]].std(axis=0).max() < 0.3
    assert np.abs(errors[60:, OPENING]).max() < 1.5


@given(st.floats(-0.1, 0.1), st.floats(-4, 10), st.floats(-12, 12))
def test_the_rows_never_pass_through_each_other(opening, protrusion, side):
    teeth = load_prior().instance(load_prior().mean())

    def deepest_mm(jaw):
        posed = {fdi: apply(moved_jaw(jaw), points) if fdi > 30 else points for fdi, points in teeth.items()}
        return -min(contact.gap_mm for contact in contacts(posed, opposites(posed)))

    (jaw,) = kept_apart(np.array([[opening, protrusion, side]]), teeth)
    assert (jaw == np.clip(jaw, *MOVEMENT_LIMITS)).all()
    assert deepest_mm(jaw) < max(deepest_mm(np.zeros(3)), 0) + 0.2
    assert jaw[0] <= max(opening, np.radians(5))
