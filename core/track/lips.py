"""Measuring the jaw from the gap between the lips, when the lower teeth do not show."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..detect.box import Box, crop_labels
from ..detect.matte import BACKDROP, COVER, Matte
from ..fit.shape import SLOT, Shape
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..geometry.transforms import apply
from ..model import template
from ..solve.gaussian import Gaussian
from .state import OPENING, ROLL, VAGUE, Bound, pose_in, pose_jacobian

EDGE = template.TOP[template.GRID // 2, template.GRID // 2]
PX_PER_MM, SIZE, EDGE_ROW = 2.0, (160, 160), 36
"""The lips are read in a crop of this scale and size, which has the upper incisors' edge in this row."""


@dataclass(frozen=True)
class LipSettings:
    near_mm: float = 7.0  # A gap starts, and is centred, this near to the upper incisors' edge.
    strip_mm: float = 4.0  # Its bottom is read this far to each side of its middle.
    min_width_mm: float = 10.0
    min_height_mm: float = 1.5
    min_symmetry: float = 0.7  # This share of a gap has a mirror image, unlike the shadow of a finger.
    opening_sigma_mm: float = 7.0  # The lips tell the jaw's opening only this loosely,
    exposure_sigma_mm: float = 0.7  # but this firmly once lower teeth would show where none are seen.
    unseen_mm: float = 1.0  # This much of the lower teeth may pass unseen.


LIPS = LipSettings()


def measure_lips(matte: Matte, camera: Camera, shape: Shape, state: Array) -> tuple[Gaussian, Bound | None]:
    """Return a loose measurement of the opening, and the bound that keeps unseen lower teeth behind the lower lip.

    Shut lips give no bound, and suggest a shut jaw.
    """
    pose, lower = pose_in(camera, state), np.array([False, True])
    edges = pose.to_camera(shape.vertices[SLOT[[[11, 21], [41, 31]]], EDGE].mean(axis=1), lower)
    box = Box(pose.pixels(edges[0]), np.array([pose.px_per_mm, 0]), state[ROLL])
    picture_from_crop = box.picture_from_crop(PX_PER_MM, (SIZE[0], 2 * EDGE_ROW + 1))
    inside = (matte.labels != COVER) & (matte.kinds != BACKDROP)
    bottom = _gap_bottom(
        crop_labels(inside.view(np.uint8), np.linalg.inv(matte.photo_from_matte) @ picture_from_crop, SIZE, 0) > 0
    )
    sigma, mean = replace(VAGUE, jaw_mm=(LIPS.opening_sigma_mm, 100, 100)), state.copy()
    if bottom is None:
        mean[OPENING] = 0
        return sigma.around(mean), None
    down = picture_from_crop[None, :2, 1] * PX_PER_MM / pose.px_per_mm**2
    gradient = pose.jacobians(edges[1:], lower[1:], down)[0][0] @ pose_jacobian(state)
    exposed_mm = (bottom - apply(np.linalg.inv(picture_from_crop), pose.pixels(edges[1]))[1]) / PX_PER_MM
    mean[OPENING] = max(state[OPENING] + exposed_mm / max(gradient[OPENING], 30), 0)
    least = gradient @ state + exposed_mm - LIPS.unseen_mm
    return sigma.around(mean), Bound(gradient / LIPS.exposure_sigma_mm, least / LIPS.exposure_sigma_mm)


def _gap_bottom(inside: Array) -> float | None:
    """Return the row at which the gap between the lips ends, or None if there is no gap."""
    if (gap := _gap(inside)) is None:
        return None
    strip = np.abs(np.arange(SIZE[0]) - np.nonzero(gap)[1].mean()) <= LIPS.strip_mm * PX_PER_MM
    rows = np.flatnonzero(gap[:, strip].mean(axis=1) > 0.5)
    return float(rows[-1] + 0.5) if len(rows) >= LIPS.min_height_mm * PX_PER_MM else None


def _gap(inside: Array) -> Array | None:
    """Return the largest patch that is enclosed where a mouth would be, if it is shaped like one."""
    _, patches, boxes, centres = cv2.connectedComponentsWithStats(inside.view(np.uint8))
    x, y, width, height, area = boxes.T
    near_px = LIPS.near_mm * PX_PER_MM
    likely = (
        (x > 0) & (y > 0) & (x + width < SIZE[0]) & (y + height < SIZE[1]) & (width > LIPS.min_width_mm * PX_PER_MM)
    )
    likely &= (np.abs(centres[:, 0] - SIZE[0] / 2) < near_px) & (y < EDGE_ROW + near_px) & (y + height > EDGE_ROW)
    likely[0] = False
    gap = patches == (i := np.where(likely, area, 0).argmax())
    within = gap[:, x[i] : x[i] + width[i]]
    return gap if likely[i] and np.count_nonzero(within & within[:, ::-1]) > LIPS.min_symmetry * area[i] else None
