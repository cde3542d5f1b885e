"""The plane that holds the mouth still."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.geometry.cameras import Camera
from cuspid.geometry.transforms import apply
from cuspid.lips.face_plane import CENTRE_MM, plate_from_face
from tests.support.lips import K, posed, track_of


@given(st.floats(-0.8, 0.8), st.floats(-3, 3))
def test_the_face_plane_undoes_the_heads_roll_and_keeps_mm(yaw, roll):
    track = track_of(posed(yaw, 0, roll))
    above = Camera(K, track.distortion).project(apply(track.moments[0].upper, CENTRE_MM + [0, 0, 10]))
    assert apply(np.linalg.inv(plate_from_face(track, 0)), above) == pytest.approx([0, -10], abs=0.01)
