"""Telling people apart, by the colours of their heads and by the detail of their faces."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from .crops import cropped
from .face import IS_INNER, face_frame
from .sheet import SPOTS, Reference, reference_of
from .state import Pinhole, turn_between

PORTRAIT, PORTRAIT_PX_PER_MM = (56, 64), 0.33
SAME_PERSON, SURELY = 0.89, 1.05
"""Strangers in one studio reach a likeness of 0.83, and one person keeps 0.95. At the second, no other is tried."""
BY_CHANCE = np.radians([5, 20]), (0.25, 0.1)
"""By how differently they are turned: the share of two faces' points that says neither that they are one nor two."""
IN_PLACE_PX = 2.0
FACE_POINTS = (5.0, 20.0)
"""A close-up has too little face to go by."""


@dataclass(frozen=True, eq=False)
class Look:
    """`colours` is a unit vector, the same whichever way the head is turned. The `face` is the same in any light."""

    colours: Array
    face: Reference

    def likeness(self, other: "Look") -> float:
        usable = self.face.usable * IS_INNER
        found, unlike = self.face.flowed(other.face.detail)
        matched, agreeing = (unlike < 0.9) & (usable > 0), 0.0
        if matched.sum() > 3:
            in_place = cv2.estimateAffine2D(SPOTS[matched], found[matched], ransacReprojThreshold=IN_PLACE_PX)[1]
            agreeing = usable[matched] @ in_place[:, 0] / usable.sum()
        by_face = agreeing - np.interp(turn_between(self.face.state, other.face.state), *BY_CHANCE)
        shown = smoothstep(min(usable.sum(), other.face.usable @ IS_INNER), *FACE_POINTS)
        return float(self.colours @ other.colours + shown * by_face)


def look_of(frame: int, pixels: Array, camera: Pinhole, state: Array) -> Look:
    portrait = cropped(pixels, face_frame(camera.pose(state), state, PORTRAIT_PX_PER_MM, PORTRAIT), PORTRAIT)
    colours = cv2.cvtColor(portrait, cv2.COLOR_RGB2LAB)
    counts = cv2.calcHist([colours], [0, 1, 2], None, [8, 12, 12], [0, 256, 116, 176, 116, 176])
    return Look(
        unit(np.sqrt(counts.ravel())), reference_of(camera, frame, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), state)
    )
