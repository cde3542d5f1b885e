"""EXIF's eight orientations: the turns and flips that make stored pixels upright."""

import cv2
import numpy as np

from ..geometry.arrays import Array

UPRIGHT_FROM_STORED = {
    1: ((1, 0), (0, 1)),
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, -1), (1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, 1), (-1, 0)),
}
"""Each orientation as a matrix on (x, y), with y pointing down."""
FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""OpenCV's code for the flip that each orientation needs, after a picture that is SIDEWAYS has been transposed."""
SIDEWAYS = (5, 6, 7, 8)
MAX_PIXEL_ASPECT = 4.0
"""Anamorphic lenses and video formats stay well below this."""
SQUARE_TOLERANCE = 0.005
"""Scaling a movie to an even size leaves its pixels this far from square."""


def orientation_of(matrix: Array) -> int:
    """Return the orientation that has this 2x2 matrix at any scale, or 1 if it is not a turn by right angles."""
    signs = np.sign(matrix) * (np.abs(matrix) > 0.01 * np.abs(matrix).max())
    return next((code for code, each in UPRIGHT_FROM_STORED.items() if np.array_equal(signs, each)), 1)


def upright_aspect(stored_aspect: float, orientation: int) -> float:
    """Return a pixel's width over its height in the upright picture. An absent or absurd value counts as 1."""
    if not 1 / MAX_PIXEL_ASPECT <= stored_aspect <= MAX_PIXEL_ASPECT or abs(stored_aspect - 1) < SQUARE_TOLERANCE:
        return 1.0
    return 1 / stored_aspect if orientation in SIDEWAYS else stored_aspect


def upright(values: Array, orientation: int | None) -> Array:
    values = cv2.transpose(values) if orientation in SIDEWAYS else values
    return cv2.flip(values, FLIPS[orientation]) if orientation in FLIPS else values
