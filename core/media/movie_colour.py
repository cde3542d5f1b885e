"""A movie's decoded picture, as RGB."""

from functools import cache
from typing import Literal

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from ..geometry.arrays import Array
from .colour import to_srgb

Coding = Literal["sRGB", "fine sRGB", "as stored"]
"""The first has 8 bits, and the others 16 if the movie has over 8. In the first two, HDR is as it would look in SDR."""

AS_BLENDER = 0x10 | 0x2000 | 0x40000
"""SWS_POINT, SWS_FULL_CHR_H_INT and SWS_ACCURATE_RND. Without the last, every pixel is a level too dark."""
PQ, HLG = 16, 18
"""The transfer curves of HDR, as a file names them."""
WHITE_NITS, SHOULDER = 203, 0.7
"""The white of a shirt in HDR. Light above this share of it is eased into SDR's range, so that teeth do not clip."""
REC709_FROM_REC2020 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
CODES, CODES_PER_WHITE = np.arange(2**16), 2**13


def to_rgb(picture: av.VideoFrame, transfer: int, coding: Coding, converter: VideoReformatter) -> Array:
    """By the clip's own matrix and range."""
    deep = coding != "sRGB" and picture.format.components[0].bits > 8
    is_hdr = coding != "as stored" and transfer in (PQ, HLG)
    # FFmpeg takes twice as long to interleave the planes itself.
    planar = converter.reformat(
        picture,
        format="gbrp16le" if deep or is_hdr else "gbrp",
        dst_colorspace=Colorspace.DEFAULT,  # PyAV heeds the picture's matrix only if it is told of another.
        src_color_range=picture.color_range,
        interpolation=AS_BLENDER,
    )
    green, blue, red = (
        np.frombuffer(memoryview(plane), "<u2" if deep or is_hdr else "u1").reshape(plane.height, -1)[:, : plane.width]
        for plane in planar.planes
    )
    pixels = cv2.merge([red, green, blue])
    if is_hdr:
        pixels = _sdr_codes().take(cv2.transform(_light(transfer).take(pixels), REC709_FROM_REC2020))
    return pixels


@cache
def _light(transfer: int) -> Array:
    """For each 16-bit code, what a display of 1,000 nits gives, by BT.2100."""
    signal = CODES / CODES[-1]
    if transfer == HLG:
        scene = np.where(signal < 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    else:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return np.rint(nits / WHITE_NITS * CODES_PER_WHITE).clip(max=CODES[-1]).astype(np.uint16)


@cache
def _sdr_codes() -> Array:
    light = CODES / CODES_PER_WHITE
    eased = np.minimum(light, SHOULDER) + (1 - SHOULDER) * np.tanh(np.maximum(light - SHOULDER, 0) / (1 - SHOULDER))
    return to_srgb(eased)
