"""The fitted teeth projected into a photo, as an FDI number per pixel."""

import cv2
import numpy as np

from ..detect.matte import COVER, GUM, Matte
from ..geometry.arrays import Array
from ..geometry.cameras import pixel_grid, project
from ..geometry.transforms import apply
from ..model.mouth import Camera, Mouth, View
from ..model.numbers import row_of
from .visibility import MouthCaster

COARSE_RAYS = 60_000
"""Rays in the first pass: a tooth is still dozens of them wide. Only pixels near its edges get a ray of their own."""

RAYS_AT_ONCE = 200_000
"""Bounds the memory that a large photo takes."""


def label_image(mouth: Mouth, view: View, matte: Matte | None, caster: MouthCaster | None = None) -> Array:
    """(height, width) uint8: the tooth seen at each pixel, or 0 where a gum, or what the matte says covers, hides it.

    Pass the mouth's `caster` to share it between views. A rejected view is all 0.
    """
    image = np.zeros(view.size[::-1], np.uint8)
    if view.camera is None:
        return image
    corner, end = teeth_box(mouth, view.camera, view.size)
    if (end <= corner).any():
        return image
    labels = _cast_box(caster or MouthCaster(mouth), view.camera, corner, end - corner)
    labels[labels == GUM] = 0
    if matte is not None:
        labels[_covered(matte, corner, end - corner)] = 0
    image[corner[1] : end[1], corner[0] : end[0]] = labels
    return image


def teeth_box(mouth: Mouth, camera: Camera, size: tuple[int, int]) -> tuple[Array, Array]:
    """The first pixel (x, y) of the part of a photo that teeth can reach, and one past its last."""
    points = np.vstack([apply(camera.camera_from_row[row_of(fdi)], mesh.vertices) for fdi, mesh in mouth.teeth.items()])
    if (points[:, 2] <= 0).any():
        return np.zeros(2, int), np.array(size)
    pixels = project(camera.K, camera.distortion, points)
    return np.clip(pixels.min(axis=0), 0, size).astype(int), np.clip(pixels.max(axis=0) + 2, 0, size).astype(int)


def _cast_box(caster: MouthCaster, camera: Camera, corner: Array, size: Array) -> Array:
    step = int(np.ceil(np.sqrt(size.prod() / COARSE_RAYS)))
    coarse = caster.see(camera, corner + step * pixel_grid(*(size // step + 1)) + step // 2)[0]
    around = np.ones((3, 3), np.uint8)
    labels, mixed = (
        cells.repeat(step, axis=0).repeat(step, axis=1)[: size[1], : size[0]]
        for cells in (coarse, cv2.dilate(coarse, around) != cv2.erode(coarse, around))
    )
    pixels = np.argwhere(mixed)
    for start in range(0, len(pixels), RAYS_AT_ONCE):
        batch = pixels[start : start + RAYS_AT_ONCE]
        labels[tuple(batch.T)] = caster.see(camera, corner + batch[:, ::-1])[0]
    return labels


def _covered(matte: Matte, corner: Array, size: Array) -> Array:
    """A matte spans the whole opening of the mouth, so all that lies beyond it is covered too."""
    box_from_matte = matte.photo_from_matte[:2] - np.c_[np.zeros((2, 2)), corner]
    uncovered = np.where(matte.labels == COVER, 0, 255).astype(np.uint8)
    return cv2.warpAffine(uncovered, box_from_matte, size.tolist()) < 128
