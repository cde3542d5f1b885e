"""An artist's pins on frames: where they put the teeth, and how the frames around them follow."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..fit.constraints.pins import Pins
from ..fit.shape import Shape
from ..fit.terms import pin_residuals
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations
from ..solve.smoothing import Term, smooth
from .state import POSITION, ROLL, SCALE, SIZE, StateSigma, measurement_of, pose_in


@dataclass(frozen=True)
class PinSettings:
    freedom: StateSigma = StateSigma(rotation_deg=1, position_mm=1, log_scale=0.005, jaw_mm=(4, 0.5, 4))
    """This shares out a correction, so that one pin shifts the head or moves the jaw, and more pins also turn it."""
    guess_error: StateSigma = StateSigma(rotation_deg=20, position_mm=100, log_scale=0.5, jaw_mm=(15, 1, 1))
    seen_frames: float = 3.0  # A correction dies away over this many frames where teeth were surely seen,
    unseen_frames: float = 20.0  # and over this many where none were.
    easing_frames: float = 1.5  # It gathers speed over this many.
    rounds: int = 4


PINS = PinSettings()


def update_by_pins(pins: Pins, camera: Camera, shape: Shape, expected: Gaussian) -> Gaussian:
    def linearise(state: Array, _: int) -> NormalEquations:
        return (expected * _measurement(pins, camera, shape, state)).linearised(state)

    state, summary = gauss_newton(expected.mean, linearise, SolverOptions(PINS.rounds))
    return Gaussian(state, summary.system.hessian)


def rough_state(pins: Pins, shape: Shape) -> Array:
    """Return the state, facing the camera squarely, that best puts several pinned points on their pins."""
    points, pixels = shape.vertices[pins.slot, pins.vertex][:, ::2] @ [1, -1j], pins.pixels @ [1, 1j]
    zoom, origin = np.linalg.lstsq(np.c_[points, np.ones(len(points))], pixels, rcond=None)[0]
    state = np.zeros(SIZE)
    state[ROLL] = np.angle(zoom)
    state[POSITION] = origin.real, origin.imag
    state[SCALE] = np.log(abs(zoom) + 1e-2)
    return state


def state_from_pins(pins: Pins, camera: Camera, shape: Shape) -> Array:
    return update_by_pins(pins, camera, shape, PINS.guess_error.around(rough_state(pins, shape))).mean


def bend_to_pins(
    states: Array, confidence: Array, held: Array, pins: Mapping[int, Pins], camera: Camera, shape: Shape
) -> Array:
    """Return the states (n, SIZE) plus the least and smoothest change that puts them on their `pins`, given by index.

    Those that are `held` (n,) stay. Only the change is smooth, so the motion keeps its own detail.
    """
    at = sparse.eye_array(len(states), format="csr")
    speeds = at[1:] - at[:-1]
    staying = np.where(held, 1e6, confidence / PINS.seen_frames**2 + 1 / PINS.unseen_frames**2)
    rows = sparse.vstack([speeds, PINS.easing_frames * (speeds[1:] - speeds[:-1]), at * np.sqrt(staying)], "csr")
    prior = Term.near_zero(rows, np.tile(PINS.freedom.at(states[min(pins)]), (rows.shape[0], 1)))

    def terms_at(changes: Array) -> list[Term]:
        found = {i: _measurement(own, camera, shape, states[i] + changes[i]) for i, own in pins.items()}
        wanted = [Gaussian(own.mean - states[i], own.precision) for i, own in found.items()]
        return [prior, Term.of(at[np.array([*pins])], wanted, SIZE)]

    return states + smooth(np.zeros_like(states), terms_at, PINS.rounds)


def _measurement(pins: Pins, camera: Camera, shape: Shape, state: Array) -> Gaussian:
    residuals = next(pin_residuals(0, pose_in(camera, state), pins, shape, teeth_free=False))
    return measurement_of(state, residuals.jacobian, residuals.values)
