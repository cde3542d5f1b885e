"""Converting HDR and wide-gamut values to 8-bit sRGB. Movies, HEIF and AVIF name their colour by H.273's numbers."""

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
SHOULDER = 0.7
"""HDR light above this share of white is eased into SDR's range, so that teeth do not clip."""
CODES = np.arange(2**16, dtype=np.uint16)
CODES_PER_WHITE = 2**13
"""Light is held as 16-bit integers between the two lookups, with room for eight times white."""


def tone_mapped(values: Array, transfer: int, primaries: int = REC2020) -> Array:
    """Return 16-bit values (h, w, 3) as 8-bit sRGB. Any curve but PQ and HLG is taken for sRGB's."""
    light = cv2.transform(_light_table(transfer).take(values), _rec709_from(primaries))
    return _srgb_table(transfer in HDR_DISPLAYS).take(light)


@cache
def _light_table(transfer: int) -> Array:
    """Return the light of each 16-bit code. Each channel is decoded as a grey would be, so one table serves all."""
    if transfer in HDR_DISPLAYS:
        import PyOpenColorIO as ocio

        greys = (CODES / np.float32(CODES[-1])).repeat(3)
        decoding = ocio.BuiltinTransform(HDR_DISPLAYS[transfer], ocio.TRANSFORM_DIR_INVERSE)
        processor = ocio.Config.CreateRaw().getProcessor(decoding)
        processor.getOptimizedCPUProcessor(ocio.OPTIMIZATION_LOSSLESS).applyRGB(greys)
        light = greys[1::3] * 100 / WHITE_NITS
    else:
        light = to_linear(CODES)
    return np.rint(light * CODES_PER_WHITE).clip(0, CODES[-1]).astype(np.uint16)


@cache
def _rec709_from(primaries: int) -> Array:
    return to_linear(np.eye(3), spaces.built_in(GAMUTS.get(primaries, GAMUTS[REC2020]))).T.copy()


@cache
def _srgb_table(is_hdr: bool) -> Array:
    light = CODES / CODES_PER_WHITE
    if is_hdr:
        light = np.minimum(light, SHOULDER) + (1 - SHOULDER) * np.tanh(np.maximum(light - SHOULDER, 0) / (1 - SHOULDER))
    return to_srgb(light)
