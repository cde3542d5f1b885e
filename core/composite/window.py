"""Part of a picture at a scale that suits the work, and layers to lay over it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..detect.matte import COVER, UNKNOWN, Matte
from ..geometry.arrays import Array
from ..geometry.cameras import pixel_grid
from ..media.colour import to_linear
from ..model.numbers import ARCH
from ..render.labels import window_from_picture
from .images import Box, distance_px, snapped, to_log, weighted

PX_PER_MM = (5.0, 24.0)
"""With fewer rays than the first, an edge would crawl. More than the second show nothing but grain."""
SNAP_MM = 0.2
"""A matte's edge may be this far from the picture's."""


@dataclass(frozen=True, eq=False)
class Window:
    """The picture's pixels from `corner` to `end`, resampled: their `linear` light, and the matte's `labels`."""

    corner: Array
    end: Array
    px_per_mm: float
    linear: Array
    labels: Array

    @cached_property
    def log(self) -> Array:
        return to_log(self.linear)

    @property
    def box(self) -> Box:
        return np.s_[self.corner[1] : self.end[1], self.corner[0] : self.end[0]]

    @cached_property
    def from_picture(self) -> Array:
        return window_from_picture(self.corner, self.end, self.labels.shape[::-1])

    @cached_property
    def picture_pixels(self) -> Array:
        """The picture's coordinates (h, w, 2) of each pixel, as float32."""
        return cv2.transform(pixel_grid(*self.labels.shape[::-1]), np.linalg.inv(self.from_picture)[:2]).astype("f4")

    @cached_property
    def lip_mm(self) -> Array:
        return self.mm_from(self.labels == COVER)

    @property
    def is_tooth(self) -> Array:
        return self.labels >= UNKNOWN

    @property
    def is_lower(self) -> Array:
        return self.labels >= min(ARCH["lower"])

    def shows(self, labels: Collection[int]) -> Array:
        return among(self.labels, labels)

    def mm_from(self, mask: Array) -> Array:
        return distance_px(mask) / np.float32(self.px_per_mm)

    def soft(self, mask: Array) -> Array:
        """Return a mask from the matte, snapped to the picture's own edges."""
        return snapped(mask, self.log[..., 1], max(SNAP_MM * self.px_per_mm, 1))


def window_on(pixels: Array, matte: Matte, corner: Array, end: Array, px_per_mm: float, scale: float) -> Window:
    """Return a window at `scale` times the picture's own `px_per_mm`. Beyond the matte, everything is covered."""
    linear = resampled(pixels, corner, end, scale)
    size = linear.shape[1::-1]
    from_matte = (window_from_picture(corner, end, size) @ matte.photo_from_matte)[:2]
    labels = cv2.warpAffine(matte.labels, from_matte, size, flags=cv2.INTER_NEAREST, borderValue=COVER)
    return Window(corner, end, px_per_mm * scale, linear, cv2.medianBlur(labels, 3))


def window_scale(px_per_mm: float) -> float:
    """Return the whole number, or one over it, that brings a picture's scale within PX_PER_MM."""
    return float(np.ceil(PX_PER_MM[0] / px_per_mm) / np.ceil(px_per_mm / PX_PER_MM[1]))


def whole_pixels(corner: Array, end: Array, scale: float) -> tuple[Array, Array]:
    """Return the corner and the end of the largest box within this one that holds whole pixels of a window."""
    return corner, end - (end - corner) % max(round(1 / scale), 1)


def resampled(pixels: Array, corner: Array, end: Array, scale: Array | float) -> Array:
    """Return part of a picture, as linear light."""
    size = np.maximum(np.rint((end - corner) * scale), 1).astype(int).tolist()
    part = pixels[corner[1] : end[1], corner[0] : end[0]]
    light = to_linear(cv2.resize(part, size, interpolation=cv2.INTER_AREA) if np.max(scale) < 1 else part)
    return np.maximum(cv2.resize(light, size, interpolation=cv2.INTER_CUBIC), 0)


def among(labels: Array, chosen: Collection[int]) -> Array:
    table = np.zeros(256, np.uint8)
    table[list(chosen)] = 1
    return cv2.LUT(labels, table).view(bool)


def layer_of(linear: Array | float, alpha: Array) -> Array:
    """Return a layer (h, w, 4) of premultiplied linear light and alpha."""
    colour = np.broadcast_to(np.asarray(linear, np.float32), (*alpha.shape, 3))
    return weighted(cv2.cvtColor(colour, cv2.COLOR_RGB2RGBA), alpha)


def over(layer: Array, under: Array) -> Array:
    """Lay a layer over another, or over a linear picture."""
    return layer[..., : under.shape[2]] + weighted(under, 1 - layer[..., 3])
