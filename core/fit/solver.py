"""The M-step, damped Gauss-Newton, and the loop that alternates it with matching."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array
from ..geometry.linear import solved
from .belief import Belief
from .matching import match
from .pins import hint_rows
from .pose import FOCAL, PER_VIEW
from .rig import tie_rows
from .shape import Shape
from .shot import Shot
from .shrinkage import magnification_slopes
from .terms import TEETH_SIZE, Rows, contact_rows, direction_rows, jaw_rows, lens_rows, outline_rows, outline_weights

MOST_FREEDOM = 300
"""Beyond this, the teeth are unusual rather than well seen."""
HELD = 1e8
"""The damping on a parameter that is to stay as it is."""
UNFITTED_WEIGHT = 0.2
"""Teeth that are not yet this person's miss by more than an outline does."""
OPEN_SLACK = 15
"""A jaw that is seen to be open is not drawn shut."""
VIEW_STEP = np.array([0.25, 0.25, 0.25, 8, 8, 0.2, 0.25, 0.1, 0.05, 0.05, 4, 4, 4, 8, 8])
"""The most that each of a view's parameters may change in one step, and the scale of its damping."""


@dataclass(frozen=True)
class Stage:
    """`steps` of EM, with the belief `stiffness` times as firm and outlines trusted to within `tolerance_mm`.

    Each step is taken `stride` times over, as matching afresh always asks for more of the same. `unbiased` steps
    undo `shrinkage`. `mm_per_unit` ties calibrated cameras together, at this many mm to one of their rig's units.
    """

    steps: int
    stiffness: float
    tolerance_mm: float
    contact: bool = True
    mm_per_unit: float | None = None
    stride: float = 1.0
    unbiased: bool = False
    lenses_held: bool = False


def normal_equations(terms: Iterable[Rows], size: int, first: int = 0) -> tuple[Array, Array]:
    """The Hessian and gradient over `size` parameters, from column `first` on."""
    hessian, gradient = np.zeros((size, size)), np.zeros(size)
    for rows in terms:
        columns = rows.columns - first
        hessian[columns[:, None], columns] += rows.slopes.T @ rows.slopes
        gradient[columns] += rows.residuals @ rows.slopes
    return hessian, gradient


def place(shot: Shot, shape: Shape, tolerances_mm: Iterable[float]) -> Shot:
    """Move one photo's camera and jaw onto teeth that stay as they are, one step per tolerance."""
    for tolerance_mm in tolerances_mm:
        matches = match(shot.contours, shape, shot.pose)
        weights = UNFITTED_WEIGHT * outline_weights(shot, shape, matches, tolerance_mm)
        terms = [
            *outline_rows(0, shot.pose, matches, weights, None),
            *lens_rows([shot], 1 / UNFITTED_WEIGHT**2),
            *direction_rows(0, shot),
            *jaw_rows(0, shot.pose, slack=10),
        ]
        hessian, gradient = normal_equations(terms, PER_VIEW, first=TEETH_SIZE)
        shot = stepped(shot, -solved(hessian + np.diag(4 / VIEW_STEP**2), gradient))
    return shot


def linearised(shots: Sequence[Shot], shape: Shape, stage: Stage) -> tuple[Array, Array]:
    """The Hessian and gradient of all terms but the belief, after matching afresh."""
    terms = list(lens_rows(shots, stage.stiffness))
    for view, shot in enumerate(shots):
        matches = match(shot.contours, shape, shot.pose)
        terms += outline_rows(
            view, shot.pose, matches, outline_weights(shot, shape, matches, stage.tolerance_mm), shape
        )
        terms += hint_rows(view, shot, shape)
        terms += direction_rows(view, shot)
        terms += jaw_rows(view, shot.pose, slack=max(2 * (stage.stiffness - 1), OPEN_SLACK * shot.contours.rows_apart))
    if stage.contact:
        terms += contact_rows(shape)
    if stage.mm_per_unit:
        terms += tie_rows(shots, stage.mm_per_unit)
    hessian, gradient = normal_equations(terms, TEETH_SIZE + PER_VIEW * len(shots))
    views = np.arange(TEETH_SIZE, len(gradient))
    hessian[views, views] += np.tile(1 / VIEW_STEP**2, len(shots))
    return hessian, gradient


def information(shots: Sequence[Shot], shape: Shape, stage: Stage) -> tuple[Array, Array]:
    """The Hessian and gradient over the teeth alone, with these photos' cameras free to follow them."""
    hessian, gradient = linearised(shots, shape, stage)
    teeth, views = slice(TEETH_SIZE), slice(TEETH_SIZE, None)
    follow = solved(hessian[views, views], hessian[views, teeth]) if shots else hessian[views, teeth]
    return hessian[teeth, teeth] - hessian[teeth, views] @ follow, gradient[teeth] - gradient[views] @ follow


def refine(shots: Sequence[Shot], shape: Shape, belief: Belief, stage: Stage) -> tuple[list[Shot], Shape]:
    """Move all cameras and teeth together."""
    for _ in range(stage.steps):
        hessian, gradient = linearised(shots, shape, stage)
        hessian[:TEETH_SIZE, :TEETH_SIZE] += stage.stiffness * belief.precision
        gradient[:TEETH_SIZE] += stage.stiffness * (belief.precision @ (shape.coefficients.ravel() - belief.mean))
        if stage.unbiased:
            # Twice the belief's cost counts the degrees of freedom that the photos have fixed.
            gradient += min(2 * belief.cost(shape), MOST_FREEDOM) * magnification_slopes(shots, shape)
        if stage.lenses_held:
            focals = np.arange(TEETH_SIZE + FOCAL, len(gradient), PER_VIEW)
            hessian[focals, focals] += HELD
        step = -stage.stride * solved(hessian, gradient)
        shots = [stepped(shot, own) for shot, own in zip(shots, step[TEETH_SIZE:].reshape(-1, PER_VIEW), strict=True)]
        shape = shape.stepped(step[:TEETH_SIZE])
    return list(shots), shape


def stepped(shot: Shot, step: Array) -> Shot:
    return replace(shot, pose=shot.pose.stepped(step / max(1, np.abs(step / VIEW_STEP).max())))
