"""A frame's state, and the poses that it stands for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.fit.pose import PER_VIEW
from cuspid.geometry.cameras import Camera
from cuspid.track.state import JAW, SIZE, pose_in, pose_jacobian, row_poses, state_of

CAMERA = Camera.pinhole((640, 480), 900.0)

STATE = np.array([0.1, -0.4, 0.3, 300, 200, 1.1, 0.1, 1, -1])


def test_a_state_survives_its_pose():
    assert state_of(CAMERA, pose_in(CAMERA, STATE).camera_from_rows[0], STATE[JAW]) == pytest.approx(STATE)


def test_the_pose_jacobian_matches_finite_differences():
    assert pose_jacobian(STATE).shape == (PER_VIEW, SIZE)
    for change in 1e-5 * np.eye(SIZE):
        stepped = pose_in(CAMERA, STATE).stepped(pose_jacobian(STATE) @ change).camera_from_rows
        assert np.allclose(stepped, pose_in(CAMERA, STATE + change).camera_from_rows, rtol=0, atol=1e-7)


@given(st.lists(st.floats(-0.5, 0.5), min_size=SIZE, max_size=SIZE))
def test_many_poses_at_once_are_those_of_each(change):
    states = np.array([STATE, STATE + change])
    assert np.allclose(row_poses(CAMERA, states), [pose_in(CAMERA, state).camera_from_rows[:, :3] for state in states])
