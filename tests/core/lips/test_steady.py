"""Averaging along optical flow."""

import numpy as np
import pytest

from cuspid.lips import steady
from tests.support.lips import skin


def test_steadying_calms_a_noisy_reading_without_lagging_a_moving_one():
    rng, texture, rows = np.random.default_rng(0), skin((160, 224)), np.arange(160)[:, None]
    true = [np.float32(rows + np.zeros(224) < 50 + 3 * i) for i in range(12)]
    pixels = [np.uint8(np.roll(texture, 3 * i, 0) / 2 + 90 * true[i])[..., None].repeat(3, 2) for i in range(12)]
    noisy = [(each + np.float32(rng.normal(0, 0.1)))[..., None] for each in true]
    frames, calm = zip(*steady.steadied(zip(range(12), pixels, noisy, strict=True)), strict=True)
    before, after = (np.array(each)[..., 0] - true for each in (noisy, calm))
    assert frames == tuple(range(12))
    assert np.diff(after[:, 130, 100]).std() < 0.4 * np.diff(before[:, 130, 100]).std()
    assert np.abs((np.array(calm)[..., 0] > 0.5).sum(axis=1).mean(axis=1) - (50 + 3 * np.arange(12))).max() < 0.3


def test_steadying_leaves_a_sudden_change_sudden():
    pixels = [np.full((64, 64, 3), level, np.uint8) for level in (160, 160, 160, 20, 160, 160)]
    calm = steady.steadied((None, each, np.float32(each[..., :1] < 100)) for each in pixels)
    assert [each.mean() for _, each in calm] == pytest.approx([0, 0, 0, 1, 0, 0], abs=1e-3)
