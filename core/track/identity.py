"""Telling people apart, by the colours of their heads and by the detail of their faces."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.cameras import Camera
from .alignment import INLIER_MISMATCH
from .crops import cropped
from .face import IS_INNER, face_frame
from .state import degrees_between, pose_in
from .unwrap import MAP_POINTS, Reference, reference_of

PORTRAIT_SIZE, PORTRAIT_PX_PER_MM = (56, 64), 0.33


@dataclass(frozen=True)
class IdentitySettings:
    same_person: float = 0.89  # Strangers in one studio reach a likeness of 0.83, and one person keeps 0.95.
    surely_same: float = 1.05  # At this likeness, no other face in the frame is tried.
    rotation_deg: tuple[float, float] = (5, 20)  # Between faces that are turned this differently,
    chance_share: tuple[float, float] = (0.25, 0.1)  # this share of matching points is evidence neither way.
    inlier_px: float = 2.0
    face_points: tuple[float, float] = (5, 20)  # The face gains weight over this range. A close-up shows too little.


IDENTITY = IdentitySettings()


@dataclass(frozen=True, eq=False)
class Appearance:
    """The head's `colours`, as a unit histogram that ignores rotation, and the `face`'s detail, which ignores light."""

    colours: Array
    face: Reference

    def likeness(self, other: "Appearance") -> float:
        weights, other_weights = (np.where(IS_INNER, each.face.head_weights, 0) for each in (self, other))
        found, mismatch = self.face.flow_to(other.face.detail)
        matched = (mismatch < INLIER_MISMATCH) & (weights > 0)
        share = 0.0
        if matched.sum() > 3:
            ends = MAP_POINTS[matched], found[matched]
            inliers = cv2.estimateAffine2D(*ends, ransacReprojThreshold=IDENTITY.inlier_px)[1]
            share = weights[matched] @ inliers[:, 0] / weights.sum()
        rotation_deg = degrees_between(self.face.state, other.face.state)
        by_face = share - np.interp(rotation_deg, IDENTITY.rotation_deg, IDENTITY.chance_share)
        shown = smoothstep(min(weights.sum(), other_weights.sum()), *IDENTITY.face_points)
        return float(self.colours @ other.colours + shown * by_face)


def appearance_of(frame: int, pixels: Array, camera: Camera, state: Array) -> Appearance:
    portrait = cropped(
        pixels, face_frame(pose_in(camera, state), state, PORTRAIT_PX_PER_MM, PORTRAIT_SIZE), PORTRAIT_SIZE
    )
    colours = cv2.cvtColor(portrait, cv2.COLOR_RGB2LAB)
    counts = cv2.calcHist([colours], [0, 1, 2], None, [8, 12, 12], [0, 256, 116, 176, 116, 176])
    face = reference_of(camera, frame, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), state)
    return Appearance(unit(np.sqrt(counts.ravel())), face)
