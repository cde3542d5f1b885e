"""What the face's points, seen in two frames, say of the motion between those and of the face's own relief."""

from dataclasses import dataclass

import numpy as np

from ..fit.terms import cauchy
from ..geometry.arrays import Array, dot, smoothstep
from .face import BRIDGE, IS_CHIN, POINTS, RELIEFS
from .state import AIM, JAW, OPENING, SCALE, SIZE, Pinhole, spreads

MATCH = np.dtype([("start", "<f4", 2), ("end", "<f4", 2), ("directions", "<f4", (2, 2)), ("weight", "<f4")])
"""A point's pixel in each frame, the `directions` in which its patch shows motion, and 1 / its error in mm."""

SLIDE_MM, CHIN_SLIDES = 0.25, 4.0
"""How far skin slides at least, and how many times as far on the chin."""
AGREE_MM = 1.6
"""How far a point may miss and still be on the face."""
STEADY = (10, 30, 0.05, (8, 0.02, 0.3))
"""How far from its guess a state is sought, as `spreads`."""
MOVE_ERROR = np.array([0.2, 0.2, 0.05, 0.05, 0.05, 0.1, 0.4, 1, 0.5])
"""The share by which a measured move of the face's middle errs, as skin slides over bone."""
LEAST_ERROR = (0.03, 0.01, 2e-4, (0.2, 0.15, 0.1))
RELIEF_TRUST, PARALLAX = 0.5, np.radians([2, 6])
"""An expression moves many points alike and passes for relief, above all until the head has turned by this much."""
NUDGES = 1e-6 * np.eye(SIZE + 1, SIZE, -1)
SKULL = int(np.count_nonzero(~IS_CHIN))


@dataclass(frozen=True, eq=False)
class Link:
    """A MATCH for each of POINTS, from the frame `reference` to another."""

    reference: int
    matches: Array


@dataclass(frozen=True, eq=False)
class Solved:
    """Per link: the `states` at its end, their `covariances`, and their `slopes` (SIZE, modes) along the face's relief.

    `misses_mm` are each point's. `pulls` (modes + 1, modes) are the gradient and the Hessian that the link leaves over
    for the relief. `centring` takes a change of state to the same change of the face's middle.
    """

    states: Array
    covariances: Array
    slopes: Array
    misses_mm: Array
    pulls: Array
    centring: Array

    def errors(self, changes: Array) -> Array:
        """The covariances of these changes of state (n, SIZE), which end here."""
        centred = spreads(self.states, *LEAST_ERROR) ** 2 + (MOVE_ERROR * dot(self.centring, changes[:, None])) ** 2
        levers = np.linalg.inv(self.centring)
        return self.covariances + levers * centred[:, None] @ levers.swapaxes(1, 2)


def solved(camera: Pinhole, matches: Array, starts: Array, guesses: Array, relief: Array) -> Solved:
    """Links (n, points) whose references are in the states `starts` (n, SIZE), on a face with this `relief`."""
    points, rays = _on_face(camera, matches["start"], starts, relief)
    px_per_mm, directions = np.exp(guesses[:, SCALE, None, None]), matches["directions"].astype(float)
    guesses = np.c_[guesses[:, : OPENING + 1], starts[:, OPENING + 1 :]]
    firmness, states = spreads(guesses, *STEADY) ** -2.0, guesses
    for _ in range(2):
        rows = camera.rows(states[:, None] + NUDGES)
        pixels = _projected(camera, rows, points[:, None])
        moved = (pixels[:, 1:] - pixels[:, :1]).transpose(0, 2, 3, 1) / NUDGES.max()
        slopes = (directions @ moved).reshape(len(states), -1, SIZE) / px_per_mm
        misses = (dot(directions, (pixels[:, 0] - matches["end"])[:, :, None]) / px_per_mm).reshape(len(states), -1)
        left = misses
        for _ in range(2):
            misses_mm = np.hypot(left[:, ::2], left[:, 1::2]) / np.where(IS_CHIN, CHIN_SLIDES, 1)
            weights = _robust(matches["weight"], misses_mm).repeat(2, axis=1)
            weighted = (slopes * weights[..., None] ** 2).swapaxes(1, 2)
            covariances = np.linalg.inv(weighted @ slopes + firmness[..., None] * np.eye(SIZE))
            step = -dot(covariances, (dot(weighted, misses[:, None]) + firmness * (states - guesses))[:, None])
            left = misses + dot(slopes, step[:, None])
        states = states + step

    deeper = _projected(camera, rows[:, :1], (points + rays)[:, None])[:, 0] - pixels[:, 0]
    by_relief = (dot(directions, deeper[:, :, None]) / px_per_mm).reshape(len(states), -1, 1) * RELIEFS.repeat(2, 0)
    follow = -covariances @ (weighted @ by_relief)
    rest = weights[..., None] * np.dstack([left, by_relief + slopes @ follow])
    rest *= RELIEF_TRUST * smoothstep(np.hypot(*(states - starts)[:, :2].T), *PARALLAX)[:, None, None]
    bridge = rows[:, :, 0, :, :3] @ BRIDGE + rows[:, :, 0, :, 3]
    centred = np.dstack([camera.focal_px * bridge[..., :2] / bridge[..., 2:], -np.log(bridge[..., 2])])
    centring = np.tile(np.eye(SIZE), (len(states), 1, 1))
    centring[:, AIM.start : JAW.start] = (centred[:, 1:] - centred[:, :1]).swapaxes(1, 2) / NUDGES.max()
    return Solved(states, covariances, follow, misses_mm, rest.swapaxes(1, 2) @ rest[..., 1:], centring)


def _robust(weights: Array, misses_mm: Array) -> Array:
    """Points that miss by more than most do count for little, and none is surer than the usual miss."""
    shown = weights[:, :SKULL] > 0
    ranked = np.sort(np.where(shown, misses_mm[:, :SKULL], 1e3), axis=1)
    usual_mm = np.take_along_axis(ranked, shown.sum(axis=1, keepdims=True) // 2, axis=1)
    return weights * cauchy(weights * usual_mm, 2) * cauchy(misses_mm / np.maximum(SLIDE_MM, 2 * usual_mm), 1) ** 1.5


def _on_face(camera: Pinhole, pixels: Array, states: Array, relief: Array) -> tuple[Array, Array]:
    """Where the rays through pixels (n, points, 2) meet the face, and the step along each to a mm deeper."""
    rows = camera.rows(states)[:, IS_CHIN * 1]
    in_camera = np.dstack([(pixels - camera.K[:2, 2]) / camera.focal_px, np.ones(pixels.shape[:2])])
    back = rows[..., :3].swapaxes(2, 3)
    eyes, rays = -dot(back, rows[:, :, None, :, 3]), dot(back, in_camera[:, :, None])
    # Each point slides along the plane that faces forward, or in profile the one that faces the camera.
    facing = np.where(rays[..., 1:2] > 0.6, [0, 1, 0], rays)
    targets = POINTS + np.outer(RELIEFS @ relief, [0, 1, 0])
    along = rays / dot(rays, facing)[..., None]
    return eyes + along * dot(targets - eyes, facing)[..., None], along * facing[..., 1:2]


def _projected(camera: Pinhole, rows: Array, points: Array) -> Array:
    parts = [
        own @ rows[..., row, :, :3].swapaxes(-1, -2) + rows[..., row, None, :, 3]
        for row, own in enumerate(np.split(points, [SKULL], axis=-2))
    ]
    in_camera = np.concatenate(parts, axis=-2)
    return in_camera[..., :2] * (camera.focal_px / np.maximum(in_camera[..., 2:], 1)) + camera.K[:2, 2]
