"""The atlases give every surface texels of its own, and most to what a camera sees."""

import numpy as np
import pytest

from cuspid.geometry.mesh import triangulate
from cuspid.model import template
from cuspid.render.caster import Caster
from cuspid.surface.gums import with_gums
from cuspid.surface.texels import texels_of
from tests.support.drawn import MEAN, WISDOM

MOUTH = with_gums(MEAN | WISDOM)
ATLASES = pytest.mark.parametrize("meshes", [MOUTH.teeth, MOUTH.gums], ids=["teeth", "gums"])


@ATLASES
def test_no_two_faces_overlap(meshes):
    corners = np.vstack([triangulate(mesh.uv) for mesh in meshes.values()])
    assert 0 < corners.min() < corners.max() < 1
    assert (np.linalg.det(corners[:, 1:] - corners[:, :1]) > 0).all()
    # With each face on a level of its own, a ray from below and one from above must meet the same one.
    levels = np.linspace(1, 2, len(corners)).repeat(3)
    stack = Caster(np.c_[corners.reshape(-1, 2), levels], np.arange(len(levels)).reshape(-1, 3))
    middles = corners.mean(axis=1)
    for start, heading in ((0, 1.0), (3, -1.0)):
        hits = stack.cast(np.c_[middles, np.full(len(middles), start)], np.array([0, 0, heading]))
        assert np.array_equal(hits.triangle, np.arange(len(corners)))


def stretches(mesh, chosen):
    """Per triangle, the most and the least mm that one unit of UV spans."""
    uv, points = triangulate(mesh.uv[chosen]), mesh.vertices[triangulate(mesh.quads[chosen])]
    return np.linalg.svd(np.linalg.solve(uv[:, 1:] - uv[:, :1], points[:, 1:] - points[:, :1]), compute_uv=False)


def test_crowns_are_hardly_distorted_and_front_ones_get_most_texels():
    crown = template.IS_CROWN[template.QUADS].all(axis=1)
    for tooth in MOUTH.teeth.values():
        assert np.percentile(np.divide(*stretches(tooth, crown).T), 90) < 1.5
    incisor, molar, root = (
        np.median(stretches(MOUTH.teeth[n], c)) for n, c in ((11, crown), (17, crown), (11, ~crown))
    )
    assert 1.5 * incisor < molar < root / 2


def test_slopes_are_in_the_tangent_frame_of_a_normal_map():
    tooth = MOUTH.teeth[11]
    texels = texels_of([tooth])
    u, v = tooth.uv[np.flatnonzero((tooth.quads == template.RINGS[8, 0]).any(axis=1))[0], 0]
    at = int((1 - v) * len(texels.inside)), int(u * len(texels.inside))
    assert texels.slope(np.ascontiguousarray(texels.position[..., 2]))[at] == pytest.approx([0, 1], abs=0.25)
    assert texels.slope(np.ascontiguousarray(texels.position[..., 0]))[at] == pytest.approx([1, 0], abs=0.25)
