"""A view's parameters."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.fit.pose import PER_VIEW, Pose
from cuspid.geometry.transforms import rotation
from tests.support.drawn import (
    SIZE,
)


@given(st.integers(0, 1000))
def test_the_jacobian_matches_finite_differences(seed):
    rng = np.random.default_rng(seed)
    pose = Pose(SIZE, rng.normal(0, 5, 3), rotation(rng.normal(size=3)), rng.uniform(0, 300, 2), 6, 1500, np.zeros(6))
    points, lower, normals = rng.normal(0, 15, (8, 3)), np.arange(8) % 2 == 0, rng.normal(size=(8, 2))

    def along(pose, points):
        return (pose.pixels(pose.to_camera(points, lower)) * normals).sum(axis=1)

    by_view, by_point = pose.jacobians(pose.to_camera(points, lower), lower, normals)
    step, shift = 1e-6 * rng.normal(size=PER_VIEW), 1e-6 * rng.normal(size=3)
    moved = along(pose.stepped(step), points + shift) - along(pose, points)
    assert moved == pytest.approx(by_view @ step + by_point @ shift, abs=1e-7)
