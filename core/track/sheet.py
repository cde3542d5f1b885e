"""A frame's face, unwrapped from the usual face so that a turn hardly changes it, and optical flow between two."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ..detect.box import zoom
from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import pixel_grid
from ..geometry.transforms import apply
from .crops import cropped, reduced
from .face import FIRMNESS, IS_CHIN, POINTS, face_frame, surface
from .state import SCALE, Pinhole

SHEET, SHEET_PX_PER_MM, CELL_PX = (204, 276), 1.5, 6
"""The unwrapped face. Only the middle of each cell is projected."""
FACE_FROM_SHEET = np.array([[1, 0, -101.5], [0, -1, 183], [0, 0, SHEET_PX_PER_MM]]) / SHEET_PX_PER_MM
CELLS = surface(
    *apply(FACE_FROM_SHEET @ zoom(CELL_PX), pixel_grid(SHEET[0] // CELL_PX, SHEET[1] // CELL_PX)).transpose(2, 0, 1)
)
SPOTS = apply(np.linalg.inv(FACE_FROM_SHEET), POINTS[:, ::2]).astype(np.float32)
FINE, COARSE = 1, 2
"""The sheet's pixels to one of its detail. Pores last from frame to frame, but only features outlast an expression."""
WINDOW_PX = 11
LIGHT_PX, BLACK, STRONG = 13, 20, 0.15
"""Detail is the share by which a pixel, with BLACK added, differs from the light round it, up to about STRONG."""
UNMATCHED = 9.0
SQUASHED = (0.45, 0.85)
"""A patch that shows the first share of its area is turned away or on the outline. The second counts in full."""
GLIMPSE, GLIMPSE_PX_PER_MM = (28, 32), 0.25
"""A tiny picture of the face, which is quick to find in a larger one."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """The face's `detail`, unwrapped in a `state`, and the picture's pixel at each of CELLS."""

    camera: Pinhole
    state: Array
    detail: Array
    grid: Array

    def pixels(self, spots: Array) -> Array:
        cells = apply(zoom(1 / CELL_PX), spots).T[::-1]
        return np.stack([map_coordinates(self.grid[..., axis], cells, order=1, mode="nearest") for axis in (0, 1)], 1)

    @cached_property
    def stretches(self) -> Array:
        """(points, 2, 2): the picture's pixels per step on the sheet."""
        ahead, behind = (self.pixels((SPOTS[:, None] + side * np.eye(2)).reshape(-1, 2)) for side in (4, -4))
        return (ahead - behind).reshape(-1, 2, 2).swapaxes(1, 2) / 8

    @property
    def shown(self) -> Array:
        """Per point, to 1: how squarely its patch faces the camera, if it is in the picture."""
        pixels, scale = self.pixels(SPOTS), np.exp(self.state[SCALE]) / SHEET_PX_PER_MM
        inside = (pixels > WINDOW_PX * scale) & (pixels < np.array(self.camera.size) - WINDOW_PX * scale)
        return inside.all(axis=1) * smoothstep(np.linalg.det(self.stretches) / scale**2, *SQUASHED)


@dataclass(frozen=True, eq=False)
class Reference:
    """A face in a known `state`, and what shows round each of POINTS, in detail that is FINE or COARSE by its `grain`.

    `directions` (n, 2, 2) are those in which a point's patch shows motion, and zero for a point that is out of sight.
    """

    frame: int
    state: Array
    glimpse: Array
    grain: int
    detail: Array
    pixels: Array
    contrast: Array
    directions: Array

    @cached_property
    def usable(self) -> Array:
        return FIRMNESS * self.directions.any(axis=(1, 2)) * ~IS_CHIN

    def flowed(self, detail: Array) -> tuple[Array, Array]:
        """Where each of SPOTS is on another sheet, and how unlike itself it is there: from 1 on, it is lost."""
        spots = SPOTS / self.grain
        found, status, difference = cv2.calcOpticalFlowPyrLK(self.detail, detail, spots, None, winSize=(WINDOW_PX,) * 2)
        unlike, kept = np.full(len(spots), UNMATCHED), status[:, 0] > 0
        unlike[kept] = difference[kept, 0] / (self.contrast[kept] + 0.5)
        return self.grain * np.nan_to_num(found), unlike


def unwrapped(grey: Array, camera: Pinhole, state: Array, grain: int) -> Sheet:
    """The face without the slow changes of light across it."""
    pose, cells = camera.pose(state), CELLS.reshape(-1, 3)
    grid = pose.pixels(pose.to_camera(cells, cells[:, 2] < 0)).reshape(*CELLS.shape[:2], 2)
    small, small_from_picture = reduced(grey, grid, pose.px_per_mm / SHEET_PX_PER_MM)
    places = cv2.resize(apply(small_from_picture, grid).astype(np.float32), SHEET)
    sampling = cv2.INTER_CUBIC if grain == FINE else cv2.INTER_LINEAR
    face = cv2.remap(small.astype(np.float32), places, None, sampling, borderMode=cv2.BORDER_REPLICATE)
    face = face if grain == FINE else cv2.pyrDown(face)
    light = cv2.blur(cv2.blur(face, (LIGHT_PX,) * 2), (LIGHT_PX,) * 2)
    detail = (face - light) / (light + BLACK)
    return Sheet(camera, state, (128 + 127 * detail / np.sqrt(detail**2 + STRONG**2)).astype(np.uint8), grid)


def reference_of(camera: Pinhole, frame: int, grey: Array, state: Array, grain: int = FINE) -> Reference:
    sheet = unwrapped(grey, camera, state, grain)
    x, y = (SPOTS / grain).astype(int).T
    shapes = cv2.cornerEigenValsAndVecs(sheet.detail, WINDOW_PX, 3)[y, x]
    strengths = np.sqrt(np.maximum(shapes[:, :2], 0) / (shapes[:, :1] + 1e-9)) * (sheet.shown[:, None] > 0)
    contrast = cv2.blur(np.abs(sheet.detail - np.float32(128)), (WINDOW_PX, WINDOW_PX))[y, x]
    directions = shapes[:, 2:].reshape(-1, 2, 2) * strengths[..., None]
    glimpse = glimpse_of(grey, camera, state, GLIMPSE)[0]
    return Reference(frame, state, glimpse, grain, sheet.detail, sheet.pixels(SPOTS), contrast, directions)


def glimpse_of(grey: Array, camera: Pinhole, state: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """With its `picture_from_crop`."""
    picture_from_crop = face_frame(camera.pose(state), state, GLIMPSE_PX_PER_MM, size)
    return cropped(grey, picture_from_crop, size), picture_from_crop
