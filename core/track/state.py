"""The nine unknowns of one frame, and the camera through which they are seen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..fit import pose as view
from ..fit.pose import Pose
from ..geometry.arrays import Array, dot
from ..geometry.cameras import Camera
from ..geometry.transforms import apply, rotation
from ..model.jaw import FROM_MOVEMENTS, HINGE_MM, REACH_MM
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations

ROTATION, POSITION, SCALE, JAW = slice(0, 3), slice(3, 5), 5, slice(6, 9)
ROLL, OPENING, SIZE = 2, 6, 9
"""A state holds pitch, yaw and roll; PIVOT's pixel; the log of the pixels per mm there; and the jaw's movements."""

PIVOT = np.array([0.0, -19.0, 2.0])
"""The head turns about the upper incisors, because a picture places them far better than it tells the rotation."""
FRONTAL = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
NO_INFORMATION = Gaussian(np.zeros(SIZE), np.zeros((SIZE, SIZE)))


@dataclass(frozen=True)
class StateSigma:
    """A standard deviation or a limit for each part of a state, in plain units.

    `rotation_deg` may give pitch, yaw and roll apart, and `jaw_mm` the incisors' drop, protrusion and side shift.
    """

    rotation_deg: ArrayLike = 0.0
    position_mm: Array | float = 0.0
    log_scale: float = 0.0
    jaw_mm: ArrayLike = 0.0

    def at(self, states: Array) -> Array:
        """Return the amounts in the units of these states (..., SIZE)."""
        amounts = np.empty(states.shape)
        amounts[..., ROTATION] = np.radians(self.rotation_deg)
        amounts[..., POSITION] = self.position_mm * np.exp(states[..., SCALE, None])
        amounts[..., SCALE] = self.log_scale
        amounts[..., JAW] = np.divide(self.jaw_mm, [REACH_MM, 1, 1])
        return amounts

    def around(self, state: Array) -> Gaussian:
        return Gaussian.independent(state, self.at(state))

    def widen(self, gaussian: Gaussian) -> Gaussian:
        return gaussian.blurred(self.at(gaussian.mean))

    def separates(self, state: Array, other: Array) -> bool:
        """Return whether two states differ by more than this in any part."""
        return bool((np.abs(state - other) > self.at(state)).any())


VAGUE = StateSigma(rotation_deg=100, position_mm=100, log_scale=2, jaw_mm=100)
"""This keeps a measurement's precision invertible, and has no other effect."""


def pose_in(camera: Camera, state: Array) -> Pose:
    """Return a state as the pose of a pinhole camera."""
    head = Rotation.from_euler("xyz", state[ROTATION]).as_matrix() @ FRONTAL
    jaw = FROM_MOVEMENTS @ state[JAW]
    return Pose(camera.centred_size, PIVOT, head, state[POSITION], np.exp(state[SCALE]), camera.focal_px, jaw)


def row_poses(camera: Camera, states: Array) -> Array:
    """Return the upper and the lower row's poses (..., 2, 3, 4) in many states (..., SIZE) at once."""
    flat = states.reshape(-1, SIZE)
    jaws = flat[:, JAW] @ FROM_MOVEMENTS.T
    upper = Rotation.from_euler("xyz", flat[:, ROTATION]).as_matrix() @ FRONTAL
    lower = upper @ Rotation.from_rotvec(jaws[:, :3]).as_matrix()
    rays = np.c_[flat[:, POSITION] - camera.K[:2, 2], np.full(len(flat), camera.focal_px)]
    pivots = rays / np.exp(flat[:, SCALE, None])
    hinges = pivots + dot(upper, (HINGE_MM - PIVOT + jaws[:, 3:])[:, None])
    poses = np.dstack([upper, pivots - upper @ PIVOT]), np.dstack([lower, hinges - lower @ HINGE_MM])
    return np.stack(poses, axis=1).reshape(*states.shape[:-1], 2, 3, 4)


def state_of(camera: Camera, camera_from_upper: Array, movements: Array) -> Array:
    """Return the state in which a pinhole camera sees the upper row in this pose."""
    angles = Rotation.from_matrix(camera_from_upper[:3, :3] @ FRONTAL.T).as_euler("xyz")
    pivot = apply(camera_from_upper, PIVOT)
    return np.r_[angles, apply(camera.K, pivot[:2] / pivot[2]), np.log(camera.focal_px / pivot[2]), movements]


@dataclass(frozen=True, eq=False)
class Bound:
    """The constraint that `gradient @ state` is at least `least`, with a standard deviation of one."""

    gradient: Array
    least: float

    def at(self, state: Array) -> Gaussian:
        """Return the constraint as a measurement, which has no weight unless this state breaks it."""
        if self.gradient @ state >= self.least:
            return NO_INFORMATION
        nearest = self.gradient * self.least / (self.gradient @ self.gradient)
        return Gaussian(nearest, np.outer(self.gradient, self.gradient))


def degrees_between(states: Array, others: Array) -> Array:
    """Return how far the head's pitch and yaw differ between states (..., SIZE)."""
    return np.degrees(np.linalg.norm((states - others)[..., :2], axis=-1))


def pose_jacobian(state: Array) -> Array:
    """Return the derivative (PER_VIEW, SIZE) of a `Pose`'s step with respect to the state."""
    jacobian = np.zeros((view.PER_VIEW, SIZE))
    _, yaw, roll = state[ROTATION]
    rolled = rotation(np.array([0, 0, roll]))
    jacobian[view.ROTATION, ROTATION] = rolled @ [[np.cos(yaw), 0, 0], [0, 1, 0], [-np.sin(yaw), 0, 1]]
    jacobian[view.AIM, POSITION] = np.eye(2) / np.exp(state[SCALE])
    jacobian[view.SCALE, SCALE] = 1
    jacobian[view.JAW, JAW] = FROM_MOVEMENTS
    return jacobian


def measurement_of(state: Array, by_pose: Array, residuals: Array) -> Gaussian:
    """Return the Gaussian that whitened residuals (n,) at `state` give. Their Jacobian is `by_pose` (n, PER_VIEW)."""
    jacobian = by_pose @ pose_jacobian(state)
    hessian = jacobian.T @ jacobian + VAGUE.around(state).precision
    return Gaussian.from_equations(NormalEquations(hessian, residuals @ jacobian), state)
