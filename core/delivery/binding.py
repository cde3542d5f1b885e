"""How a level of detail follows the mesh that it was made from, into shape keys and skin weights."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..geometry.arrays import Array, unit
from ..geometry.surface import Surface, area_vectors
from .levels import Reduced

SHELL_APART_MM = 1e4
"""A fourth coordinate of this spacing keeps a search for the nearest triangle within one shell."""
SLIVER_SHARE = 0.05
"""A triangle whose area is less than this share of its longest side squared would magnify rounding."""


@dataclass(frozen=True, eq=False)
class Binding:
    """For each of a level's vertices: the `triangles` (n, 3) of the mesh that it rides on, its `place` in that
    triangle's own axes, and the `nearest` of those corners."""

    triangles: Array
    place: Array
    nearest: Array

    def follow(self, vertices: Array) -> Array:
        """Return the level's vertices where the mesh has these. A rigid motion is followed exactly, so the vertices
        that a tooth and its gum have in common stay together."""
        corners = vertices[self.triangles].astype(float)
        return corners[:, 0] + np.einsum("nk,nkd->nd", self.place, _axes(corners))


def bind(full: Surface, reduced: Reduced) -> Binding:
    level, shell = reduced.surface, np.zeros(len(reduced.surface.vertices))
    shell[level.triangles] = full.shells[reduced.sources, None]
    longest = np.linalg.norm(full.corners - np.roll(full.corners, 1, axis=1), axis=2).max(axis=1)
    sound = np.flatnonzero(np.linalg.norm(area_vectors(full.corners), axis=1) >= SLIVER_SHARE * longest**2)
    tree = KDTree(np.c_[full.corners.mean(axis=1), SHELL_APART_MM * full.shells][sound])
    chosen = sound[tree.query(np.c_[level.vertices, SHELL_APART_MM * shell])[1]]
    offsets, triangles = level.vertices[:, None] - full.corners[chosen], full.triangles[chosen]
    place = np.einsum("nd,ndk->nk", offsets[:, 0], np.linalg.pinv(_axes(full.corners[chosen])))
    nearest = np.take_along_axis(triangles, np.linalg.norm(offsets, axis=2).argmin(axis=1)[:, None], axis=1)
    return Binding(triangles, place, nearest[:, 0])


def _axes(corners: Array) -> Array:
    return np.concatenate([corners[:, 1:] - corners[:, :1], unit(area_vectors(corners))[:, None]], axis=1)
