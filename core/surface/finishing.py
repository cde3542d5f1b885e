"""Turning a pattern, and what the photos painted on it, into finished maps."""

import cv2
import numpy as np

from ..geometry.arrays import Array
from .canvas import Painting
from .pattern import BRIGHTEST, LUMA, normal_map, quantised
from .sampling import Atlas
from .texels import enlarged
from .textures import Maps

FURROW_BLUR = 1 / 600
"""A line in a photo is a furrow if it is darker than what lies within this share of the atlas."""
DEEPEST_FURROW = 0.3
"""A line that is darker than this in log brightness is stained, and no deeper."""


def finished(atlas: Atlas, painting: Painting, deep: bool) -> Maps:
    """Return the maps in 8 bits, or in 16 if `deep`. Our own fissures, vessels and folds give way to the photos'."""
    pattern, size = atlas.pattern, atlas.size
    lines = cv2.multiply(pattern.lines, enlarged(1 - painting.known, size), scale=1 / 255, dtype=cv2.CV_32F)
    along_u, along_v = _slopes(atlas, painting, lines)
    normal = normal_map(along_u, along_v, deep)
    del along_u, along_v
    channels = []
    for i, tint in enumerate(pattern.line_colour):
        colour = (
            enlarged(pattern.colour[..., i] + painting.broad[..., i], len(painting.detail)) + painting.detail[..., i]
        )
        channels.append(cv2.scaleAdd(lines, tint, enlarged(colour, size, cv2.INTER_CUBIC)))
    del colour, lines
    excess = cv2.max(cv2.max(cv2.max(channels[0], channels[1]), channels[2]), float(BRIGHTEST))
    for each in channels:
        cv2.exp(cv2.addWeighted(each, 1 / 2.4, excess, -1 / 2.4, BRIGHTEST / 2.4, each), each)
    srgb = cv2.merge([quantised(each, deep, 1.055, -0.055) for each in channels])
    return Maps(srgb, normal, quantised(enlarged(pattern.roughness, size), deep))


def multiplied(colour: Array, gain: Array) -> Array:
    """Return an sRGB map of 8 or 16 bits whose light is multiplied by a smaller picture."""
    root = cv2.addWeighted(colour, 1 / np.iinfo(colour.dtype).max, colour, 0, 0.055, dtype=cv2.CV_32F)
    root *= enlarged(gain.astype(np.float32) ** (1 / 2.4), len(colour))
    return quantised(root, colour.dtype == np.uint16, 1, -0.055)


def _slopes(atlas: Atlas, painting: Painting, lines: Array) -> list[Array]:
    pattern, size, detail = atlas.pattern, atlas.size, painting.detail
    broad = atlas.texels.slope(pattern.heights + pattern.guessed_heights * (1 - painting.known))
    brightness = cv2.transform(detail, LUMA[None])
    near, far = (cv2.GaussianBlur(brightness, (0, 0), share * FURROW_BLUR * len(detail)) for share in (0.35, 1))
    furrows = np.clip(near - far, -DEEPEST_FURROW, DEEPEST_FURROW / 3) + np.clip(far, -DEEPEST_FURROW, 0)
    furrows *= enlarged(pattern.furrow_mm, len(detail))
    slopes = pattern.grain()
    for axis, sign in enumerate((1, -1)):
        own = cv2.Sobel(furrows, -1, 1 - axis, axis, ksize=1, scale=sign * len(detail) / len(broad) / 2)
        own = own / enlarged(atlas.texels.pitch_mm[..., axis], len(own)) + enlarged(broad[..., axis], len(own))
        slopes[axis] += enlarged(own, size, cv2.INTER_CUBIC) if len(own) != size else own
        if pattern.line_slope:
            slopes[axis] += cv2.Sobel(
                lines, -1, 1 - axis, axis, ksize=1, scale=-sign * pattern.line_slope * size / 2048
            )
    return slopes
