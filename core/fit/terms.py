"""What the fit believes, as whitened least-squares rows over one parameter vector: the teeth's, then each view's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ..geometry.arrays import Array, dot, smoothstep, unit
from ..model.contact import Contact, contacts, neighbours, opposites
from ..model.numbers import ARCH, TEETH, place_of, row_of
from ..model.prior import INDEX, PER_TOOTH
from ..solve.least_squares import Residuals
from .contours import Contours
from .matching import Matches
from .pose import AXIS, FOCAL, JAW, PER_VIEW, SCALE, TURN, Pose
from .shape import IS_LOWER, SLOT, Shape
from .shot import Shot

TEETH_SIZE = len(TEETH) * PER_TOOTH

OUTLINE_MM = 0.25
"""The error of one mm of outline. It is far above a pixel because an outline errs in long stretches."""
OUTLINE_PX = 1.0
"""What a photo's resolution adds to that."""
OFF_AXIS, CROPPED_MM = 0.04, 18.0
"""How far a lens's axis may be from the middle of a photo, as a share of its size. One without EXIF is often a crop,
whose middle is about this far from where the camera was aimed."""
SAME_SIZE_SD = 0.1
"""Between the log focal lengths of photos that have one size and no EXIF."""
SAME_DISTANCE_SD = 0.12
"""Between the log scales of one camera's photos."""
LEVEL_SD = 0.2
"""Radians above or below the mouth."""
FACE_TURN_SD, FACE_TURN_TAIL = np.radians(6), np.radians(40)
"""How well a face gives the head's turn. Three teeth in profile may pass for teeth seen from the front."""
WHOLE_TOOTH = 1.5
"""A tooth whose mean miss in a photo is this many tolerances was probably outlined wrongly there."""
BACK_SEAM = 0.5
"""The weight of an edge between back teeth, which a fissure can pass for."""
SLIVER, TURNED = 0.3, (-0.1, 0.35)
"""The weight of a tooth that is turned away, and the cosines over which that rises to 1."""
JAW_RANGE = (np.inf, 5, 5, 8, 12, 7)
"""The most by which an open jaw multiplies each of JAW_SD."""
JAW_SD = np.array([0.004, 0.0015, 0.002, 0.1, 0.25, 0.12])
"""Radians and mm between two photos of a closed bite. The tails are heavy enough to let the mouth open wide."""
OVERLAP_MM, GAP_MM = 0.15, 0.3
"""Neighbours hardly overlap. They mostly touch, with a heavy tail for gaps."""
BITE_OVERLAP_MM, BITE_GAP_MM = 0.25, 0.5
GAP_TAIL = 1.5
"""In usual gaps: where the heavy tail begins."""


Rows = Residuals


def view_columns(view: int) -> Array:
    return TEETH_SIZE + view * PER_VIEW + np.arange(PER_VIEW)


def tooth_columns(slot: int) -> Array:
    return slot * PER_TOOTH + np.arange(PER_TOOTH)


def cauchy(residuals: Array | float, scale: float) -> Array:
    """The factor on a residual that turns its square into Cauchy's loss."""
    return 1 / np.sqrt(1 + (np.asarray(residuals) / scale) ** 2)


def outline_error_mm(contours: Contours, px_per_mm: float) -> float:
    """The standard deviation of each detected point, were they independent."""
    return float(np.hypot(OUTLINE_MM, OUTLINE_PX / px_per_mm) / np.sqrt(contours.spacing_px / px_per_mm))


def outline_weights(shot: Shot, shape: Shape, matches: Matches, tolerance_mm: float) -> Array:
    """Per match, 1 / its error in mm, lowered for those that miss by more than the tolerance."""
    miss, tooth = matches.miss_mm, shot.contours.tooth
    whole = np.bincount(tooth, np.minimum(miss, 3)) / np.maximum(np.bincount(tooth, matches.active), 1)
    trust = cauchy(miss, tolerance_mm) * cauchy(whole, WHOLE_TOOTH * tolerance_mm)[tooth]
    seam = (np.abs(tooth - shot.contours.across) == 1) & (tooth % 10 >= 5)
    trust = np.where(seam, BACK_SEAM * trust**2, trust) * _squareness(shot, shape)[SLOT[tooth]]
    if pins := shot.evidence.pins:
        trust *= pins.trust(shape, matches.outline.slot, matches.outline.vertex)
    return matches.active * trust / outline_error_mm(shot.contours, shot.pose.px_per_mm)


def _squareness(shot: Shot, shape: Shape) -> Array:
    """Per tooth, less than 1 if it is turned away: the sliver that shows of it is easily misread."""
    towards_eye = unit(shot.pose.eyes[IS_LOWER.astype(int)] - shape.prior.centres)
    outward, biting = (dot(shape.prior.axes[:, axis], towards_eye) for axis in (0, 2))
    return SLIVER + (1 - SLIVER) * smoothstep(np.maximum(outward, 2 * biting - 0.6), *TURNED)


def outline_cost(shot: Shot, matches: Matches, tolerance_mm: float) -> float:
    """Cauchy's negative log-likelihood, to compare readings by. Points that a reading sets aside cost the mean."""
    error_mm = outline_error_mm(shot.contours, shot.pose.px_per_mm)
    mean = np.log1p((matches.miss_mm / tolerance_mm) ** 2).mean() * (tolerance_mm / error_mm) ** 2 / 2
    return float(mean * len(shot.evidence.found.points))


def outline_rows(view: int, pose: Pose, matches: Matches, weights: Array, shape: Shape | None) -> Iterator[Rows]:
    """The teeth's outlines lie on those detected. Without a `shape`, the teeth are held as they are."""
    used = weights > 0
    outline, weights, residuals = matches.outline[used], weights[used], (weights * matches.excess_mm)[used]
    normals = outline.normals * (weights / pose.px_per_mm)[:, None]
    by_view, by_point = pose.slopes(outline.in_camera, IS_LOWER[outline.slot], normals)
    if shape is None:
        yield Rows(view_columns(view), by_view, residuals)
        return
    for slot in np.unique(outline.slot):
        own = outline.slot == slot
        by_tooth = shape.prior.slopes(TEETH[slot], shape.coefficients[slot], outline.vertex[own], by_point[own])
        columns = np.concatenate([tooth_columns(slot), view_columns(view)])
        yield Rows(columns, np.hstack([by_tooth, by_view[own]]), residuals[own])


def usual_distance_mm(size: tuple[int, int], px_per_mm: float) -> float:
    """How far a camera usually is from a mouth, given how much its picture spans there."""
    return float(np.hypot(150, 1.6 * max(size) / px_per_mm))


def lens_rows(shots: Sequence[Shot], stiffness: float = 1.0) -> Iterator[Rows]:
    """A focal length is the calibrated one, or near its EXIF's, or else a usual one; one camera's photos share it.

    Lenses are held with the same `stiffness` as the teeth, or they would bend to take up what the teeth may not.
    """
    firmness, cameras = np.sqrt(stiffness), defaultdict(list)
    for view, shot in enumerate(shots):
        pose, evidence, columns = shot.pose, shot.evidence, view_columns(view)[[FOCAL, SCALE]]
        spread_px = np.hypot(OFF_AXIS * max(pose.size), 0 if evidence.focal_px else CROPPED_MM * pose.px_per_mm)
        weight = 1e6 if evidence.mount else firmness / spread_px
        yield Rows(view_columns(view)[AXIS], weight * pose.px_per_mm * np.eye(2), weight * pose.axis_px)
        if evidence.focal_px:
            # A crop that kept its EXIF, or a lens focused close, is longer than the EXIF says.
            miss = np.log(pose.focal_px / evidence.focal_px)
            weight = 1e6 if evidence.mount else firmness * cauchy(miss, 0.15) / 0.08
            yield Rows(columns, np.array([[weight, 0]]), np.array([weight * miss]))
        if not evidence.mount:
            miss = np.log(pose.pivot_in_camera[2] / usual_distance_mm(pose.size, pose.px_per_mm))
            yield Rows(columns, firmness * np.array([[1, -1]]) / 0.6, firmness * np.array([miss]) / 0.6)
            cameras[evidence.photo.lens, *sorted(pose.size)].append(view)
    for (lens, *_), views in cameras.items():
        centring = (np.eye(len(views)) - 1 / len(views)) / (0.02 if lens else SAME_SIZE_SD)
        focals = np.log([shots[view].pose.focal_px for view in views])
        yield Rows(np.array([view_columns(view)[FOCAL] for view in views]), centring, centring @ focals)
        # One sitting keeps much the same distance, which steadies a profile that shows only slivers of teeth.
        scales = np.log([shots[view].pose.px_per_mm for view in views])
        for view, miss in zip(views, scales - np.median(scales), strict=True):
            if len(views) > 2:
                weight = cauchy(miss, 0.3) / SAME_DISTANCE_SD
                yield Rows(view_columns(view)[[SCALE]], np.array([[weight]]), np.array([weight * miss]))


def direction_rows(view: int, shot: Shot) -> Iterator[Rows]:
    """A photo that is not of the biting surfaces is taken from about the level of the mouth, and as its face says."""
    pose, face, columns = shot.pose, shot.evidence.observation.face, view_columns(view)[TURN]
    ray, (left, back, up) = unit(pose.pivot_in_camera), pose.turn.T
    if face or not pose.is_occlusal:
        yield Rows(columns, np.cross(up, ray)[None] / LEVEL_SD, np.array([up @ ray / LEVEL_SD]))
    if face and not shot.evidence.mount:
        turn = np.arctan2(left @ ray, back @ ray)
        miss = turn - np.copysign(face.turn, turn)
        weight = cauchy(miss, FACE_TURN_TAIL) / FACE_TURN_SD
        yield Rows(columns, weight * up[None], np.array([weight * miss]))


def jaw_rows(view: int, pose: Pose, slack: float) -> Iterator[Rows]:
    """The jaw is shut, or else open by any amount (Student's t). `slack` keeps it from settling on shut too early."""
    spread = np.sqrt((2 + slack**2 + np.sum((pose.jaw / JAW_SD) ** 2)) / 6)
    weights = 1 / (JAW_SD * np.minimum(spread, JAW_RANGE))
    if pose.jaw[0] < 0:
        weights[0] = 1 / JAW_SD[0]
    yield Rows(view_columns(view)[JAW], np.diag(weights), weights * pose.jaw)


def wanted_contacts(shape: Shape) -> Iterator[tuple[Contact, float, float | None]]:
    """Neighbours touch, the back teeth meet in the bite, and no tooth passes through another.

    Each contact comes with its usual overlap and its usual gap in mm, or None where any gap will do.
    """
    teeth, normals = shape.by_tooth(shape.vertices), shape.by_tooth(shape.normals)
    for contact in contacts(teeth, neighbours(teeth), normals):
        a, b = map(ARCH[row_of(contact.teeth[0])].index, contact.teeth)
        yield contact, OVERLAP_MM, GAP_MM if b == a + 1 else None
    met = set()
    for contact in sorted(contacts(teeth, opposites(teeth), normals), key=lambda contact: contact.gap_mm):
        lower = contact.teeth[0]
        yield contact, BITE_OVERLAP_MM, BITE_GAP_MM if place_of(lower) > 3 and lower not in met else None
        met.add(lower)


def gap_rows(shape: Shape, contact: Contact, weight: Array | float) -> Rows:
    columns = np.concatenate([tooth_columns(INDEX[fdi]) for fdi in contact.teeth])
    slopes = shape.prior.gap_slopes(shape.coefficients, contact).reshape(1, -1)
    return Rows(columns, weight * slopes, np.array([weight * contact.gap_mm]))


def contact_rows(shape: Shape) -> Iterator[Rows]:
    for contact, overlap_mm, gap_mm in wanted_contacts(shape):
        if contact.gap_mm <= 0:
            yield gap_rows(shape, contact, 1 / overlap_mm)
        elif gap_mm:
            yield gap_rows(shape, contact, cauchy(contact.gap_mm, GAP_TAIL * gap_mm) / gap_mm)
