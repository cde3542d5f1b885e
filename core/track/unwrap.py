"""A frame's face, unwrapped from the mean face so that a rotation hardly changes it, and optical flow between two."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ..detect.box import zoom
from ..geometry.arrays import Array, smoothstep
from ..geometry.cameras import Camera, pixel_grid
from ..geometry.transforms import apply
from .crops import cropped, reduced
from .face import IS_CHIN, POINTS, RIGIDITY, face_frame, surface
from .state import SCALE, pose_in

MAP_SIZE, MAP_PX_PER_MM, CELL_PX = (204, 276), 1.5, 6
"""The face is unwrapped onto a map. Only the middle of each cell of it is projected, and the rest is interpolated."""
FACE_FROM_MAP = np.array([[1, 0, -101.5], [0, -1, 183], [0, 0, MAP_PX_PER_MM]]) / MAP_PX_PER_MM
CELLS = surface(*apply(FACE_FROM_MAP @ zoom(CELL_PX), pixel_grid(*np.array(MAP_SIZE) // CELL_PX)).transpose(2, 0, 1))
MAP_POINTS = apply(np.linalg.inv(FACE_FROM_MAP), POINTS[:, ::2]).astype(np.float32)
FINE, COARSE = 1, 2
"""The map's pixels per pixel of detail. Pores last from frame to frame, but only features outlast an expression."""
THUMBNAIL_SIZE, THUMBNAIL_PX_PER_MM = (28, 32), 0.25
UNMATCHED = 9.0


@dataclass(frozen=True)
class UnwrapSettings:
    window_px: int = 11  # The side of the patch that flow follows.
    light_px: int = 13  # Brightness that varies more slowly than this is lighting, and is divided out.
    black_level: float = 20  # This is added to the light, so that noise in shadows is not amplified.
    max_contrast: float = 0.15  # Stronger detail is flattened, so that edges do not outweigh skin.
    foreshortening: tuple[float, float] = (0.45, 0.85)  # A patch gains weight over these shares of its full area.


UNWRAP = UnwrapSettings()


@dataclass(frozen=True, eq=False)
class UnwrappedFace:
    """The face's `detail` as unwrapped in a `state`, and the `grid` of the picture's pixels at CELLS."""

    camera: Camera
    state: Array
    detail: Array
    grid: Array

    def pixels(self, on_map: Array) -> Array:
        cells = apply(zoom(1 / CELL_PX), on_map).T[::-1]
        return np.stack([map_coordinates(self.grid[..., axis], cells, order=1, mode="nearest") for axis in (0, 1)], 1)

    @cached_property
    def jacobians(self) -> Array:
        """At each point, the derivative (2, 2) of the picture's pixel with respect to the map's."""
        ahead, behind = (self.pixels((MAP_POINTS[:, None] + side * np.eye(2)).reshape(-1, 2)) for side in (4, -4))
        return (ahead - behind).reshape(-1, 2, 2).swapaxes(1, 2) / 8

    @property
    def visibility(self) -> Array:
        """From 0 to 1, how squarely each point's patch faces the camera. It is 0 outside the picture."""
        pixels, scale = self.pixels(MAP_POINTS), np.exp(self.state[SCALE]) / MAP_PX_PER_MM
        margin_px = UNWRAP.window_px * scale
        inside = ((pixels > margin_px) & (pixels < np.array(self.camera.centred_size) - margin_px)).all(axis=1)
        return np.where(inside, smoothstep(np.linalg.det(self.jacobians) / scale**2, *UNWRAP.foreshortening), 0)


@dataclass(frozen=True, eq=False)
class Reference:
    """A face in a known `state`, against which others are measured. Its `level` of detail is FINE or COARSE.

    `directions` (n, 2, 2) are those in which a point's patch shows motion. They are zero for a point out of sight.
    """

    frame: int
    state: Array
    thumbnail: Array
    level: int
    detail: Array
    pixels: Array
    contrast: Array
    directions: Array

    @cached_property
    def head_weights(self) -> Array:
        """How much each point can tell of the head's motion."""
        return np.where(self.directions.any(axis=(1, 2)) & ~IS_CHIN, RIGIDITY, 0)

    def flow_to(self, detail: Array) -> tuple[Array, Array]:
        """Return where MAP_POINTS are in another face's detail, and each one's mismatch. From 1 on, it is lost."""
        points, window = MAP_POINTS / self.level, (UNWRAP.window_px,) * 2
        found, status, difference = cv2.calcOpticalFlowPyrLK(self.detail, detail, points, None, winSize=window)
        mismatch, kept = np.full(len(points), UNMATCHED), status[:, 0] > 0
        mismatch[kept] = difference[kept, 0] / (self.contrast[kept] + 0.5)
        return self.level * np.nan_to_num(found), mismatch


def unwrap(grey: Array, camera: Camera, state: Array, level: int) -> UnwrappedFace:
    pose, cells = pose_in(camera, state), CELLS.reshape(-1, 3)
    grid = pose.pixels(pose.to_camera(cells, cells[:, 2] < 0)).reshape(*CELLS.shape[:2], 2)
    small, small_from_picture = reduced(grey, grid, pose.px_per_mm / MAP_PX_PER_MM)
    places = cv2.resize(apply(small_from_picture, grid).astype(np.float32), MAP_SIZE)
    sampling = cv2.INTER_CUBIC if level == FINE else cv2.INTER_LINEAR
    face = cv2.remap(small.astype(np.float32), places, None, sampling, borderMode=cv2.BORDER_REPLICATE)
    face = face if level == FINE else cv2.pyrDown(face)
    light = cv2.blur(cv2.blur(face, (UNWRAP.light_px,) * 2), (UNWRAP.light_px,) * 2)
    detail = (face - light) / (light + UNWRAP.black_level)
    detail = 128 + 127 * detail / np.sqrt(detail**2 + UNWRAP.max_contrast**2)
    return UnwrappedFace(camera, state, detail.astype(np.uint8), grid)


def reference_of(camera: Camera, frame: int, grey: Array, state: Array, level: int = FINE) -> Reference:
    face = unwrap(grey, camera, state, level)
    x, y = (MAP_POINTS / level).astype(int).T
    structure = cv2.cornerEigenValsAndVecs(face.detail, UNWRAP.window_px, 3)[y, x]
    strengths = np.sqrt(np.maximum(structure[:, :2], 0) / (structure[:, :1] + 1e-9))
    strengths[face.visibility == 0] = 0
    contrast = cv2.blur(np.abs(face.detail - np.float32(128)), (UNWRAP.window_px,) * 2)[y, x]
    directions = structure[:, 2:].reshape(-1, 2, 2) * strengths[..., None]
    thumbnail = thumbnail_of(grey, camera, state)[0]
    return Reference(frame, state, thumbnail, level, face.detail, face.pixels(MAP_POINTS), contrast, directions)


def thumbnail_of(grey: Array, camera: Camera, state: Array, margin_px: int = 0) -> tuple[Array, Array]:
    """Return a tiny upright crop of the face, which is quick to find in a larger one, and its `picture_from_crop`."""
    size = THUMBNAIL_SIZE[0] + 2 * margin_px, THUMBNAIL_SIZE[1] + 2 * margin_px
    picture_from_crop = face_frame(pose_in(camera, state), state, THUMBNAIL_PX_PER_MM, size)
    return cropped(grey, picture_from_crop, size), picture_from_crop
