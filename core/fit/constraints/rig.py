"""Calibrated cameras: those that fired together see one pose of the head and jaw."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...errors import InputError
from ...geometry.arrays import Array, unit
from ...geometry.transforms import apply, with_scaled_shift
from ...solve.least_squares import Residuals
from ..pose import AIM, JAW, PER_VIEW, ROTATION, SCALE, Pose
from ..refusals import OFF_RIG
from ..terms import view_columns
from ..view import PosedView

TIE_MM = 1e-3
"""How far a camera may stray from its place on the rig."""
ARM_MM = 50.0
"""A rotation counts as the distance that it moves a point this far away."""
AGREEMENT = np.radians(20)
"""Photos of one moment, fitted alone, agree on the head's direction far better than this."""

Moment = list[tuple[int, Array]]


def moments(views: Sequence[PosedView]) -> list[Moment]:
    """Group the calibrated views by the moment at which they were taken, as their indices and `camera_from_rig`."""
    groups = defaultdict(list)
    for i, view in enumerate(views):
        if mount := view.evidence.mount:
            groups[mount.moment].append((i, mount.camera_from_rig))
    return [groups[moment] for moment in sorted(groups)]


def off_rig_views(views: Sequence[PosedView]) -> list[PosedView]:
    """Return the views that turn the head another way than the rest of their moment. Refuse if half of them do."""
    found = []
    for group in moments(views):
        rotations = np.array([camera_from_rig[:3, :3].T @ views[i].pose.rotation for i, camera_from_rig in group])
        agree = (np.einsum("aij,bij->ab", rotations, rotations) - 1) / 2 > np.cos(AGREEMENT)
        own = [views[i] for (i, _), agrees in zip(group, agree[agree.sum(axis=1).argmax()], strict=True) if not agrees]
        if 2 * len(own) >= len(group):
            raise InputError(*OFF_RIG, path=own[0].evidence.photo.path)
        found += own
    return found


def align_to_rig(views: Sequence[PosedView]) -> tuple[list[PosedView], float | None]:
    """Move views that were fitted one by one to where their rig puts them. Also return the mm in one of its units."""
    groups = [group for group in moments(views) if len(group) > 1]
    if not groups:
        return list(views), None
    pivot = np.mean([view.pose.pivot for view in views], axis=0)
    pivots_in_rig, scales = [], []
    for group in groups:
        points = np.array([apply(views[i].pose.camera_from_rows[0], pivot) for i, _ in group])
        poses = np.array([pose for _, pose in group])
        across = np.eye(3) - unit(points)[:, :, None] * unit(points)[:, None]
        off_rays = np.vstack(across @ poses[:, :3])  # The pivot is triangulated from each camera's ray to it.
        pivots_in_rig.append(np.linalg.lstsq(off_rays[:, :3], -off_rays[:, 3], rcond=None)[0])
        scales += list(points[:, 2] / (poses[:, 2, :3] @ pivots_in_rig[-1] + poses[:, 2, 3]))
    mm_per_unit = float(np.median(scales))
    views = list(views)
    for group, in_rig in zip(groups, pivots_in_rig, strict=True):
        lead, lead_from_rig = max(group, key=lambda member: len(views[member[0]].contours.teeth))
        rotation = lead_from_rig[:3, :3].T @ views[lead].pose.rotation
        for i, camera_from_rig in group:
            point = mm_per_unit * apply(camera_from_rig, in_rig)
            pose = replace(
                views[i].pose, pivot=pivot, rotation=camera_from_rig[:3, :3] @ rotation, jaw=views[lead].pose.jaw
            )
            views[i] = replace(views[i], pose=replace(pose, aim=pose.pixels(point), px_per_mm=pose.focal_px / point[2]))
    return views, mm_per_unit


def rig_residuals(views: Sequence[PosedView], mm_per_unit: float) -> Iterator[Residuals]:
    """Hold each camera where the rig puts it, relative to the first of its moment, and give them all one jaw."""
    weights = np.repeat([ARM_MM, 1, ARM_MM, 1], 3) / TIE_MM
    for (lead, lead_from_rig), *others in moments(views):
        first = views[lead].pose
        for i, camera_from_rig in others:
            pose, relative = views[i].pose, camera_from_rig @ np.linalg.inv(lead_from_rig)
            rotation = relative[:3, :3]
            miss = np.r_[
                cv2.Rodrigues(pose.rotation @ (rotation @ first.rotation).T)[0][:, 0],
                pose.pivot_in_camera - rotation @ first.pivot_in_camera - mm_per_unit * relative[:3, 3],
                pose.jaw - first.jaw,
            ]
            jacobian = np.hstack([_tie_jacobian(pose, np.eye(3)), -_tie_jacobian(first, rotation)])
            yield Residuals(np.r_[view_columns(i), view_columns(lead)], weights[:, None] * jacobian, weights * miss)


def rig_from_mouth(views: Sequence[PosedView], mm_per_unit: float) -> Array:
    """Return where the mouth is at the first moment that several cameras saw, in the rig's axes and in mm."""
    lead, camera_from_rig = next(group for group in moments(views) if len(group) > 1)[0]
    return np.linalg.inv(with_scaled_shift(camera_from_rig, mm_per_unit)) @ views[lead].pose.camera_from_rows[0]


def _tie_jacobian(pose: Pose, rotation: Array) -> Array:
    jacobian = np.zeros((12, PER_VIEW))
    jacobian[:3, ROTATION] = rotation
    jacobian[3:6, AIM] = rotation[:, :2]
    jacobian[3:6, SCALE] = -rotation @ pose.pivot_in_camera
    jacobian[6:, JAW] = np.eye(6)
    return jacobian
