"""The motion of the head and jaw between two frames, and the face's shape, from points that are matched in both."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, dot
from ..geometry.cameras import Camera
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.least_squares import NormalEquations
from ..solve.robust import cauchy_weight
from .face import BRIDGE, IS_CHIN, POINTS, SHAPE_BASIS, SKULL_POINTS
from .state import JAW, OPENING, POSITION, SCALE, SIZE, StateSigma, row_poses

MATCH = np.dtype([("start", "<f4", 2), ("end", "<f4", 2), ("directions", "<f4", (2, 2)), ("weight", "<f4")])
"""A point's pixel in each frame, the `directions` in which its patch shows motion, and 1 / its error in mm."""
FINITE_STEP = 1e-6


@dataclass(frozen=True)
class MotionSettings:
    skin_slide_mm: float = 0.25  # Skin slides over bone by at least this much.
    chin_slide_factor: float = 4.0  # It slides this many times as far on the chin.
    median_miss_sigmas: float = 2.0  # No point is believed to be much more exact than the median miss over this.
    inlier_mm: float = 1.6  # A point that misses by this much is half an inlier.
    damping: StateSigma = StateSigma(rotation_deg=10, position_mm=30, log_scale=0.05, jaw_mm=(8, 0.02, 0.3))
    least_error: StateSigma = StateSigma(rotation_deg=0.03, position_mm=0.01, log_scale=2e-4, jaw_mm=(0.2, 0.15, 0.1))
    relative_error: tuple[float, ...] = (0.2, 0.2, 0.05, 0.05, 0.05, 0.1, 0.4, 1, 0.5)  # Per part of a change of state.
    shape_weight: float = 0.5  # An expression moves many points alike, and so passes for the face's shape.


MOTION = MotionSettings()


@dataclass(frozen=True, eq=False)
class FaceMatches:
    """A MATCH for each of POINTS, from the frame `reference` to another."""

    reference: int
    points: Array


@dataclass(frozen=True, eq=False)
class Motions:
    """For each set of matches: the `states` at its end, their `covariances`, and each point's `misses_mm`.

    `by_shape` (n, SIZE, modes) is the states' derivative with respect to the face's shape. `to_bridge` converts a
    change of state to the same change measured at BRIDGE, where skin's errors are least correlated.
    """

    states: Array
    covariances: Array
    misses_mm: Array
    by_shape: Array
    to_bridge: Array

    @property
    def inliers(self) -> Array:
        """From 0 to 1, how well each point agrees with the motion."""
        return cauchy_weight(self.misses_mm, MOTION.inlier_mm) ** 2

    def errors(self, changes: Array) -> Array:
        """Return the covariances of the changes of state (n, SIZE) that end here. A larger change errs more."""
        at_bridge = dot(self.to_bridge, changes[:, None])
        variances = MOTION.least_error.at(self.states) ** 2 + (at_bridge * MOTION.relative_error) ** 2
        from_bridge = np.linalg.inv(self.to_bridge)
        return self.covariances + from_bridge * variances[:, None] @ from_bridge.swapaxes(1, 2)


class MotionProblem:
    """Sets of matches (n, points) from references in the states `starts`, on a face of this `shape`.

    It is solved on construction, from the `guesses` of the states at their ends.
    """

    def __init__(self, camera: Camera, matches: Array, starts: Array, guesses: Array, shape: Array) -> None:
        self._camera, self._matches = camera, matches
        self._points, self._rays = _on_face(camera, matches["start"], starts, shape)
        self._directions = matches["directions"] / np.exp(guesses[:, SCALE, None, None, None])
        self._guesses = np.c_[guesses[:, : OPENING + 1], starts[:, OPENING + 1 :]]
        states, summary = gauss_newton(self._guesses, self._linearise, SolverOptions(steps=4))

        covariances = np.linalg.inv(summary.system.hessian)
        deeper = _project(camera, self._poses[:, :1], (self._points + self._rays)[:, None])[:, 0]
        self._by_shape = self._along_directions(deeper - self._pixels)[..., None] * SHAPE_BASIS.repeat(2, 0)
        bridge = self._poses[:, :, 0, :, :3] @ BRIDGE + self._poses[:, :, 0, :, 3]
        at_bridge = np.dstack([camera.focal_px * bridge[..., :2] / bridge[..., 2:], -np.log(bridge[..., 2])])
        to_bridge = np.tile(np.eye(SIZE), (len(states), 1, 1))
        to_bridge[:, POSITION.start : JAW.start] = (at_bridge[:, 1:] - at_bridge[:, :1]).swapaxes(1, 2) / FINITE_STEP
        by_shape = -covariances @ (self._weighted @ self._by_shape)
        self.motions = Motions(states, covariances, self._misses_mm, by_shape, to_bridge)

    def shape_equations(self, chosen: Array) -> NormalEquations:
        """Return the cost of a change of the face's shape under the `chosen` sets, while their motions follow it."""
        states, by_shape = self.motions.states, self._by_shape + self._jacobian @ self.motions.by_shape
        weights = MOTION.shape_weight * self._weights[chosen]
        jacobian = (weights[..., None] * by_shape[chosen]).reshape(-1, by_shape.shape[2])
        return NormalEquations(jacobian.T @ jacobian, (weights * self._residuals(states)[chosen]).ravel() @ jacobian)

    def _linearise(self, states: Array, iteration: int) -> NormalEquations:
        """Projecting is the slow part, so every other step only reweights."""
        if iteration % 2 == 0:
            self._poses = row_poses(self._camera, states[:, None] + FINITE_STEP * np.eye(SIZE + 1, SIZE, -1))
            pixels = _project(self._camera, self._poses, self._points[:, None])
            moved = (pixels[:, 1:] - pixels[:, :1]).transpose(0, 2, 3, 1) / FINITE_STEP
            self._jacobian = (self._directions @ moved).reshape(len(states), -1, SIZE)
            self._projected_at, self._pixels = states, pixels[:, 0]
        residuals = self._residuals(states)
        slides = np.where(IS_CHIN, MOTION.chin_slide_factor, 1)
        self._misses_mm = np.hypot(residuals[:, ::2], residuals[:, 1::2]) / slides
        self._weights = _robust(self._matches["weight"], self._misses_mm).repeat(2, axis=1)
        self._weighted = (self._jacobian * self._weights[..., None] ** 2).swapaxes(1, 2)
        damping = MOTION.damping.at(self._guesses) ** -2.0
        hessian = self._weighted @ self._jacobian + damping[..., None] * np.eye(SIZE)
        return NormalEquations(hessian, dot(self._weighted, residuals[:, None]) + damping * (states - self._guesses))

    def _residuals(self, states: Array) -> Array:
        change = dot(self._jacobian, (states - self._projected_at)[:, None])
        return self._along_directions(self._pixels - self._matches["end"]) + change

    def _along_directions(self, offsets_px: Array) -> Array:
        """Return offsets (n, points, 2) as mm (n, 2 * points) along the directions in which each patch shows motion."""
        return dot(self._directions, offsets_px[:, :, None]).reshape(len(offsets_px), -1)


def _robust(weights: Array, misses_mm: Array) -> Array:
    """Return the weights, lowered for points that miss by more than the median point of the head does."""
    shown = weights[:, : len(SKULL_POINTS)] > 0
    ranked = np.sort(np.where(shown, misses_mm[:, : len(SKULL_POINTS)], 1e3), axis=1)
    median_mm = np.take_along_axis(ranked, shown.sum(axis=1, keepdims=True) // 2, axis=1)
    capped = weights * cauchy_weight(weights * median_mm, MOTION.median_miss_sigmas)
    return capped * cauchy_weight(misses_mm, np.maximum(MOTION.skin_slide_mm, 2 * median_mm)) ** 1.5


def _on_face(camera: Camera, pixels: Array, states: Array, shape: Array) -> tuple[Array, Array]:
    """Return where the rays through pixels (n, points, 2) meet the face, and the step along each to a mm deeper."""
    poses = row_poses(camera, states)[:, IS_CHIN.astype(int)]
    in_camera = np.dstack([(pixels - camera.K[:2, 2]) / camera.focal_px, np.ones(pixels.shape[:2])])
    back = poses[..., :3].swapaxes(2, 3)
    eyes, rays = -dot(back, poses[:, :, None, :, 3]), dot(back, in_camera[:, :, None])
    # Each point slides along the plane that faces forward, or in profile the one that faces the camera.
    facing = np.where(rays[..., 1:2] > 0.6, [0, 1, 0], rays)
    targets = POINTS + np.outer(SHAPE_BASIS @ shape, [0, 1, 0])
    along = rays / dot(rays, facing)[..., None]
    return eyes + along * dot(targets - eyes, facing)[..., None], along * facing[..., 1:2]


def _project(camera: Camera, poses: Array, points: Array) -> Array:
    parts = [
        own @ poses[..., row, :, :3].swapaxes(-1, -2) + poses[..., row, None, :, 3]
        for row, own in enumerate(np.split(points, [len(SKULL_POINTS)], axis=-2))
    ]
    in_camera = np.concatenate(parts, axis=-2)
    return in_camera[..., :2] * (camera.focal_px / np.maximum(in_camera[..., 2:], 1)) + camera.K[:2, 2]
