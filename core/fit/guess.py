"""The first camera of a photo, from where its numbered teeth are, with no clicks."""

from collections.abc import Callable

import numpy as np

from ..geometry.arrays import Array, unit
from ..geometry.cameras import intrinsics, look_at, towards_eye
from ..geometry.transforms import rotation
from ..model import template
from ..model.jaw import HINGE_MM, MAX_OPENING
from .contours import TOOTH_MM
from .matching import match
from .pose import Pose
from .shape import IS_LOWER, SLOT, Shape
from .shot import Evidence, Shot
from .solver import place
from .terms import usual_distance_mm

YAW, PITCH = (np.radians(angles).ravel() for angles in np.meshgrid(np.arange(-90, 91, 10), np.arange(-85, 86, 10)))
TOWARDS_EYE = towards_eye(YAW, PITCH)
TURNS = np.array([look_at(eye, np.zeros(3))[:3, :3] for eye in TOWARDS_EYE])

CENTRE_MM = 1.3
"""How far the middle of what shows of a tooth usually is from where a mean tooth's middle falls."""
FACE_SD, FACE_FREEDOM = np.radians([10, 30, 20]), 12
"""Student's t, for how far a direction's turn, pitch and roll may be from a face's."""
RIVAL = 5.0
"""A direction within this much log-likelihood of the best is tried on the outlines too."""


def first_guess(evidence: Evidence, shape: Shape) -> Shot:
    """Try every direction on the teeth's centres, then settle the best few that differ on their outlines."""
    costs, poses = _by_direction(evidence, shape)
    starts: list[int] = []
    for i in np.argsort(costs):
        if costs[i] > costs.min() + RIVAL or len(starts) == 3:
            break
        if all(TOWARDS_EYE[i] @ TOWARDS_EYE[start] < np.cos(np.radians(35)) for start in starts):
            starts.append(i)
    shots = [place(Shot(evidence, poses(i)), shape, (3.0, 2.0, 1.5, 1.0)) for i in starts]
    if len(shots) == 1:
        return shots[0]
    scores = [match(shot.contours, shape, shot.pose).misfit_mm for shot in shots] + 0.01 * costs[starts]
    return shots[np.argmin(scores)]


def _by_direction(evidence: Evidence, shape: Shape) -> tuple[Array, Callable[[int], Pose]]:
    """Each direction's negative log-likelihood, and the pose that goes with it."""
    photo, contours = evidence.photo, evidence.contours
    slots = SLOT[contours.teeth]
    lower = IS_LOWER[slots]
    areas = np.array(list(contours.areas.values()))
    weights = np.minimum(areas / np.median(areas), 1)
    centres = shape.vertices[slots][:, template.IS_CROWN].mean(axis=1)
    pivot = np.average(centres, axis=0, weights=weights)
    rough_scale = np.sqrt(np.percentile(areas, 70)) / TOOTH_MM
    distance_mm = evidence.focal_px / rough_scale if evidence.focal_px else usual_distance_mm(photo.size, rough_scale)

    # Points are complex numbers, so that a roll and a scale are one product. Each row shifts on its own.
    turned = (centres - pivot) @ TURNS.transpose(0, 2, 1)
    model = (turned[..., 0] + 1j * turned[..., 1]) / (1 + turned[..., 2] / max(distance_mm, 80))
    found = np.array(list(contours.centres.values())) @ [1, 1j]
    averaging = np.equal.outer(lower, lower) * weights
    averaging /= averaging.sum(axis=1, keepdims=True)
    shift = 0.85 * averaging + 0.15 * weights / weights.sum()
    model_arm, found_arm = model - model @ shift.T, found - found @ shift.T
    zoom = (found_arm * model_arm.conj()) @ weights / (np.abs(model_arm) ** 2 @ weights + 1e-9)
    scale = np.maximum(np.abs(zoom), 1e-3 * rough_scale)
    miss_mm = np.abs(found_arm - zoom[:, None] * model_arm) / scale[:, None]
    costs = 1.5 * np.log1p((miss_mm / CENTRE_MM) ** 2 / 2) @ weights
    costs += 0.5 * (np.log(scale / rough_scale) / 0.25) ** 2 + _unlikeliness(lower)
    costs += _against_face(evidence, np.angle(zoom))

    def pose(i: int) -> Pose:
        turn = rotation(np.array([0, 0, np.angle(zoom[i])])) @ TURNS[i]
        shifts = averaging @ (found - zoom[i] * model[i])
        aim, jaw = shifts[lower.argmin()], np.zeros(6)
        if lower.any() and not lower.all():
            swing = zoom[i] * ((TURNS[i, :2] @ np.cross([1, 0, 0], pivot - HINGE_MM)) @ [1, 1j])
            jaw[0] = np.clip(((shifts[lower.argmax()] - aim) / swing).real, 0, MAX_OPENING)
        pixel = np.array([aim.real, aim.imag])
        focal_px = evidence.focal_px or scale[i] * usual_distance_mm(photo.size, scale[i])
        ray = unit(np.r_[pixel - intrinsics(focal_px, photo.size)[:2, 2], focal_px])
        return Pose(photo.size, pivot, rotation(np.cross([0, 0, 1], ray)) @ turn, pixel, scale[i], focal_px, jaw)

    return costs, pose


def _against_face(evidence: Evidence, rolls: Array) -> Array | float:
    """A face says how far the head is turned, and that it stands upright in the matte."""
    if not (face := evidence.observation.face):
        return 0.0
    across = evidence.matte.photo_from_matte[:2, 0] @ [1, -1j if evidence.mirrored else 1j]
    misses = np.c_[np.abs(YAW) - face.turn, PITCH, np.angle(np.exp(1j * rolls) / across)] / FACE_SD
    return FACE_FREEDOM / 2 * np.log1p(np.sum(misses**2, axis=1) / FACE_FREEDOM)


def _unlikeliness(lower: Array) -> Array:
    """Photos are taken from about the level of the mouth, or of one row alone from its biting side."""
    level = np.exp(-0.5 * (PITCH / np.radians(18)) ** 2) + 1e-3
    if lower.any() and not lower.all():
        return -np.log(level)
    biting = PITCH if lower.all() else -PITCH
    return -np.log(
        level * (1e-2 if lower.all() else 1) ** (biting < -0.3) + 0.3 * (biting > 0.5) * np.cos(YAW / 2) ** 4
    )
