"""Converting a movie's decoded picture to RGB."""

from typing import Literal

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from ..geometry.arrays import Array
from .hdr import HDR_DISPLAYS, to_light, tone_mapped

Coding = Literal["sRGB", "light", "as stored", "matte"]
"""The first tone-maps HDR, and the second makes linear floats of it. The middle two have 16 bits if the movie has more
than 8. A matte has its alpha too."""

AS_BLENDER = 0x10 | 0x2000 | 0x40000
"""Blender uses SWS_POINT, SWS_FULL_CHR_H_INT and SWS_ACCURATE_RND. Without the last, pixels are a level darker."""


def to_rgb(picture: av.VideoFrame, transfer: int, primaries: int, coding: Coding, converter: VideoReformatter) -> Array:
    """Return the picture's RGB values, decoded with its own YUV matrix and range."""
    is_hdr = coding in ("sRGB", "light") and transfer in HDR_DISPLAYS
    is_deep = is_hdr or (coding not in ("sRGB", "matte") and picture.format.components[0].bits > 8)
    has_alpha = coding == "matte" and any(each.is_alpha for each in picture.format.components)
    # FFmpeg takes twice as long to interleave the planes itself.
    planar = converter.reformat(
        picture,
        format="gbrp16le" if is_deep else "gbrap" if has_alpha else "gbrp",
        dst_colorspace=Colorspace.DEFAULT,  # PyAV heeds the picture's matrix only if it is told of another.
        src_color_range=picture.color_range,
        interpolation=AS_BLENDER,
    )
    green, blue, red, *alpha = (
        np.frombuffer(memoryview(plane), "<u2" if is_deep else "u1").reshape(plane.height, -1)[:, : plane.width]
        for plane in planar.planes
    )
    pixels = cv2.merge([red, green, blue, *alpha])
    decoded = tone_mapped if coding == "sRGB" else to_light
    return decoded(pixels, transfer, primaries) if is_hdr else pixels
