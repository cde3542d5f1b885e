"""The usual face round the teeth, the points on it that are followed, and how a person's own may differ."""

import numpy as np

from ..detect.box import Box
from ..fit.pose import Pose
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from .state import TURN

MIDDLE = np.array([[0.0, -15, 32]])
BRIDGE = np.array([0.0, -14, 64])
"""The middle of the points that move with the skull."""
RELIEF_MODES = 40


def surface(x: Array, z: Array) -> Array:
    """Points (..., 3) on an adult's face, in the mouth's frame. Those below the bite move with the jaw."""
    nose = np.exp(-((x / 12) ** 2)) * np.interp(z, [18, 30, 38, 72, 85], [0, 12, 20, 3, 0])
    head = -26 + 0.14 * z + x**2 / 130 + 6 * _eye(x, z) - nose
    chin = -27 + np.minimum(x**2 / 50, 40) + np.minimum(z + 36, 10) ** 2 / 40
    return np.stack([x, np.where(z < 0, chin, head), z], axis=-1)


def face_frame(pose: Pose, state: Array, px_per_mm: float, size: tuple[int, int]) -> Array:
    """The 3x3 `picture_from_crop` of an upright crop round the face."""
    centre = pose.pixels(apply(pose.camera_from_rows[0], MIDDLE))[0]
    return Box(centre, np.array([pose.px_per_mm, 0]), state[TURN][2]).picture_from_crop(px_per_mm, size)


def _eye(x: Array, z: Array) -> Array:
    return np.exp(-(((np.abs(x) - 31) / 16) ** 2) - ((z - 68) / 10) ** 2)


def _followed() -> tuple[Array, Array]:
    """Points on the head and then the chin, and how far each can be trusted to move with its bone."""
    x, z = (grid.ravel() for grid in np.meshgrid(np.arange(-54.0, 55, 9), np.arange(33.0, 115, 9)))
    cheek = np.clip((np.abs(x) - 15) / 15, 0, 1) * np.clip((62 - z) / 15, 0, 1)
    brow = np.clip((z - 72) / 8, 0, 1)
    firmness = (1 - 0.7 * _eye(x, z)) * (1 - 0.6 * cheek) * (1 - 0.7 * brow)
    chin = surface(*np.meshgrid(np.arange(-18.0, 19, 9), np.arange(-45.0, -26, 6))).reshape(-1, 3)
    return np.vstack([surface(x, z), chin]), np.r_[firmness, np.ones(len(chin))]


def _reliefs() -> Array:
    """(points, modes): mm backwards per standard deviation. A face is nearly symmetric, but may sit askew."""
    x, _, z = (POINTS - BRIDGE).T

    def smooth(across: Array, length_mm: float) -> Array:
        return np.exp(-(np.subtract.outer(across, across) ** 2 + np.subtract.outer(z, z) ** 2) / (2 * length_mm**2))

    askew = 8**2 + 0.05**2 * np.outer(x, x) + 0.08**2 * np.outer(z, z)
    variances, modes = np.linalg.eigh(
        askew + 4**2 * smooth(np.abs(x), 25) + 2.5**2 * smooth(np.abs(x), 9) + 1.5**2 * smooth(x, 20)
    )
    return modes[:, -RELIEF_MODES:] * np.sqrt(variances[-RELIEF_MODES:])


POINTS, FIRMNESS = _followed()
IS_CHIN = POINTS[:, 2] < 0
IS_INNER = (np.abs(POINTS[:, 0]) < 50) & (POINTS[:, 2] < 110)
"""The rest steady a turn, but on many faces are hair or the background."""
RELIEFS = _reliefs()
