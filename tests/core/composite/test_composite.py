"""New teeth in a picture."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid import api
from cuspid.composite.images import blurred, filled, to_log
from cuspid.composite.optics import grain_of, noise_like, softness_px
from cuspid.composite.shade import gain_of, shaded
from cuspid.composite.window import Window
from cuspid.detect.matte import COVER, OPEN
from cuspid.media.colour import to_linear, to_srgb
from cuspid.render.labels import label_image


@pytest.fixture(scope="module")
def front(sample_result):
    """The result, its front view, that photo, and the matte's labels at the photo's size."""
    result = api.read_result(sample_result, textures=False)
    view = next(view for view in result.views if view.name == "front")
    matte = result.mattes["front"]
    labels = cv2.warpAffine(matte.labels, matte.photo_from_matte[:2], view.size, flags=0, borderValue=COVER)
    return result, view, result.photos["front"].pixels(), labels


def inside(mask, px=2):
    return cv2.erode(mask.astype(np.uint8), None, iterations=px) > 0


def restored(result, teeth=(), **options):
    return api.restore(result, teeth, alternatives=0, texture_size=None, **options)


def test_a_new_tooth_is_lit_like_its_neighbours_and_stays_behind_the_lips(front):
    result, view, before, labels = front
    after = api.preview(restored(result, [11]), view)
    assert (after != before)[labels == 11].mean() > 0.5
    assert after[inside(labels == 11)].mean(axis=0) == pytest.approx(before[inside(labels == 11)].mean(axis=0), abs=12)
    for untouched in (inside(labels == COVER, 8), labels == 23, inside(labels == 21, 6)):
        assert untouched.any() and np.abs(after.astype(int) - before)[untouched].max() <= 1


def test_a_blackened_tooth_leaves_no_trace(front, tmp_path):
    result, view, before, labels = front
    cv2.imwrite(str(path := tmp_path / "front.png"), np.where(labels[..., None] == 12, (10, 60, 0), before[..., ::-1]))
    spoilt = replace(result, photos={"front": replace(result.photos["front"], path=path)})
    after = api.preview(restored(spoilt, [12], length_mm=-2, width_mm=-1), view).astype(int)
    assert (after[..., 1] > after[..., 0] + 15).sum() < 0.02 * (labels == 12).sum()


def test_a_shorter_tooth_shows_less_of_itself(front):
    result, view, _, labels = front
    usual, short = restored(result, [11, 21]), restored(result, [11, 21], length_mm=-3)
    shown = [np.isin(label_image(each.mouth, view, result.mattes["front"]), (11, 21)) for each in (usual, short)]
    lost = inside(shown[0] & ~shown[1] & np.isin(labels, (11, 21)), 1)
    assert lost.any() and api.preview(short, view)[lost].mean() < api.preview(usual, view)[lost].mean() - 5


def test_whitening_touches_only_teeth(front):
    result, view, before, labels = front
    change = api.preview(restored(result, shade=6), view).astype(int) - before
    assert change[inside(labels > 10)][:, 2].mean() > 10 and not change[inside(labels <= COVER, 6)].any()


@given(st.lists(st.integers(40, 255), min_size=3, max_size=3), st.floats(0, 12))
def test_whitening_never_darkens_burns_out_or_turns_blue(colour, steps):
    log = to_log(to_linear(np.array([[sorted(colour, reverse=True)]], np.uint8)))[0]
    (red, green, blue), old = shaded(log, gain_of(steps))[0], log[0]
    assert blue >= old[2] - 1e-5 and green >= old[1] - 1e-5 and blue <= green + 1e-5 and red <= max(old[0], 0) + 2e-3


@pytest.mark.parametrize("sigma_px", [1.0, 2.0, 4.0])
def test_the_softness_of_edges_is_measured(sigma_px):
    labels = np.full((200, 200), OPEN, np.uint8)
    labels[50:150, 50:150] = 11
    linear = blurred(np.where(labels == 11, 0.8, 0.4), sigma_px)[..., None].repeat(3, axis=2) ** 2
    assert softness_px(Window(np.zeros(2), np.full(2, 200), 20, linear, labels)) == pytest.approx(sigma_px, rel=0.2)


@settings(max_examples=8)
@given(st.floats(0.004, 0.03), st.integers(0, 99))
def test_made_noise_has_the_pictures_grain(noise, seed):
    picture = ((0.7 + noise * np.random.default_rng(seed).standard_normal((96, 96, 3))) ** 2).astype(np.float32)
    everywhere = np.ones((96, 96), bool)
    grain = grain_of(picture, everywhere)
    made = (0.55 + noise_like(grain, (96, 96), seed)) ** 2
    assert grain_of(made, everywhere).trace() == pytest.approx(grain.trace(), rel=0.2)


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 99))
def test_filling_keeps_what_is_known_and_invents_no_new_extreme(height, width, seed):
    rng = np.random.default_rng(seed)
    values, known = rng.uniform(1, 2, (height, width, 3)), rng.random((height, width)) < 0.05
    known[0, 0] = True
    whole = filled(values, known)
    assert whole[known] == pytest.approx(values[known], rel=1e-5) and 0.999 < whole.min() <= whole.max() < 2.001


def test_a_picture_survives_the_way_to_linear_light_and_back():
    codes = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert (to_srgb(to_linear(codes)) == codes).all()
