"""Relief from a deforming surface: the loss, the generator, stitching, the network and the benchmark's baseline."""

from dataclasses import replace
from itertools import count, islice, product

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from benchmarks.low_rank import Settings, point_depths
from benchmarks.relief import HELD_OUT, TUNED, clips, errors
from cuspid.lips.relief.ambiguity import normalised, rms
from cuspid.lips.relief.cues import BRIGHTER, DOWN, RIGHT, SHADE, cues_of
from cuspid.lips.relief.stitching import starts, stitched
from cuspid.lips.relief.video import MIN_DEFORMATION_PX, PATCH_FRAMES, reliefs
from training.relief.clips import random_clip
from training.relief.loss import relief_loss
from training.relief.recipe import TRAINING, mottle
from training.relief.surfaces import face, sheet

seeded = settings(derandomize=True, deadline=None, max_examples=30)
seeds, scales = st.integers(0, 2**32), st.floats(-2, 3).map(lambda power: 10**power)
NOTHING = np.zeros((96, 96), bool)


def hills(rng, shape=(3, 24, 28)):
    return 30 * gaussian_filter(rng.standard_normal(shape), 2)


def transformed(depth, scale, rng):
    """A bas-relief transform, with a plane of its own for each frame."""
    mu, nu, tau = rng.normal(0, [[3], [3], [100]], (3, len(depth)))[..., None, None]
    y, x = np.indices(depth.shape[1:])
    return scale * depth + mu * x + nu * y + tau


def depths(frames, **options):
    return np.stack([relief.depth for relief in reliefs(frames, **options)])


@pytest.fixture(scope="module")
def held_out():
    return list(clips(TUNED, 6))


@seeded
@given(seeds, scales, scales)
def test_loss_is_unchanged_by_any_bas_relief_transform_with_positive_scale(seed, scale, true_scale):
    rng = np.random.default_rng(seed)
    truth, known = hills(rng), (hills(rng) > -2) * 1.0
    depth = truth + hills(rng)
    loss = relief_loss(depth, truth, known)
    assert loss > 0.3
    assert relief_loss(transformed(depth, scale, rng), transformed(truth, true_scale, rng), known) == pytest.approx(
        loss, abs=1e-4
    )
    assert relief_loss(transformed(truth, scale, rng), truth, known) < 1e-3


@seeded
@given(seeds, scales)
def test_loss_is_changed_by_other_transforms(seed, scale):
    rng = np.random.default_rng(seed)
    truth = hills(rng)
    known, x = np.ones_like(truth), np.linspace(-1, 1, truth.shape[-1])
    assert relief_loss(transformed(truth, -scale, rng), truth, known) > 3
    for other in (truth + 3 * x**2, truth * (1.5 + x), truth**3, truth * [[[1]], [[2]], [[4]]], truth[..., ::-1]):
        assert relief_loss(scale * other, truth, known) > 0.1


@seeded
@given(seeds, st.integers(16, 50), st.integers(16, 50))
def test_stitching_undoes_each_patchs_own_transform(seed, rows, columns):
    rng = np.random.default_rng(seed)
    truth = hills(rng, (3, rows, columns))
    seen = (hills(rng, truth.shape) > -1) * 1.0
    windows = [np.s_[:, y : y + 16, x : x + 16] for y, x in product(starts(rows, 16, 8), starts(columns, 16, 8))]
    depth = stitched([(window, transformed(truth[window], rng.lognormal(), rng)) for window in windows], seen)
    assert rms(normalised(depth, seen) - normalised(truth, seen), seen) < 1e-3


@pytest.mark.parametrize("length", [0, 1, 5, 16, 17, 28, 45])
def test_each_frame_gets_its_own_depth_at_a_steady_scale(length):
    rng = np.random.default_rng(length)
    shades = np.stack([mottle(rng, 112)[:96] for _ in range(45)])[:length]
    shades = gaussian_filter(shades, (0, 3, 3))
    greys = (116 * np.exp(0.15 * shades / shades.std(axis=(1, 2), keepdims=True))).astype(np.uint8)
    frames = [(grey, grey > 255) for grey in greys]
    found = list(reliefs(frames, lambda cues: transformed(cues[SHADE], rng.lognormal(), rng)))
    assert len(found) == length
    for relief, shade in zip(found, shades, strict=True):
        assert rms(relief.depth[None] - normalised(shade[None], ones := np.ones((1, 96, 112))), ones) < 0.2


def test_an_endless_clip_is_read_only_a_patch_ahead():
    numbers, grey = count(), np.full((96, 96), 90, np.uint8)
    stream = reliefs(((grey, NOTHING) for _ in numbers), lambda cues: cues[SHADE])
    assert len(list(islice(stream, 40))) == 40
    assert next(numbers) <= 40 + PATCH_FRAMES


@pytest.mark.parametrize(("level", "hidden"), [(0, False), (255, False), (90, True)])
def test_blank_or_wholly_hidden_frames_give_finite_depth_and_no_deformation(level, hidden):
    for relief in reliefs([(np.full((96, 96), level, np.uint8), NOTHING | hidden)] * 18):
        assert np.isfinite(relief.depth).all()
        assert relief.deformation_px < 0.01


def test_cues_follow_the_skin():
    grey = (128 + 12 * mottle(np.random.default_rng(0), 96)).astype(np.uint8)
    later = (np.roll(grey, (-1, 2), axis=(0, 1)) * 1.1).astype(np.uint8)
    _, cues = cues_of([(grey, NOTHING), (later, NOTHING)])
    assert np.median(cues[[RIGHT, DOWN, BRIGHTER]], axis=(1, 2)) == pytest.approx([2, -1, 0.085], abs=0.02)


def test_only_frames_that_deform_count_as_deforming():
    rng = np.random.default_rng(0)
    skin, (y, x) = 128 + 6 * mottle(rng, 96), np.indices((96, 96), np.float32)
    frames = []
    for t in range(40):
        # The view drifts and zooms throughout; the skin itself moves only in the second half.
        places = x + 0.1 * t + 0.001 * t * x, y + 0.25 * max(t - 20, 0) * np.sin(x / 10)
        grey = cv2.remap(skin, *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT) + rng.normal(0, 1, x.shape)
        frames.append((grey.astype(np.uint8), NOTHING))
    deformation = np.array([relief.deformation_px for relief in reliefs(frames, lambda cues: cues[SHADE])])
    assert deformation[:14].max() < MIN_DEFORMATION_PX < deformation[24:].min()


@pytest.mark.parametrize("shape", [face, sheet])
def test_a_clips_true_depth_explains_its_parallax(shape):
    recipe = replace(TRAINING, course=lambda _, frames: np.linspace(0, 1, frames), travel_mm=(1e-3, 1e-3))
    recipe = replace(recipe, texture=lambda rng, size: 3 * mottle(rng, size), turn_deg=(6, 6))
    agreements = []
    for seed in range(7):
        clip = random_clip(np.random.default_rng(seed), recipe, shape, 2, 96)
        (_, cues), known = cues_of(clip.frames), clip.known[1:, ::2, ::2] * 1.0
        parallax, depth = normalised(cues[None, RIGHT], known), normalised(clip.depth_mm[1:, ::2, ::2], known)
        agreements.append(np.average(-parallax * depth, weights=known))
    # A positive turn about y carries what is near to the right.
    assert np.median(agreements) > 0.9


def test_network_is_a_third_better_than_a_plane_on_unfamiliar_clips(held_out):
    assert HELD_OUT.texture is not TRAINING.texture
    ours = np.mean([errors(depths(clip.frames), clip) for clip in held_out], axis=0)
    plane = np.mean([errors(0 * clip.depth_mm, clip) for clip in held_out], axis=0)
    assert (ours < 2 / 3 * plane).all()


def test_benchmark_forgives_only_bas_relief_transforms(held_out):
    clip, rng = held_out[0], np.random.default_rng(0)
    plane = errors(0 * clip.depth_mm, clip)
    assert errors(3 * clip.depth_mm + np.arange(128), clip) == pytest.approx([0, 0], abs=1e-3)
    assert errors(-clip.depth_mm, clip) == pytest.approx(plane)
    per_frame, per_clip = errors(transformed(clip.depth_mm, 2, rng), clip)
    assert per_frame < 1e-3 < 0.9 * plane[1] < per_clip


def test_baseline_recovers_a_low_rank_shape_that_turns():
    rng = np.random.default_rng(0)
    mean, modes = rng.normal(0, [[30], [30], [10]], (3, 150)), rng.normal(0, 1, (2, 3, 150))
    rotations = Rotation.from_rotvec(rng.normal(0, 0.15, (28, 3))).as_matrix()
    seen = rotations @ (mean + np.tensordot(rng.standard_normal((28, 2)), modes, 1))
    found = point_depths(seen[:, :2] + rng.normal(0, 0.1, (28, 2, 150)), Settings())
    for depth, (x, y, z) in zip(found, seen, strict=True):
        assert np.linalg.lstsq(np.column_stack([depth, x, y, x**0]), z, rcond=None)[1] < 0.2**2 * 150 * z.var()
