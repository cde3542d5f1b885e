"""Conversions between stored values, linear light and the 8-bit sRGB that the detector, the bake and people look at."""

import cv2
import numpy as np

from ..geometry.arrays import Array
from . import spaces
from .spaces import UNNAMED, ColourSpace

BRIGHTEST = 65504.0
"""This is the largest half float."""
ROOT_STEPS = 8191
"""The sRGB curve is looked up by the square root of the light, in which it is nearly straight."""
METERED_PX = 128
METERED_PERCENT = 95
"""Exposure is measured on a copy about METERED_PX wide, and keeps this share of the skin from clipping."""
BAND_PX = 60_000
"""A picture is converted in bands of this size, which stay in the processor's cache."""
GREY_SPREAD = 1.0
"""A picture is grey if its channels differ by fewer levels than this on average. Compression leaves about half."""


def _decoded(codes: Array) -> Array:
    return np.where(codes < 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4).astype(np.float32)


_LIGHT = _decoded(np.arange(256) / 255)
_CODES = np.searchsorted(_decoded(np.arange(0.5, 255) / 255), np.linspace(0, 1, ROOT_STEPS + 1) ** 2).astype(np.uint8)


def to_linear(values: Array, space: ColourSpace = UNNAMED) -> Array:
    """Return values (..., 3) as finite float32 light. With no named space, integers are sRGB and floats are linear."""
    space = spaces.resolve(space)
    if values.dtype.kind == "f":
        light = _finite(np.array(values, np.float32, order="C"))
    elif space:
        light = np.multiply(values, 1 / np.iinfo(values.dtype).max, dtype=np.float32, order="C")
    elif values.dtype == np.uint8:
        return cv2.LUT(values, _LIGHT) if values.size else _LIGHT[values]
    else:
        return _decoded(np.linspace(0, 1, 1 << 16))[values]
    if space:
        spaces.convert(light, space)
    return _finite(light) if space else light


def from_linear(light: Array, space: ColourSpace) -> Array:
    """Return light (..., 3) as float32 values in a named space."""
    spaces.convert(values := np.array(light, np.float32, order="C"), space, back=True)
    return values


def to_srgb(light: Array) -> Array:
    """Return light as 8-bit sRGB. Light above 1 is clipped."""
    steps = np.clip(light, 0, 1, dtype=np.float32)
    np.sqrt(steps, out=steps)
    steps *= ROOT_STEPS
    steps += 0.5
    return _CODES.take(steps.astype(np.int32), mode="clip")


def to_lab(light: Array) -> Array:
    """Return light (..., 3) as CIE L*, a* and b*. Light above 1 is clipped."""
    return cv2.cvtColor(np.reshape(light, (1, -1, 3)).astype(np.float32), cv2.COLOR_LRGB2Lab).reshape(light.shape)


def from_lab(lab: Array) -> Array:
    """Return CIE L*, a* and b* (..., 3) as light."""
    return cv2.cvtColor(np.reshape(lab, (1, -1, 3)).astype(np.float32), cv2.COLOR_Lab2LRGB).reshape(lab.shape)


def to_display(values: Array, space: ColourSpace = UNNAMED) -> Array:
    """Return a picture's values (h, w, 3) as 8-bit sRGB, exposed down if its skin would otherwise clip."""
    if not space and values.dtype.kind != "f":
        return values if values.dtype == np.uint8 else cv2.convertScaleAbs(values, alpha=1 / 257)
    level = skin_level(values, space)
    pixels = np.empty(values.shape, np.uint8)
    rows = max(3, BAND_PX // values.shape[1])
    for top in range(0, len(values), rows):
        light = to_linear(values[top : top + rows], space)
        pixels[top : top + rows] = to_srgb(light / level if level > 1 else light)
    return pixels


def skin_level(values: Array, space: ColourSpace = UNNAMED) -> np.float32:
    """Return what a picture's light must be divided by for its skin not to clip, which is at least 1."""
    step = max(1, values.shape[1] // METERED_PX)
    red, green, blue = to_linear(values[::step, ::step], space).reshape(-1, 3).T
    skin = red[(red > 1.1 * green) & (red > 1.2 * blue) & (blue > 0.1 * red)]
    return np.float32(max(np.percentile(skin, METERED_PERCENT), 1) if len(skin) else 1)


def is_grey(pixels: Array) -> bool:
    """Return whether an 8-bit picture (h, w, 3) is black and white, whatever it was saved as."""
    step = max(1, min(pixels.shape[:2]) // 32)
    return bool(np.ptp(pixels[::step, ::step], axis=2).mean() < GREY_SPREAD)


def _finite(light: Array) -> Array:
    """Replace infinities and NaNs in place by their neighbours' median, as a speck would look like an edge."""
    if light.size and not (light.min() >= -BRIGHTEST and light.max() <= BRIGHTEST):
        holes = ~np.isfinite(light)
        light[holes] = 0
        np.clip(light, -BRIGHTEST, BRIGHTEST, out=light)
        if light.ndim == 3:
            light[holes] = cv2.medianBlur(light, 3)[holes]
    return light
