"""Outlines as lines to draw over a photo, and the point of a tooth that lies under a pixel."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import find_objects, gaussian_filter1d
from scipy.spatial import cKDTree

from ..detect.matte import UNKNOWN, Matte
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..model.mouth import Mouth, View
from ..model.numbers import ROWS, row_of
from .labels import label_image, teeth_box
from .visibility import MouthCaster, rows_shown

CELLS = 150_000
"""One view's outlines take this many rays, which is seven per mm across a whole smile."""
SHORTEST_LOOP = 12
"""A loop of fewer cells than this is a speck."""


@dataclass(frozen=True, eq=False)
class Tracing:
    """Closed outlines: each of `pixels` (n, 2) belongs to a `tooth`, and is joined to the one at `following`."""

    pixels: Array
    tooth: Array
    following: Array

    def loops(self) -> dict[int, Array]:
        """Return each tooth's longest outline."""
        ends = np.flatnonzero(self.following <= np.arange(len(self.following))) + 1
        pieces = sorted(zip(self.tooth[ends - 1], np.split(self.pixels, ends), strict=False), key=lambda p: len(p[1]))
        return {int(fdi): loop for fdi, loop in pieces}


@dataclass(frozen=True, eq=False)
class FittedTracing(Tracing):
    """Outlines in which each point follows a `vertex` of its tooth, at an `offset` in pixels."""

    vertex: Array
    offset: Array

    def moved(self, teeth: Mapping[int, Array], camera: Camera) -> "FittedTracing":
        """Return the outlines on other teeth or through another camera, with the same parts in view."""
        return replace(self, pixels=vertex_pixels(teeth, camera, self.tooth, self.vertex) + self.offset)


def trace_outlines(matte: Matte) -> Tracing:
    loops, following = [np.zeros((0, 2))], []
    teeth: list[int] = []
    for fdi, window in enumerate(find_objects(matte.labels), 1):
        if window and fdi > UNKNOWN:
            mask, corner = (matte.labels[window] == fdi).astype(np.uint8), (window[1].start, window[0].start)
            # Twice as fine, so that the line runs along the edge and not through the outermost cells.
            fine = cv2.resize(mask, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
            for loop in cv2.findContours(fine, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
                if len(loop) >= 2 * SHORTEST_LOOP:
                    loops.append(gaussian_filter1d(loop[:, 0] / 2 - 0.25, 2.5, axis=0, mode="wrap")[::4] + corner)
                    following += list(len(teeth) + np.roll(np.arange(len(loops[-1])), -1))
                    teeth += [fdi] * len(loops[-1])
    return Tracing(apply(matte.photo_from_matte, np.vstack(loops)), np.array(teeth, int), np.array(following, int))


def fitted_tracing(mouth: Mouth, caster: MouthCaster, view: View, matte: Matte | None) -> FittedTracing:
    """Return the edges of the view's label image."""
    assert view.camera
    corner, end = teeth_box(mouth, view.camera, view.size, rows_shown(matte))
    span = np.maximum(end - corner, 1)
    cell = np.sqrt(span.prod() / CELLS)
    photo_from_cells = np.array([[cell, 0, corner[0]], [0, cell, corner[1]], [0, 0, 1]])
    zoom = np.linalg.inv(photo_from_cells)
    width, height = np.ceil(span / cell).astype(int)
    zoomed = replace(view, size=(width, height), camera=replace(view.camera, K=zoom @ view.camera.K))
    labels = label_image(mouth, zoomed, matte and Matte(matte.labels, zoom @ matte.photo_from_matte), caster)
    lines = trace_outlines(Matte(labels, photo_from_cells))

    # An outline's point may just miss its tooth, so its depth is that of the nearest cell that does not.
    vertex = np.zeros(len(lines.tooth), int)
    for fdi in np.unique(lines.tooth):
        own, inside = lines.tooth == fdi, apply(photo_from_cells, np.argwhere(labels == fdi)[:, ::-1])
        nearest = inside[cKDTree(inside, balanced_tree=False).query(lines.pixels[own])[1]]
        vertex[own] = _vertices_under(
            mouth, view.camera, fdi, nearest, caster.see(view.camera, nearest, [row_of(fdi)])[1]
        )
    offset = lines.pixels - vertex_pixels(mouth.tooth_vertices, view.camera, lines.tooth, vertex)
    return FittedTracing(lines.pixels, lines.tooth, lines.following, vertex, offset)


def point_under(
    mouth: Mouth, caster: MouthCaster, camera: Camera, pixel: Array, matte: Matte | None
) -> tuple[int, int] | None:
    """Return the tooth and vertex under a pixel. A row that the matte does not show is a guess, and hides nothing."""
    for rows in (rows_shown(matte), ROWS):
        (fdi,), distance = caster.see(camera, pixel[None], rows)
        if fdi in mouth.teeth:
            return int(fdi), int(_vertices_under(mouth, camera, int(fdi), pixel[None], distance)[0])
    return None


def vertex_pixels(teeth: Mapping[int, Array], camera: Camera, tooth: Array, vertex: Array) -> Array:
    """Return the pixels (n, 2) of one vertex each of these teeth."""
    points = np.zeros((len(tooth), 3))
    for fdi in np.unique(tooth):
        points[tooth == fdi] = apply(camera.camera_from_row[row_of(fdi)], teeth[fdi][vertex[tooth == fdi]])
    return camera.project(points)


def _vertices_under(mouth: Mouth, camera: Camera, fdi: int, pixels: Array, distances: Array) -> Array:
    posed = apply(camera.camera_from_row[row_of(fdi)], mouth.teeth[fdi].vertices)
    distances = np.where(np.isfinite(distances), distances, np.linalg.norm(posed.mean(axis=0)))
    points = camera.rays(pixels) * distances[:, None]
    return cKDTree(posed, balanced_tree=False).query(points)[1]
