"""The fitted teeth projected into a photo, as an FDI number per pixel."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from ..detect.matte import COVER, GUM, Matte
from ..geometry.arrays import Array
from ..geometry.cameras import Camera, pixel_grid
from ..geometry.transforms import apply
from ..model.mouth import Mouth, View
from ..model.numbers import Row, row_of
from .visibility import MouthCaster, rows_shown

COARSE_RAYS = 200_000
"""The first pass casts at most this many rays. Even at a ninth of this, a tooth is a dozen rays wide."""


def label_image(mouth: Mouth, view: View, matte: Matte | None, caster: MouthCaster | None = None) -> Array:
    """Return the FDI number at each pixel as uint8, or 0 where a gum or the matte's cover hides the teeth.

    Pass the mouth's `caster` to share it between views. A rejected view is all 0, and a row that the matte does not
    show is left out.
    """
    image = np.zeros(view.size[::-1], np.uint8)
    if view.camera is None:
        return image
    rows = rows_shown(matte)
    corner, end = teeth_box(mouth, view.camera, view.size, rows)
    if (end <= corner).any():
        return image
    labels = _cast_box(partial((caster or MouthCaster(mouth)).see, view.camera, rows=rows), corner, end - corner)
    labels[labels == GUM] = 0
    if matte is not None:
        labels[_covered(matte, corner, end - corner)] = 0
    image[corner[1] : end[1], corner[0] : end[0]] = labels
    return image


def teeth_box(mouth: Mouth, camera: Camera, size: tuple[int, int], rows: list[Row]) -> tuple[Array, Array]:
    """Return the first pixel (x, y) of the part of a photo that these rows' teeth can reach, and one past its last."""
    posed = [apply(camera.camera_from_row[row_of(n)], t.vertices) for n, t in mouth.teeth.items() if row_of(n) in rows]
    if not posed:
        return np.zeros(2, int), np.zeros(2, int)
    points = np.vstack(posed)
    if (points[:, 2] <= 0).any():
        return np.zeros(2, int), np.array(size)
    pixels = camera.project(points)
    return np.clip(pixels.min(axis=0), 0, size).astype(int), np.clip(pixels.max(axis=0) + 2, 0, size).astype(int)


def window_from_picture(corner: Array, end: Array, size: Array | tuple[int, ...]) -> Array:
    """Return the 3x3 matrix from a picture to its box from `corner` to `end`, when that is resampled to `size`."""
    matrix = np.diag([*(np.array(size) / (end - corner)), 1])
    matrix[:2, 2] = (0.5 - corner) * matrix.diagonal()[:2] - 0.5
    return matrix


def label_edges(labels: Array) -> Array:
    return cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0


def _cast_box(see: Callable[[Array], tuple[Array, Array]], corner: Array, size: Array, step: int = 1) -> Array:
    """Return the labels of `size` cells, each `step` pixels wide. A coarser grid is cast again near its edges."""
    first = corner + step // 2
    if size.prod() <= COARSE_RAYS:
        return see(first + step * pixel_grid(*size))[0]
    coarse = _cast_box(see, corner, size // 3 + 1, 3 * step)
    labels, mixed = (
        cv2.resize(cells, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST_EXACT)[: size[1], : size[0]]
        for cells in (coarse, cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    )
    y, x = np.divmod(np.flatnonzero(mixed > 0), size[0])
    labels[y, x] = see(first + step * np.c_[x, y])[0]
    return labels


def _covered(matte: Matte, corner: Array, size: Array) -> Array:
    """A matte spans the whole opening of the mouth, so all that lies beyond it is covered too."""
    box_from_matte = matte.photo_from_matte[:2] - np.c_[np.zeros((2, 2)), corner]
    uncovered = (matte.labels != COVER) * np.uint8(255)
    return cv2.warpAffine(uncovered, box_from_matte, size.tolist()) < 128
