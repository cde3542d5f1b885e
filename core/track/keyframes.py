"""Keyframes are faces that were seen with their teeth. Finding one again where no teeth show undoes flow's drift."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import Camera
from ..solve.gaussian import Gaussian
from .alignment import LOST_REACH_MM, MIN_INLIERS, Alignment, align, locate
from .face import IS_CHIN, POINTS, RIGIDITY
from .motion import FaceMatches, Motions
from .state import JAW, SIZE, StateSigma, degrees_between
from .unwrap import COARSE, FINE, Reference, reference_of, thumbnail_of

MAX_KEYFRAMES = 64
NEIGHBOURS = np.exp(-np.sum((POINTS[:, None] - POINTS)[..., ::2] ** 2, axis=2) / (2 * 9.0**2))
"""A hand covers a patch of neighbouring points, whereas single ones fail by chance."""


@dataclass(frozen=True)
class KeyframeSettings:
    same_rotation_deg: float = 3  # A face is not kept if a keyframe is turned within this of it,
    same_correlation: float = 0.93  # and their thumbnails correlate this well.
    reach_mm: float = 24  # A keyframe is sought this far from where flow has the face.
    candidates: int = 3  # The likest keyframe is tried, then the nearest in rotation and the last one found.
    max_rotation_deg: float = 25  # A keyframe is not recognised in a face that is turned farther from it.
    min_inlier_share: float = 0.3  # It is recognised if this share of its points are inliers.
    good_inlier_share: float = 0.6  # With this share, no other is tried.
    fine_inlier_share: float = 0.4  # Its fine detail places the face better, if this share of that agrees.
    error: StateSigma = StateSigma(rotation_deg=2, position_mm=0.7, log_scale=0.02, jaw_mm=100)  # With all inliers.
    error_per_deg: tuple[float, float] = (0.3, 0.436)  # Degrees and mm are added for each degree from the keyframe.
    covered_weight: float = 0.15  # Flow gives this weight to points that do not look like the keyframe.
    covered_inliers: tuple[float, float] = (0.3, 0.8)  # Points regain weight over these shares of the upper quartile.


KEYFRAMES = KeyframeSettings()


@dataclass(frozen=True, eq=False)
class Relocalisation:
    """The `measurement` of the head that a keyframe gives, and from 0 to 1 how surely each point is `uncovered`."""

    measurement: Gaussian
    matches: FaceMatches
    uncovered: Array


class Keyframes:
    """One person's latest keyframes. Each has coarse detail to be recognised by, and fine detail to be placed by."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._fine_by_coarse: dict[Reference, Reference] = {}
        self.last_found: int | None = None

    def is_new(self, frame: int, grey: Array, state: Array) -> bool:
        """Return whether a face differs enough from all keyframes to be worth keeping."""
        thumbnail = thumbnail_of(grey, self._camera, state)[0]

        def is_same(face: Reference) -> bool:
            if degrees_between(state, face.state) >= KEYFRAMES.same_rotation_deg:
                return False
            return cv2.matchTemplate(thumbnail, face.thumbnail, cv2.TM_CCOEFF_NORMED)[0, 0] > KEYFRAMES.same_correlation

        return not any(face.frame == frame or is_same(face) for face in self._fine_by_coarse)

    def add(self, frame: int, grey: Array, state: Array) -> None:
        coarse, fine = (reference_of(self._camera, frame, grey, state, level) for level in (COARSE, FINE))
        self._fine_by_coarse = dict([*self._fine_by_coarse.items(), (coarse, fine)][-MAX_KEYFRAMES:])

    def relocalise(self, grey: Array, state: Array, lost: bool = False) -> Relocalisation | None:
        """Find a keyframe's face near this state, or anywhere around it if the face is `lost`."""
        faces, camera = self._fine_by_coarse, self._camera
        likest, *rest = locate(faces, camera, grey, state, LOST_REACH_MM if lost else KEYFRAMES.reach_mm)
        nearest = min(faces, key=lambda face: float(degrees_between(state, face.state)))
        candidates = [likest, *(each for each in rest if each[0].frame in (nearest.frame, self.last_found))]
        best, best_share = None, KEYFRAMES.min_inlier_share
        for face, guess in candidates[: KEYFRAMES.candidates]:
            guess[:2] = face.state[:2]  # A hand or a frown may have turned flow's rotation far away.
            found = align(grey, face, camera, guess)
            share = _inlier_share(face, found)
            if share > best_share and degrees_between(found.state, face.state) < KEYFRAMES.max_rotation_deg:
                best, best_share = (face, found), share
            if best_share > KEYFRAMES.good_inlier_share:
                break
        if not best:
            return None
        face, found = best
        self.last_found = face.frame
        uncovered = _uncovered(found.inliers, face.head_weights)
        if best_share > KEYFRAMES.good_inlier_share:
            exact = align(grey, faces[face], camera, found.state)
            found = exact if _inlier_share(faces[face], exact) > KEYFRAMES.fine_inlier_share else found
        covariance = keyframe_errors(found.motion, found.matches.points[None], face.state[None])[0]
        measurement = Gaussian(np.r_[found.state[: JAW.start], state[JAW]], np.linalg.inv(covariance))
        return Relocalisation(measurement, found.matches, uncovered)


def keyframe_errors(found: Motions, matches: Array, keyframe_states: Array) -> Array:
    """Return the covariances of the states that keyframes give. They grow with the rotation, and with outliers."""
    weights = np.where(matches["directions"].any(axis=(2, 3)) & ~IS_CHIN, RIGIDITY, 0)
    support = np.sum(found.inliers * weights, axis=1, keepdims=True, where=matches["weight"] > 0)
    share = np.maximum(support / (weights.sum(axis=1, keepdims=True) + 1), 0.1)
    degrees, least = degrees_between(found.states, keyframe_states)[:, None], KEYFRAMES.error
    rotation_deg = least.rotation_deg / share + KEYFRAMES.error_per_deg[0] * degrees
    position_mm = least.position_mm / share + KEYFRAMES.error_per_deg[1] * degrees
    errors = StateSigma(rotation_deg, position_mm, least.log_scale, least.jaw_mm).at(found.states)
    return errors[:, None] ** 2 * np.eye(SIZE)


def _inlier_share(face: Reference, found: Alignment) -> float:
    return found.support / max(float(face.head_weights.sum()), MIN_INLIERS / KEYFRAMES.min_inlier_share)


def _uncovered(inliers: Array, weights: Array) -> Array:
    local = NEIGHBOURS @ (inliers * weights) / (NEIGHBOURS @ weights + 1e-6)
    bare = smoothstep(local / (np.percentile(local[weights > 0], 75) + 1e-6), *KEYFRAMES.covered_inliers)
    return np.where(weights > 0, KEYFRAMES.covered_weight + (1 - KEYFRAMES.covered_weight) * bare, 1)
