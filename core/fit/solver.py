"""The M-step, damped Gauss-Newton, and the loop that alternates it with matching."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..geometry.arrays import Array
from ..geometry.transforms import rotation
from ..media.photo import Photo
from ..model.prior import TURN, Prior
from .contours import Contours
from .matching import Matches, match
from .pose import PER_VIEW, Pose
from .shape import Shape
from .terms import TEETH_SIZE, Rows, contact_rows, jaw_rows, lens_rows, outline_rows, outline_weights

VIEW_STEP = np.array([0.25, 0.25, 0.25, 8, 8, 0.2, 0.25, 0.1, 0.05, 0.05, 4, 4, 4])
"""The most that each of a view's parameters may change in one step, and the scale of its damping."""


@dataclass(frozen=True, eq=False)
class Shot:
    """One photo in the fit."""

    photo: Photo
    contours: Contours
    pose: Pose


@dataclass(frozen=True)
class Stage:
    """`steps` of EM with the prior `stiffness` times as firm, and outlines trusted to within `tolerance_mm`."""

    steps: int
    stiffness: float
    tolerance_mm: float
    contact: bool = True


def misfit_mm(matches: Matches) -> float:
    """How far the outlines are from those detected, as a mean that a few wild points do not sway."""
    miss = np.where(matches.active, np.abs(matches.excess_mm), 0)
    return float(np.minimum(miss, 1.5).sum() / max(matches.active.sum(), 0.3 * len(miss)))


def normal_equations(terms: Iterable[Rows], first: int, size: int) -> tuple[Array, Array]:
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
        # Teeth that are not yet this person's miss by more than an outline does.
        weights = 0.3 * outline_weights(shot.contours, matches, shot.pose, tolerance_mm)
        terms = [
            *outline_rows(0, matches, weights, shot.pose, shape, None),
            *lens_rows([0], [shot.photo], [shot.pose]),
            *jaw_rows(0, shot.pose, slack=10),
        ]
        hessian, gradient = normal_equations(terms, TEETH_SIZE, PER_VIEW)
        shot = _stepped(shot, -np.linalg.solve(hessian + np.diag(4 / VIEW_STEP**2), gradient))
    return shot


def linearised(
    shots: Sequence[Shot], shape: Shape, prior: Prior, precision: Array, stage: Stage
) -> tuple[Array, Array]:
    """The Hessian and gradient of the whole posterior, after matching afresh."""
    terms = list(lens_rows(range(len(shots)), [shot.photo for shot in shots], [shot.pose for shot in shots]))
    # Many photos of one mouth repeat each other's errors, so each counts for less.
    share = min(1.0, np.sqrt(6 / len(shots)))
    for view, shot in enumerate(shots):
        matches = match(shot.contours, shape, shot.pose)
        weights = share * outline_weights(shot.contours, matches, shot.pose, stage.tolerance_mm)
        terms += outline_rows(view, matches, weights, shot.pose, shape, prior)
        terms += jaw_rows(view, shot.pose, slack=2 * (stage.stiffness - 1))
    if stage.contact:
        terms += contact_rows(prior, shape, bite=True)
    hessian, gradient = normal_equations(terms, 0, TEETH_SIZE + PER_VIEW * len(shots))
    hessian[:TEETH_SIZE, :TEETH_SIZE] += stage.stiffness * precision
    gradient[:TEETH_SIZE] += stage.stiffness * precision @ shape.coefficients.ravel()
    views = np.arange(TEETH_SIZE, len(gradient))
    hessian[views, views] += np.tile(1 / VIEW_STEP**2, len(shots))
    return hessian, gradient


def refine(
    shots: Sequence[Shot], shape: Shape, prior: Prior, precision: Array, stage: Stage
) -> tuple[list[Shot], Shape]:
    """Move all cameras and teeth together. `precision` is that of the flattened coefficients."""
    shots = list(shots)
    for _ in range(stage.steps):
        hessian, gradient = linearised(shots, shape, prior, precision, stage)
        step = -cho_solve(cho_factor(hessian.T, overwrite_a=True, check_finite=False), gradient, check_finite=False)
        views = step[TEETH_SIZE:].reshape(-1, PER_VIEW)
        shots = [_stepped(shot, own) for shot, own in zip(shots, views, strict=True)]
        change = step[:TEETH_SIZE].reshape(shape.coefficients.shape)
        coefficients = shape.coefficients + change
        for new, old, own in zip(coefficients, shape.coefficients, change, strict=True):
            new[TURN] = cv2.Rodrigues(rotation(own[TURN]) @ rotation(old[TURN]))[0][:, 0]
        shape = Shape.of(prior, coefficients, shape.present)
    return shots, shape


def _stepped(shot: Shot, step: Array) -> Shot:
    return replace(shot, pose=shot.pose.stepped(step / max(1, np.abs(step / VIEW_STEP).max())))
