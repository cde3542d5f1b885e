"""The one ray caster, a thin wrapper on Embree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..model.numbers import Row


@dataclass(frozen=True, eq=False)
class Hits:
    """Per ray: the `triangle` met first (-1 for none), its `distance` (inf for none) and corner `weights` (..., 3)."""

    triangle: Array
    distance: Array
    weights: Array

    @property
    def found(self) -> Array:
        return self.triangle >= 0

    def blend(self, corners: Array) -> Array:
        """Interpolate values per triangle corner (m, 3, d) at each hit. A ray that missed gets a meaningless one."""
        return np.einsum("...k,...kd->...d", self.weights, corners.take(self.triangle, axis=0))


class Caster:
    """Triangles (m, 3) over vertices (n, 3), hit from either side. Distances are in lengths of a ray's direction."""

    def __init__(self, vertices: Array, triangles: Array) -> None:
        self._scene = EmbreeScene(robust=True)
        if len(triangles):
            TriangleMesh(self._scene, np.asarray(vertices, np.float32), np.asarray(triangles, np.int32))

    def cast(self, origins: Array, directions: Array) -> Hits:
        """Cast rays whose origins and directions (..., 3) broadcast together."""
        shape = np.broadcast_shapes(origins.shape, directions.shape)
        rays = (
            np.ascontiguousarray(np.broadcast_to(a, shape), np.float32).reshape(-1, 3) for a in (origins, directions)
        )
        found = self._scene.run(*rays, output=True)
        missed = found["geomID"] < 0
        u, v = np.where(missed, 0, found["u"]), np.where(missed, 0, found["v"])
        return Hits(
            np.where(missed, -1, found["primID"]).reshape(shape[:-1]),
            np.where(missed, np.inf, found["tfar"]).reshape(shape[:-1]),
            np.stack([1 - u - v, u, v], axis=-1).reshape(shape),
        )


def join_surfaces(surfaces: Sequence[tuple[Array, Array]]) -> tuple[Array, Array, Array]:
    """Join several (vertices, faces). Return the vertices, the faces, and the index of each face's surface."""
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in surfaces)])
    return (
        np.vstack([vertices for vertices, _ in surfaces]),
        np.vstack([faces + start for (_, faces), start in zip(surfaces, starts, strict=False)]),
        np.repeat(np.arange(len(surfaces)), [len(faces) for _, faces in surfaces]),
    )


def camera_rays(camera: Camera, row: Row, pixels: Array) -> tuple[Array, Array]:
    """Return the eye (3,) and the directions (..., 3) through pixels (..., 2), in the frame of one row.

    Moving the rays rather than the row lets one `Caster` serve every view. Distances along them are the camera's.
    """
    row_from_camera = np.linalg.inv(camera.camera_from_row[row])
    return row_from_camera[:3, 3], camera.rays(pixels) @ row_from_camera[:3, :3].T
