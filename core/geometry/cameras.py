"""OpenCV's camera model on arrays of any shape. A pixel's centre has whole coordinates."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from .arrays import Array, unit
from .transforms import apply


@dataclass(frozen=True, eq=False)
class Camera:
    """OpenCV's `K` and `distortion`, in the upright picture's pixels.

    A camera that looks at a mouth also has each row's 4x4 pose in its frame: x right, y down and z forward.
    """

    K: Array
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    camera_from_row: dict[Literal["upper", "lower"], Array] = field(default_factory=dict)

    @classmethod
    def pinhole(cls, size: tuple[int, int], focal_px: float) -> "Camera":
        """Return a camera without distortion, whose axis passes through the middle of a picture of this size."""
        return cls(intrinsics(focal_px, size))

    @property
    def focal_px(self) -> float:
        return float(self.K[0, 0])

    @property
    def frontal(self) -> float:
        """The cosine of the angle from straight ahead, for the row that is seen most aslant."""
        return min(float(pose[2, 1]) for pose in self.camera_from_row.values())

    @cached_property
    def centred_size(self) -> tuple[int, int]:
        """The size of the picture whose middle the axis passes through, as a pinhole's does."""
        return round(2 * float(self.K[0, 2]) + 1), round(2 * float(self.K[1, 2]) + 1)

    def project(self, points: Array) -> Array:
        """Return the pixels (..., 2) of points (..., 3) in the camera's frame."""
        if not (self.distortion.any() and points.size):
            return apply(self.K.astype(points.dtype), points[..., :2] / points[..., 2:])
        pixels = cv2.projectPoints(points.reshape(-1, 1, 3), np.zeros(3), np.zeros(3), self.K, self.distortion)[0]
        return pixels.reshape(*points.shape[:-1], 2)

    def rays(self, pixels: Array) -> Array:
        """Return the unit directions (..., 3) through pixels (..., 2), in the camera's frame."""
        if self.distortion.any() and pixels.size:
            plane = cv2.undistortPoints(pixels.reshape(-1, 1, 2).astype(float), self.K, self.distortion)
        else:
            plane = apply(np.linalg.inv(self.K), pixels)
        return unit(np.concatenate([plane.reshape(pixels.shape), np.ones_like(pixels[..., :1], plane.dtype)], axis=-1))


def pixel_grid(width: int, height: int) -> Array:
    """Return every pixel's (x, y), as (height, width, 2)."""
    return np.stack(np.meshgrid(np.arange(width, dtype=float), np.arange(height, dtype=float)), axis=-1)


def eye_of(camera_from_frame: Array) -> Array:
    """Return where the camera is in that frame."""
    return np.linalg.inv(camera_from_frame)[:3, 3]


def towards_eye(yaw: Array | float, pitch: Array | float) -> Array:
    """Return unit directions (..., 3) from a mouth to a camera `yaw` radians to its left and `pitch` above it."""
    return np.stack([np.sin(yaw) * np.cos(pitch), -np.cos(yaw) * np.cos(pitch), np.sin(pitch)], axis=-1)


def look_at(eye: Array, target: Array) -> Array:
    """Return the 4x4 pose `camera_from_frame` of a camera at `eye` that faces `target`, with the frame's +Z up."""
    forward = unit(target - eye)
    right = unit(np.cross(forward, [0.0, 0.0, 1.0]))
    pose = np.eye(4)
    pose[:3, :3] = right, np.cross(forward, right), forward
    pose[:3, 3] = -pose[:3, :3] @ eye
    return pose


def intrinsics(focal_px: float, size: tuple[int, int]) -> Array:
    """Return the camera matrix `K` with the axis through the middle of a picture of `size` (width, height)."""
    return np.array([[focal_px, 0, (size[0] - 1) / 2], [0, focal_px, (size[1] - 1) / 2], [0, 0, 1]])
