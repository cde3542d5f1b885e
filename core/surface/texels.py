"""Where each texel of an atlas lies on its meshes."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import sparse

from ..geometry.arrays import Array
from ..geometry.cameras import pixel_grid
from ..geometry.laplacian import averaging
from ..geometry.mesh import Mesh, triangulate, vertex_normals
from ..render.caster import Caster, join_surfaces

GRID = 512
"""The grid has this many texels a side. A quad spans about two, so smooth values stay exact when enlarged."""


@dataclass(frozen=True, eq=False)
class Texels:
    """Meshes joined into one, and the matrix that interpolates their vertices at each of GRID x GRID texels.

    A texel that is not `inside` an island repeats the nearest one that is, so that no filter finds a seam.
    """

    vertices: Array
    quads: Array
    owner: Array
    """This holds the index of each vertex's mesh."""
    from_vertices: sparse.csr_array
    nearest: Array
    inside: Array

    def map(self, values: Array) -> Array:
        """Interpolate values per vertex (n, ...) into a float32 picture (GRID, GRID, ...)."""
        return (self.from_vertices @ values.astype(np.float32)).reshape(GRID, GRID, *values.shape[1:])

    def gather(self, picture: Array) -> Array:
        """Return for each vertex the sum of a picture (GRID, GRID, d) over the texels around it."""
        return self.from_vertices.T @ (picture * self.inside[..., None]).reshape(GRID * GRID, -1)

    def spread(self, values: Array, rounds: int) -> Array:
        """Blur values per vertex (n, d) along the surface, which a blur of the atlas would not do at its seams."""
        for _ in range(rounds):
            values = self._blur @ values
        return values

    @cached_property
    def _blur(self) -> sparse.csr_array:
        count = len(self.vertices)
        return sparse.csr_array(0.2 * sparse.eye_array(count) + 0.8 * averaging(self.quads, count), dtype=np.float32)

    @cached_property
    def position(self) -> Array:
        return self.map(self.vertices)

    @cached_property
    def normals(self) -> Array:
        """The normal at each vertex."""
        return vertex_normals(self.vertices, self.quads)

    @cached_property
    def mesh(self) -> Array:
        """The index of each texel's mesh."""
        return np.rint(self.map(self.owner)).astype(np.intp)

    @cached_property
    def pitch_mm(self) -> Array:
        """How much surface (GRID, GRID, 2) each texel spans, to the right and upwards."""
        return np.maximum(np.linalg.norm(self._steps(self.position), axis=2), 0.02)

    def slope(self, heights_mm: Array) -> Array:
        """Return the rise per mm (GRID, GRID, 2) along u and along v."""
        return self._steps(heights_mm) / self.pitch_mm

    @cached_property
    def _core(self) -> Array:
        return nearest_in(cv2.erode(self.inside.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0)

    def _steps(self, picture: Array) -> Array:
        """Return central differences. At an island's edge, take those of the nearest texel with all neighbours."""
        steps = [cv2.Sobel(picture, -1, x, 1 - x, ksize=1, scale=x - 0.5) for x in (1, 0)]
        return np.stack(steps, axis=-1).reshape(GRID * GRID, *picture.shape[2:], 2).take(self._core, axis=0)


def texels_of(meshes: list[Mesh]) -> Texels:
    vertices, quads, _ = join_surfaces([(mesh.vertices, mesh.quads) for mesh in meshes])
    owner = np.repeat(np.arange(len(meshes)), [len(mesh.vertices) for mesh in meshes])
    corners = to_pixels(np.vstack([mesh.uv for mesh in meshes]), GRID).reshape(-1, 2)
    flat = Caster(np.c_[corners, np.ones(len(corners))], triangulate(np.arange(len(corners)).reshape(-1, 4)))
    hits = flat.cast(np.dstack([pixel_grid(GRID, GRID), np.zeros((GRID, GRID))]), np.array([0, 0, 1.0]))
    nearest = nearest_in(hits.found)
    triangle, weights = hits.triangle.ravel()[nearest], hits.weights.reshape(-1, 3)[nearest]
    matrix = weights.ravel(), triangulate(quads)[triangle].ravel(), np.arange(0, weights.size + 1, 3)
    return Texels(vertices, quads, owner, sparse.csr_array(matrix, (GRID * GRID, len(vertices))), nearest, hits.found)


def to_pixels(uv: Array, size: int) -> Array:
    return (uv * [1, -1] + [0, 1]) * size - 0.5


def enlarged(picture: Array, size: int, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.resize(picture, (size, size), interpolation=interpolation)


def nearest_in(mask: Array) -> Array:
    """Return for each texel the flat index of the nearest one in the mask."""
    labels = cv2.distanceTransformWithLabels((~mask).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    return np.r_[0, np.flatnonzero(mask)][labels]
