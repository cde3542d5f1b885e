"""OpenCV's camera model on arrays of any shape. A pixel's centre has whole coordinates."""

import cv2
import numpy as np

from .arrays import Array, unit
from .transforms import apply


def project(K: Array, distortion: Array, points: Array) -> Array:
    """Return the pixels (..., 2) of points (..., 3) in the camera's frame."""
    if not (distortion.any() and points.size):
        return apply(K.astype(points.dtype), points[..., :2] / points[..., 2:])
    pixels = cv2.projectPoints(points.reshape(-1, 1, 3), np.zeros(3), np.zeros(3), K, distortion)[0]
    return pixels.reshape(*points.shape[:-1], 2)


def pixel_rays(K: Array, distortion: Array, pixels: Array) -> Array:
    """Return the unit directions (..., 3) through pixels (..., 2), in the camera's frame."""
    if distortion.any() and pixels.size:
        plane = cv2.undistortPoints(pixels.reshape(-1, 1, 2).astype(float), K, distortion).reshape(pixels.shape)
    else:
        plane = apply(np.linalg.inv(K), pixels)
    return unit(np.concatenate([plane, np.ones_like(plane[..., :1])], axis=-1))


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
