"""Decimation keeps a surface closed, in its place, and under the same part of its texture."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from cuspid.geometry.decimation import Decimation
from cuspid.geometry.mesh import triangulate
from cuspid.geometry.surface import Surface, area_vectors
from cuspid.model.template import grid_quads


def reduced(surface, count, importance=None):
    ones = np.ones(len(surface.triangles))
    decimation = Decimation(surface, ones, ones if importance is None else importance)
    decimation.reduce_to(count)
    return decimation.surface


def ball(radii=(5, 5, 5)):
    sphere = trimesh.creation.icosphere(3)
    return Surface(sphere.vertices * radii, sphere.faces, 0.5 + 0.4 * sphere.vertices[sphere.faces][..., :2])


@settings(max_examples=8)
@given(st.tuples(*[st.floats(2, 9)] * 3), st.integers(100, 900))
def test_a_closed_surface_stays_closed_and_near_its_place(radii, count):
    light = reduced(ball(radii), count)
    assert count - 2 <= len(light.triangles) <= count
    assert trimesh.Trimesh(light.vertices, light.triangles, process=False).is_volume
    assert np.abs(np.linalg.norm(light.corners / radii, axis=2) - 1).max() < 0.15


def test_a_sheet_keeps_its_border_and_its_texture():
    uv = np.dstack(np.meshgrid(*[np.linspace(0, 1, 20)] * 2)).reshape(-1, 2)
    triangles = triangulate(grid_quads(np.arange(400).reshape(20, 20)))
    light = reduced(Surface(np.c_[10 * uv, np.zeros(400)], triangles, uv[triangles]), 30)
    assert np.linalg.norm(area_vectors(light.corners), axis=1).sum() == pytest.approx(100, rel=0.01)
    assert light.uv == pytest.approx(light.corners[..., :2] / 10, abs=1e-3)


def test_triangles_are_kept_where_they_matter():
    full = ball()
    light = reduced(full, 300, np.where(full.corners[..., 0].mean(axis=1) > 0, 1, 0.01))
    assert (light.corners[..., 0].mean(axis=1) > 0).mean() > 0.75
