"""The solver's step while a pin is dragged.

Matches and their weights are frozen when the drag starts, which leaves every other term one Gaussian. Only the pins
are linearised anew, so an update costs the same however many photos there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.arrays import Array
from ...model import prior
from ...model.corrections import Pin
from ...model.jaw import FROM_MOVEMENTS
from ...solve.gauss_newton import SolverOptions, gauss_newton
from ...solve.gaussian import Gaussian
from ...solve.least_squares import DualEquations, NormalEquations, stack
from ...solve.linear import invert_spd
from ..pose import AIM, JAW, PER_VIEW, ROTATION, SCALE
from ..shape import Shape
from ..solver import FINE, VIEW_STEP, all_residuals, joint_equations, teeth_equations
from ..terms import TEETH_SIZE, pin_residuals
from ..view import PosedView
from .pins import overruling, pins_of

SIZE = TEETH_SIZE + PER_VIEW


@dataclass(frozen=True)
class ViewSigma:
    """Standard deviations that say how freely a view's parameters give way to a drag."""

    rotation_rad: tuple[float, float, float]  # Pitch, yaw and roll.
    aim_mm: float
    log_scale: float
    jaw: tuple[float, float, float]  # Its opening in radians, and its two slides in mm.

    def covariance(self) -> Array:
        covariance = np.zeros((SIZE, SIZE))
        view = covariance[TEETH_SIZE:, TEETH_SIZE:]
        view[ROTATION, ROTATION] = np.diag(np.square(self.rotation_rad))
        view[AIM, AIM] = self.aim_mm**2 * np.eye(2)
        view[SCALE, SCALE] = self.log_scale**2
        view[JAW, JAW] = FROM_MOVEMENTS * np.square(self.jaw) @ FROM_MOVEMENTS.T
        return covariance


PLACING = ViewSigma(rotation_rad=(0.15, 0.3, 0.6), aim_mm=500, log_scale=1, jaw=(0.03, 0.5, 0.5))
TRACKING = ViewSigma(rotation_rad=(0.01, 0.01, 0.01), aim_mm=1, log_scale=0.005, jaw=(0.1, 2, 6))


@dataclass(frozen=True)
class DragSettings:
    settled_mm: float = 0.01  # An update ends early once every point is this near to its pin.
    weight_elsewhere: float = 0.1  # What the full fit leaves of other photos' outlines near a pin that is moved 1 mm.
    shift_sd_mm: float = 0.3  # These three damp unpinned teeth, as frozen outlines never give way and would bend them.
    rotation_sd_rad: float = 0.05
    log_size_sd: float = 0.03


SETTINGS = DragSettings()


class Drag:
    """A view and a shape that follow the view's pins, as far as a `covariance` (SIZE, SIZE) lets them."""

    def __init__(self, view: PosedView, shape: Shape, covariance: Array) -> None:
        self.view, self.shape = view, shape
        self._first_pose, self._first_shape = view.pose, shape
        self._covariance = covariance
        self._offset = np.zeros(SIZE)

    def follow(self, pins: Sequence[Pin], iterations: int = 2) -> None:
        """Move onto these pins. Dragging a pin back to where it was brings everything else back too."""
        held = pins_of(pins, self.view.evidence.ideal, self.view.pins.alone)

        def linearise(offset: Array, _: int) -> DualEquations:
            jacobian, values = stack(pin_residuals(0, self.view.pose, held, self.shape), SIZE)
            jacobian = jacobian.toarray()
            jacobian[:, TEETH_SIZE:][:, AIM] *= self._first_pose.px_per_mm / self.view.pose.px_per_mm
            return DualEquations(jacobian, values, self._covariance, offset)

        def is_settled(_: Array) -> bool:
            return bool(np.abs(held.miss_mm(self.shape, self.view.pose)).max() < SETTINGS.settled_mm)

        self._offset = gauss_newton(self._offset, linearise, SolverOptions(iterations), self._move, is_settled)[0]

    def _move(self, offset: Array, step: Array) -> Array:
        # A shift of the picture is exact at any length. A rotation or a zoom is so only in short steps.
        offset = offset + step / max(1, np.abs(np.delete(step[TEETH_SIZE:] / VIEW_STEP, AIM)).max())
        self.view = replace(self.view, pose=self._first_pose.stepped(offset[TEETH_SIZE:]))
        self.shape = self._first_shape.stepped(offset[:TEETH_SIZE])
        return offset


def start_fitting(views: Sequence[PosedView], shape: Shape, belief: Gaussian) -> Drag:
    """Start a drag in which the teeth and the first view's camera give way, as the prior and all the views allow."""
    elsewhere = [np.full(len(view.pins.slot), SETTINGS.weight_elsewhere) for view in views]
    view, *others = map(PosedView.with_pins, views, overruling([view.pins for view in views], elsewhere))
    equations = joint_equations(all_residuals([view], shape, FINE), 1)
    equations -= NormalEquations.of(pin_residuals(0, view.pose, view.pins, shape), SIZE)
    equations.add(belief.linearised(shape.coefficients))
    equations.add(teeth_equations(others, shape, replace(FINE, contact=False)))
    damping = np.zeros_like(shape.coefficients)
    deviations = np.repeat([SETTINGS.shift_sd_mm, SETTINGS.rotation_sd_rad, SETTINGS.log_size_sd], [3, 3, 1])
    damping[:, : prior.SIZE + 1] = deviations**-2
    damping[view.pins.slot] = 0
    equations.damp(np.r_[damping.ravel(), np.zeros(PER_VIEW)])
    return Drag(view, shape, invert_spd(equations.hessian))


def start_placing(view: PosedView, shape: Shape) -> Drag:
    """Start a drag of the camera and jaw: one pin shifts the teeth, two also scale and roll them, more turn them."""
    return Drag(view, shape, PLACING.covariance())


def start_tracking(view: PosedView, shape: Shape) -> Drag:
    """Start a drag in a tracked frame: a pin on an upper tooth moves the head, and one on a lower tooth the jaw."""
    return Drag(view, shape, TRACKING.covariance())
