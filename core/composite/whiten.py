"""Another shade for teeth that keep their shape: the picture's own pixels, recoloured."""

from collections.abc import Mapping

import cv2
import numpy as np

from ..detect.matte import COVER, UNKNOWN, Matte
from ..fit.contours import TOOTH_MM
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..media.colour import to_linear, to_srgb
from ..model.numbers import TEETH
from .images import from_log, local_mean, to_log
from .shade import shaded
from .window import window_on

MASK_PX_PER_MM = 20.0


def whitened(pixels: Array, matte: Matte, shades: Mapping[int, float]) -> Array:
    """An 8-bit sRGB picture with these teeth so many steps lighter. A tooth without a number gets the usual change."""
    counts, steps = np.bincount(matte.labels.ravel(), minlength=256), np.zeros(256, np.float32)
    steps[list(shades)] = list(shades.values())
    if not (shown := [fdi for fdi in TEETH if counts[fdi]]) or not steps[shown].any():
        return pixels
    steps[UNKNOWN] = np.median(steps[shown])
    px_per_mm = np.sqrt(np.percentile(counts[shown], 70)) / TOOTH_MM * np.linalg.norm(matte.photo_from_matte[0, :2])
    points = apply(matte.photo_from_matte, np.argwhere(matte.labels > COVER)[::7, ::-1])
    reach = points.min(axis=0) - 2 * px_per_mm, points.max(axis=0) + 2 * px_per_mm
    corner, end = np.clip(reach, 0, pixels.shape[1::-1]).astype(int)
    window = window_on(pixels, matte, corner, end, px_per_mm, min(MASK_PX_PER_MM / px_per_mm, 2))
    own = steps[window.labels]
    amount = local_mean(own[..., None], own != 0, 0.1 * window.px_per_mm)[..., 0] * window.soft(own != 0)
    amount, picture = cv2.resize(amount, (end - corner).tolist()), pixels.copy()
    part, changed = picture[window.box], amount != 0
    part[changed] = to_srgb(from_log(shaded(to_log(to_linear(part)[changed]), amount[changed])))
    return picture
