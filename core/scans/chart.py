"""A chart is a height map of a row from its biting side. It is all that the scan networks are shown.

A chart's frame is in mm, with +Z towards the other row and -Y forward. Columns run along X and rows along Y, with the
origin in the middle. It is the mouth's frame for a lower row, and that frame rolled over for an upper one.
"""

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..model.numbers import Row
from ..render.caster import Caster

CHART_FROM_MOUTH: dict[Row, Array] = {"upper": np.diag([-1.0, 1, -1, 1]), "lower": np.eye(4)}
"""Each matrix is its own inverse."""

ABOVE_MM = 300.0
"""Rays start this high, clear of any scan."""


def grid(shape: tuple[int, ...], pitch_mm: float) -> Array:
    """Return each pixel's (x, y) in mm, as (height, width, 2)."""
    y, x = ((np.arange(count, dtype=np.float32) - (count - 1) / 2) * pitch_mm for count in shape)
    return np.stack(np.meshgrid(x, y), axis=-1)


def to_pixels(xy: Array, shape: tuple[int, ...], pitch_mm: float) -> Array:
    return (xy / pitch_mm + (np.array(shape[::-1]) - 1) / 2).astype(np.float32)


def heights(caster: Caster, frame_from_chart: Array, xy: Array) -> tuple[Array, Array]:
    """Return the surface's height over points (..., 2), NaN where there is none, and the triangle there."""
    origins = np.concatenate([xy, np.full_like(xy[..., :1], ABOVE_MM)], axis=-1)
    hits = caster.cast(apply(frame_from_chart, origins), -frame_from_chart[:3, 2])
    return np.where(hits.found, ABOVE_MM - hits.distance, np.nan).astype(np.float32), hits.triangle


def nearest(values: Array, known: Array) -> tuple[Array, Array]:
    """Return, per pixel, the value of the nearest one that is `known`, and its distance in pixels."""
    distance, source = cv2.distanceTransformWithLabels(
        (~known).astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.r_[np.float32(0), values[known]][source], distance


def fill_holes(height: Array) -> Array:
    """Return heights relative to the top of the chart, falling away wherever the scan has a hole or ends."""
    known = np.isfinite(height)
    if not known.any():
        return np.zeros_like(height)
    value, distance = nearest(height, known)
    return value - 0.3 * np.minimum(distance, 30) - np.percentile(height[known][::3], 98).astype(np.float32)


def blurred(image: Array, sigma_px: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma_px)


def local_maximum(image: Array, reach_px: int) -> Array:
    return cv2.dilate(image, np.ones((2 * reach_px + 1, 2 * reach_px + 1), np.uint8))
