"""A scan's working mesh: in mm, welded, and no finer than the fit needs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial import ConvexHull, cKDTree

from ..geometry.arrays import Array, unit
from ..geometry.transforms import apply
from ..render.caster import Caster

MAX_FACES = 70_000
CELL_MM = 0.4
"""A scan with more faces keeps one vertex in each cell of this size."""
WELD_MM = 0.002


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: Array
    triangles: Array

    @cached_property
    def face_vectors(self) -> Array:
        """Each triangle's normal times its area."""
        a, b, c = self.vertices[self.triangles.T]
        return np.cross(b - a, c - a) / 2

    @cached_property
    def face_areas(self) -> Array:
        return np.linalg.norm(self.face_vectors, axis=1)

    @cached_property
    def _around(self) -> sparse.csr_array:
        faces = np.arange(len(self.triangles)).repeat(3)
        shape = len(self.vertices), len(self.triangles)
        return sparse.csr_array((np.ones(len(faces)), (self.triangles.ravel(), faces)), shape=shape)

    @cached_property
    def normals(self) -> Array:
        return unit(self._around @ self.face_vectors)

    @cached_property
    def areas(self) -> Array:
        """Each vertex's share of the surface."""
        return self._around @ self.face_areas / 3

    @cached_property
    def edges(self) -> sparse.coo_array:
        """Each edge in both directions, with the area of the triangles beside it."""
        ends = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        one_way = sparse.csr_array((self.face_areas.repeat(3) + 1e-9, ends), shape=2 * (len(self.vertices),))
        return (one_way + one_way.T).tocoo()

    @cached_property
    def caster(self) -> Caster:
        return Caster(self.vertices, self.triangles)

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(self.vertices, balanced_tree=False)

    def moved(self, matrix: Array) -> "Surface":
        return replace(self, vertices=apply(matrix, self.vertices))

    def inside_out(self) -> "Surface":
        return replace(self, triangles=self.triangles[:, ::-1])

    def spread(self, count: int) -> Array:
        """Sample points evenly by area, whatever the sizes of the triangles."""
        rng = np.random.default_rng(0)
        total = np.cumsum(self.face_areas)
        faces = np.searchsorted(total, rng.uniform(0, total[-1], count))
        return np.einsum("nk,nkx->nx", rng.dirichlet([1, 1, 1], count), self.vertices[self.triangles[faces]])


@dataclass(frozen=True, eq=False)
class Patch:
    """Points of a scan (n, 3), their normals, and the area in mm² that each stands for."""

    points: Array
    normals: Array
    areas: Array

    def __getitem__(self, some: Array | slice) -> "Patch":
        return Patch(self.points[some], self.normals[some], self.areas[some])

    def thinned(self, most: int) -> "Patch":
        if len(self.points) <= most:
            return self
        some = self[np.random.default_rng(0).permutation(len(self.points))[:most]]
        return replace(some, areas=some.areas * len(self.points) / most)


def patch_of(surface: Surface, some: Array) -> Patch:
    return Patch(surface.vertices[some], surface.normals[some], surface.areas[some])


def star_triangles(points: Array) -> Array:
    """Triangulate a crown's points by the hull of their directions, as they are star-shaped once whitened."""
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(centred.T))
    directions = unit(centred @ (axes / np.sqrt(variances)) @ axes.T)
    faces = ConvexHull(directions).simplices
    inward = np.linalg.det(directions[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    return faces


def weld(vertices: Array, triangles: Array, thin: bool = True) -> tuple[Surface, Array]:
    """Merge nearby vertices. Return the surface, and the index in it of each vertex that was given."""
    cell_mm = CELL_MM if thin and len(triangles) > MAX_FACES else WELD_MM
    keys = np.zeros(len(vertices), np.int64)
    for axis in vertices.T:
        keys = keys << 21 | np.clip(np.round(axis / cell_mm) + 2**20, 0, 2**21 - 1).astype(np.int64)
    _, index, counts = np.unique(keys, return_inverse=True, return_counts=True)
    triangles = index[triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    return Surface(np.stack([np.bincount(index, axis) / counts for axis in vertices.T], axis=1), triangles), index
