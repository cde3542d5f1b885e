"""Finding a reference's face in another frame, and the state that it is in there."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.cameras import Camera
from .face import IS_CHIN, POINTS, RIGIDITY, SHAPE_MODES
from .motion import MATCH, FaceMatches, MotionProblem, Motions
from .state import POSITION, StateSigma
from .unwrap import MAP_PX_PER_MM, THUMBNAIL_PX_PER_MM, UNMATCHED, Reference, thumbnail_of, unwrap

MIN_INLIERS = 6.0
"""The head's motion is unknown unless this many points agree on it."""
LOST_REACH_MM = 144
"""A face that has been lost is sought this far from where it was."""
INLIER_MISMATCH = 0.9


@dataclass(frozen=True)
class AlignmentSettings:
    flow_error_px: float = 0.15  # The error, in pixels of detail, of a point whose patch matches exactly.
    mismatch_error_px: float = 2.0  # This is added for a patch that barely matches.
    retries: int = 2  # A guess that was far out unwrapped the face wrongly, so it is tried again from the answer.
    far_out: StateSigma = StateSigma(rotation_deg=2.5, position_mm=4, log_scale=0.03, jaw_mm=(5, 9, 9))
    retry_inlier_share: float = 0.9  # A retry is kept if it has this share of the inliers.
    chin_share: tuple[float, float] = (0.45, 0.75)  # The chin counts as covered, and as bare, if so much of it matches.


ALIGNMENT = AlignmentSettings()


@dataclass(frozen=True, eq=False)
class Alignment:
    """The `matches` that flow finds, the `motion` that they give, which are `inliers`, and the head's `support`."""

    matches: FaceMatches
    motion: Motions
    inliers: Array
    support: float

    @property
    def state(self) -> Array:
        return self.motion.states[0]


def locate(
    faces: Iterable[Reference], camera: Camera, grey: Array, state: Array, reach_mm: float
) -> list[tuple[Reference, Array]]:
    """Seek each face's thumbnail near a state. Return the faces, best first, each with the state shifted onto it."""
    margin = round(reach_mm * THUMBNAIL_PX_PER_MM)
    near, picture_from_near = thumbnail_of(grey, camera, state, margin)
    ranked = []
    for face in faces:
        _, likeness, _, corner = cv2.minMaxLoc(cv2.matchTemplate(near, face.thumbnail, cv2.TM_CCOEFF_NORMED))
        shifted = state.copy()
        shifted[POSITION] += picture_from_near[:2, :2] @ np.subtract(corner, margin)
        ranked.append((likeness, face, shifted))
    return [(face, shifted) for _, face, shifted in sorted(ranked, key=lambda entry: -entry[0])]


def align(grey: Array, reference: Reference, camera: Camera, guess: Array, trust: Array | float = 1.0) -> Alignment:
    """Find a reference's face near the state `guess`. `trust` is a further weight on each point."""
    best = _align_once(grey, reference, camera, guess, trust)
    for _ in range(ALIGNMENT.retries):
        if not ALIGNMENT.far_out.separates(best.state, guess):
            break
        guess = best.state
        again = _align_once(grey, reference, camera, guess, trust)
        if again.support < ALIGNMENT.retry_inlier_share * best.support:
            break
        best = again
    return best


def _align_once(grey: Array, reference: Reference, camera: Camera, guess: Array, trust: Array | float) -> Alignment:
    face = unwrap(grey, camera, guess, reference.level)
    visibility = face.visibility
    on_map, mismatch = reference.flow_to(face.detail)
    mismatch[visibility == 0] = UNMATCHED
    (a, b), (c, d) = face.jacobians.transpose(1, 2, 0)
    normals = unit(reference.directions @ np.array([[d, -b], [-c, a]]).transpose(2, 0, 1))
    usable = normals.any(axis=(1, 2)) & (visibility > 0)
    weights = np.where(usable & (mismatch < 1), RIGIDITY * trust * visibility, 0)
    chin = IS_CHIN & usable
    weights[chin] *= smoothstep((weights[chin] > 0).sum() / max(chin.sum(), 1), *ALIGNMENT.chin_share)
    errors_px = ALIGNMENT.flow_error_px + ALIGNMENT.mismatch_error_px * mismatch**2

    matches = np.empty(len(POINTS), MATCH)
    matches["start"], matches["end"] = reference.pixels, face.pixels(on_map)
    matches["directions"] = normals * np.linalg.norm(reference.directions, axis=2, keepdims=True)
    matches["weight"] = weights * MAP_PX_PER_MM / reference.level / errors_px
    motion = MotionProblem(camera, matches[None], reference.state[None], guess[None], np.zeros(SHAPE_MODES)).motions
    inliers = np.where(mismatch < INLIER_MISMATCH, motion.inliers[0], 0)
    return Alignment(FaceMatches(reference.frame, matches), motion, inliers, float(inliers @ reference.head_weights))
