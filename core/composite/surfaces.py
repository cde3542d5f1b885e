"""What a camera sees of some meshes at each pixel of a window."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ..detect.matte import GUM, OPEN
from ..geometry.arrays import Array, dot
from ..geometry.cameras import Camera, eye_of
from ..geometry.mesh import Mesh, triangulate, vertex_normals
from ..model import template
from ..model.mouth import Mouth
from ..model.numbers import ROWS, Row, row_of
from ..render.caster import Caster, Hits, join_surfaces
from ..render.labels import label_edges
from .window import Window

TRIANGLES = triangulate(template.QUADS)


@dataclass(frozen=True, eq=False)
class GBuffer:
    """What each pixel shows: the nearest mesh's label (an FDI number, GUM or OPEN), and the `hits` on its triangles.

    `position` is in the mouth's frame and `normal` in the camera's. `facing` is the cosine of the angle to the camera.
    """

    labels: Array
    hits: Hits
    position: Array
    normal: Array
    facing: Array
    uv: Array

    @property
    def distance(self) -> Array:
        return self.hits.distance

    def on(self, mask: Array, values: Array) -> Array:
        """Interpolate values per vertex of the tooth template (v, d) at the mask's pixels (n, d)."""
        at = np.flatnonzero(mask)
        corners = np.asarray(values, np.float32).take(TRIANGLES.take(self.hits.triangle.take(at), axis=0), axis=0)
        return np.einsum("nk,nkd->nd", picked(self.hits.weights, at), corners)

    def edge_mm(self, window: Window) -> Array:
        return window.mm_from(label_edges(self.labels))


def picked(picture: Array, at: Array) -> Array:
    """Return a picture's pixels (n, d) at some flat indices."""
    return picture.reshape(-1, picture.shape[2]).take(at, axis=0)


class Surfaces:
    """A mouth's meshes, prepared once and then rendered into any number of pictures."""

    def __init__(self, mouth: Mouth) -> None:
        self.mouth = mouth
        parts = {row: {f: tooth for f, tooth in mouth.teeth.items() if row_of(f) == row} for row in ROWS}
        for row, gum in mouth.gums.items():
            parts[row][GUM] = gum
        self._rows = {row: _Row(meshes) for row, meshes in parts.items() if meshes}

    def render(self, camera: Camera, window: Window, rows: Collection[Row], where: Array | None = None) -> GBuffer:
        """Render these `rows`, at only the pixels `where` a mask is set."""
        shape = window.labels.shape
        index = np.arange(window.labels.size) if where is None else np.flatnonzero(where)
        in_camera = camera.rays(picked(window.picture_pixels, index)).astype(np.float32)
        labels, triangle = np.full(shape, OPEN, np.uint8), np.full(shape, -1)
        distance, facing = np.full(shape, np.inf, np.float32), np.zeros(shape, np.float32)
        weights, position, normal, uv = (np.zeros((*shape, d), np.float32) for d in (3, 3, 3, 2))
        for row in sorted(self._rows.keys() & set(rows)) if len(index) else ():
            own, turn = self._rows[row], camera.camera_from_row[row][:3, :3].astype(np.float32)
            eye, rays = eye_of(camera.camera_from_row[row]).astype(np.float32), in_camera @ turn
            hits = own.caster.cast(eye, rays)
            nearer = np.flatnonzero(hits.distance < distance.take(index))
            hits, rays = Hits(*(each.take(nearer, axis=0) for each in vars(hits).values())), rays.take(nearer, axis=0)
            at, corners = index[nearer], hits.blend(own.corners)
            normals = corners[:, :3] / np.sqrt(dot(corners[:, :3], corners[:, :3]) + 1e-12)[:, None]
            for picture, values in (
                (labels, own.labels[hits.triangle]),
                (triangle, own.numbers[hits.triangle]),
                (distance, hits.distance),
                (weights, hits.weights),
                (facing, -dot(normals, rays)),
                (position, eye + hits.distance[:, None] * rays),
                (normal, normals @ turn.T),
                (uv, corners[:, 3:]),
            ):
                picture.reshape(-1, *values.shape[1:])[at] = values
        return GBuffer(labels, Hits(triangle, distance, weights), position, normal, facing, uv)


class _Row:
    """Per triangle: its mesh's label, its number within that mesh, and its corners' normals and UVs."""

    def __init__(self, meshes: Mapping[int, Mesh]) -> None:
        vertices, triangles, owner = join_surfaces([(mesh.vertices, mesh.triangles) for mesh in meshes.values()])
        normals = np.vstack([vertex_normals(mesh.vertices, mesh.quads) for mesh in meshes.values()])
        uv = np.vstack([triangulate(mesh.uv) for mesh in meshes.values()])
        self.caster, self.corners = Caster(vertices, triangles), np.dstack([normals[triangles], uv]).astype(np.float32)
        self.labels = np.array(list(meshes), np.uint8)[owner]
        self.numbers = np.arange(len(owner)) - np.searchsorted(owner, owner)
