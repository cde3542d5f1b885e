"""Catmull-Clark subdivision."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from cuspid.geometry.subdivision import subdivided

CUBE = np.array([[x, y, z] for x in (-1.0, 1) for y in (-1, 1) for z in (-1, 1)])
SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


def test_a_cube_gets_the_points_of_the_textbook():
    mesh = subdivided(CUBE, SIDES.ravel(), np.zeros((24, 2)), np.full(6, 4))
    kinds = np.unique(np.sort(np.abs(mesh.vertices)).round(9), axis=0)
    assert kinds == pytest.approx(np.array([[0, 0, 1], [0, 3 / 4, 3 / 4], [5 / 9] * 3]))


@given(st.integers(0, 1000))
def test_a_convex_solid_stays_closed_and_shrinks_inside_itself(seed):
    solid = trimesh.convex.convex_hull(np.random.default_rng(seed).normal(size=(12, 3)))
    corners = solid.faces.ravel()
    mesh = subdivided(solid.vertices, corners, solid.vertices[corners, :2], np.full(len(solid.faces), 3))
    smooth = trimesh.Trimesh(mesh.vertices, mesh.quads, process=False)
    assert smooth.is_volume and smooth.volume < solid.volume
    assert (np.einsum("vfk,fk->vf", mesh.vertices[:, None] - solid.triangles_center, solid.face_normals) < 1e-9).all()
