"""Calibrated cameras: those that fired together see one pose of the head and jaw."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array, unit
from ..geometry.transforms import apply
from .pose import AIM, JAW, PER_VIEW, SCALE, TURN, Pose
from .refusals import OFF_RIG
from .shot import Shot
from .terms import Rows, view_columns

TIE_MM = 1e-3
ARM_MM = 50.0
"""A turn counts as the distance that it moves a point this far away."""
AGREEMENT = np.radians(20)
"""Photos of one moment, fitted alone, agree on the head's direction far better than this."""

Moment = list[tuple[int, Array]]


def moments(shots: Sequence[Shot]) -> list[Moment]:
    """The calibrated shots by moment: each one's index and its `camera_from_rig`."""
    groups = defaultdict(list)
    for i, shot in enumerate(shots):
        if mount := shot.evidence.mount:
            groups[mount.moment].append((i, mount.camera_from_rig))
    return [groups[moment] for moment in sorted(groups)]


def dissenters(shots: Sequence[Shot]) -> list[Shot]:
    """Photos that, fitted alone, turn the head another way than the rest of their moment. Refuses if half do."""
    found = []
    for group in moments(shots):
        turns = np.array([camera_from_rig[:3, :3].T @ shots[i].pose.turn for i, camera_from_rig in group])
        agree = (np.einsum("aij,bij->ab", turns, turns) - 1) / 2 > np.cos(AGREEMENT)
        own = [shots[i] for (i, _), agrees in zip(group, agree[agree.sum(axis=1).argmax()], strict=True) if not agrees]
        if 2 * len(own) >= len(group):
            raise InputError(*OFF_RIG, path=own[0].evidence.photo.path)
        found += own
    return found


def tied(shots: Sequence[Shot]) -> tuple[list[Shot], float | None]:
    """Shots that were fitted one by one, moved to where their rig puts them; and the mm in one of its units."""
    groups = [group for group in moments(shots) if len(group) > 1]
    if not groups:
        return list(shots), None
    pivot = np.mean([shot.pose.pivot for shot in shots], axis=0)
    spots, scales = [], []
    for group in groups:
        points = np.array([apply(shots[i].pose.camera_from_rows[0], pivot) for i, _ in group])
        poses = np.array([pose for _, pose in group])
        across = np.eye(3) - unit(points)[:, :, None] * unit(points)[:, None]
        spots.append(
            np.linalg.lstsq(np.vstack(across @ poses[:, :3, :3]), -np.vstack(across @ poses[:, :3, 3:])[:, 0], None)[0]
        )
        scales += list(points[:, 2] / (poses[:, 2, :3] @ spots[-1] + poses[:, 2, 3]))
    mm_per_unit, shots = float(np.median(scales)), list(shots)
    for group, spot in zip(groups, spots, strict=True):
        lead, lead_from_rig = max(group, key=lambda member: len(shots[member[0]].contours.teeth))
        turn, jaw = lead_from_rig[:3, :3].T @ shots[lead].pose.turn, shots[lead].pose.jaw
        for i, camera_from_rig in group:
            point = mm_per_unit * apply(camera_from_rig, spot)
            pose = replace(shots[i].pose, pivot=pivot, turn=camera_from_rig[:3, :3] @ turn, jaw=jaw)
            shots[i] = replace(shots[i], pose=replace(pose, aim=pose.pixels(point), px_per_mm=pose.focal_px / point[2]))
    return shots, mm_per_unit


def tie_rows(shots: Sequence[Shot], mm_per_unit: float) -> Iterator[Rows]:
    """Each camera stays where the rig puts it, seen from the first of its moment, and they share the jaw."""
    weights = np.repeat([ARM_MM, 1, ARM_MM, 1], 3) / TIE_MM
    for (lead, lead_from_rig), *others in moments(shots):
        first = shots[lead].pose
        for i, camera_from_rig in others:
            pose, relative = shots[i].pose, camera_from_rig @ np.linalg.inv(lead_from_rig)
            turn = relative[:3, :3]
            miss = np.r_[
                cv2.Rodrigues(pose.turn @ (turn @ first.turn).T)[0][:, 0],
                pose.pivot_in_camera - turn @ first.pivot_in_camera - mm_per_unit * relative[:3, 3],
                pose.jaw - first.jaw,
            ]
            slopes = np.hstack([_tie_slopes(pose, np.eye(3)), -_tie_slopes(first, turn)])
            yield Rows(np.r_[view_columns(i), view_columns(lead)], weights[:, None] * slopes, weights * miss)


def rig_from_mouth(shots: Sequence[Shot], mm_per_unit: float) -> Array:
    """Where the mouth is at the first moment that several cameras saw, in the rig's axes and in mm."""
    lead, camera_from_rig = next(group for group in moments(shots) if len(group) > 1)[0]
    in_mm = camera_from_rig.copy()
    in_mm[:3, 3] *= mm_per_unit
    return np.linalg.inv(in_mm) @ shots[lead].pose.camera_from_rows[0]


def _tie_slopes(pose: Pose, turn: Array) -> Array:
    slopes = np.zeros((12, PER_VIEW))
    slopes[:3, TURN], slopes[6:, JAW] = turn, np.eye(6)
    slopes[3:6, AIM], slopes[3:6, SCALE] = turn[:, :2], -turn @ pose.pivot_in_camera
    return slopes
