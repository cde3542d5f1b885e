"""A photo's first camera, found from where its numbered teeth are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, unit
from ..geometry.cameras import intrinsics, look_at, towards_eye
from ..geometry.transforms import rotation
from ..model import template
from ..model.jaw import HINGE_MM, MAX_OPENING
from ..solve.robust import cauchy_loss
from .contours import rough_px_per_mm
from .pose import Pose
from .shape import IS_LOWER, SLOT, Shape
from .solver import place
from .terms import usual_distance_mm
from .view import Evidence, PosedView

YAW, PITCH = (np.radians(angles).ravel() for angles in np.meshgrid(np.arange(-90, 91, 10), np.arange(-85, 86, 10)))
TOWARDS_EYE = towards_eye(YAW, PITCH)
ROTATIONS = np.array([look_at(eye, np.zeros(3))[:3, :3] for eye in TOWARDS_EYE])
"""The directions to try, as the rotations of upright cameras."""


@dataclass(frozen=True)
class GuessSettings:
    """Costs are negative log probabilities."""

    centre_mm: float = 1.3  # How far the middle of what shows of a tooth usually is from a mean tooth's middle.
    log_scale_sd: float = 0.25  # How well the teeth's areas give the scale.
    nearest_mm: float = 80.0  # A nearer camera would exaggerate the perspective of a poor guess.
    row_freedom: float = 0.85  # The share of its shift that each row makes alone, as the jaw may be open.
    face_sd_deg: tuple[float, ...] = (10, 30, 20)  # How well a face gives the yaw, the pitch and the roll.
    face_freedom: float = 12.0  # The degrees of freedom of Student's t for those, as a face may be misread.
    level_sd_deg: float = 18.0  # Most photos are taken from about the height of the mouth.
    any_pitch_odds: float = 1e-3  # A few are taken from anywhere.
    occlusal_odds: float = 0.3  # A photo of one row is often of its biting surfaces.
    occlusal_rad: float = 0.5  # Such a photo is taken from at least this far towards them.
    from_below_odds: float = 1e-2  # The lower row alone is hardly ever seen from below,
    from_below_rad: float = 0.3  # which begins here.
    starts: int = 3  # This many directions are tried on the outlines, since centres can leave two alike,
    start_cost: float = 5.0  # if they cost at most this much more than the best,
    start_apart_deg: float = 35.0  # and differ by this much.
    mm_per_cost: float = 0.01  # Of starts that fit the outlines alike, the likelier one wins.
    tolerances_mm: tuple[float, ...] = (3.0, 2.0, 1.5, 1.0)  # The schedule on which a start settles on the outlines.


SETTINGS = GuessSettings()


def first_guess(evidence: Evidence, shape: Shape) -> PosedView:
    """Try every direction on the teeth's centres, then settle the best few that differ on the outlines."""
    costs, pose_from = _by_direction(evidence, shape)
    starts: list[int] = []
    for i in np.argsort(costs):
        if costs[i] > costs.min() + SETTINGS.start_cost or len(starts) == SETTINGS.starts:
            break
        if (TOWARDS_EYE[starts] @ TOWARDS_EYE[i] < np.cos(np.radians(SETTINGS.start_apart_deg))).all():
            starts.append(i)
    views = [place(PosedView(evidence, pose_from(i)), shape, SETTINGS.tolerances_mm) for i in starts]
    if len(views) == 1:
        return views[0]
    return views[np.argmin([view.match(shape).misfit_mm for view in views] + SETTINGS.mm_per_cost * costs[starts])]


def aimed_pose(evidence: Evidence, pivot: Array, aim: Array, upright: Array, zoom: complex, opening: float = 0) -> Pose:
    """Return the camera that shows `pivot` at pixel `aim`, from the direction of the `upright` rotation.

    The angle of `zoom` is its roll, and the magnitude its pixels per mm.
    """
    size, px_per_mm = evidence.photo.size, abs(zoom)
    focal_px = evidence.focal_px or px_per_mm * usual_distance_mm(size, px_per_mm)
    ray = unit(np.r_[aim - intrinsics(focal_px, size)[:2, 2], focal_px])
    turned = rotation(np.cross([0, 0, 1], ray)) @ (rotation(np.array([0, 0, np.angle(zoom)])) @ upright)
    return Pose(size, pivot, turned, aim, px_per_mm, focal_px, np.r_[opening, np.zeros(5)])


def _by_direction(evidence: Evidence, shape: Shape) -> tuple[Array, Callable[[int], Pose]]:
    """Return each direction's cost, and a function that gives the pose for a direction's index."""
    contours = evidence.contours
    slots = SLOT[contours.teeth]
    lower = IS_LOWER[slots]
    areas = np.array(list(contours.areas.values()))
    weights = np.minimum(areas / np.median(areas), 1)
    centres = shape.vertices[slots][:, template.IS_CROWN].mean(axis=1)
    pivot = np.average(centres, axis=0, weights=weights)
    rough_scale = rough_px_per_mm(areas)
    usual_mm = usual_distance_mm(evidence.photo.size, rough_scale)
    distance_mm = max(evidence.focal_px / rough_scale if evidence.focal_px else usual_mm, SETTINGS.nearest_mm)

    # Points are complex numbers, so that a roll and a scale are one product, the zoom.
    turned = (centres - pivot) @ ROTATIONS.transpose(0, 2, 1)
    model = (turned[..., 0] + 1j * turned[..., 1]) / (1 + turned[..., 2] / distance_mm)
    found = np.array(list(contours.centres.values())) @ [1, 1j]
    row_mean = np.where(np.equal.outer(lower, lower), weights, 0)
    row_mean /= row_mean.sum(axis=1, keepdims=True)
    mean = SETTINGS.row_freedom * row_mean + (1 - SETTINGS.row_freedom) * weights / weights.sum()
    model_arm, found_arm = model - model @ mean.T, found - found @ mean.T
    zoom = (found_arm * model_arm.conj()) @ weights / (np.abs(model_arm) ** 2 @ weights + 1e-9)
    zoom = np.where(np.abs(zoom) > 1e-3 * rough_scale, zoom, 1e-3 * rough_scale)
    miss_mm = np.abs(found_arm - zoom[:, None] * model_arm) / np.abs(zoom)[:, None]
    costs = 1.5 * cauchy_loss(miss_mm / SETTINGS.centre_mm, np.sqrt(2)) @ weights  # Student's t in the plane.
    costs += (np.log(np.abs(zoom) / rough_scale) / SETTINGS.log_scale_sd) ** 2 / 2
    costs += _direction_costs(lower) + _face_costs(evidence, np.angle(zoom))

    def pose_from(i: int) -> Pose:
        shifts = row_mean @ (found - zoom[i] * model[i])
        aim, opening = shifts[lower.argmin()], 0.0
        if lower.any() and not lower.all():
            swing = zoom[i] * ((ROTATIONS[i, :2] @ np.cross([1, 0, 0], pivot - HINGE_MM)) @ [1, 1j])
            opening = np.clip(((shifts[lower.argmax()] - aim) / swing).real, 0, MAX_OPENING)
        return aimed_pose(evidence, pivot, np.array([aim.real, aim.imag]), ROTATIONS[i], zoom[i], opening)

    return costs, pose_from


def _face_costs(evidence: Evidence, rolls: Array) -> Array | float:
    """Return how much each direction disagrees with the face, which gives the yaw and is upright in the matte."""
    if not (face := evidence.observation.face):
        return 0.0
    across = evidence.matte.photo_from_matte[:2, 0] @ [1, -1j if evidence.mirrored else 1j]
    misses = np.c_[np.abs(YAW) - face.turn, PITCH, np.angle(np.exp(1j * rolls) / across)]
    distances = np.linalg.norm(misses / np.radians(SETTINGS.face_sd_deg), axis=1)
    return cauchy_loss(distances, np.sqrt(SETTINGS.face_freedom))


def _direction_costs(lower: Array) -> Array:
    """Return how unusual each direction is for a photo of these teeth, of which `lower` marks the lower ones."""
    level = np.exp(-0.5 * (PITCH / np.radians(SETTINGS.level_sd_deg)) ** 2) + SETTINGS.any_pitch_odds
    if lower.any() and not lower.all():
        return -np.log(level)
    if lower.all():
        level[-SETTINGS.from_below_rad > PITCH] *= SETTINGS.from_below_odds
    is_occlusal = (PITCH if lower.all() else -PITCH) > SETTINGS.occlusal_rad
    return -np.log(level + np.where(is_occlusal, SETTINGS.occlusal_odds * np.cos(YAW / 2) ** 4, 0))
