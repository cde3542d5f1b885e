"""Put a finished fit back into the solver's own types, so that it can be corrected or sampled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..detect.matte import Matte
from ..detect.observation import Observation
from ..geometry.arrays import Array
from ..geometry.cameras import Camera, intrinsics
from ..geometry.transforms import apply
from ..media.colmap import Mount
from ..media.photo import Photo
from ..model.jaw import HINGE_MM
from ..model.mouth import View
from ..model.numbers import ALL_TEETH, TEETH, without_wisdom
from ..model.prior import INDEX, SIZE, Coefficients, Prior
from .belief import first_belief, resized, with_heavy_tails
from .contours import contours_of
from .draft import Draft, closed_spaces
from .pose import Pose
from .shape import IS_LOWER, SLOT, Shape
from .view import FLIP, Evidence, PosedView


def resume_draft(
    teeth: Mapping[int, Array],
    coefficients: Coefficients,
    views: Sequence[View],
    photos: Mapping[str, Photo],
    mattes: Mapping[str, Matte],
    prior: Prior,
) -> Draft:
    """Return the solver's state, with each fitted view whose matte shows teeth."""
    shape = shape_of(teeth, coefficients, prior)
    found = (posed_view_of(view, photos[view.name], mattes[view.name], shape) for view in views if view.name in mattes)
    posed = list(filter(None, found))
    belief = first_belief(shape, closed_spaces(posed, shape))
    mean = resized(belief.mean.reshape(coefficients.shape), np.exp(coefficients[:, SIZE].mean()), prior)
    return Draft(posed, shape, with_heavy_tails(replace(belief, mean=mean.ravel()), shape))


def shape_of(teeth: Mapping[int, Array], coefficients: Coefficients, prior: Prior) -> Shape:
    """Return the shape whose detail makes it exactly these teeth, less any wisdom teeth."""
    plain = Shape(prior, coefficients, tuple(fdi for fdi in TEETH if fdi in teeth))
    detail = np.zeros_like(plain.vertices)
    for fdi, vertices in without_wisdom(teeth).items():
        detail[INDEX[fdi]] = vertices - plain.vertices[INDEX[fdi]]
    return replace(plain, detail=detail)


def posed_view_of(view: View, photo: Photo, matte: Matte, shape: Shape) -> PosedView | None:
    """Treat a stored view's numbers as an artist's. A lens that only a calibration could have given is held fixed."""
    if not (view.camera and (found := contours_of(matte))):
        return None
    K, distortion = view.camera.K, view.camera.distortion
    calibrated = distortion.any() or K[0, 0] != K[1, 1]
    mount = Mount(Camera(K, distortion), np.eye(4), (Path(view.name), 0)) if calibrated else None
    evidence = Evidence(Observation(photo, matte, drawn=True), matte, found, np.arange(256), view.mirrored, mount)
    evidence = evidence.renumbered(dict.fromkeys(set(ALL_TEETH) - set(shape.present), 0))
    if not (shown := evidence.contours.teeth):
        return None
    return PosedView(evidence, _pose_of(view.camera, evidence, shape, SLOT[shown]))


def _pose_of(camera: Camera, evidence: Evidence, shape: Shape, slots: Array) -> Pose:
    """Return the pose from which a view's `camera` property gives this camera."""
    size = evidence.photo.size
    focal_px = camera.K[0, 0]
    upper, lower = (
        (FLIP if evidence.mirrored else np.eye(4)) @ camera.camera_from_row[row] for row in ("upper", "lower")
    )
    jaw = np.linalg.inv(upper) @ lower
    centres = shape.prior.centres[slots]
    pivot = np.where(IS_LOWER[slots, None], apply(jaw, centres), centres).mean(axis=0)
    middle = intrinsics(focal_px, size)[:2, 2]
    axis_px = np.zeros(2) if evidence.mount else (camera.K[:2, 2] - middle) * [-1 if evidence.mirrored else 1, 1]
    in_camera = apply(upper, pivot)
    px_per_mm = focal_px / in_camera[2]
    return Pose(
        size=size,
        pivot=pivot,
        rotation=upper[:3, :3],
        aim=middle + axis_px + px_per_mm * in_camera[:2],
        px_per_mm=px_per_mm,
        focal_px=focal_px,
        jaw=np.r_[cv2.Rodrigues(jaw[:3, :3])[0][:, 0], apply(jaw, HINGE_MM) - HINGE_MM],
        axis_px=axis_px,
    )
