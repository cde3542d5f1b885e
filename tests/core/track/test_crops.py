"""Crops of large frames."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cuspid.detect.box import Box, crop
from cuspid.track.crops import cropped


@given(st.floats(0.5, 9), st.floats(-3, 3), st.floats(200, 440))
def test_a_crop_is_the_same_however_it_was_shrunk(scale, roll, x):
    ramp = np.add.outer(0.2 * np.arange(481), 0.2 * np.arange(643)).astype(np.float32)
    picture_from_crop = Box(np.array([x, 240]), np.array([scale, 0]), roll).picture_from_crop(1, (24, 16))
    assert np.allclose(cropped(ramp, picture_from_crop, (24, 16)), crop(ramp, picture_from_crop, (24, 16)), atol=0.2)
