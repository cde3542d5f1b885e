"""What a camera sees of a mouth's meshes at each pixel of a window."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields

import numpy as np
from scipy.spatial import cKDTree

from ..detect.matte import GUM, OPEN, UNKNOWN
from ..geometry.arrays import Array, dot
from ..geometry.cameras import Camera, eye_of
from ..geometry.mesh import Mesh, triangulate, vertex_normals
from ..model import template
from ..model.mouth import Mouth
from ..model.numbers import ROWS, Row, row_of
from ..render.caster import Caster, Hits, join_surfaces
from .window import Window

FAR_MM = 1e5
"""A ray that meets nothing has this distance."""
HEIGHT = np.full(template.VERTEX_COUNT, -0.1)
"""Each vertex's height is 0 at the gum line, and 1 on the biting surface."""
HEIGHT[template.RINGS[: template.GUM_RING + 1]] = np.linspace(1, 0, template.GUM_RING + 1)[:, None]
HEIGHT[template.TOP] = 1


@dataclass(frozen=True, eq=False)
class GBuffer:
    """What each pixel shows: the nearest mesh's label (an FDI number, GUM or OPEN), and whether its row is `lower`.

    The point lies between three `corners` of that mesh, by their `weights`. `position` is in the mouth's frame and
    `normal` in the camera's. `facing` is the cosine of the angle to the camera, and `height` is as HEIGHT.
    """

    labels: Array
    lower: Array
    corners: Array
    weights: Array
    distance: Array
    position: Array
    normal: Array
    facing: Array
    uv: Array
    height: Array

    @property
    def is_tooth(self) -> Array:
        return self.labels > UNKNOWN

    def __getitem__(self, where: tuple[slice, slice] | Array) -> "GBuffer":
        """Return a box of it, or the list of its pixels in a mask."""
        if isinstance(where, tuple):
            return GBuffer(*(each[where] for each in vars(self).values()))
        at = np.nonzero(where)
        return GBuffer(*(each[at] for each in vars(self).values()))

    def between(self, values: Array) -> Array:
        """Interpolate values (v, d) for each vertex of the one mesh that all of these pixels show."""
        return np.einsum("...k,...kd->...d", self.weights, np.asarray(values, np.float32).take(self.corners, axis=0))

    def with_nearer(self, other: "GBuffer") -> "GBuffer":
        """Return what shows when both sets of meshes are there."""
        nearer, both = np.nonzero(other.distance < self.distance), []
        for each in fields(self):
            both.append(getattr(self, each.name).copy())
            both[-1][nearer] = getattr(other, each.name)[nearer]
        return GBuffer(*both)


def is_template(tooth: Mesh) -> bool:
    return len(tooth.vertices) == template.VERTEX_COUNT and len(tooth.quads) == len(template.QUADS)


def crown_of(tooth: Mesh) -> Array:
    """Return the vertices that can show."""
    return tooth.vertices[template.IS_CROWN] if is_template(tooth) else tooth.vertices


def template_vertices(tooth: Mesh, like: Mesh) -> Array:
    """Return for each vertex of a tooth the index of its counterpart on `like`, which has the template's topology."""
    return np.arange(len(HEIGHT)) if is_template(tooth) else cKDTree(like.vertices).query(tooth.vertices)[1]


class Surfaces:
    """A mouth's meshes, prepared once and then rendered into any number of pictures."""

    def __init__(self, mouth: Mouth) -> None:
        parts = {row: {f: tooth for f, tooth in mouth.teeth.items() if row_of(f) == row} for row in ROWS}
        for row, gum in mouth.gums.items():
            parts[row][GUM] = gum
        self._rows = {row: _Row(meshes) for row, meshes in parts.items() if meshes}

    def render(self, camera: Camera, window: Window, where: Array, rows: Collection[Row] = ROWS) -> GBuffer:
        """Render only the pixels `where` a mask is set."""
        shape, index = window.labels.shape, np.flatnonzero(where)
        in_camera = camera.rays(window.picture_pixels.reshape(-1, 2)[index]).astype(np.float32)
        labels, lower, corners = np.full(shape, OPEN, np.uint8), np.zeros(shape, bool), np.zeros((*shape, 3), np.int32)
        distance, (facing, height) = np.full(shape, FAR_MM, np.float32), np.zeros((2, *shape), np.float32)
        weights, position, normal, uv = (np.zeros((*shape, d), np.float32) for d in (3, 3, 3, 2))
        for row in sorted(self._rows.keys() & set(rows)) if len(index) else ():
            own, turn = self._rows[row], camera.camera_from_row[row][:3, :3].astype(np.float32)
            eye, rays = eye_of(camera.camera_from_row[row]).astype(np.float32), in_camera @ turn
            hits = own.caster.cast(eye, rays)
            nearer = np.flatnonzero(hits.distance < distance.take(index))
            hits, rays = Hits(*(each.take(nearer, axis=0) for each in vars(hits).values())), rays.take(nearer, axis=0)
            at, blend = index[nearer], hits.blend(own.values)
            normals = blend[:, :3] / np.sqrt(dot(blend[:, :3], blend[:, :3]) + 1e-12)[:, None]
            for picture, values in (
                (labels, own.labels[hits.triangle]),
                (lower, np.full(len(at), row == "lower")),
                (corners, own.corners.take(hits.triangle, axis=0)),
                (weights, hits.weights),
                (distance, hits.distance),
                (position, eye + hits.distance[:, None] * rays),
                (normal, normals @ turn.T),
                (facing, -dot(normals, rays)),
                (uv, blend[:, 3:5]),
                (height, blend[:, 5]),
            ):
                picture.reshape(-1, *values.shape[1:])[at] = values
        return GBuffer(labels, lower, corners, weights, distance, position, normal, facing, uv, height)

    def reach(self, camera: Camera, origins: Array, directions: Array) -> Array:
        """Return how far rays (n, 3) in the camera's frame go before they meet a mesh."""
        distance = np.full(len(origins), FAR_MM, np.float32)
        for row, own in self._rows.items():
            pose = camera.camera_from_row[row]
            hits = own.caster.cast((origins - pose[:3, 3]) @ pose[:3, :3], directions @ pose[:3, :3])
            distance = np.minimum(distance, hits.distance)
        return distance


class _Row:
    """Per triangle: its mesh's label, its `corners` within that mesh, and their normals, UVs and heights."""

    def __init__(self, meshes: Mapping[int, Mesh]) -> None:
        vertices, triangles, owner = join_surfaces([(mesh.vertices, mesh.triangles) for mesh in meshes.values()])
        normals = np.vstack([vertex_normals(mesh.vertices, mesh.quads) for mesh in meshes.values()], dtype=np.float32)
        heights = np.concatenate([HEIGHT if is_template(m) else np.full(len(m.vertices), 0.6) for m in meshes.values()])
        uv = np.vstack([triangulate(mesh.uv) for mesh in meshes.values()])
        self.caster = Caster(vertices, triangles)
        self.values = np.concatenate([normals[triangles], uv, heights[triangles, None]], axis=2, dtype=np.float32)
        self.corners = np.vstack([mesh.triangles for mesh in meshes.values()])
        self.labels = np.array(list(meshes), np.uint8)[owner]
