"""Any scanned surface closes into a solid, which is still watertight once an STL has lost its indices."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from cuspid.errors import InputError
from cuspid.geometry.mesh import triangulate
from cuspid.model.template import grid_quads
from cuspid.scans.closing import BASE_MM, closed
from cuspid.scans.surface import Surface
from cuspid.stl import solid_of, write_solid

SIDE = 16
X, Y = np.mgrid[:SIDE, :SIDE].reshape(2, -1)
SHEET = Surface(np.c_[X, Y, np.sin(X) * np.cos(Y / 2)], triangulate(grid_quads(np.arange(SIDE**2).reshape(SIDE, SIDE))))
FACES = st.lists(st.integers(0, len(SHEET.triangles) - 1), max_size=25)


@given(lost=FACES, doubled=FACES, flipped=FACES, biting=st.sampled_from([-1, 1]))
def test_a_torn_sheet_becomes_a_watertight_block(tmp_path_factory, lost, doubled, flipped, biting):
    triangles = SHEET.triangles.copy()
    triangles[flipped] = triangles[flipped, ::-1]
    triangles = np.vstack([np.delete(triangles, lost, axis=0), triangles[doubled]])
    block = closed(Surface(SHEET.vertices * [1, biting, biting], triangles), biting)
    write_solid(path := tmp_path_factory.getbasetemp() / "block.stl", solid_of(block.vertices, block.triangles))
    solid = trimesh.load_mesh(path)
    assert solid.is_volume and solid.volume == pytest.approx((SIDE - 1) ** 2 * (1 + BASE_MM), rel=0.25)


def test_a_closed_cast_with_a_hole_gets_no_second_base():
    ball = trimesh.creation.icosphere(2, 10)
    for hole in ball.triangles_center[:, 2].argsort()[[0, -1]]:
        mended = closed(Surface(ball.vertices, np.delete(ball.faces, hole, axis=0)), 1)
        assert solid_of(mended.vertices, mended.triangles).volume() == pytest.approx(ball.volume)


def test_loose_faces_are_refused():
    corners = SHEET.vertices[SHEET.triangles].reshape(-1, 3)
    with pytest.raises(InputError, match="not joined"):
        closed(Surface(corners, np.arange(len(corners)).reshape(-1, 3)), 1)
