"""The nine unknowns of one frame, and the camera through which they are seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..fit import pose as view
from ..fit.pose import Pose
from ..geometry.arrays import Array, dot
from ..geometry.cameras import intrinsics
from ..geometry.transforms import apply, rotation
from ..model.jaw import FROM_MOVEMENTS, HINGE_MM, REACH_MM

TURN, AIM, SCALE, JAW = slice(0, 3), slice(3, 5), 5, slice(6, 9)
HEAD, OPENING, SIZE = slice(0, 6), 6, 9
"""A state holds pitch, yaw and roll; PIVOT's pixel; the log of the pixels to a mm there; and the jaw's movements."""

PIVOT = np.array([0.0, -19.0, 2.0])
"""In the upper incisors, which a picture places far better than it tells how the head is turned."""
FRONTAL = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
DEGREE = np.pi / 180


@dataclass(frozen=True)
class Pinhole:
    """An ideal camera, with its axis through the middle of a picture of `size`."""

    size: tuple[int, int]
    focal_px: float

    @cached_property
    def K(self) -> Array:
        return intrinsics(self.focal_px, self.size)

    def pose(self, state: Array) -> Pose:
        turn = Rotation.from_euler("xyz", state[TURN]).as_matrix() @ FRONTAL
        return Pose(
            self.size, PIVOT, turn, state[AIM], np.exp(state[SCALE]), self.focal_px, FROM_MOVEMENTS @ state[JAW]
        )

    def rows(self, states: Array) -> Array:
        """The top of each row's pose (..., 2, 3, 4) in many states (..., SIZE) at once."""
        flat = states.reshape(-1, SIZE)
        jaws = flat[:, JAW] @ FROM_MOVEMENTS.T
        turns = Rotation.from_euler("xyz", flat[:, TURN]).as_matrix() @ FRONTAL
        swings = turns @ Rotation.from_rotvec(jaws[:, :3]).as_matrix()
        pivots = np.c_[flat[:, AIM] - self.K[:2, 2], np.full(len(flat), self.focal_px)] / np.exp(flat[:, SCALE, None])
        hinges = pivots + dot(turns, (HINGE_MM - PIVOT + jaws[:, 3:])[:, None])
        rows = np.dstack([turns, pivots - turns @ PIVOT]), np.dstack([swings, hinges - swings @ HINGE_MM])
        return np.stack(rows, axis=1).reshape(*states.shape[:-1], 2, 3, 4)

    def state(self, camera_from_upper: Array, movements: Array) -> Array:
        turn = Rotation.from_matrix(camera_from_upper[:3, :3] @ FRONTAL.T).as_euler("xyz")
        pivot = apply(camera_from_upper, PIVOT)
        return np.r_[turn, apply(self.K, pivot[:2] / pivot[2]), np.log(self.focal_px / pivot[2]), movements]


def turn_between(a: Array, b: Array) -> float:
    """How differently two states face the camera."""
    return float(np.hypot(*(a - b)[:2]))


def view_slopes(state: Array) -> Array:
    """(PER_VIEW, SIZE): the step of a `Pose` that a small change of state makes."""
    slopes = np.zeros((view.PER_VIEW, SIZE))
    _, yaw, roll = state[TURN]
    rolled = rotation(np.array([0, 0, roll]))
    slopes[view.TURN, TURN] = rolled @ [[np.cos(yaw), 0, 0], [0, 1, 0], [-np.sin(yaw), 0, 1]]
    slopes[view.AIM, AIM] = np.eye(2) / np.exp(state[SCALE])
    slopes[view.SCALE, SCALE], slopes[view.JAW, JAW] = 1, FROM_MOVEMENTS
    return slopes


def spreads(state: Array, turn_deg: ArrayLike, aim_mm: Array | float, scale: float, jaw_mm: ArrayLike) -> Array:
    """Amounts in plain units, in those of this state. `jaw_mm` is at the incisors."""
    amounts = np.empty(state.shape)
    amounts[..., TURN], amounts[..., JAW] = np.radians(turn_deg), np.divide(jaw_mm, [REACH_MM, 1, 1])
    amounts[..., AIM], amounts[..., SCALE] = aim_mm * np.exp(state[..., SCALE, None]), scale
    return amounts


@dataclass(frozen=True, eq=False)
class Gaussian:
    """What one source says of a state, or of a change of state. It may leave any direction all but unsaid.

    A product is what two sources say together, and a sum is a state after a change.
    """

    mean: Array
    precision: Array

    def __mul__(self, other: "Gaussian") -> "Gaussian":
        precision = self.precision + other.precision
        pull = other.precision @ (other.mean - self.mean)
        return Gaussian(self.mean + np.linalg.solve(precision, pull), precision)

    def __add__(self, other: "Gaussian") -> "Gaussian":
        covariance = np.linalg.inv(self.precision) + np.linalg.inv(other.precision)
        return Gaussian(self.mean + other.mean, np.linalg.inv(covariance))

    def blurred(self, deviations: Array) -> "Gaussian":
        """With an independent error of these standard deviations added."""
        return Gaussian(self.mean, np.linalg.solve(np.eye(SIZE) + self.precision * deviations**2, self.precision))


UNSAID = Gaussian(np.zeros(SIZE), np.zeros((SIZE, SIZE)))


@dataclass(frozen=True, eq=False)
class Bound:
    """`slopes @ state` is at least `least`, to within one standard deviation."""

    slopes: Array
    least: float

    def at(self, state: Array) -> Gaussian:
        """What it says near this state: nothing, unless it is broken there."""
        broken = self.slopes @ state < self.least
        return Gaussian(self.slopes * self.least / (self.slopes @ self.slopes), broken * np.outer(*[self.slopes] * 2))


def about(mean: Array, deviations: Array) -> Gaussian:
    return Gaussian(mean, np.diag(deviations**-2.0))


def least_squares(state: Array, slopes: Array, residuals: Array) -> Gaussian:
    """What whitened residuals (n,) at `state`, with slopes (n, PER_VIEW), say. Unsaid directions stay put."""
    slopes = slopes @ view_slopes(state)
    precision = slopes.T @ slopes + np.diag(spreads(state, 100, 100, 2, (100, 100, 100)) ** -2.0)
    return Gaussian(state - np.linalg.solve(precision, residuals @ slopes), precision)
