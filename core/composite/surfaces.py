"""What a camera sees of some meshes at each pixel of a window."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ..detect.matte import GUM, OPEN
from ..geometry.arrays import Array, dot, unit
from ..geometry.mesh import Mesh, triangulate, vertex_normals
from ..model import template
from ..model.mouth import Camera, Mouth
from ..model.numbers import ROWS, Row, row_of
from ..render.caster import Caster, Hits, camera_rays, joined
from .window import Window

TRIANGLES = triangulate(template.QUADS)


@dataclass(frozen=True, eq=False)
class Sight:
    """Per pixel: the nearest mesh's label (an FDI number, GUM or OPEN); the `hits` on that mesh's own triangles; and
    the point's `position` in the mouth, its `normal` in the camera's frame, and the cosine by which it is `facing`."""

    labels: Array
    hits: Hits
    position: Array
    normal: Array
    facing: Array

    def on(self, mask: Array, values: Array) -> Array:
        """Values per vertex of the tooth template (v, d), at these pixels (n, d)."""
        return Hits(*(each[mask] for each in vars(self.hits).values())).blend(values[TRIANGLES])

    def edge_mm(self, window: Window) -> Array:
        return window.mm_from(edges_of(self.labels))


def edges_of(labels: Array) -> Array:
    return cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0


class Surfaces:
    """Built once, and then seen in any number of pictures."""

    def __init__(self, mouth: Mouth) -> None:
        self.mouth = mouth
        parts = {row: {f: tooth for f, tooth in mouth.teeth.items() if row_of(f) == row} for row in ROWS}
        for row, gum in mouth.gums.items():
            parts[row][GUM] = gum
        self._rows = {row: _Row(meshes) for row, meshes in parts.items() if meshes}

    def sight(self, camera: Camera, window: Window, rows: Collection[Row], where: Array | None = None) -> Sight:
        """Only these `rows` are looked for, and only `where` a mask says."""
        shape = window.labels.shape
        index = np.arange(window.labels.size) if where is None else np.flatnonzero(where)
        pixels = window.picture_pixels.reshape(-1, 2)[index]
        labels, triangle = np.full(shape, OPEN, np.uint8), np.full(shape, -1)
        distance, facing = np.full(shape, np.inf, np.float32), np.zeros(shape, np.float32)
        weights, position, normal = np.zeros((3, *shape, 3), np.float32)
        for row in sorted(self._rows.keys() & set(rows)) if len(index) else ():
            own, (eye, rays) = self._rows[row], camera_rays(camera, row, pixels)
            hits = own.caster.cast(eye, rays)
            nearer = hits.distance < distance.flat[index]
            hits, rays = Hits(*(each[nearer] for each in vars(hits).values())), rays[nearer]
            at, normals = np.unravel_index(index[nearer], shape), unit(hits.blend(own.normals))
            labels[at], triangle[at] = own.labels[hits.triangle], own.numbers[hits.triangle]
            distance[at], weights[at], facing[at] = hits.distance, hits.weights, -dot(normals, rays)
            position[at] = eye + hits.distance[:, None] * rays
            normal[at] = normals @ camera.camera_from_row[row][:3, :3].T
        return Sight(labels, Hits(triangle, distance, weights), position, normal, facing)


class _Row:
    """Per triangle: its mesh's label, its number within that mesh, and its corners' normals."""

    def __init__(self, meshes: Mapping[int, Mesh]) -> None:
        vertices, triangles, owner = joined([(mesh.vertices, mesh.triangles) for mesh in meshes.values()])
        normals = np.vstack([vertex_normals(mesh.vertices, mesh.quads) for mesh in meshes.values()])
        self.caster, self.normals = Caster(vertices, triangles), normals.astype(np.float32)[triangles]
        self.labels = np.array(list(meshes), np.uint8)[owner]
        self.numbers = np.arange(len(owner)) - np.searchsorted(owner, owner)
