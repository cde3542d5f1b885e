"""Small crops of large frames. They are shrunk by halving, which costs next to nothing."""

import cv2
import numpy as np

from ..detect.box import crop, scale_of, size_of, zoom
from ..geometry.arrays import Array
from ..geometry.transforms import apply

COARSEST = 1.6
"""Pixels are halved while a step of the crop spans more than this many of them."""
MARGIN = 3


def reduced(pixels: Array, wanted: Array, step_px: float) -> tuple[Array, Array]:
    """Return the part of a picture around the pixels `wanted` (..., 2), and the 3x3 matrix from the picture to it.

    The part is shrunk as far as samples that are `step_px` apart allow.
    """
    wanted, size = wanted.reshape(-1, 2), np.array(size_of(pixels))
    factor = 2 ** int(np.clip(np.ceil(np.log2(step_px / COARSEST)), 0, np.log2(size.min())))
    low = np.clip(wanted.min(axis=0) // factor - MARGIN, 0, size // factor - 1).astype(int) * factor
    high = np.clip(wanted.max(axis=0) // factor + MARGIN + 1, low // factor + 1, size // factor).astype(int) * factor
    part = pixels[low[1] : high[1], low[0] : high[0]]
    for _ in range(factor.bit_length() - 1):
        part = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return part, zoom(1 / factor) @ np.c_[np.eye(3, 2), [*-low, 1]]


def cropped(pixels: Array, picture_from_crop: Array, size: tuple[int, int]) -> Array:
    corners = apply(picture_from_crop, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * size)
    part, part_from_picture = reduced(pixels, corners, scale_of(picture_from_crop))
    return crop(part, part_from_picture @ picture_from_crop, size)
