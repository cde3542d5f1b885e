"""The shipped networks, on renders that they were not trained on."""

import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from cuspid.detect import observe
from cuspid.detect.box import Box, crop, crop_labels
from cuspid.detect.corrections import observe_with_hints
from cuspid.detect.matte import COVER, GUM, UNKNOWN
from cuspid.geometry.cameras import intrinsics, look_at
from cuspid.geometry.transforms import apply
from cuspid.media.photo import open_photo
from cuspid.model.corrections import Numbering, ViewHints
from cuspid.model.hints import Hints
from cuspid.model.template import IS_CROWN
from tests.support.renders import SIZE, person, saved, shot
from training.synthetic.flesh import Opening, lips, throat
from training.synthetic.shading import render


def behind_lips(opening):
    parts, colours = person().rows["upper"] + person().rows["lower"], person().colours
    crowns = np.vstack([part.vertices[IS_CROWN] for part in parts if part.label > UNKNOWN])
    parts += [lips(opening, crowns, colours), throat(0, colours)]
    pose = look_at(np.array([0, -400.0, 0]), np.zeros(3))
    return render(parts, pose, intrinsics(2300, SIZE), SIZE, np.random.default_rng(1003))


def observed(pixels, folder, labels=None):
    drawn = None if labels is None else saved(labels, folder / "labels.png")
    return observe(open_photo(saved(pixels, folder / "photo.png")), drawn)


def in_photo(observation):
    matte = observation.matte
    return crop_labels(matte.labels, np.linalg.inv(matte.photo_from_matte), observation.photo.size, UNKNOWN)


def overlaps(found, truth):
    """IoU by number, of the teeth that are at least a third as large as the largest."""
    areas = np.bincount(truth[truth > UNKNOWN])
    teeth = np.flatnonzero(areas > areas.max() / 3)
    return np.array([((found == n) & (truth == n)).sum() / ((found == n) | (truth == n)).sum() for n in teeth])


@pytest.mark.parametrize(
    ("kind", "yaw"), [("smile", 0), ("smile", -0.7), ("retracted", 0), ("retracted", 0.9), ("upper", 0), ("lower", 0)]
)
def test_teeth_are_outlined_and_numbered(kind, yaw, tmp_path):
    """Over three renders, as flat light can hide the seams in any one."""
    ious = np.zeros(0)
    for taken in (shot(kind, yaw, seed=seed) for seed in (1002, 1003, 1004)):
        observation = observed(taken.pixels, tmp_path)
        ious = np.r_[ious, overlaps(in_photo(observation), taken.labels)]
    assert ious.mean() > 0.8
    assert np.mean(ious > 0.5) > 0.85
    assert not observation.drawn
    labels = observation.matte.labels
    assert all(ndimage.label(labels == fdi)[1] == 1 for fdi in np.unique(labels[labels > UNKNOWN]))


@settings(max_examples=8)
@given(roll=st.floats(-np.pi, np.pi), kind=st.sampled_from(["retracted", "upper", "lower"]))
def test_numbers_do_not_depend_on_roll(roll, kind, tmp_path_factory):
    matrix = Box(np.array(SIZE) / 2, np.array(SIZE), roll).picture_from_crop(SIZE[0], (560, 560))
    observation = observed(crop(shot(kind).pixels, matrix, (560, 560)), tmp_path_factory.mktemp("rolled"))
    assert overlaps(in_photo(observation), crop_labels(shot(kind).labels, matrix, (560, 560), 0)).mean() > 0.8


def test_a_small_mouth_is_found_in_a_large_frame(tmp_path):
    pixels, labels = behind_lips(Opening(34, 9, -6, 3))
    matrix = np.array([[3.0, 0, -4200], [0, 3, -900], [0, 0, 1]])
    observation = observed(crop(pixels, matrix, (1920, 1080)), tmp_path)
    assert overlaps(in_photo(observation), crop_labels(labels, matrix, (1920, 1080), 0)).mean() > 0.7


def test_a_missing_tooth_is_not_invented(tmp_path):
    gapped = shot("retracted", missing=(22,))
    found = in_photo(observed(gapped.pixels, tmp_path))
    assert 22 not in found
    assert overlaps(found, gapped.labels).min() > 0.5


@pytest.mark.parametrize(("top_mm", "above"), [(4, COVER), (14, GUM)])
def test_a_lip_is_told_from_a_gum_line(top_mm, above, tmp_path):
    found = in_photo(observed(behind_lips(Opening(36, top_mm, -6, 2))[0], tmp_path))
    columns = np.flatnonzero((found == 11).any(axis=0))[8:-8]
    assert np.mean(found[(found == 11).argmax(axis=0)[columns] - 2, columns] == above) > 0.9


def test_a_closed_mouth_is_refused(tmp_path):
    pixels, labels = behind_lips(Opening(30, 1, 1, 2))
    assert labels.max() < UNKNOWN
    observation = observed(pixels, tmp_path)
    assert observation.matte is None
    assert "no teeth" in observation.reason


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (300, 400), (900, 40)])
@pytest.mark.parametrize("level", [0, 255, None])
def test_a_picture_of_nothing_is_refused(shape, level, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert observed(noise if level is None else np.full_like(noise, level), tmp_path).matte is None


@pytest.mark.parametrize("shape", [(8, 32_000), (32_000, 8)])
def test_a_box_round_a_long_thin_picture_takes_little_memory(shape, tmp_path):
    photo = open_photo(saved(np.full((*shape, 3), 230, np.uint8), tmp_path / "strip.png"))
    tracemalloc.start()
    observation = observe(photo, within=Box(np.array(photo.size) / 2, np.array(photo.size), 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert observation.matte is None and peak < 200_000_000


def test_what_lies_beyond_the_photo_is_unknown(tmp_path):
    matte = observed(shot("retracted").pixels[:, 150:], tmp_path).matte
    x = apply(matte.photo_from_matte, np.argwhere(matte.labels != UNKNOWN)[:, ::-1])[:, 0]
    assert -0.6 < x.min() < 0.5


def test_drawn_numbers_are_kept_and_the_photo_fills_in_the_rest(tmp_path):
    truth = shot("retracted").labels
    drawn = np.where((truth > UNKNOWN) & (truth != 13), truth, 0).astype(np.uint8)
    drawn[truth == 22], drawn[truth == 23] = 23, 28
    observation = observed(shot("retracted").pixels, tmp_path, drawn)
    found = in_photo(observation)
    assert observation.drawn
    assert np.mean(found[truth == 22] == 23) > 0.95
    assert np.mean(found[(truth == 13) | (truth == 23)] == UNKNOWN) > 0.8
    gum_line = (truth == GUM) & (cv2.dilate((truth == 11).astype(np.uint8), np.ones((9, 9))) > 0)
    assert np.mean(found[gum_line] == GUM) > 0.8


def test_labels_with_no_teeth_mask_the_detected_ones(tmp_path):
    drawn = np.zeros(SIZE[::-1], np.uint8)
    drawn[:, : SIZE[0] // 3] = COVER
    observation = observed(shot("retracted").pixels, tmp_path, drawn)
    found = in_photo(observation)
    assert not observation.drawn
    assert found[:, : SIZE[0] // 3 - 1].max() <= UNKNOWN
    assert 21 in found


def test_one_drawn_pixel_is_no_crash(tmp_path):
    drawn = np.zeros(SIZE[::-1], np.uint8)
    drawn[0, 0] = 11
    assert observed(shot("retracted").pixels, tmp_path, drawn).drawn


@pytest.mark.parametrize(("number", "turned"), [(11, False), (41, False), (31, True)])
def test_a_number_from_the_opposite_quadrant_turns_the_mouth_over(number, turned, tmp_path):
    truth = shot("retracted").labels
    marked = ViewHints(numbers=(Numbering(number, tuple(np.argwhere(truth == 11).mean(axis=0)[::-1])),))
    photo = open_photo(saved(shot("retracted").pixels, tmp_path / "photo.png"))
    seen = observe_with_hints(photo, None, Hints(views={"photo": marked}))
    assert (seen.matte.photo_from_matte[1, 1] < 0) == turned
    assert np.mean(in_photo(seen)[truth == 11] == number) > 0.6
