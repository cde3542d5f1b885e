"""Colours as the eye tells them apart."""

import cv2
import numpy as np

from cuspid.geometry.arrays import Array


def lab(picture: Array) -> Array:
    """Return an 8-bit sRGB picture in CIELAB."""
    return cv2.cvtColor(picture / np.float32(255), cv2.COLOR_RGB2Lab)


def colour_error(first: Array, second: Array) -> Array:
    """Return the CIE76 difference at each pixel of two 8-bit sRGB pictures."""
    return np.linalg.norm(lab(first) - lab(second), axis=2)
