"""The mean face, the points on it that optical flow follows, and the modes in which a person's face differs."""

import numpy as np

from ..detect.box import Box
from ..fit.pose import Pose
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from .state import ROLL

MIDDLE = np.array([[0.0, -15, 32]])
BRIDGE = np.array([0.0, -14, 64])
"""The middle of the points that move with the skull."""
SHAPE_MODES = 40


def surface(x: Array, z: Array) -> Array:
    """Return points (..., 3) on an adult's face, in the mouth's frame. Those below the bite move with the jaw."""
    nose = np.exp(-((x / 12) ** 2)) * np.interp(z, [18, 30, 38, 72, 85], [0, 12, 20, 3, 0])
    head = -26 + 0.14 * z + x**2 / 130 + 6 * _eye(x, z) - nose
    chin = -27 + np.minimum(x**2 / 50, 40) + np.minimum(z + 36, 10) ** 2 / 40
    return np.stack([x, np.where(z < 0, chin, head), z], axis=-1)


def face_frame(pose: Pose, state: Array, px_per_mm: float, size: tuple[int, int]) -> Array:
    """Return the 3x3 `picture_from_crop` of an upright crop round the face."""
    centre = pose.pixels(apply(pose.camera_from_rows[0], MIDDLE))[0]
    return Box(centre, np.array([pose.px_per_mm, 0]), state[ROLL]).picture_from_crop(px_per_mm, size)


def _eye(x: Array, z: Array) -> Array:
    return np.exp(-(((np.abs(x) - 31) / 16) ** 2) - ((z - 68) / 10) ** 2)


def _rigidity() -> Array:
    """Return how far each point can be trusted to move with its bone. Eyes, cheeks and brows move in expressions."""
    x, _, z = POINTS.T
    cheek = np.clip((np.abs(x) - 15) / 15, 0, 1) * np.clip((62 - z) / 15, 0, 1)
    brow = np.clip((z - 72) / 8, 0, 1)
    return np.where(IS_CHIN, 1, (1 - 0.7 * _eye(x, z)) * (1 - 0.6 * cheek) * (1 - 0.7 * brow))


def _shape_basis() -> Array:
    """Return each point's mm backwards per standard deviation of each mode. A face is nearly symmetric."""
    x, _, z = (POINTS - BRIDGE).T

    def kernel(across: Array, length_mm: float) -> Array:
        return np.exp(-(np.subtract.outer(across, across) ** 2 + np.subtract.outer(z, z) ** 2) / (2 * length_mm**2))

    askew = 8**2 + 0.05**2 * np.outer(x, x) + 0.08**2 * np.outer(z, z)
    variances, modes = np.linalg.eigh(
        askew + 4**2 * kernel(np.abs(x), 25) + 2.5**2 * kernel(np.abs(x), 9) + 1.5**2 * kernel(x, 20)
    )
    return modes[:, -SHAPE_MODES:] * np.sqrt(variances[-SHAPE_MODES:])


SKULL_POINTS = surface(*np.meshgrid(np.arange(-54.0, 55, 9), np.arange(33.0, 115, 9))).reshape(-1, 3)
CHIN_POINTS = surface(*np.meshgrid(np.arange(-18.0, 19, 9), np.arange(-45.0, -26, 6))).reshape(-1, 3)
POINTS = np.vstack([SKULL_POINTS, CHIN_POINTS])
IS_CHIN = POINTS[:, 2] < 0
IS_INNER = (np.abs(POINTS[:, 0]) < 50) & (POINTS[:, 2] < 110)
"""The outer points help to measure a rotation, but on many faces they fall on hair or the background."""
RIGIDITY = _rigidity()
SHAPE_BASIS = _shape_basis()
