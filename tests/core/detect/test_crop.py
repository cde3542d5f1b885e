"""Crops of a picture at any scale."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.detect.box import Box, crop
from cuspid.geometry.cameras import pixel_grid
from cuspid.geometry.transforms import apply

RAMPS = np.dstack([pixel_grid(701, 643), np.indices((643, 701)).sum(axis=0) % 2]).astype(np.float32)
"""Each pixel holds its own x and y, and a chequer that any aliasing would leave uneven."""


@given(st.floats(4, 24), st.floats(-3, 3))
def test_a_much_smaller_crop_is_in_its_place_and_does_not_alias(scale, roll):
    matrix = Box(np.array([340.3, 325.8]), np.array([16 * scale, 0]), roll).picture_from_crop(16, (16, 16))
    cropped = crop(RAMPS, matrix, (16, 16))
    assert cropped[..., :2] == pytest.approx(apply(matrix, pixel_grid(16, 16)), abs=0.03 * scale)
    assert cropped[..., 2] == pytest.approx(0.5, abs=0.06)


def test_a_crop_beside_the_picture_is_black():
    matrix = Box(np.array([-5000.0, 0]), np.array([400.0, 0]), 0).picture_from_crop(16, (16, 16))
    assert not crop(RAMPS, matrix, (16, 16)).any()
