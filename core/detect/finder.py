"""Proposing places in a whole photo that may be a mouth with teeth."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.special import expit

from ..geometry.arrays import Array
from ..geometry.transforms import apply
from .box import Box, box_around, crop, zoom
from .network import padded_length, run

LEVELS_PX = (176, 480, 1280)
"""The photo's longer side at each level of the search. The network knows mouths from 15 to 170 px wide."""
FEWEST_PX = 15
CELL_PX = 8
MIN_PEAK = 0.25
"""This is low because the reader confirms each proposal."""
PROPOSALS_PER_LEVEL = 3
BOXED_PX = 160
BOXED_SHARE = 0.65
"""An artist's box is searched in a crop that is BOXED_PX wide, and fills this share of it."""
MAX_LEVEL_ROLL = 0.35
"""The reader copes with this much roll, in radians."""


def proposals(pixels: Array, least_px: float = 0) -> Iterator[Box]:
    """Yield boxes, large mouths first. Finer levels are searched on demand. A roll may be half a turn out.

    The search ends with the level that finds mouths `least_px` wide.
    """
    longest = max(pixels.shape[:2])
    for level_px in LEVELS_PX:
        scale = max(level_px / longest, 1 / min(pixels.shape[:2]))
        small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        height, width = small.shape[:2]
        small = np.pad(small, ((0, padded_length(height) - height), (0, padded_length(width) - width), (0, 0)))
        yield from _blobs(run("finder", small, "found")[0], zoom(2 / scale))
        if scale >= 1 or scale * least_px > FEWEST_PX:
            return


def estimate_roll(pixels: Array, box: Box) -> Box:
    """Return the mouth in an artist's box if it is clearly rolled, and otherwise the box, which is always level."""
    size = BOXED_PX, BOXED_PX
    photo_from_crop = box.picture_from_crop(BOXED_SHARE * BOXED_PX * box.span_px / box.size.max(), size)
    found = _blobs(run("finder", crop(pixels, photo_from_crop, size), "found")[0], photo_from_crop @ zoom(2))
    inside = [each for each in found if (np.abs(each.centre - box.centre) < box.size / 2).all()]
    return inside[0] if inside and abs(inside[0].roll) > MAX_LEVEL_ROLL else box


def _blobs(cells: Array, photo_from_map: Array) -> list[Box]:
    """Return boxes round the likeliest connected patches of the network's output, at half the size of its input."""
    found = cv2.resize(cells, None, fx=CELL_PX / 2, fy=CELL_PX / 2)
    chance = expit(found[..., 0])
    count, patches = cv2.connectedComponents((chance > 0.6 * MIN_PEAK).astype(np.uint8))
    weights = np.bincount(patches.ravel(), chance.ravel() ** 4)
    boxes = []
    for patch in sorted(range(1, count), key=lambda patch: -weights[patch])[:PROPOSALS_PER_LEVEL]:
        peak = chance[patches == patch].max()
        if peak >= MIN_PEAK:
            y, x = np.nonzero((patches == patch) & (chance > peak / 2))
            cosine, sine = chance[y, x] @ found[y, x, 1:]
            corners = np.vstack([np.c_[x, y] - 0.5, np.c_[x, y] + 0.5])
            boxes.append(box_around(apply(photo_from_map, corners), np.arctan2(sine, cosine) / 2))
    return boxes
