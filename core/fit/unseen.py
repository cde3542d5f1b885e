"""Where the jaw is in a photo that shows only one row."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..geometry.transforms import apply
from ..model import template
from ..model.jaw import MAX_OPENING
from .pose import Pose
from .shape import IS_LOWER, SLOT, Shape
from .vacancy import exposure
from .view import PosedView

OPENINGS = np.radians(np.r_[0:10:0.5, 10:91:2.5])
"""These go past what a jaw can do, because a dentist's mirror sees a row from where the other one is."""


@dataclass(frozen=True)
class UnseenSettings:
    """An opening costs 1 if no jaw opens so far."""

    exposed_cost: float = 4.0  # Of putting all the unseen crowns where the photo shows none.
    blocking_cost: float = 5.0  # It is worse still to put them between the camera and the teeth that it sees,
    gum_reach_mm: float = 4.0  # or this near to doing so, as their gum would.
    cost_per_rad: float = 0.5  # Of openings that do neither, the least is the likeliest.


SETTINGS = UnseenSettings()


def with_other_row_hidden(view: PosedView, shape: Shape) -> PosedView:
    """Open the jaw just enough to put the unseen row where the photo could not show it. The seen row stays put."""
    shown = np.union1d(SLOT[view.contours.teeth], view.pins.slot)
    lower = IS_LOWER[shown]
    other = [slot for slot in SLOT[list(shape.present)] if IS_LOWER[slot] != lower[0]]
    if (lower != lower[0]).any() or not other:
        return view
    seen = view.pose.to_camera(shape.vertices[shown][:, template.IS_CROWN][:, ::20], lower).reshape(-1, 3)
    hull = cv2.convexHull(view.pose.pixels(seen).astype(np.float32))
    points = shape.vertices[other, ::61]

    def cost(pose: Pose) -> float:
        in_camera = pose.to_camera(points, IS_LOWER[other])
        exposed = SETTINGS.exposed_cost * exposure(replace(view, pose=pose), shape, np.array(other))
        ahead = in_camera[(in_camera[..., 2] < seen[:, 2].min() - 1) & (in_camera[..., 2] > 0)]
        reach = -SETTINGS.gum_reach_mm * pose.px_per_mm
        blocks = any(cv2.pointPolygonTest(hull, pixel, True) > reach for pixel in pose.pixels(ahead))
        blocking = SETTINGS.blocking_cost if blocks else 0
        return blocking + exposed + SETTINGS.cost_per_rad * pose.jaw[0] + (pose.jaw[0] > MAX_OPENING)

    return replace(view, pose=min((_opened(view.pose, angle, bool(lower[0])) for angle in OPENINGS), key=cost))


def _opened(pose: Pose, opening: float, keep_lower: bool) -> Pose:
    opened = replace(pose, jaw=np.r_[opening, np.zeros(5)])
    if not keep_lower:
        return opened
    upper = pose.camera_from_rows[1] @ np.linalg.inv(opened.camera_from_rows[1]) @ opened.camera_from_rows[0]
    return replace(opened, rotation=upper[:3, :3], pivot=apply(np.linalg.inv(upper), pose.pivot_in_camera))
