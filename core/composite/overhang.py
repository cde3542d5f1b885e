"""Where a long tooth may pass in front of the other row's lip."""

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..model.numbers import Row
from ..surface.pattern import LUMA
from .images import blurred, rounded
from .optics import smeared
from .plate import MARGIN_MM, Plate

TUCKING = 3.0
"""A tooth overhangs by at most this many times the opening's height, so that it goes in smoothly as the lips shut.

Shut lips cannot be told from a hand over the mouth, across which no tooth may be drawn.
"""
SMALL_PX_PER_MM = 2.0
OUTSIDE, OWN_LIGHT_LOST, LEAVING_MM = 0.15, 0.7, (5.0, 0.0)
"""Enamel is this much lighter outside the mouth than in it. A tooth goes this share of the way, over this range."""


def passable(plate: Plate, row: Row, is_asked: bool) -> Array:
    """Return the share of each pixel in which a tooth of this row shows: past shut lips only if that `is_asked`."""
    window, mm, way = plate.window, plate.window.px_per_mm, plate.down * (1 if row == "upper" else -1)
    swept, step = plate.parting.view(np.uint8), 1.0
    while step < MARGIN_MM * mm:
        shifted = cv2.warpAffine(swept, np.c_[np.eye(2), way * step], swept.shape[::-1], flags=cv2.INTER_NEAREST)
        swept, step = swept | shifted, 2 * step
    share = blurred(rounded(swept, 0.2 * mm), plate.blur_px) * plate.clear
    if is_asked:
        return share
    small = cv2.resize(
        plate.showing, None, fx=SMALL_PX_PER_MM / mm, fy=SMALL_PX_PER_MM / mm, interpolation=cv2.INTER_AREA
    )
    across_mm = 3 * MARGIN_MM
    height_mm = plate.enlarged(blurred(smeared(small, way * across_mm * SMALL_PX_PER_MM), 2.0) * across_mm)
    return share * smoothstep(window.mm_from(plate.showing > 0.5) - TUCKING * height_mm, 0, -0.5)


def out_of_the_shade(plate: Plate, diffuse: Array, passing: Array, grown: Array) -> Array:
    """Return the log colour of teeth whose `grown` parts get lighter as they leave the mouth, `passing` over a lip."""
    window = plate.window
    lacking = np.maximum(plate.light.level @ LUMA + OUTSIDE - blurred(diffuse @ LUMA, 0.8 * window.px_per_mm), 0)
    out = smoothstep(window.mm_from(passing & (plate.showing < 0.5)), *LEAVING_MM) * grown
    return diffuse + (OWN_LIGHT_LOST * out * lacking)[..., None]
