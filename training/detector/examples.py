"""Labelled pictures. Real ones are labelled only in part, so each pixel holds the set of regions that it may be."""

from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from cuspid.detect.box import Box
from cuspid.detect.matte import COVER, GUM
from cuspid.detect.reader import BACKDROP, DARK, TONGUE, TOOTH
from cuspid.geometry.arrays import Array
from cuspid.solve.arch import FDI_AT

Size = tuple[int, int]

TEETH, REGIONS, METAL, GAP = range(4)
"""The channels of the label maps: a tooth's label or 0, the MAY_ bits, and for the last two NO, YES or UNSURE."""
NO, YES, UNSURE = range(3)

MAY_DARK, MAY_GUM, MAY_COVER, MAY_TOOTH, MAY_TONGUE, MAY_BACKDROP = (
    1 << region for region in (DARK, GUM, COVER, TOOTH, TONGUE, BACKDROP)
)
MAY_BEHIND = MAY_DARK | MAY_TONGUE
MAY_OUTSIDE = MAY_COVER | MAY_BACKDROP
NO_TOOTH = MAY_BEHIND | MAY_GUM | MAY_OUTSIDE
ANYTHING = NO_TOOTH | MAY_TOOTH
OFF_PICTURE = 0, NO_TOOTH, NO, NO

UNNUMBERED_UPPER, UNNUMBERED_LOWER, UNPLACED = 100, 150, 200
"""A tooth's label is its FDI number. If that is unclear, it counts up from one of these."""

MAPS_SPAN_PX, MAPS_SIZE = 560, (896, 704)
MIN_GAP_TEETH = 0.35
"""A missing tooth leaves a gap only if its neighbours are this many teeth apart."""


@dataclass(frozen=True, eq=False)
class Example:
    """RGB `pixels` and their label `maps` (h, w, 4).

    The box's roll puts the person's left on the right. `occlusal` says that the biting surfaces are in view, and is
    None if that is not known. `opening` is the lips' inner edge in the picture, where they are the teeth's own frame.
    """

    pixels: Array
    maps: Array
    maps_from_picture: Array
    box: Box
    occlusal: bool | None = False
    opening: Array | None = None

    @property
    def is_portrait(self) -> bool:
        return self.box.span_px < 0.4 * self.pixels.shape[1]


def toothless(pixels: Array, box: Box, regions: int = MAY_OUTSIDE) -> Example:
    """Return an example of which every pixel is one of these regions."""
    maps = np.full((3, 3, 4), (0, regions, NO, NO), np.uint8)
    return Example(pixels, maps, np.diag([2 / pixels.shape[1], 2 / pixels.shape[0], 1]), box)


def is_upper(label: Array | int) -> Array:
    return np.asarray((label < 30) | ((label >= UNNUMBERED_UPPER) & (label < UNNUMBERED_LOWER)))


def gaps_between(teeth: Array, regions: Array, missing: Collection[int]) -> Array:
    """Return the GAP map: YES between the two teeth that stand on either side of each missing one.

    Where one of them is out of sight the gap has no known end, so nothing near the other is known.
    """
    gaps, unsure = np.zeros((2, *teeth.shape), np.uint8)
    areas = np.bincount(teeth.ravel(), minlength=50)
    tooth_px = max(1.0, float(np.sqrt(areas[1:].max())))
    for arch in FDI_AT.tolist():
        for i in (i for i, fdi in enumerate(arch) if fdi in missing):
            beside = [next((fdi for fdi in side if fdi not in missing), 0) for side in (arch[:i][::-1], arch[i + 1 :])]
            shown = [(teeth == fdi).view(np.uint8) for fdi in beside if fdi and areas[fdi]]
            away = [cv2.distanceTransform(1 - tooth, cv2.DIST_L2, 3) for tooth in shown]
            if len(shown) == 1:
                unsure |= away[0] < 1.3 * tooth_px
            elif shown and away[0][shown[1] > 0].min() > MIN_GAP_TEETH * tooth_px:
                cv2.fillConvexPoly(gaps, cv2.convexHull(cv2.findNonZero(shown[0] | shown[1])), (YES,))
    gaps *= (teeth == 0) & (regions & (MAY_BEHIND | MAY_GUM) > 0)
    return np.where(gaps, YES, UNSURE * (unsure & (teeth == 0))).astype(np.uint8)
