"""Cameras, transforms and meshes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.geometry.arrays import unit
from cuspid.geometry.cameras import Camera, eye_of, intrinsics, look_at
from cuspid.geometry.laplacian import harmonic
from cuspid.geometry.transforms import apply, rigid, skew, with_scaled_shift

generators = st.integers(0, 10_000).map(np.random.default_rng)


@given(generators, st.sampled_from([0, -0.2, 0.1]))
def test_a_points_pixel_gives_back_its_ray(rng, k1):
    K, distortion = intrinsics(900, (640, 480)), np.r_[k1, np.zeros(4)]
    points = rng.normal([0, 0, 200], 20, (4, 2, 3))
    assert Camera(K, distortion).rays(Camera(K, distortion).project(points)) == pytest.approx(unit(points), abs=1e-5)


@given(generators)
def test_a_camera_stands_at_its_eye_and_faces_its_target(rng):
    eye, target = rng.normal(0, 50, (2, 3))
    pose = look_at(eye, target)
    assert eye_of(pose) == pytest.approx(eye)
    assert apply(pose, target) == pytest.approx([0, 0, np.linalg.norm(target - eye)], abs=1e-9)


@given(generators)
def test_a_rigid_motion_only_shifts_its_pivot_and_scales_with_its_unit(rng):
    vector, shift, pivot, point = rng.normal(size=(4, 3))
    motion = rigid(vector, shift, pivot)
    assert apply(motion, pivot) == pytest.approx(pivot + shift)
    assert apply(with_scaled_shift(motion, 10), 10 * point) == pytest.approx(10 * apply(motion, point))
    assert skew(vector) @ point == pytest.approx(np.cross(vector, point))


@given(generators)
def test_a_harmonic_fill_of_a_grid_restores_a_plane(rng):
    grid = np.arange(25).reshape(5, 5)
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1).reshape(-1, 4)
    plane, inner = np.c_[np.divmod(grid.ravel(), 5)] @ rng.normal(size=(2, 3)), grid[1:-1, 1:-1].ravel()
    damaged = plane.copy()
    damaged[inner] = 99
    assert harmonic(quads, damaged, inner) == pytest.approx(plane)
