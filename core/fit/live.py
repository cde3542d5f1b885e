"""The solver's step while a pin is dragged.

Matches and their weights are frozen when the drag starts, which leaves every other term one Gaussian. Only the pins
are linearised anew, so an update costs the same however many photos there are.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array
from ..geometry.linear import inverse, solved
from ..model import prior
from ..model.corrections import Pin
from ..model.jaw import FROM_MOVEMENTS
from .belief import Belief
from .method import FINE
from .pinned import doubting, pins_of
from .pins import pin_rows, pins_in, with_pins
from .pose import AIM, JAW, PER_VIEW, SCALE, TURN
from .shape import Shape
from .shot import Shot
from .solver import VIEW_STEP, information, linearised, normal_equations
from .terms import TEETH_SIZE

SIZE = TEETH_SIZE + PER_VIEW
ITERATIONS = 2
SETTLED_MM = 0.01
TRUST_ELSEWHERE = 0.1
"""What the fit leaves of other photos' outlines near a pin that is dragged a usual mm."""
POSE_STEP = np.array([0.3, 0.3, 0.3, 0.05, 0.05, 0.05, 0.03])
"""Damps the shift, turn and size of teeth without pins. Frozen outlines never give way, and would bend the arch."""


class Drag:
    """A `shot` and a `shape` that follow the shot's pins, as far as a `covariance` (SIZE, SIZE) lets them."""

    def __init__(self, shot: Shot, shape: Shape, covariance: Array) -> None:
        self.shot, self.shape = shot, shape
        self._start, self._covariance, self._step = (shot.pose, shape), covariance, np.zeros(SIZE)

    def follow(self, pins: Sequence[Pin], iterations: int = ITERATIONS) -> None:
        """Dragging a pin back to where it was brings all else back too."""
        evidence, (pose, shape) = self.shot.evidence, self._start
        held = pins_of(pins, evidence.ideal, pins_in(self.shot).alone)
        for _ in range(iterations):
            terms = list(pin_rows(0, self.shot.pose, held, self.shape))
            columns = np.unique(np.concatenate([rows.columns for rows in terms]))
            slopes = np.zeros((2 * len(pins), SIZE))
            for rows, end in zip(terms, np.cumsum([len(rows.residuals) for rows in terms]), strict=True):
                slopes[end - len(rows.residuals) : end, rows.columns] = rows.slopes
            slopes[:, TEETH_SIZE:][:, AIM] *= pose.px_per_mm / self.shot.pose.px_per_mm
            wanted = slopes @ self._step - np.concatenate([rows.residuals for rows in terms])
            gain = slopes[:, columns] @ self._covariance[columns]
            change = solved(gain @ slopes.T + np.eye(len(slopes)), wanted) @ gain - self._step
            # A shift of the picture is exact at any length. A turn or a zoom is so only in short steps.
            self._step += change / max(1, np.abs(np.delete(change[TEETH_SIZE:] / VIEW_STEP, AIM)).max())
            self.shot = replace(self.shot, pose=pose.stepped(self._step[TEETH_SIZE:]))
            self.shape = shape.stepped(self._step[:TEETH_SIZE])
            if np.abs(held.miss_mm(self.shape, self.shot.pose)).max() < SETTLED_MM:
                break


def fitting(shots: Sequence[Shot], shape: Shape, belief: Belief) -> Drag:
    """The teeth and the first shot's camera both give way, as the prior and all the shots' outlines and pins allow."""
    pins = list(map(pins_in, shots))
    shot, *others = map(with_pins, shots, doubting(pins, [np.full(len(own.slot), TRUST_ELSEWHERE) for own in pins]))
    hessian = linearised([shot], shape, FINE)[0] - normal_equations(pin_rows(0, shot.pose, pins[0], shape), SIZE)[0]
    damping = np.zeros_like(shape.coefficients)
    damping[:, : prior.SIZE + 1] = POSE_STEP**-2
    damping[pins[0].slot] = 0
    teeth = belief.precision + information(others, shape, replace(FINE, contact=False))[0] + np.diag(damping.ravel())
    hessian[:TEETH_SIZE, :TEETH_SIZE] += teeth
    return Drag(shot, shape, inverse(hessian))


def placing(shot: Shot, shape: Shape) -> Drag:
    """Only the camera and the jaw move: one pin shifts the teeth, two also size and roll them, and more turn them."""
    return Drag(shot, shape, _rigid(turn=(0.15, 0.3, 0.6), aim_mm=500, scale=1, jaw=(0.03, 0.5, 0.5)))


def tracking(shot: Shot, shape: Shape) -> Drag:
    """For a frame: a pin on an upper tooth moves the head, and one on a lower tooth the jaw."""
    return Drag(shot, shape, _rigid(turn=(0.01, 0.01, 0.01), aim_mm=1, scale=0.005, jaw=(0.1, 2, 6)))


def _rigid(turn: Sequence[float], aim_mm: float, scale: float, jaw: Sequence[float]) -> Array:
    """From standard deviations of the camera's pitch, yaw and roll, its aim and log scale, and the jaw's movements."""
    covariance = np.zeros((SIZE, SIZE))
    view = covariance[TEETH_SIZE:, TEETH_SIZE:]
    view[TURN, TURN], view[AIM, AIM], view[SCALE, SCALE] = np.diag(np.square(turn)), aim_mm**2 * np.eye(2), scale**2
    view[JAW, JAW] = FROM_MOVEMENTS * np.square(jaw) @ FROM_MOVEMENTS.T
    return covariance
