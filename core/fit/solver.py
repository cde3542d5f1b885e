"""Moving cameras and teeth onto the outlines. Each Gauss-Newton step matches the outlines afresh, as in ICP."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations, Residuals
from .constraints.rig import rig_residuals
from .pose import FOCAL, PER_VIEW
from .shape import Shape
from .shrinkage import shrinkage_gradient
from .terms import (
    TEETH_SIZE,
    contact_residuals,
    direction_residuals,
    jaw_residuals,
    lens_residuals,
    outline_residuals,
    outline_weights,
    pin_residuals,
    view_columns,
)
from .view import PosedView

VIEW_STEP = np.array([0.25, 0.25, 0.25, 8, 8, 0.2, 0.25, 0.1, 0.05, 0.05, 4, 4, 4, 8, 8])
"""The most that each of a `Pose`'s parameters may change in one step, in its unit. It also scales their damping."""


@dataclass(frozen=True)
class SolverSettings:
    """The jaw's slack is as in `jaw_residuals`."""

    unfitted_weight: float = 0.2  # Teeth that are not yet this person's miss by more than an outline errs.
    unfitted_damping: float = 4.0  # So a camera that is placed on them takes shorter steps.
    unfitted_slack: float = 10.0  # And they cannot yet tell whether the jaw is shut.
    open_slack: float = 15.0  # A jaw that is seen to be open is not drawn shut.


SETTINGS = SolverSettings()


@dataclass(frozen=True)
class RefineOptions:
    steps: int
    stiffness: float  # The factor on the prior's precision.
    tolerance_mm: float  # Outlines that miss by more than this lose their weight.
    contact: bool = True  # Teeth touch, and do not overlap.
    mm_per_unit: float | None = None  # Ties calibrated cameras together, at this many mm to one of their rig's units.
    stride: float = 1.0  # Above 1, steps are lengthened, because matching afresh always asks for more of the same.
    unbiased: bool = False  # Corrects for shrinkage.
    lenses_held: bool = False


FINE = RefineOptions(steps=3, stiffness=1, tolerance_mm=0.42, unbiased=True, lenses_held=True)
"""The last steps of the fit. Its posterior, and a drag, are linearised with the same terms."""


def refine(
    views: Sequence[PosedView], shape: Shape, belief: Gaussian, options: RefineOptions
) -> tuple[list[PosedView], Shape]:
    """Move all cameras and teeth together."""

    def linearise(state: tuple[list[PosedView], Shape], _: int) -> NormalEquations:
        views, shape = state
        equations = joint_equations(all_residuals(views, shape, options), len(views))
        equations.add(belief.linearised(shape.coefficients), options.stiffness)
        if options.unbiased:
            equations.gradient[:] += shrinkage_gradient(views, shape, belief)
        if options.lenses_held:
            # A lens that the artist has set must still settle on its value, which long strides overshoot.
            equations.hold([view_columns(i)[FOCAL] for i, view in enumerate(views) if not view.evidence.focal_is_set])
        return equations

    def retract(state: tuple[list[PosedView], Shape], step: Array) -> tuple[list[PosedView], Shape]:
        views, shape = state
        return list(map(stepped, views, step[TEETH_SIZE:].reshape(-1, PER_VIEW))), shape.stepped(step[:TEETH_SIZE])

    return gauss_newton((list(views), shape), linearise, SolverOptions(options.steps, options.stride), retract)[0]


def place(view: PosedView, shape: Shape, tolerances_mm: Sequence[float]) -> PosedView:
    """Move one photo's camera and jaw onto teeth that stay as they are, in one step for each tolerance."""

    def linearise(view: PosedView, iteration: int) -> NormalEquations:
        matches = view.match(shape)
        weights = SETTINGS.unfitted_weight * outline_weights(view, shape, matches, tolerances_mm[iteration])
        outlines = outline_residuals(0, view.pose, matches, weights, None)
        priors = view_priors(view, 1 / SETTINGS.unfitted_weight**2)
        return view_equations([*outlines, *priors], SETTINGS.unfitted_damping)

    return gauss_newton(view, linearise, SolverOptions(len(tolerances_mm)), stepped)[0]


def all_residuals(views: Sequence[PosedView], shape: Shape, options: RefineOptions) -> list[Residuals]:
    """Match the outlines afresh, and return every term but the prior of the teeth."""
    blocks = list(lens_residuals(views, options.stiffness))
    for index, view in enumerate(views):
        matches = view.match(shape)
        weights = outline_weights(view, shape, matches, options.tolerance_mm)
        blocks += outline_residuals(index, view.pose, matches, weights, shape)
        if view.evidence.pins:
            blocks += pin_residuals(index, view.pose, view.evidence.pins, shape)
        blocks += direction_residuals(index, view)
        blocks.append(jaw_residuals(index, view.pose, SETTINGS.open_slack if view.contours.rows_apart else 0))
    if options.contact:
        blocks += contact_residuals(shape)
    if options.mm_per_unit:
        blocks += rig_residuals(views, options.mm_per_unit)
    return blocks


def view_priors(view: PosedView, stiffness: float = 1.0) -> list[Residuals]:
    """Return what is known of one view's lens, direction and jaw before the teeth are fitted."""
    jaw = jaw_residuals(0, view.pose, SETTINGS.unfitted_slack)
    return [*lens_residuals([view], stiffness), *direction_residuals(0, view), jaw]


def joint_equations(blocks: Iterable[Residuals], view_count: int) -> NormalEquations:
    """Return the normal equations of the teeth and all views, with the views damped."""
    equations = NormalEquations.of(blocks, TEETH_SIZE + PER_VIEW * view_count)
    equations.damp(np.r_[np.zeros(TEETH_SIZE), np.tile(1 / VIEW_STEP**2, view_count)])
    return equations


def view_equations(blocks: Iterable[Residuals], damping: float = 1.0) -> NormalEquations:
    """Return the damped normal equations of one view alone."""
    equations = NormalEquations.of(blocks, PER_VIEW, first=TEETH_SIZE)
    equations.damp(damping / VIEW_STEP**2)
    return equations


def teeth_equations(views: Sequence[PosedView], shape: Shape, options: RefineOptions) -> NormalEquations:
    """Return what these views say of the teeth alone, with their cameras free to follow."""
    return joint_equations(all_residuals(views, shape, options), len(views)).marginal(TEETH_SIZE)


def stepped(view: PosedView, step: Array) -> PosedView:
    """Apply a step to a view's pose, shortened to within VIEW_STEP."""
    return replace(view, pose=view.pose.stepped(step / max(1, np.abs(step / VIEW_STEP).max())))
