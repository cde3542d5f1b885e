"""Tracking, on small clips whose motion is known."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from cuspid import api, cli
from cuspid.geometry.cameras import Camera, intrinsics, pixel_grid
from cuspid.geometry.transforms import apply
from cuspid.jobs import track as job
from cuspid.jobs.track import RESUME
from cuspid.media import exr
from cuspid.media.colour import from_linear, to_linear
from cuspid.media.spaces import ColourSpace
from cuspid.model.corrections import POINTS, Pin, ViewHints
from cuspid.model.jaw import moved_jaw
from cuspid.model.numbers import row_of
from cuspid.model.prior import load_prior, save_prior
from cuspid.track.plate import plate_of
from cuspid.track.state import PIVOT
from tests.support import filmed
from tests.support.filmed import deepest_mm

FRAMES, SHUT = range(1001, 1031), range(1010, 1022)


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
    return {n: track.camera.project(apply(each.upper, PIVOT)) for n, each in track.moments.items()}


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


def test_the_rest_is_kept_when_the_plate_has_moved(plate, mouth, tmp_path):
    first = shutil.copytree(plate, tmp_path / "first")
    api.track(first, tmp_path / "out", mouth=mouth, frames=range(1001, 1004), movie=False)
    track = api.track(first.rename(tmp_path / "moved"), tmp_path / "out", frames=range(1003, 1005), movie=False).track
    assert list(track.moments) == [1001, 1002, 1003, 1004]
    assert track.moments[1001].source == str(tmp_path / "moved" / "plate_v2.1001.jpg")


def test_without_a_mouth_one_is_fitted_and_baked_from_the_frames(tmp_path):
    movie = filmed.write_movie(tmp_path / "clip.mp4", [filmed.picture(frame) for frame in range(1, 9)])
    save_prior(prior := load_prior(), tmp_path / "own.npz")
    result = api.track(
        movie, tmp_path / "out", prior=load_prior(tmp_path / "own.npz"), frames=range(3, 6), texture_size=512
    )
    assert np.allclose(result.prior.means, prior.means, atol=0.01)
    assert list(result.track.moments) == [3, 4, 5]
    assert {11, 21, 31, 41} <= result.seen
    assert result.textures
    assert {view.source for view in result.views} == {str(movie)}
    assert slip_px(result.track) < 1


def test_a_log_plate_is_tracked_as_a_plain_one_and_a_range_keeps_its_colour_space(mouth, sample_result, tmp_path):
    (folder := tmp_path / "plate").mkdir()
    for n in range(1001, 1005):
        exr.write_rgb(folder / f"plate.{n}.exr", from_linear(to_linear(filmed.picture(n)), ColourSpace("ACEScct")))
    arguments = [str(folder), "-o", str(tmp_path / "out"), f"--mouth={sample_result}", "--colour-space=ACEScct"]
    assert cli.main(["track", *arguments]) == 0
    track = api.track(folder, tmp_path / "out", frames=range(1003, 1005), movie=False).track
    assert np.abs(next(plate_of(track).frames([1002]))[1] - filmed.picture(1002).astype(int)).max() <= 1
    assert all(moment.confidence > 0.5 for moment in track.moments.values())
    assert slip_px(track) < 1


@pytest.mark.parametrize("teeth", ["before", "after"])
def test_a_hand_that_slides_over_the_nose_does_not_carry_the_teeth_off(mouth, tmp_path, teeth):
    rng, frames = np.random.default_rng(0), range(1, 33)
    hand = cv2.resize(rng.integers(40, 255, (12, 14, 1), np.uint8).repeat(3, 2), (170, 150))

    def picture(n):
        since = n if teeth == "before" else frames.stop - n
        face = filmed.face(0, shut=since > 4).copy()
        if 6 < since < 24:
            face[120:270, 40 + 3 * since :][:, :170] = hand
        return cv2.warpAffine(face, filmed.motion(n), filmed.SIZE, flags=cv2.INTER_CUBIC)

    plate = filmed.write_sequence(tmp_path / "plate", {n: picture(n) for n in frames})
    assert slip_px(api.track(plate, tmp_path / "out", mouth=mouth, movie=False).track) < 3


def test_too_many_frames_for_one_go_are_refused(plate, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "MAX_TRACKED", 29)
    with pytest.raises(api.InputError, match="30 frames are over the limit"):
        api.track(plate, tmp_path)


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
    grid = Camera(ideal).project(Camera(K, distortion).rays(pixel_grid(200, 480))).astype(np.float32)
    shot = {n: cv2.remap(filmed.picture(n), grid, None, cv2.INTER_CUBIC) for n in range(1, 6)}
    hints = api.Hints(footage=api.FootageHints(K=K, distortion=distortion))
    folder = filmed.write_sequence(tmp_path / "plate", shot)
    track = api.track(folder, tmp_path / "out", mouth=mouth, hints=hints, labels=True).track
    assert (track.K == K).all()
    assert slip_px(replace(track, K=ideal, distortion=np.zeros(5))) < 1
    x, y = Camera(K, distortion).project(apply(track.moments[3].upper, PIVOT - [4, 0, 0])).round().astype(int)
    assert np.asarray(Image.open(tmp_path / "out" / "labels" / "000003.png"))[y, x] == 11


def test_the_artists_head_track_carries_a_face_that_is_hidden(tracked, mouth, tmp_path):
    true = api.read_result(tracked).track
    hidden = {n: filmed.picture(n) * (n < 1005) for n in range(1001, 1020)}
    hints = api.Hints(footage=api.FootageHints(K=true.K, head={n: each.upper for n, each in true.moments.items()}))
    result = api.track(filmed.write_sequence(tmp_path / "plate", hidden), tmp_path / "out", mouth=mouth, hints=hints)
    assert slip_px(result.track) < 1


def pinned(result, frame, teeth, shift=0):
    """Pins on these teeth's edges, `shift` from where the result has them."""
    camera = result.track.view(frame).camera
    edges = (apply(camera.camera_from_row[row_of(n)], result.mouth.teeth[n].vertices[POINTS["edge"]]) for n in teeth)
    pixels = (camera.project(edge) + shift for edge in edges)
    return tuple(Pin(fdi, "edge", pixel) for fdi, pixel in zip(teeth, pixels, strict=True))


def test_a_pin_moves_its_frame_onto_it_and_the_neighbours_follow(tracked, plate, tmp_path):
    folder = shutil.copytree(tracked, tmp_path / "again")
    before = api.read_result(folder)
    pins = pinned(before, 1015, [11], shift=[3, -8])
    hints = api.Hints(views={"001015": ViewHints(pins)})
    after = api.track(plate, folder, frames=range(1008, 1024), hints=hints, movie=False)
    assert pinned(after, 1015, [11])[0].pixel == pytest.approx(pins[0].pixel, abs=0.1)
    assert after.track.moments[1015].confidence == 1
    assert after.hints.views == hints.views
    moved = np.array([incisors(before.track)[n][1] - incisors(after.track)[n][1] for n in range(1007, 1025)])
    assert moved[[0, -1]].tolist() == [0, 0]
    assert min(moved[7], moved[9]) > 6
    assert np.abs(np.diff(moved)).max() < 2


def test_pins_alone_track_a_face_that_never_shows_its_teeth(tracked, plate, mouth, tmp_path):
    pins = pinned(api.read_result(tracked), 1015, [13, 11, 23, 42, 32])
    hints = api.Hints(views={"001015": ViewHints(pins)})
    result = api.track(plate, tmp_path, mouth=mouth, frames=SHUT, hints=hints, movie=False)
    assert slip_px(result.track) < 1
    assert np.allclose([pin.pixel for pin in pinned(result, 1015, [13, 32])], [pins[0].pixel, pins[4].pixel], atol=1)


def test_a_track_drives_longer_teeth_without_letting_them_through(tracked, plate, mouth, tmp_path):
    teeth = mouth.mouth.teeth
    longer = {fdi: replace(teeth[fdi], vertices=teeth[fdi].vertices - [0, 0, 4.5]) for fdi in (14, 24)}
    other = replace(mouth, mouth=replace(mouth.mouth, teeth=teeth | longer))
    api.write_result(other, tmp_path / "other")
    arguments = [f"--mouth={tmp_path / 'other'}", f"--motion={tracked}", "--no-movie"]
    assert cli.main(["track", str(plate), "-o", str(tmp_path / "out"), *arguments]) == 0
    before, after = (api.read_result(each).track.moments[1003] for each in (tracked, tmp_path / "out"))
    points = {fdi: tooth.vertices for fdi, tooth in other.mouth.teeth.items()}
    assert np.allclose(after.upper, before.upper)
    assert deepest_mm(points, before.jaw) > 0.5 > 0.2 > deepest_mm(points, after.jaw) > -0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--frames=1012-1014"], "no teeth show"),
        (["--frames=1-9"], "has frames 1001-1030"),
        (["--hints=hints"], "K"),
    ],
)
def test_refusals(plate, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hints").write_text('{"footage": {"distortion": [0.1, 0, 0, 0, 0]}}')
    assert cli.main(["track", str(plate), "-o", "out", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_motion_without_a_mouth_is_refused(plate, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["track", str(plate), "-o", str(tmp_path / "out"), "--motion=."])
    assert "--mouth" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
