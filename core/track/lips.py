"""What the lips say of the jaw when its teeth do not show."""

import cv2
import numpy as np

from ..detect.box import Box, crop_labels
from ..detect.matte import COVER, GUM, UNKNOWN, Matte
from ..fit.shape import SLOT, Shape
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..model import template
from .crops import cropped
from .state import OPENING, TURN, Bound, Gaussian, Pinhole, about, spreads, view_slopes

EDGE = template.TOP[template.GRID // 2, template.GRID // 2]
PX_PER_MM, SIZE, EDGE_ROW = 2.0, (160, 160), 36
"""The crop in which the lips are read, and the row of the upper incisors' edge in it."""
DARKS = (0.6, 0.48, 0.36)
"""The inside of a mouth has less than one of these shares of the skin's light. The first to enclose a gap is taken."""
NEAR_MM, STRIP_MM = 7.0, 4.0
"""A gap starts and is centred this near to the upper incisors' edge. Its foot is read this far to each side."""
LEAST_MM, SYMMETRY = (10.0, 1.5), 0.7
"""It is at least this wide and high, and this share of it has a mirror image, unlike the shadow of a finger."""
LIPS_MM, EXPOSED_MM = 7.0, 0.7
"""How loosely the lips tell the jaw's opening, and how firmly once its teeth would show where there are none."""
DIM_MM = 1.0
"""So much of the lower teeth may pass unseen."""


def by_lips(pixels: Array, matte: Matte, camera: Pinhole, shape: Shape, state: Array) -> tuple[Gaussian, Bound | None]:
    """Lower teeth that do not show are behind the lower lip, if only just. Behind shut lips the jaw is nearly shut."""
    pose, lower = camera.pose(state), np.array([False, True])
    edges = pose.to_camera(shape.vertices[SLOT[[[11, 21], [41, 31]]], EDGE].mean(axis=1), lower)
    picture_from_crop = Box(pose.pixels(edges[0]), np.array([pose.px_per_mm, 0]), state[TURN][2]).picture_from_crop(
        PX_PER_MM, (SIZE[0], 2 * EDGE_ROW + 1)
    )
    labels = crop_labels(matte.labels, np.linalg.inv(matte.photo_from_matte) @ picture_from_crop, SIZE, COVER)
    foot = _foot(cropped(pixels, picture_from_crop, SIZE)[..., 0], labels)
    mean, errors = state.copy(), spreads(state, 100, 100, 2, (LIPS_MM, 100, 100))
    if foot is None:
        mean[OPENING] = 0
        return about(mean, errors), None
    down = picture_from_crop[None, :2, 1] * PX_PER_MM / pose.px_per_mm**2
    slopes = pose.slopes(edges[1:], lower[1:], down)[0][0] @ view_slopes(state)
    exposed_mm = (foot - apply(np.linalg.inv(picture_from_crop), pose.pixels(edges[1]))[1]) / PX_PER_MM
    mean[OPENING] = max(state[OPENING] + exposed_mm / max(slopes[OPENING], 30), 0)
    return about(mean, errors), Bound(slopes / EXPOSED_MM, (slopes @ state + exposed_mm - DIM_MM) / EXPOSED_MM)


def _foot(light: Array, labels: Array) -> float | None:
    """The row at which the gap between the lips ends. It is found by its darkness, as the network takes a mouth
    that shows no teeth for no mouth at all. `light` is the red channel, in which lips are as bright as skin."""
    skin, teeth = np.percentile(light, 75), (labels > UNKNOWN) | (labels == GUM)
    near_px, strip_px = NEAR_MM * PX_PER_MM, round(STRIP_MM * PX_PER_MM)
    for dark in DARKS:
        is_dark = (light < dark * skin) & ~teeth
        _, patches, boxes, centres = cv2.connectedComponentsWithStats((is_dark | teeth).view(np.uint8))
        x, y, width, height, area = boxes.T
        enclosed = (x > 0) & (y > 0) & (x + width < SIZE[0]) & (y + height < SIZE[1])
        placed = (np.abs(centres[:, 0] - SIZE[0] / 2) < near_px) & (y < EDGE_ROW + near_px) & (y + height > EDGE_ROW)
        large = width > LEAST_MM[0] * PX_PER_MM
        if (enclosed & placed & large).any():
            i = (area * enclosed * placed * large).argmax()
            gap, middle = patches == i, round(centres[i, 0])
            within = gap[:, x[i] : x[i] + width[i]]
            rows = np.flatnonzero((gap & is_dark)[:, middle - strip_px : middle + strip_px + 1].mean(axis=1) > 0.5)
            is_even = np.count_nonzero(within & within[:, ::-1]) > SYMMETRY * area[i]
            if is_even and len(rows) >= LEAST_MM[1] * PX_PER_MM:
                return rows[-1] + 0.5
    return None
