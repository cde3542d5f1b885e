"""The terms of the fit's cost, as residuals over one parameter vector: the teeth's parameters, then each view's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.arrays import Array, dot, smoothstep, unit
from ..model.contact import Contact, contacts, neighbours, opposites
from ..model.numbers import ARCH, TEETH, place_of, row_of
from ..model.prior import INDEX, PER_TOOTH
from ..solve.least_squares import Residuals
from ..solve.robust import cauchy_loss, cauchy_weight
from .constraints.pins import Pins
from .contours import Contours
from .matching import Matches
from .pose import AXIS, FOCAL, JAW, PER_VIEW, ROTATION, SCALE, Pose
from .shape import IS_LOWER, SLOT, Shape
from .view import PosedView

TEETH_SIZE = len(TEETH) * PER_TOOTH
EXACT = 1e6
"""The weight of a residual that must be zero, such as a calibrated lens's."""


@dataclass(frozen=True)
class OutlineSettings:
    error_mm: float = 0.25  # Of one mm of outline. It is far above a pixel, because an outline errs in long stretches.
    error_px: float = 1.0  # What a photo's resolution adds to that.
    whole_tooth: float = 1.5  # A tooth whose mean miss is this many tolerances was probably outlined wrongly.
    largest_miss_mm: float = 3.0  # No one point adds more than this to that mean.
    back_seam_weight: float | None = 0.5  # Of an edge between back teeth, which a fissure can pass for.
    sliver_weight: float = 0.3  # Of a tooth that is turned away, as the sliver that shows is easily misread.
    sliver_cosines: tuple[float, float] = (-0.1, 0.35)  # Between these, that weight rises to 1.


@dataclass(frozen=True)
class CameraSettings:
    """Spreads (`_sd`) are standard deviations, and a `_tail` is where Cauchy's loss sets in. Logs have no unit."""

    axis_sd: float = 0.04  # How far the optical axis is from the middle of a photo, as a share of its size.
    cropped_axis_sd_mm: float = 18.0  # Added for a photo without EXIF, which is often a crop.
    exif_log_focal_sd: float = 0.08  # EXIF rounds the focal length, and ignores focusing.
    exif_log_focal_tail: float = 0.15  # A crop that kept its EXIF has a much longer lens than that says.
    nearest_mm: float = 150.0  # Close-ups are seldom taken from nearer than this.
    distance_per_span: float = 1.6  # Wider pictures are usually taken from this many times their span.
    log_distance_sd: float = 0.6  # That guess is weak, and only keeps an unknown lens finite.
    same_lens_log_focal_sd: float = 0.02  # Between photos whose EXIF names one camera and zoom.
    same_size_log_focal_sd: float = 0.1  # Between photos of one size without EXIF, which are probably from one camera.
    same_lens_log_scale_sd: float = 0.12  # One sitting keeps its distance, which steadies a profile's slivers of teeth.
    same_lens_log_scale_tail: float = 0.3  # A sitting may also mix close-ups with portraits.
    level_sd_rad: float = 0.2  # Photos are taken from about the height of the mouth.
    face_yaw_sd_deg: float = 6.0  # A face tells a profile from a frontal view, which three teeth alone may not.
    face_yaw_tail_deg: float = 40.0  # The face may have been misread.


@dataclass(frozen=True)
class BiteSettings:
    jaw_sd: tuple[float, ...] = (0.004, 0.0015, 0.002, 0.1, 0.25, 0.12)  # Radians and mm between photos of a shut bite.
    open_jaw_factors: tuple[float, ...] = (np.inf, 5, 5, 8, 12, 7)  # The most by which an open jaw widens those.
    overlap_mm: float = 0.15  # Neighbours hardly overlap.
    gap_mm: float | None = 0.3  # They mostly touch.
    bite_overlap_mm: float = 0.25  # Opposite teeth overlap more, as the bite is less sure than a row.
    bite_gap_mm: float | None = 0.5  # Each lower back tooth meets an upper one.
    gap_tail: float = 1.5  # Beyond this many usual gaps, a space is taken to be real.


OUTLINE = OutlineSettings()
CAMERA = CameraSettings()
BITE = BiteSettings()


def view_columns(index: int) -> Array:
    return TEETH_SIZE + index * PER_VIEW + np.arange(PER_VIEW)


def tooth_columns(*slots: int) -> Array:
    return np.add.outer(np.multiply(slots, PER_TOOTH), np.arange(PER_TOOTH)).ravel()


def outline_error_mm(contours: Contours, px_per_mm: float) -> float:
    """Return the standard deviation that each detected point would have if the points erred independently."""
    return float(np.hypot(OUTLINE.error_mm, OUTLINE.error_px / px_per_mm) / np.sqrt(contours.spacing_px / px_per_mm))


def outline_weights(view: PosedView, shape: Shape, matches: Matches, tolerance_mm: float) -> Array:
    """Return 1 / the error in mm of each match, lowered for those that miss by more than the tolerance."""
    miss, tooth = matches.miss_mm, view.contours.tooth
    counts = np.maximum(np.bincount(tooth, matches.active), 1)
    mean_miss = np.bincount(tooth, np.minimum(miss, OUTLINE.largest_miss_mm)) / counts
    weights = cauchy_weight(miss, tolerance_mm) * cauchy_weight(mean_miss, OUTLINE.whole_tooth * tolerance_mm)[tooth]
    if OUTLINE.back_seam_weight:
        seam = (np.abs(tooth - view.contours.across) == 1) & (tooth % 10 >= 5)
        weights = np.where(seam, OUTLINE.back_seam_weight * weights**2, weights)
    weights *= _facing_weights(view, shape)[SLOT[tooth]]
    if pins := view.evidence.pins:
        weights *= pins.outline_weights(shape, matches.outline.slot, matches.outline.vertex)
    return np.where(matches.active, weights, 0) / outline_error_mm(view.contours, view.pose.px_per_mm)


def _facing_weights(view: PosedView, shape: Shape) -> Array:
    """Return a weight for each tooth, which is less than 1 if neither its face nor its biting surface is in view."""
    towards_eye = unit(view.pose.eyes_of(IS_LOWER) - shape.prior.centres)
    outward, biting = (dot(shape.prior.axes[:, axis], towards_eye) for axis in (0, 2))
    facing = smoothstep(np.maximum(outward, 2 * biting - 0.6), *OUTLINE.sliver_cosines)
    return OUTLINE.sliver_weight + (1 - OUTLINE.sliver_weight) * facing


def outline_cost(view: PosedView, shape: Shape, tolerance_mm: float) -> float:
    """Return the outlines' negative log-likelihood. Points that this reading of the photo sets aside cost the mean."""
    mean = cauchy_loss(view.match(shape).miss_mm, tolerance_mm).mean()
    return float(mean / outline_error_mm(view.contours, view.pose.px_per_mm) ** 2 * len(view.evidence.found.points))


def outline_residuals(
    index: int, pose: Pose, matches: Matches, weights: Array, shape: Shape | None
) -> Iterator[Residuals]:
    """Hold the teeth's outlines to the detected ones. Without a `shape`, only the view's parameters are free."""
    used = weights > 0
    outline = matches.outline[used]
    normals = outline.normals * (weights[used] / pose.px_per_mm)[:, None]
    jacobians = pose.jacobians(outline.in_camera, IS_LOWER[outline.slot], normals)
    return _by_tooth(index, shape, outline.slot, outline.vertex, *jacobians, (weights * matches.excess_mm)[used])


def pin_residuals(index: int, pose: Pose, pins: Pins, shape: Shape, teeth_free: bool = True) -> Iterator[Residuals]:
    """Hold each pinned point to its pin, with one residual across the picture and one down it."""
    slot, vertex = pins.slot.repeat(2), pins.vertex.repeat(2)
    directions = np.tile(np.eye(2), (len(pins.slot), 1)) / (pose.px_per_mm * pins.error_mm)
    jacobians = pose.jacobians(pins.in_camera(shape, pose).repeat(2, axis=0), IS_LOWER[slot], directions)
    values = pins.miss_mm(shape, pose).ravel() / pins.error_mm
    return _by_tooth(index, shape if teeth_free else None, slot, vertex, *jacobians, values)


def _by_tooth(
    index: int, shape: Shape | None, slots: Array, vertices: Array, by_view: Array, by_point: Array, values: Array
) -> Iterator[Residuals]:
    """Chain the Jacobian along points of the teeth through to each tooth's parameters, in one block for each tooth."""
    if shape is None:
        yield Residuals(view_columns(index), by_view, values)
        return
    for slot in np.unique(slots):
        own = slots == slot
        by_tooth = shape.prior.jacobian(TEETH[slot], shape.coefficients[slot], vertices[own], by_point[own])
        columns = np.concatenate([tooth_columns(slot), view_columns(index)])
        yield Residuals(columns, np.hstack([by_tooth, by_view[own]]), values[own])


def usual_distance_mm(size: tuple[int, int], px_per_mm: float) -> float:
    """Return how far a camera usually is from a mouth, given how much its picture spans there."""
    return float(np.hypot(CAMERA.nearest_mm, CAMERA.distance_per_span * max(size) / px_per_mm))


def lens_residuals(views: Sequence[PosedView], stiffness: float = 1.0) -> Iterator[Residuals]:
    """Hold each lens to its calibration, or near its EXIF, or else near a usual one.

    Give the same `stiffness` as the teeth have, or the lenses would bend to take up what the teeth may not.
    """
    firmness, cameras = np.sqrt(stiffness), defaultdict(list)
    for index, view in enumerate(views):
        pose, evidence, columns = view.pose, view.evidence, view_columns(index)
        cropped_px = 0 if evidence.focal_px else CAMERA.cropped_axis_sd_mm * pose.px_per_mm
        weight = EXACT if evidence.mount else firmness / np.hypot(CAMERA.axis_sd * max(pose.size), cropped_px)
        yield Residuals(columns[AXIS], weight * pose.px_per_mm * np.eye(2), weight * pose.axis_px)
        if evidence.focal_px:
            miss = np.log(pose.focal_px / evidence.focal_px)
            weight = firmness * cauchy_weight(miss, CAMERA.exif_log_focal_tail) / CAMERA.exif_log_focal_sd
            yield residual(columns[[FOCAL]], [1], miss, EXACT if evidence.mount or evidence.focal_is_set else weight)
        if not evidence.mount:
            miss = np.log(pose.pivot_in_camera[2] / usual_distance_mm(pose.size, pose.px_per_mm))
            yield residual(columns[[FOCAL, SCALE]], [1, -1], miss, firmness / CAMERA.log_distance_sd)
            cameras[evidence.photo.lens, *sorted(pose.size)].append(index)
    for (lens, *_), indices in cameras.items():
        yield from _one_camera_residuals({index: views[index].pose for index in indices}, lens is not None)


def _one_camera_residuals(poses: dict[int, Pose], has_exif: bool) -> Iterator[Residuals]:
    """Hold the photos of one camera to one focal length, and to much the same scale."""
    spread = CAMERA.same_lens_log_focal_sd if has_exif else CAMERA.same_size_log_focal_sd
    centring = (np.eye(len(poses)) - 1 / len(poses)) / spread
    columns = np.array([view_columns(index) for index in poses])
    yield Residuals(columns[:, FOCAL], centring, centring @ np.log([pose.focal_px for pose in poses.values()]))
    if len(poses) > 2:
        scales = np.log([pose.px_per_mm for pose in poses.values()])
        misses = scales - np.median(scales)
        weights = cauchy_weight(misses, CAMERA.same_lens_log_scale_tail) / CAMERA.same_lens_log_scale_sd
        yield Residuals(columns[:, SCALE], np.diag(weights), weights * misses)


def direction_residuals(index: int, view: PosedView) -> Iterator[Residuals]:
    """Hold the camera level with the mouth, unless it sees the biting surfaces, and at the yaw that the face shows."""
    pose, face, columns = view.pose, view.observation.face, view_columns(index)[ROTATION]
    ray = unit(pose.pivot_in_camera)
    up = pose.rotation[:, 2]
    if face or not pose.is_occlusal:
        yield residual(columns, np.cross(up, ray), up @ ray, 1 / CAMERA.level_sd_rad)
    if face and not view.evidence.mount:
        miss = pose.yaw - np.copysign(face.turn, pose.yaw)
        weight = cauchy_weight(miss, np.radians(CAMERA.face_yaw_tail_deg)) / np.radians(CAMERA.face_yaw_sd_deg)
        yield residual(columns, up, miss, weight)


def jaw_residuals(index: int, pose: Pose, slack: float) -> Residuals:
    """Hold the jaw shut, under Student's t so that it may open by any amount.

    `slack`, in standard deviations, keeps it from settling on shut too early. It never closes past the bite.
    """
    shut_sd = np.array(BITE.jaw_sd)
    spread = np.sqrt((2 + slack**2 + np.sum((pose.jaw / shut_sd) ** 2)) / len(shut_sd))
    weights = 1 / (shut_sd * np.minimum(spread, BITE.open_jaw_factors))
    if pose.jaw[0] < 0:
        weights[0] = 1 / shut_sd[0]
    return Residuals(view_columns(index)[JAW], np.diag(weights), weights * pose.jaw)


def wanted_contacts(shape: Shape) -> Iterator[tuple[Contact, float, float | None]]:
    """Yield each contact with its usual overlap in mm, and its usual gap in mm or None where any gap will do.

    Neighbours touch, the back teeth meet in the bite, and no tooth passes through another.
    """
    teeth, normals = shape.by_tooth(shape.vertices), shape.by_tooth(shape.normals)
    for contact in contacts(teeth, neighbours(teeth), normals):
        a, b = map(ARCH[row_of(contact.teeth[0])].index, contact.teeth)
        yield contact, BITE.overlap_mm, BITE.gap_mm if b == a + 1 else None
    met = set()
    for contact in sorted(contacts(teeth, opposites(teeth), normals), key=lambda contact: contact.gap_mm):
        lower = contact.teeth[0]
        yield contact, BITE.bite_overlap_mm, BITE.bite_gap_mm if place_of(lower) > 3 and lower not in met else None
        met.add(lower)


def gap_residual(shape: Shape, contact: Contact, weight: Array | float) -> Residuals:
    columns = tooth_columns(*(INDEX[fdi] for fdi in contact.teeth))
    return residual(columns, shape.prior.gap_jacobian(shape.coefficients, contact).ravel(), contact.gap_mm, weight)


def contact_residuals(shape: Shape) -> Iterator[Residuals]:
    """Push apart teeth that overlap, and draw together those that should touch."""
    for contact, overlap_mm, gap_mm in wanted_contacts(shape):
        if contact.gap_mm <= 0:
            yield gap_residual(shape, contact, 1 / overlap_mm)
        elif gap_mm:
            yield gap_residual(shape, contact, cauchy_weight(contact.gap_mm, BITE.gap_tail * gap_mm) / gap_mm)


def residual(columns: Array, gradient: ArrayLike, value: float, weight: Array | float) -> Residuals:
    """Return a block of one residual, whitened by `weight`."""
    return Residuals(columns, weight * np.array([gradient]), weight * np.array([value]))
