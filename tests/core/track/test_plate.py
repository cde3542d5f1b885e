"""A movie whose pixels are not square gives the same mouth and motion as one whose pixels are."""

from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cuspid import api
from cuspid.geometry.cameras import Camera, intrinsics
from cuspid.geometry.transforms import apply
from cuspid.jobs.replace import replace_teeth
from cuspid.media.footage import Footage, open_footage
from cuspid.media.photo import read_srgb
from cuspid.model.corrections import POINTS, Pin, ViewHints
from cuspid.model.numbers import row_of
from cuspid.model.template import IS_CROWN
from cuspid.track.plate import Plate, plate_of
from tests.support import filmed, replaced

WIDTH, HEIGHT = filmed.SIZE


def write_squeezed(path, pictures, aspect):
    squeezed = [cv2.resize(each, None, fx=float(1 / aspect), fy=1, interpolation=cv2.INTER_AREA) for each in pictures]
    return filmed.write_movie(path, squeezed, sample_aspect_ratio=aspect)


def tracked_with_lips(folder, aspect):
    movie = write_squeezed(folder / "clip.mp4", [filmed.picture(frame) for frame in (1, 2)], aspect)
    api.track(movie, folder / "track", texture_size=None, labels=True)
    return folder, api.lips(movie, folder / "track")


@pytest.fixture(scope="module")
def square(tmp_path_factory):
    return tracked_with_lips(tmp_path_factory.mktemp("square"), Fraction(1))


@pytest.fixture(scope="module")
def squeezed(tmp_path_factory):
    return tracked_with_lips(tmp_path_factory.mktemp("squeezed"), Fraction(4, 3))


def edge_px(result, fdi, frame=1):
    camera = result.track.view(frame).camera
    edge = apply(camera.camera_from_row[row_of(fdi)], result.mouth.teeth[fdi].vertices[POINTS["edge"]])
    return camera.project(edge)


def unsqueezed(picture):
    return cv2.resize(picture, filmed.SIZE, interpolation=cv2.INTER_NEAREST_EXACT)


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_the_arch_and_the_crowns_keep_their_proportions(square, squeezed):
    def sizes_mm(result):
        crowns = {fdi: result.mouth.teeth[fdi].vertices[IS_CROWN] for fdi in (13, 11, 23)}
        return (crowns[23] - crowns[13])[:, 0].mean(), np.ptp(crowns[11][:, 2])

    assert sizes_mm(squeezed[1]) == pytest.approx(sizes_mm(square[1]), rel=0.03)


def test_the_track_is_in_the_stored_pixels(square, squeezed):
    track = squeezed[1].track
    assert track.size == (300, HEIGHT)
    assert track.K[1, 1] / track.K[0, 0] == pytest.approx(4 / 3)
    for fdi in (13, 21, 42):
        assert (edge_px(squeezed[1], fdi) + 0.5) * [4 / 3, 1] - 0.5 == pytest.approx(edge_px(square[1], fdi), abs=1.5)


def test_labels_and_lips_are_in_the_stored_pixels_and_the_movie_is_unsqueezed(square, squeezed):
    labels = [np.asarray(Image.open(folder / "track" / "labels" / "000001.png")) for folder, _ in (square, squeezed)]
    assert labels[1].shape == (HEIGHT, 300)
    assert overlap(labels[0] == 11, unsqueezed(labels[1]) == 11) > 0.85
    openings = [result.track.lips[1].opening(result.track.size) for _, result in (square, squeezed)]
    assert overlap(openings[0] > 127, unsqueezed(openings[1]) > 127) > 0.95
    assert len({open_footage(folder / "track" / "overlay.mp4").size for folder, _ in (square, squeezed)}) == 1


def test_teeth_are_replaced_alike(square, squeezed):
    changes = []
    for folder, result in (square, squeezed):
        replace_teeth(result, replaced.lifted(result, [11, 21]), folder / "replaced", frames=range(1, 2))
        before = next(open_footage(folder / "clip.mp4").frames([1]))[1].astype(int)
        changes.append(np.abs(read_srgb(folder / "replaced" / "composites" / "000001.png") - before).astype(np.uint8))
    assert overlap(changes[0][..., 1] > 60, unsqueezed(changes[1])[..., 1] > 60) > 0.7


def test_pins_alone_place_the_teeth_in_the_stored_pixels(squeezed, tmp_path):
    result = squeezed[1]
    movie = write_squeezed(tmp_path / "shut.mp4", [filmed.picture(1, shut=True)] * 2, Fraction(4, 3))
    pins = tuple(Pin(fdi, "edge", edge_px(result, fdi)) for fdi in (13, 11, 23, 42, 32))
    hints = api.Hints(views={"000001": ViewHints(pins)})
    pinned = api.track(movie, tmp_path / "out", mouth=replace(result, track=None), hints=hints, movie=False)
    assert np.allclose([edge_px(pinned, pin.tooth) for pin in pins], [pin.pixel for pin in pins], atol=0.5)


def test_the_person_is_chosen_in_the_stored_pixels(square, tmp_path):
    pair = np.hstack([filmed.picture(1), filmed.picture(1, person=1)])
    movie = write_squeezed(tmp_path / "pair.mp4", [pair] * 2, Fraction(2))
    hints = api.Hints.from_json({"footage": {"person": [1, 280, 200]}})
    result = api.track(movie, tmp_path / "out", mouth=square[1], hints=hints, movie=False)
    assert edge_px(result, 11)[0] == pytest.approx((WIDTH + edge_px(square[1], 11)[0]) / 2, abs=2)


def test_a_given_lens_overrules_the_movies_pixel_aspect(squeezed):
    plate = Plate(open_footage(squeezed[0] / "clip.mp4"), Camera(K := intrinsics(900, (300, HEIGHT))))
    assert pytest.approx(Camera.pinhole((300, HEIGHT), 900).K) == plate.camera.K
    assert (plate.track(plate.camera, {}).K == K).all()


def test_a_track_reopens_with_the_pictures_that_it_was_made_on(squeezed):
    first = Plate(open_footage(squeezed[0] / "clip.mp4"))
    assert np.array_equal(next(first.frames([1]))[1], next(plate_of(squeezed[1].track).frames([1]))[1])


@given(st.floats(0.4, 2.5), st.integers(64, 4096), st.floats(300, 9000))
def test_a_point_shows_at_the_same_place_through_the_tracks_lens_and_the_ideal_one(aspect, width, focal_px):
    plate = Plate(Footage("clip.mov", (width, 480), 24, {}, pixel_aspect=aspect))
    camera, point = Camera.pinhole(plate.size, focal_px), np.array([30.0, -20, 500])
    K = plate.track(camera, {}).K
    assert plate.ideal(Camera(K).project(point)) == pytest.approx(Camera(camera.K).project(point))
    assert plate.size[0] / plate.size[1] == pytest.approx(aspect * width / 480, rel=0.01)
