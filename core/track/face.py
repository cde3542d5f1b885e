"""The rest of the face: optical flow on the nose, brow and chin says how the head and the jaw have moved.

Each frame is compared with a reference frame rather than with the one before, so a head that stays within a few
degrees does not drift at all.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from ..detect.box import Box, crop, scale_of, zoom
from ..fit.pose import Pose
from ..fit.terms import cauchy
from ..geometry.arrays import Array, dot, unit
from ..geometry.transforms import apply
from .state import AIM, DEGREE, JAW, OPENING, TURN, Gaussian, Pinhole, about, least_squares, spreads


def _usual_face() -> tuple[Array, Array]:
    """Points on an adult's face in the mouth's frame, and how far each can be trusted to move with its bone."""
    x, z = (grid.ravel() for grid in np.meshgrid(np.arange(-45.0, 46, 9), np.arange(33.0, 106, 9)))
    nose = np.exp(-((x / 12) ** 2)) * np.interp(z, [30, 38, 72, 85], [12, 20, 3, 0])
    eye = np.exp(-(((np.abs(x) - 31) / 16) ** 2) - ((z - 68) / 10) ** 2)
    cheek = np.clip((np.abs(x) - 15) / 15, 0, 1) * np.clip((62 - z) / 15, 0, 1)
    brow = np.clip((z - 72) / 8, 0, 1)
    firmness = (1 - 0.5 * eye) * (1 - 0.6 * cheek) * (1 - 0.7 * brow)
    head = np.c_[x, -26 + 0.14 * z + x**2 / 130 + 6 * eye - nose, z]
    x, z = (grid.ravel() for grid in np.meshgrid(np.arange(-18.0, 19, 9), np.arange(-45.0, -26, 6)))
    chin = np.c_[x, -27 + x**2 / 50 + (z + 36) ** 2 / 40, z]
    return np.vstack([head, chin]), np.r_[firmness, np.ones(len(chin))]


POINTS, FIRMNESS = _usual_face()
IS_CHIN = POINTS[:, 2] < 0
NORMALS = unit((POINTS - [0, 55, 0]) * [1.6, 1, 0])

CROP, CROP_PX_PER_MM = (256, 320), 1.5
MIDDLE = np.array([[0.0, -15, 32]])
WINDOW_PX = 11
FLOW_PX = 0.15
"""In the crop: the error of a point whose patch matches well."""
SLIDE_MM, AGREE_MM = 0.4, 1.6
"""How far skin slides at least, and how far a point may miss and still be on the face."""
FEWEST_POINTS = 6.0
"""The head's motion is unknown unless this many points agree on it."""
RENEW_TURN, RENEW_SHARE = 3 * DEGREE, 0.7
"""A new reference is taken after a turn of this much, or once this share of the points still agrees."""
MOVE_ERROR = np.array([0.3, 0.3, 0.05, 0.08, 0.08, 0.5, 0.4, 1, 0.5])
"""The share by which a measured move errs, as this face is not the usual one and skin slides over bone."""
LEAST_ERROR = (0.04, 0.02, 5e-4, (0.2, 0.15, 0.1))
VELOCITY_KEPT = np.array([0.5, 0.5, 0.5, 0.8, 0.8, 0, 0.3, 0, 0])
"""The share of a move that is expected to be made again."""

GLIMPSE, SOUGHT, GLIMPSE_PX_PER_MM = (28, 32), (100, 104), 0.25
"""A face that has slipped away is sought as a tiny picture in a larger one."""
RECALL_TURN, RECALL_SHARE = 20 * DEGREE, 0.35
"""A remembered face is recognised if it is turned by less than this, and this share of its points agrees."""
MEMORIES = 64


@dataclass(frozen=True, eq=False)
class Reference:
    """A face in a known `state`: a crop of its detail, where POINTS are in that, and what shows round each of them.

    `directions` (n, 2, 2) are those in which a point's patch shows motion, and zero for a point that is out of sight.
    """

    state: Array
    glimpse: Array
    picture: Array
    points: Array
    contrast: Array
    directions: Array

    @property
    def usable(self) -> Array:
        return FIRMNESS * self.directions.any(axis=(1, 2)) * ~IS_CHIN


class Flow:
    """Follows one face through grey frames, from one whose state is known."""

    _reference: Reference
    _state: Array
    _most: float
    _stale: bool
    _lost: bool

    def __init__(self, camera: Pinhole, grey: Array, state: Array) -> None:
        self._camera, self._trust, self._velocity = camera, np.ones(len(POINTS)), np.zeros_like(state)
        self._renew(grey, state)
        self._memories = deque([self._reference], MEMORIES)

    def move(self, grey: Array) -> Gaussian | None:
        """The change of state since the last frame, or None if the face cannot be followed."""
        moved, agreement = _compared(self._reference, self._camera, grey, self._state + self._velocity, self._trust)
        if (agreeing := float(agreement @ self._reference.usable)) < FEWEST_POINTS:
            self._velocity, self._lost = 0.5 * self._velocity, True
            return None
        # A point on a hand soon loses its say, and regains it only slowly.
        self._trust += (agreement - self._trust) * np.where(agreement < self._trust, 0.4, 0.1)
        self._most = max(self._most, agreeing)
        self._stale = agreeing < RENEW_SHARE * self._most
        change, self._state = moved.mean - self._state, moved.mean
        self._velocity, self._lost = change * VELOCITY_KEPT, False
        variances = np.linalg.inv(moved.precision).diagonal() + spreads(moved.mean, *LEAST_ERROR) ** 2
        return about(change, np.sqrt(variances + (MOVE_ERROR * change) ** 2))

    def settle(self, grey: Array, state: Array, placed: bool, sure: bool) -> None:
        """End a frame on `state`. It may have been `placed` by more than flow, and be `sure` enough to remember."""
        far = np.abs(state - self._reference.state)[[0, 1, OPENING]].max() > RENEW_TURN
        off = (np.abs(state - self._state) > spreads(state, 3, 2, 0.03, 4)).any()
        new = sure and min(_turn(state, memory.state) for memory in self._memories) > RENEW_TURN
        if placed if self._lost else self._stale or far or off or new:
            self._renew(grey, state)
            self._memories += [self._reference] * new

    def recall(self, grey: Array, state: Array) -> Gaussian | None:
        """The head's state by the likest face that was seen with its teeth, which no drift since can affect."""
        memory = min(self._memories, key=lambda memory: _turn(state, memory.state))
        sought, picture_from_sought = _glimpse(grey, self._camera.pose(state), state, SOUGHT)
        corner = cv2.minMaxLoc(cv2.matchTemplate(sought, memory.glimpse, cv2.TM_CCOEFF_NORMED))[3]
        found = state.copy()
        found[AIM] += picture_from_sought[:2, :2] @ (corner - (np.array(SOUGHT) - GLIMPSE) / 2)
        for _ in range(2):
            recalled, agreement = _compared(memory, self._camera, grey, found, np.ones(len(POINTS)))
            found = recalled.mean
        turn = _turn(found, memory.state)
        if turn > RECALL_TURN or agreement @ memory.usable < max(RECALL_SHARE * memory.usable.sum(), FEWEST_POINTS):
            return None
        found[JAW] = state[JAW]
        return about(found, spreads(state, 2 + 0.3 * turn / DEGREE, 0.7 + 15 * turn, 0.02, 100))

    def _renew(self, grey: Array, state: Array) -> None:
        self._reference, self._state = _reference(self._camera, grey, state), state
        self._most, self._stale, self._lost = 0.0, False, False


def face_frame(pose: Pose, state: Array, px_per_mm: float, size: tuple[int, int]) -> Array:
    """The 3x3 `picture_from_crop` of an upright crop round the face."""
    centre = pose.pixels(apply(pose.camera_from_rows[0], MIDDLE))[0]
    return Box(centre, np.array([pose.px_per_mm, 0]), state[TURN][2]).picture_from_crop(px_per_mm, size)


def _reference(camera: Pinhole, grey: Array, state: Array) -> Reference:
    pose = camera.pose(state)
    picture, picture_from_crop = _detail(grey, pose, state)
    in_camera = pose.to_camera(POINTS, IS_CHIN)
    seen, margin = pose.pixels(in_camera), 1.5 * WINDOW_PX / CROP_PX_PER_MM * pose.px_per_mm
    points = apply(np.linalg.inv(picture_from_crop), seen).astype(np.float32)
    shown = ((seen > margin) & (seen < np.array(pose.size) - margin) & (points > 0) & (points < CROP)).all(axis=1)
    shown &= dot(NORMALS @ pose.turn.T, unit(in_camera)) < -0.3
    x, y = (points * shown[:, None]).astype(int).T
    shapes = cv2.cornerEigenValsAndVecs(picture, WINDOW_PX, 3)[y, x]
    strengths = np.sqrt(np.maximum(shapes[:, :2], 0) / (shapes[:, :1] + 1e-9)) * shown[:, None]
    contrast = cv2.blur(np.abs(picture - np.float32(128)), (WINDOW_PX, WINDOW_PX))[y, x]
    directions = shapes[:, 2:].reshape(-1, 2, 2) * strengths[..., None]
    return Reference(state, _glimpse(grey, pose, state, GLIMPSE)[0], picture, points, contrast, directions)


def _compared(reference: Reference, camera: Pinhole, grey: Array, guess: Array, trust: Array) -> tuple[Gaussian, Array]:
    """The state in which POINTS are where flow from the reference finds them, and how well each agrees, from 0 to 1."""
    pose = camera.pose(guess)
    picture, picture_from_crop = _detail(grey, pose, guess)
    start = apply(np.linalg.inv(picture_from_crop), pose.pixels(pose.to_camera(POINTS, IS_CHIN))).astype(np.float32)
    found, status, difference = cv2.calcOpticalFlowPyrLK(
        reference.picture,
        picture,
        reference.points,
        start,
        winSize=(WINDOW_PX,) * 2,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    unlike = np.where(status[:, 0], difference[:, 0] / (reference.contrast + 0.5), np.inf)
    weights = FIRMNESS * trust * (unlike < 1) / (FLOW_PX + 2 * unlike**2) * CROP_PX_PER_MM / pose.px_per_mm
    found = apply(picture_from_crop, np.nan_to_num(found))
    directions = (reference.directions @ unit(picture_from_crop[:2, :2]).T).reshape(-1, 2)
    state, steady = guess, about(guess, spreads(guess, 10, 30, 0.05, (8, 0.02, 0.3)))
    for _ in range(4):
        pose = camera.pose(state)
        in_camera = pose.to_camera(POINTS, IS_CHIN)
        misses = dot(directions, (pose.pixels(in_camera) - found).repeat(2, axis=0))
        miss_mm = np.hypot(misses[::2], misses[1::2]) / pose.px_per_mm / (1 + 3 * IS_CHIN)
        usual_mm = np.median(np.r_[miss_mm[(weights * reference.usable) > 0], 0])
        scale = (weights * cauchy(miss_mm, max(SLIDE_MM, 2 * usual_mm)) ** 1.5).repeat(2)
        slopes = pose.slopes(in_camera.repeat(2, axis=0), IS_CHIN.repeat(2), directions * scale[:, None])[0]
        measured = least_squares(state, slopes, misses * scale)
        state = (steady * measured).mean
    return Gaussian(state, measured.precision), cauchy(miss_mm, AGREE_MM) ** 2 * (unlike < 0.9)


def _turn(a: Array, b: Array) -> float:
    """How differently two states face the camera."""
    return float(np.hypot(*(a - b)[:2]))


def _wide_crop(grey: Array, picture_from_crop: Array, size: tuple[int, int]) -> Array:
    """In a close-up the face is larger than the picture, which is then the cheaper one to shrink."""
    factor = min(int(scale_of(picture_from_crop)), min(grey.shape))
    if factor > 1 and factor**2 * size[0] * size[1] > grey.size / 2:
        grey = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
        picture_from_crop = zoom(1 / factor) @ picture_from_crop
    return crop(grey, picture_from_crop, size)


def _glimpse(grey: Array, pose: Pose, state: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    picture_from_crop = face_frame(pose, state, GLIMPSE_PX_PER_MM, size)
    return _wide_crop(grey, picture_from_crop, size), picture_from_crop


def _detail(grey: Array, pose: Pose, state: Array) -> tuple[Array, Array]:
    """The face without the slow changes of light across it."""
    picture_from_crop = face_frame(pose, state, CROP_PX_PER_MM, CROP)
    face = _wide_crop(grey, picture_from_crop, CROP)
    return cv2.addWeighted(face, 2.5, cv2.stackBlur(face, (25, 25)), -2.5, 128), picture_from_crop
