"""A character's meshes as one set of triangles in the world, and the pieces that they fall into."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import bpy
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ....core.bridge.scene import Array, Caster, apply
from ...blender.arrays import read_array, triangles_of, world_points
from ...blender.borrowed import borrowed
from ...blender.types import MeshObject


@dataclass(frozen=True, eq=False)
class Surface:
    """`triangles` (m, 3) over `points` (n, 3), each with a number for its material and its corners' `uv` (m, 3, 2).

    `spans` says which of the points are each mesh's.
    """

    points: Array
    triangles: Array
    materials: Array
    uv: Array
    spans: dict[MeshObject, slice]

    @cached_property
    def corners(self) -> Array:
        return self.points[self.triangles]

    @cached_property
    def centres(self) -> Array:
        return self.corners.mean(axis=1)

    @cached_property
    def areas(self) -> Array:
        sides = self.corners[:, 1:] - self.corners[:, :1]
        return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2

    @cached_property
    def welded(self) -> Array:
        """A number for each place that has a point. Points that an importer split along a seam share theirs."""
        return _number_rows(self.points)

    @cached_property
    def pieces(self) -> Array:
        """The number of each triangle's connected piece."""
        return _components(self.welded[self.triangles])

    def patches(self, by_uv: bool) -> Array:
        """Return the number of each triangle's piece, cut where the material changes and perhaps at UV seams too."""
        keys = np.dstack([self.welded[self.triangles], self.materials[:, None].repeat(3, axis=1), self.uv * by_uv])
        return _components(_number_rows(keys.reshape(-1, 4)).reshape(-1, 3))

    def vertices_of(self, chosen: Array) -> Array:
        """Return a mask of the points of these triangles."""
        return np.bincount(self.triangles[chosen].ravel(), minlength=len(self.points)) > 0

    def own_vertices(self, chosen: Array) -> dict[MeshObject, Array]:
        """Convert a mask of the points to one of each mesh's own vertices, leaving out meshes that have none."""
        found = {}
        for mesh, span in self.spans.items():
            if chosen[span].any():
                found[mesh] = np.bincount(self.sources(mesh), chosen[span], len(mesh.data.vertices)) > 0
        return found

    def sources(self, mesh: MeshObject) -> Array:
        """Return a mesh's own vertex for each of its points, as a mask or a mirror may have changed their number."""
        points = self.points[self.spans[mesh]]
        if len(points) == len(mesh.data.vertices):
            return np.arange(len(points))
        with borrowed((modifier, "show_viewport", False) for modifier in mesh.modifiers):
            own = world_points(mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()))
        images = [own]
        local_from_world = np.array(mesh.matrix_world.inverted_safe())
        for mirror in (each for each in mesh.modifiers if isinstance(each, bpy.types.MirrorModifier)):
            flip = np.diag([*np.where(mirror.use_axis[:], -1, 1), 1])
            images.append(apply(np.array(mesh.matrix_world) @ flip @ local_from_world, own))
        return KDTree(np.vstack(images)).query(points)[1] % len(own)

    def samples(self, chosen: Array, spacing: float) -> Array:
        """Return the corners of these triangles, and points about this far apart over each."""
        corners = self.corners[chosen]
        longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
        steps = np.ceil(longest / spacing).clip(1, 32).astype(int)
        found = [np.empty((0, 3))]
        for count in np.unique(steps):
            low, high = np.triu_indices(count + 1)
            found.append((np.c_[low, high - low, count - high] / count @ corners[steps == count]).reshape(-1, 3))
        return np.vstack(found)

    def spheres(self, labels: Array) -> tuple[Array, Array]:
        """Return the centre and the root mean square radius of the triangles that have each label."""
        midpoints = (self.corners + np.roll(self.corners, 1, axis=1)) / 2
        centres = np.stack([self.mean_by(labels, axis) for axis in self.centres.T], axis=1)
        squares = ((midpoints - centres[labels, None]) ** 2).sum(axis=2).mean(axis=1)
        return centres, np.sqrt(self.mean_by(labels, squares))

    def mean_by(self, labels: Array, values: Array) -> Array:
        """Return the mean by area of the triangles' values, for each label."""
        return np.bincount(labels, self.areas * values) / np.maximum(np.bincount(labels, self.areas), 1e-30)


def read_surface(meshes: Sequence[MeshObject]) -> Surface:
    """Return the meshes as they are evaluated now. A subdivided one is its cage, drawn onto the smooth surface."""
    triangles, materials, uv = [np.empty((0, 3), int)], [np.empty(0, int)], [np.empty((0, 3, 2))]
    spans, count, slot_count = {}, 0, 0
    with borrowed((modifier, "show_viewport", False) for mesh in meshes for modifier in final_subdivision(mesh)):
        graph = bpy.context.evaluated_depsgraph_get()
        for mesh in meshes:
            data = mesh.evaluated_get(graph).data
            triangles.append(triangles_of(data) + count)
            materials.append(read_array(data.loop_triangles, "material_index", 1, np.int32).ravel() + slot_count)
            layers = data.uv_layers
            corners = read_array(layers[0].uv, "vector", 2) if layers else np.zeros((len(data.loops), 2))
            uv.append(corners[read_array(data.loop_triangles, "loops", 3, np.int32)])
            spans[mesh] = slice(count, count := count + len(data.vertices))
            slot_count += max(len(mesh.material_slots), 1)
    return Surface(points_of(spans), np.vstack(triangles), np.concatenate(materials), np.vstack(uv), spans)


def points_of(spans: dict[MeshObject, slice]) -> Array:
    """Return a surface's points as they are now. Subdivision numbers the vertices of its cage first."""
    graph = bpy.context.evaluated_depsgraph_get()
    points = (world_points(mesh.evaluated_get(graph))[: span.stop - span.start] for mesh, span in spans.items())
    return np.vstack([np.empty((0, 3)), *points])


def final_subdivision(mesh: MeshObject) -> list[bpy.types.Modifier]:
    """Return the Subdivision modifiers at the end of a mesh's stack."""
    return list(takewhile(lambda modifier: modifier.type == "SUBSURF", reversed(mesh.modifiers[:])))


def caster_of(triangles: Array) -> Caster:
    """Return a ray caster for loose triangles (m, 3, 3)."""
    return Caster(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3))


def linked(count: int, starts: Array, ends: Array) -> Array:
    """Return the number of each node's connected group, given the links between nodes."""
    return connected_components(sparse.coo_array((np.ones(len(starts)), (starts, ends)), (count, count)), False)[1]


def _components(corners: Array) -> Array:
    groups = linked(corners.max(initial=0) + 1, corners[:, :2].ravel(), corners[:, 1:].ravel())
    return np.unique(groups[corners[:, 0]], return_inverse=True)[1]


def _number_rows(rows: Array) -> Array:
    """Return a number for each row, which equal rows share."""
    packed = np.ascontiguousarray(rows + 0.0)  # Adding zero makes -0.0 equal to 0.0 in its bytes too.
    return np.unique(packed.view(f"V{packed.shape[1] * packed.itemsize}").ravel(), return_inverse=True)[1]
