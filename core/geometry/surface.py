"""Triangle meshes as engines shade them: with smooth normals, and MikkTSpace tangents for their normal maps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .arrays import Array, dot, unit
from .mesh import Mesh, triangulate


@dataclass(frozen=True, eq=False)
class Surface:
    """`vertices` (n, 3) are in mm, `triangles` (m, 3) run anticlockwise from outside, and `uv` is (m, 3, 2)."""

    vertices: Array
    triangles: Array
    uv: Array

    @classmethod
    def of(cls, mesh: Mesh) -> "Surface":
        return cls(mesh.vertices, mesh.triangles, triangulate(mesh.uv))

    def only(self, chosen: Array) -> "Surface":
        return Surface(self.vertices, self.triangles[chosen], self.uv[chosen])

    @cached_property
    def shells(self) -> Array:
        """A number for each triangle, which those of one connected piece share."""
        sides = np.c_[self.triangles[:, :2], self.triangles[:, 1:]].reshape(-1, 2)
        return components(sides, len(self.vertices))[self.triangles[:, 0]]

    @cached_property
    def corners(self) -> Array:
        """The position (m, 3, 3) of each triangle's corners."""
        return self.vertices[self.triangles].astype(float)

    @cached_property
    def normals(self) -> Array:
        """Unit normals (n, 3), in which each triangle counts by its angle at the vertex, as in Blender."""
        weighted = unit(area_vectors(self.corners))[:, None] * _angles(*_sides(self.corners))[..., None]
        return unit(sum_by(self.triangles, weighted, len(self.vertices)))

    @cached_property
    def wedges(self) -> Array:
        """A number (m, 3) that corners share if they have one vertex, one UV and one handedness in the atlas."""
        cell = np.rint(self.uv % 1 * 0xFFFFF).astype(np.int64)
        keys = (2 * self.triangles.astype(np.int64) + (signed_areas(self.uv) < 0)[:, None]) << 40
        return np.unique(keys | cell[..., 0] << 20 | cell[..., 1], return_inverse=True)[1].reshape(-1, 3)

    @cached_property
    def uv_derivatives(self) -> Array:
        """How the position changes (m, 2, 3) with u and with v. It is zero for a triangle without area in the atlas."""
        return inverse_sides(self.uv) @ (self.corners[:, 1:] - self.corners[:, :1])

    @cached_property
    def tangents(self) -> Array:
        """MikkTSpace's unit tangent at each corner, and the sign of its bitangent (m, 3, 4)."""
        normals = self.normals[self.triangles]

        def flattened(vectors: Array) -> Array:
            return unit(vectors - normals * dot(vectors, normals)[..., None])

        angles = _angles(*map(flattened, _sides(self.corners)))
        sums = sum_by(self.wedges, flattened(self.uv_derivatives[:, :1]) * angles[..., None], self.wedges.max() + 1)
        hand = np.where(signed_areas(self.uv) < 0, -1, 1).repeat(3).reshape(-1, 3)
        # The addend gives a direction to a corner that has none, which glTF requires.
        return np.dstack([flattened(sums[self.wedges] + [3e-7, 2e-7, 1e-7]), hand])


def joined(surfaces: list[Surface]) -> Surface:
    starts = np.cumsum([0, *(len(each.vertices) for each in surfaces)])
    return Surface(
        np.vstack([each.vertices for each in surfaces]),
        np.vstack([each.triangles + start for each, start in zip(surfaces, starts, strict=False)]),
        np.vstack([each.uv for each in surfaces]),
    )


def area_vectors(corners: Array) -> Array:
    """Return the normal of each triangle (m, 3, 3), with the length of its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def signed_areas(corners: Array) -> Array:
    """Return the area of each flat triangle (m, 3, 2), which is negative if it runs clockwise."""
    (x1, y1), (x2, y2) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    return (x1 * y2 - x2 * y1) / 2


def inverse_sides(corners: Array) -> Array:
    """Return the matrices (m, 2, 2) from an offset in each flat triangle to the weights of its last two corners."""
    (x1, y1), (x2, y2) = (corners[:, 1] - corners[:, 0]).T, (corners[:, 2] - corners[:, 0]).T
    twice = 2 * signed_areas(corners)
    return (np.array([[y2, -x2], [-y1, x1]]) * (twice / (twice**2 + 1e-30))).T


def sum_by(groups: Array, values: Array, count: int) -> Array:
    """Return the sums (count, ...) of `values`, whose leading axes are those of `groups`."""
    columns = values.reshape(groups.size, -1).T
    sums = np.stack([np.bincount(groups.ravel(), column, count) for column in columns], axis=1)
    return sums.reshape(count, *values.shape[groups.ndim :])


def components(pairs: Array, count: int) -> Array:
    """Return a number for each of `count` items, which those share that `pairs` (p, 2) connect."""
    return connected_components(sparse.coo_array((np.ones(len(pairs)), pairs.T), (count, count)), directed=False)[1]


def _sides(corners: Array) -> tuple[Array, Array]:
    return unit(np.roll(corners, -1, axis=1) - corners), unit(np.roll(corners, 1, axis=1) - corners)


def _angles(first: Array, second: Array) -> Array:
    return np.arccos(dot(first, second).clip(-1, 1))
