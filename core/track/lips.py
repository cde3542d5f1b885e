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
DARKS = (0.62, 0.48, 0.36)
"""The inside of a mouth has less than one of these shares of the skin's light. The first to enclose a gap is taken."""
LIT = 0.88
"""What has this share is a lip rather than the tongue. A mild dark below it is only the lip's shadow."""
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


def _foot(red: Array, labels: Array) -> float | None:
    """The row at which the gap between the lips ends.

    It is found by its darkness, as the network takes a mouth that shows no teeth for no mouth at all. In red, lips are
    as bright as skin.
    """
    light, teeth = red / max(np.percentile(red, 75), 1), (labels > UNKNOWN) | (labels == GUM)
    for dark in DARKS:
        is_dark = (light < dark) & ~teeth
        if (gap := _gap(is_dark | teeth)) is None:
            continue
        strip = np.abs(np.arange(SIZE[0]) - np.nonzero(gap)[1].mean()) <= STRIP_MM * PX_PER_MM
        if len(rows := np.flatnonzero((gap & is_dark)[:, strip].mean(axis=1) > 0.5)):
            profile = light[:, strip].mean(axis=1)
            lit = np.flatnonzero(profile > LIT)
            rows = rows[rows < lit[lit > rows[0]].min(initial=SIZE[1])]
            under_lip = (profile[EDGE_ROW : rows[0]] > LIT).any() and profile[rows].min() > DARKS[-1]
            if len(rows) >= LEAST_MM[1] * PX_PER_MM and not under_lip:
                return float(rows[-1] + 0.5)
    return None


def _gap(inside: Array) -> Array | None:
    """The largest patch that is enclosed where a mouth would be, if it is shaped like one."""
    _, patches, boxes, centres = cv2.connectedComponentsWithStats(inside.view(np.uint8))
    (x, y, width, height, area), near_px = boxes.T, NEAR_MM * PX_PER_MM
    likely = (x > 0) & (y > 0) & (x + width < SIZE[0]) & (y + height < SIZE[1]) & (width > LEAST_MM[0] * PX_PER_MM)
    likely &= (np.abs(centres[:, 0] - SIZE[0] / 2) < near_px) & (y < EDGE_ROW + near_px) & (y + height > EDGE_ROW)
    likely[0] = False
    gap = patches == (i := (area * likely).argmax())
    within = gap[:, x[i] : x[i] + width[i]]
    return gap if likely[i] and np.count_nonzero(within & within[:, ::-1]) > SYMMETRY * area[i] else None
