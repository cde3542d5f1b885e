"""The rest of the face: optical flow on the nose, brow and chin says how the head and the jaw have moved.

Each frame is unwrapped from the usual face, so that a turn hardly changes it, and is compared with a reference frame
rather than with the one before. So a head that stays within a few degrees does not drift at all.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ..detect.box import zoom
from ..fit.terms import cauchy
from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.cameras import pixel_grid
from ..geometry.transforms import apply
from .crops import cropped, reduced
from .face import FIRMNESS, IS_CHIN, POINTS, RELIEF_MODES, face_frame, surface
from .links import MATCH, Link, Solved, solved
from .state import AIM, DEGREE, JAW, OPENING, Gaussian, Pinhole, about, spreads

SHEET, SHEET_PX_PER_MM, CELL_PX = (204, 276), 1.5, 6
"""The unwrapped face. Only the middle of each cell is projected."""
FACE_FROM_SHEET = np.array([[1, 0, -101.5], [0, -1, 183], [0, 0, SHEET_PX_PER_MM]]) / SHEET_PX_PER_MM
CELLS = surface(
    *apply(FACE_FROM_SHEET @ zoom(CELL_PX), pixel_grid(SHEET[0] // CELL_PX, SHEET[1] // CELL_PX)).transpose(2, 0, 1)
)
SPOTS = apply(np.linalg.inv(FACE_FROM_SHEET), POINTS[:, ::2]).astype(np.float32)
WINDOW_PX = 11
LIGHT_PX, BLACK, STRONG = 13, 20, 0.15
"""Detail is the share by which a pixel, with BLACK added, differs from the light round it, up to about STRONG."""
FLOW_PX = 0.15
"""On the sheet: the error of a point whose patch matches well."""
UNMATCHED = 9.0
SQUASHED = (0.45, 0.85)
"""A patch that shows the first share of its area is turned away or on the outline. The second counts in full."""
AGREE_MM = 1.6
"""How far a point may miss and still be on the face."""
FEWEST_POINTS = 6.0
"""The head's motion is unknown unless this many points agree on it."""
RENEW_TURN, RENEW_OPENING, RENEW_SHARE = 6 * DEGREE, 4 * DEGREE, 0.7
"""A new reference is taken after a turn or an opening of this much, or once this share of the points still agrees."""
FAR_OUT, JUMP_SHARE = (2.5, 4.0, 0.03, (5.0, 9.0, 9.0)), 0.35
"""A guess was poor if it missed by this much, as `spreads`, and the face has jumped if only this share still agrees."""
VELOCITY_KEPT = np.array([0.5, 0.5, 0.5, 0.8, 0.8, 0, 0.3, 0, 0])
"""The share of a move that is expected to be made again."""

GLIMPSE, SOUGHT, GLIMPSE_PX_PER_MM = (28, 32), (100, 104), 0.25
"""A face that has slipped away is sought as a tiny picture in a larger one."""
RECALL_TURN, RECALL_SHARE = 25 * DEGREE, 0.35
"""A remembered face is recognised if it is turned by less than this, and this share of its points agrees."""
MEMORIES, MEMORY_TURN = 64, 3 * DEGREE


@dataclass(frozen=True, eq=False)
class Sheet:
    """The face's detail, unwrapped in some state, and the picture's pixel at each of CELLS."""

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


@dataclass(frozen=True, eq=False)
class Reference:
    """A face in a known `state`, and what shows round each of POINTS.

    `directions` (n, 2, 2) are those in which a point's patch shows motion, and zero for a point that is out of sight.
    """

    frame: int
    state: Array
    glimpse: Array
    detail: Array
    pixels: Array
    contrast: Array
    directions: Array

    @property
    def usable(self) -> Array:
        return FIRMNESS * self.directions.any(axis=(1, 2)) * ~IS_CHIN


Memories = deque[Reference]
"""The latest MEMORIES faces that were seen with their teeth."""


class Found(NamedTuple):
    """Where flow finds POINTS, the state that they give, how well each agrees with it, to 1, and the head's sum."""

    link: Link
    solved: Solved
    agreement: Array
    agreeing: float


class Flow:
    """Follows one face through grey frames, from one whose state is known. Other runs share its `memories`."""

    _reference: Reference
    _state: Array
    _most: float
    _stale: bool
    _lost: bool

    def __init__(self, camera: Pinhole, frame: int, grey: Array, state: Array, memories: Memories) -> None:
        self._camera, self._trust, self._velocity = camera, np.ones(len(POINTS)), np.zeros_like(state)
        self._renew(frame, grey, state)
        self._memories = memories
        memories.append(self._reference)

    def move(self, grey: Array) -> tuple[Gaussian, Link] | None:
        """The change of state since the face was last followed, or None if it cannot be."""
        reference = self._reference
        found = _converged(reference, self._camera, grey, self._state + self._velocity, self._trust)
        if found.agreeing < max(FEWEST_POINTS, JUMP_SHARE * float(reference.usable @ self._trust)):
            guess = _sought([reference], self._camera, grey, self._state)[1]
            found = max(
                found, _converged(reference, self._camera, grey, guess, self._trust), key=attrgetter("agreeing")
            )
        link, moved, agreement, agreeing = found
        if agreeing < FEWEST_POINTS:
            self._velocity, self._lost = 0.5 * self._velocity, True
            return None
        # A point on a hand soon loses its say, and regains it only slowly.
        self._trust += (agreement - self._trust) * np.where(agreement < self._trust, 0.4, 0.1)
        self._most = max(self._most, agreeing)
        self._stale = agreeing < RENEW_SHARE * self._most
        change, self._state = moved.states[0] - self._state, moved.states[0]
        self._velocity, self._lost = change * VELOCITY_KEPT, False
        return Gaussian(change, np.linalg.inv(moved.errors(change[None])[0])), link

    def settle(self, frame: int, grey: Array, state: Array, placed: bool, sure: bool) -> None:
        """End a frame on `state`. It may have been `placed` by more than flow, and be `sure` enough to remember."""
        start = self._reference.state
        far = turn_between(state, start) > RENEW_TURN or abs(state - start)[OPENING] > RENEW_OPENING
        off = (np.abs(state - self._state) > spreads(state, 5, 3, 0.03, 4)).any()
        if placed if self._lost else self._stale or far or off:
            self._renew(frame, grey, state)
        if sure and min(turn_between(state, memory.state) for memory in self._memories) > MEMORY_TURN:
            self._memories.append(reference_of(self._camera, frame, grey, state))

    def recall(self, grey: Array, state: Array) -> tuple[Gaussian, Link] | None:
        """The head's state by the likest face that was seen with its teeth, which no drift since can affect."""
        memory, guess = min(self._memories, key=lambda memory: turn_between(state, memory.state)), state
        if self._lost:
            memory, guess = _sought(self._memories, self._camera, grey, state)
            guess[:2] = memory.state[:2]
        elif memory.frame == self._reference.frame or turn_between(state, memory.state) > RECALL_TURN:
            return None
        link, recalled, _, agreeing = _converged(memory, self._camera, grey, guess, np.ones(len(POINTS)))
        found = recalled.states[0]
        if turn_between(found, memory.state) > RECALL_TURN or agreeing < max(
            RECALL_SHARE * memory.usable.sum(), FEWEST_POINTS
        ):
            return None
        found[JAW] = state[JAW]
        return about(found, recall_errors(found, memory.state)), link

    def _renew(self, frame: int, grey: Array, state: Array) -> None:
        self._reference, self._state = reference_of(self._camera, frame, grey, state), state
        self._most, self._stale, self._lost = 0.0, False, False


def recall_errors(state: Array, remembered: Array) -> Array:
    turn = turn_between(state, remembered)
    return spreads(state, 2 + 0.3 * turn / DEGREE, 0.7 + 15 * turn, 0.02, 100)


def reference_of(camera: Pinhole, frame: int, grey: Array, state: Array) -> Reference:
    sheet = _unwrapped(grey, camera, state)
    x, y = SPOTS.astype(int).T
    shapes = cv2.cornerEigenValsAndVecs(sheet.detail, WINDOW_PX, 3)[y, x]
    strengths = np.sqrt(np.maximum(shapes[:, :2], 0) / (shapes[:, :1] + 1e-9))
    strengths *= _shown(sheet, camera, state)[:, None] > 0
    contrast = cv2.blur(np.abs(sheet.detail - np.float32(128)), (WINDOW_PX, WINDOW_PX))[y, x]
    directions = shapes[:, 2:].reshape(-1, 2, 2) * strengths[..., None]
    glimpse = _glimpse(grey, camera, state, GLIMPSE)[0]
    return Reference(frame, state, glimpse, sheet.detail, sheet.pixels(SPOTS), contrast, directions)


def flowed(reference: Reference, detail: Array) -> tuple[Array, Array]:
    """Where each of SPOTS is on another sheet, and how unlike itself it is there: from 1 on, it is something else."""
    found, status, difference = cv2.calcOpticalFlowPyrLK(
        reference.detail, detail, SPOTS, SPOTS.copy(), winSize=(WINDOW_PX,) * 2
    )
    return np.nan_to_num(found), np.where(status[:, 0], difference[:, 0] / (reference.contrast + 0.5), UNMATCHED)


def _shown(sheet: Sheet, camera: Pinhole, state: Array) -> Array:
    """Per point, to 1: how squarely its patch faces the camera, if it is in the picture."""
    pixels, scale = sheet.pixels(SPOTS), camera.pose(state).px_per_mm / SHEET_PX_PER_MM
    inside = (pixels > WINDOW_PX * scale) & (pixels < np.array(camera.size) - WINDOW_PX * scale)
    return inside.all(axis=1) * smoothstep(np.linalg.det(sheet.stretches) / scale**2, *SQUASHED)


def _sought(faces: Iterable[Reference], camera: Pinhole, grey: Array, state: Array) -> tuple[Reference, Array]:
    """The face that shows best anywhere near this state, and the state shifted onto it."""
    sought, picture_from_sought = _glimpse(grey, camera, state, SOUGHT)
    peaks = {face: cv2.minMaxLoc(cv2.matchTemplate(sought, face.glimpse, cv2.TM_CCOEFF_NORMED)) for face in faces}
    best, shifted = max(peaks, key=lambda face: peaks[face][1]), state.copy()
    shifted[AIM] += picture_from_sought[:2, :2] @ (peaks[best][3] - (np.array(SOUGHT) - GLIMPSE) / 2)
    return best, shifted


def _converged(reference: Reference, camera: Pinhole, grey: Array, guess: Array, trust: Array) -> Found:
    """Compared again while the guess was far out, as the face was then unwrapped wrongly."""
    best = _compared(reference, camera, grey, guess, trust)
    for _ in range(2):
        guess, before = best.solved.states[0], guess
        if (np.abs(guess - before) < spreads(guess, *FAR_OUT)).all():
            break
        if (again := _compared(reference, camera, grey, guess, trust)).agreeing < 0.9 * best.agreeing:
            break
        best = again
    return best


def _compared(reference: Reference, camera: Pinhole, grey: Array, guess: Array, trust: Array) -> Found:
    sheet = _unwrapped(grey, camera, guess)
    shown, (found, unlike) = _shown(sheet, camera, guess), flowed(reference, sheet.detail)
    unlike[shown == 0] = UNMATCHED
    (a, b), (c, d) = sheet.stretches.transpose(1, 2, 0)
    normals = unit(reference.directions @ np.array([[d, -b], [-c, a]]).transpose(2, 0, 1))
    matches = np.empty(len(POINTS), MATCH)
    matches["start"], matches["end"] = reference.pixels, sheet.pixels(found)
    matches["directions"] = normals * np.linalg.norm(reference.directions, axis=2, keepdims=True)
    says = FIRMNESS * trust * shown * (unlike < 1) * normals.any(axis=(1, 2))
    matches["weight"] = says * SHEET_PX_PER_MM / (FLOW_PX + 2 * unlike**2)
    moved = solved(camera, matches[None], reference.state[None], guess[None], np.zeros(RELIEF_MODES))
    agreement = cauchy(moved.misses_mm[0], AGREE_MM) ** 2 * (unlike < 0.9)
    return Found(Link(reference.frame, matches), moved, agreement, float(agreement @ reference.usable))


def turn_between(a: Array, b: Array) -> float:
    """How differently two states face the camera."""
    return float(np.hypot(*(a - b)[:2]))


def _glimpse(grey: Array, camera: Pinhole, state: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    picture_from_crop = face_frame(camera.pose(state), state, GLIMPSE_PX_PER_MM, size)
    return cropped(grey, picture_from_crop, size), picture_from_crop


def _unwrapped(grey: Array, camera: Pinhole, state: Array) -> Sheet:
    """The face without the slow changes of light across it."""
    pose, cells = camera.pose(state), CELLS.reshape(-1, 3)
    grid = pose.pixels(pose.to_camera(cells, cells[:, 2] < 0)).reshape(*CELLS.shape[:2], 2)
    small, small_from_picture = reduced(grey, grid, pose.px_per_mm / SHEET_PX_PER_MM)
    places = cv2.resize(apply(small_from_picture, grid).astype(np.float32), SHEET)
    face = cv2.remap(small.astype(np.float32), places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    light = cv2.blur(cv2.blur(face, (LIGHT_PX,) * 2), (LIGHT_PX,) * 2)
    detail = (face - light) / (light + BLACK)
    return Sheet((128 + 127 * detail / np.hypot(detail, np.float32(STRONG))).astype(np.uint8), grid)
