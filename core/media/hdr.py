"""Converting HDR and wide-gamut values to light or 8-bit sRGB. Movies, HEIF and AVIF name colour by H.273's numbers."""

from functools import cache

import cv2
import numpy as np

from ..geometry.arrays import Array
from . import spaces
from .colour import to_linear, to_srgb

HDR_DISPLAYS = {16: "DISPLAY - CIE-XYZ-D65_to_REC.2100-PQ", 18: "DISPLAY - CIE-XYZ-D65_to_REC.2100-HLG-1000nit"}
"""OpenColorIO's encodings of PQ and HLG, by the number of their transfer curve. Their unit is 100 nits."""
REC709, REC2020, P3 = 1, 9, 12
GAMUTS = {REC709: spaces.LINEAR, REC2020: "lin_rec2020", P3: "lin_p3d65"}
WHITE_NITS = 203
"""The brightness of a white shirt in HDR, by BT.2408."""
HLG, HLG_GAMMA, REC2020_LUMA = 18, 1.2, np.array([0.2627, 0.678, 0.0593], np.float32)
"""By BT.2100, a display of 1000 nits raises the luminance of an HLG scene to this power."""
SHOULDER = 0.7
"""HDR light above this share of white is eased into SDR's range, so that teeth do not clip."""
CODES = np.arange(2**16, dtype=np.uint16)
CODES_PER_WHITE = 2**13
"""Light is held as 16-bit integers between the two lookups, with room for eight times white."""


def tone_mapped(values: Array, transfer: int, primaries: int = REC2020) -> Array:
    """Return 16-bit values (h, w, 3) as 8-bit sRGB. Any curve but PQ and HLG is taken for sRGB's."""
    light = cv2.transform(_light_table(transfer).take(values), _rec709_from(primaries))
    return _srgb_table(transfer in HDR_DISPLAYS).take(light)


def to_light(values: Array, transfer: int, primaries: int) -> Array:
    """Return 16-bit values (h, w, 3) as float32 Rec.709 light, in which white is 1. Nothing is clipped."""
    light = _channel_curve(transfer).take(values)
    if transfer == HLG:
        light *= cv2.pow(cv2.transform(light, REC2020_LUMA[None]), HLG_GAMMA - 1)[..., None]
    return cv2.transform(light, _rec709_from(primaries))


def from_light(light: Array, transfer: int, primaries: int) -> Array:
    """Return the values from 0 to 1 that `to_light` makes this light (n, 3) of."""
    light = np.maximum(light @ np.linalg.inv(_rec709_from(primaries)).T, 0)
    if transfer == HLG:
        light = light * np.maximum(light @ REC2020_LUMA, 1e-12)[:, None] ** (1 / HLG_GAMMA - 1)
    return np.interp(light, _channel_curve(transfer), CODES / CODES[-1])


def to_sdr(light: Array) -> Array:
    """Return HDR light as 8-bit sRGB."""
    return _srgb_table(True).take(np.clip(light * CODES_PER_WHITE + 0.5, 0, CODES[-1]).astype(np.uint16))


@cache
def _channel_curve(transfer: int) -> Array:
    """Return the part of the decoding that each channel has by itself."""
    return _greys(transfer) ** (1 / HLG_GAMMA if transfer == HLG else 1)


@cache
def _light_table(transfer: int) -> Array:
    """Each channel is decoded as a grey would be, so that one table serves all."""
    return np.rint(_greys(transfer) * CODES_PER_WHITE).clip(0, CODES[-1]).astype(np.uint16)


def _greys(transfer: int) -> Array:
    """Return the light of the grey that each 16-bit code stands for."""
    if transfer in HDR_DISPLAYS:
        import PyOpenColorIO as ocio

        greys = (CODES / np.float32(CODES[-1])).repeat(3)
        decoding = ocio.BuiltinTransform(HDR_DISPLAYS[transfer], ocio.TRANSFORM_DIR_INVERSE)
        processor = ocio.Config.CreateRaw().getProcessor(decoding)
        processor.getOptimizedCPUProcessor(ocio.OPTIMIZATION_LOSSLESS).applyRGB(greys)
        return np.maximum(greys[1::3] * 100 / WHITE_NITS, 0)
    return to_linear(CODES)


@cache
def _rec709_from(primaries: int) -> Array:
    return to_linear(np.eye(3), spaces.built_in(GAMUTS.get(primaries, GAMUTS[REC2020]))).T.copy()


@cache
def _srgb_table(is_hdr: bool) -> Array:
    light = CODES / CODES_PER_WHITE
    if is_hdr:
        light = np.minimum(light, SHOULDER) + (1 - SHOULDER) * np.tanh(np.maximum(light - SHOULDER, 0) / (1 - SHOULDER))
    return to_srgb(light)
