"""The lips' opening in an artist's matte."""

import cv2
import numpy as np

from ...geometry.arrays import Array
from ..images import distance_px
from ..plate import MARGIN_MM

SEARCHED_MM = 25.0
"""The opening is sought this far round the lips that were tracked."""
MISTRACKED_MM = 2.0
"""Those lips may be this far from the artist's."""
OPEN_LEVEL, SOFT_MM = 16, 1.0
"""A hole in the matte is where it is this far from white, and its soft edge reaches this much farther."""


def opening_in(matte: Array, line: Array, px_per_mm: float) -> tuple[Array, Array]:
    """Return the top left pixel and the pixels of a patch that is 255 where the mouth's inside shows.

    A matte need not cover more than the lips, so the black that lies round them is no part of the opening. `line`
    (n, 2) is the tracked lips' inner edge.
    """
    reach, size = SEARCHED_MM * px_per_mm, matte.shape[::-1]
    corner, end = np.clip([line.min(axis=0) - reach, line.max(axis=0) + reach], 0, size).astype(int)
    if (end <= corner).any():
        return 0 * corner, np.zeros((1, 1), np.uint8)
    opening = 255 - matte[corner[1] : end[1], corner[0] : end[0]]
    tracked = cv2.fillPoly(np.zeros_like(opening), [np.rint(line - corner).astype(np.int32)], (1,))
    apart_mm = distance_px(tracked > 0) / px_per_mm
    holes = cv2.connectedComponents((opening > OPEN_LEVEL).view(np.uint8))[1]
    is_outer = np.isin(holes, np.r_[0, holes[0], holes[-1], holes[:, 0], holes[:, -1]])
    is_near = np.isin(holes, holes[apart_mm < MISTRACKED_MM]) & (holes > 0) & (apart_mm < MARGIN_MM)
    return corner, opening * (distance_px(~is_outer | is_near) < SOFT_MM * px_per_mm + 1)
