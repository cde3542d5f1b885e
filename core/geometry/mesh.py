"""Quad meshes."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, unit


@dataclass(frozen=True, eq=False)
class Mesh:
    """`vertices` (n, 3) are in mm, `quads` (m, 4) run anticlockwise from outside, and `uv` (m, 4, 2) has v upwards."""

    vertices: Array
    quads: Array
    uv: Array

    @property
    def triangles(self) -> Array:
        """Vertex indices (2m, 3), in which triangles 2q and 2q + 1 are quad q."""
        return triangulate(self.quads)


def triangulate(corners: Array) -> Array:
    """Convert values for each quad corner (m, 4, ...) to values for each triangle corner (2m, 3, ...)."""
    return corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, *corners.shape[2:])


def vertex_normals(vertices: Array, quads: Array) -> Array:
    """Return area-weighted unit normals (n, 3)."""
    corner = vertices[quads]
    face = np.cross(corner[:, 2] - corner[:, 0], corner[:, 3] - corner[:, 1]).repeat(4, axis=0)
    return unit(np.stack([np.bincount(quads.ravel(), axis, len(vertices)) for axis in face.T], axis=1))


def edges_of(faces: Array) -> Array:
    """Return each edge (e, 2) of these quads or triangles, once."""
    ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    count = faces.max() + 1
    return np.stack(np.divmod(np.unique(np.minimum(*ends) * count + np.maximum(*ends)), count), axis=1)
