"""The unknowns of one view: where the camera is, its focal length, and how far the jaw is open."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array, dot, unit
from ..geometry.cameras import eye_of, intrinsics
from ..geometry.transforms import apply, rigid, rotation
from ..model.jaw import HINGE_MM

ROTATION, AIM, SCALE, FOCAL, JAW, AXIS = slice(0, 3), slice(3, 5), 5, 6, slice(7, 13), slice(13, 15)
PER_VIEW = AXIS.stop
"""A step of a pose is in radians, mm at the teeth, log scale, log focal length, radians and mm, and mm at the teeth."""
OCCLUSAL_SINE = 0.55
"""A camera that is more than about 33 degrees above or below the mouth sees the biting surfaces."""


@dataclass(frozen=True, eq=False)
class Pose:
    """A camera that shows `pivot`, a point among the teeth, at pixel `aim` and at `px_per_mm`.

    Held this way, a change of focal length alters only the perspective, which keeps the solver steady.
    `jaw` is the lower row's rotation vector about the hinge, then its shift. The lens's axis is `axis_px` from the
    middle of the photo, as in one that was cropped.
    """

    size: tuple[int, int]
    pivot: Array
    rotation: Array
    aim: Array
    px_per_mm: float
    focal_px: float
    jaw: Array
    axis_px: Array = field(default_factory=lambda: np.zeros(2))

    @cached_property
    def K(self) -> Array:
        K = intrinsics(self.focal_px, self.size)
        K[:2, 2] += self.axis_px
        return K

    @cached_property
    def pivot_in_camera(self) -> Array:
        return np.r_[self.aim - self.K[:2, 2], self.focal_px] / self.px_per_mm

    @cached_property
    def camera_from_rows(self) -> Array:
        """The upper row's pose and then the lower's, as (2, 4, 4)."""
        upper = np.eye(4)
        upper[:3, :3] = self.rotation
        upper[:3, 3] = self.pivot_in_camera - self.rotation @ self.pivot
        return np.array([upper, upper @ rigid(self.jaw[:3], self.jaw[3:], HINGE_MM)])

    @cached_property
    def eyes(self) -> Array:
        """Where the camera is in each row's frame, as (2, 3)."""
        return np.array([eye_of(matrix) for matrix in self.camera_from_rows])

    @cached_property
    def is_occlusal(self) -> bool:
        return bool(abs(self.rotation[:, 2] @ unit(self.pivot_in_camera)) > OCCLUSAL_SINE)

    @property
    def yaw(self) -> float:
        """The head's turn from facing the camera, in radians."""
        left, back, _ = self.pivot_in_camera @ self.rotation
        return float(np.arctan2(left, back))

    def eyes_of(self, lower: Array) -> Array:
        """Return where the camera is (n, 3) in the frame of each tooth's row. `lower` (n,) marks the lower teeth."""
        return self.eyes[lower.astype(int)]

    def to_camera(self, points: Array, lower: Array) -> Array:
        """Return the mouth's points (n, ..., 3) in the camera's frame. `lower` (n,) marks those on the jaw."""
        moved = np.empty_like(points)
        for matrix, own in zip(self.camera_from_rows, (~lower, lower), strict=True):
            moved[own] = apply(matrix, points[own])
        return moved

    def pixels(self, in_camera: Array) -> Array:
        return in_camera[..., :2] * (self.focal_px / np.maximum(in_camera[..., 2:], 1.0)) + self.K[:2, 2]

    def jacobians(self, in_camera: Array, lower: Array, normals: Array) -> tuple[Array, Array]:
        """Return the Jacobians of points' pixels along `normals`: by the pose's parameters, and by their positions."""
        plane = in_camera[:, :2] / in_camera[:, 2:]
        along = dot(normals, plane)
        push = np.c_[normals, -along] * (self.focal_px / in_camera[:, 2:])
        upper_pose, lower_pose = self.camera_from_rows
        view = np.zeros((len(push), PER_VIEW))
        view[:, ROTATION] = np.cross(in_camera - self.pivot_in_camera, push)
        view[:, AIM] = push[:, :2]
        view[:, AXIS] = normals * self.px_per_mm - push[:, :2]
        view[:, SCALE] = -push @ self.pivot_in_camera
        view[:, FOCAL] = push[:, 2] * self.pivot_in_camera[2] + along * self.focal_px
        arm = in_camera - apply(lower_pose, HINGE_MM)
        view[lower, JAW] = np.c_[np.cross(arm, push) @ self.rotation, push @ self.rotation][lower]
        return view, np.where(lower[:, None], push @ lower_pose[:3, :3], push @ upper_pose[:3, :3])

    def stepped(self, step: Array) -> "Pose":
        return replace(
            self,
            rotation=rotation(step[ROTATION]) @ self.rotation,
            aim=self.aim + step[AIM] * self.px_per_mm,
            px_per_mm=self.px_per_mm * np.exp(step[SCALE]),
            focal_px=self.focal_px * np.exp(step[FOCAL]),
            jaw=self.jaw + step[JAW],
            axis_px=self.axis_px + step[AXIS] * self.px_per_mm,
        )
