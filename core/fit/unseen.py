"""Where the jaw is in a photo that shows only one row."""

from dataclasses import replace

import cv2
import numpy as np

from ..detect.matte import GUM, OPEN
from ..geometry.transforms import apply
from ..model import template
from ..model.jaw import MAX_OPENING
from .pose import Pose
from .shape import IS_LOWER, SLOT, Shape
from .shot import Shot

OPENINGS = np.radians(np.r_[0:10:0.5, 10:91:2.5])
"""Past what a jaw can do: a dentist's mirror sees a row from where the other one is."""
GUM_REACH_MM = 4.0


def with_other_row_hidden(shot: Shot, shape: Shape) -> Shot:
    """The least opening that puts the unseen row where the photo could not have shown it. The seen row stays put."""
    shown = SLOT[shot.contours.teeth]
    shown = np.union1d(shown, shot.evidence.pins.slot) if shot.evidence.pins else shown
    lower = IS_LOWER[shown]
    other = [slot for slot in SLOT[list(shape.present)] if IS_LOWER[slot] != lower[0]]
    if (lower != lower[0]).any() or not other:
        return shot
    seen = shot.pose.to_camera(shape.vertices[shown][:, template.IS_CROWN][:, ::20], lower).reshape(-1, 3)
    hull = cv2.convexHull(shot.pose.pixels(seen).astype(np.float32))
    points, is_crown = shape.vertices[other, ::61], template.IS_CROWN[::61]

    def cost(pose: Pose) -> float:
        in_camera = pose.to_camera(points, IS_LOWER[other])
        exposed = np.isin(shot.labels_at(in_camera[:, is_crown]), (OPEN, GUM)).mean()
        ahead = in_camera[(in_camera[..., 2] < seen[:, 2].min() - 1) & (in_camera[..., 2] > 0)]
        reach = -GUM_REACH_MM * pose.px_per_mm
        blocks = any(cv2.pointPolygonTest(hull, pixel, True) > reach for pixel in pose.pixels(ahead))
        return 3 * blocks + exposed + 0.5 * pose.jaw[0] + (pose.jaw[0] > MAX_OPENING)

    return replace(shot, pose=min((_opened(shot.pose, angle, bool(lower[0])) for angle in OPENINGS), key=cost))


def _opened(pose: Pose, opening: float, keep_lower: bool) -> Pose:
    opened = replace(pose, jaw=np.r_[opening, np.zeros(5)])
    if not keep_lower:
        return opened
    upper = pose.camera_from_rows[1] @ np.linalg.inv(opened.camera_from_rows[1]) @ opened.camera_from_rows[0]
    return replace(opened, turn=upper[:3, :3], pivot=apply(np.linalg.inv(upper), pose.pivot_in_camera))
