"""Gaussians over the teeth, and the one that a fit starts from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from ..geometry.arrays import Array, unit
from ..geometry.linear import inverse, solved
from ..model.numbers import ARCH, TEETH, place_of, row_of
from ..model.prior import INDEX, PER_TOOTH, SHIFT, SIZE, Coefficients, Prior
from .shape import Shape

DRIFT_MM = 3.0
"""How well it is known how far the teeth behind a gap have moved into it."""
SIZE_SD = 0.002
"""How closely the teeth's mean log size is held."""
USUAL_DEPARTURE = 3.0
"""A tooth's squared Mahalanobis distance from the pose and size that the rest of the mouth predicts for it."""


@dataclass(frozen=True, eq=False)
class Belief:
    """A Gaussian over the flattened coefficients: the prior, or the prior with what some photos showed."""

    mean: Array
    precision: Array

    def cost(self, shape: Shape) -> float:
        miss = shape.coefficients.ravel() - self.mean
        return float(miss @ self.precision @ miss) / 2


def first_belief(shape: Shape, closed_mm: Mapping[int, float]) -> Belief:
    """The prior, for a mouth that has these teeth, whose gaps have closed this far, and of the usual size.

    Photos say nothing of size, and left free it shrinks, since that makes every irregularity smaller too.
    """
    prior, drift = shape.prior, _drift_modes(shape)
    precision = inverse(prior.covariance + DRIFT_MM**2 * drift.T @ drift)
    size = prior.mean()
    size[:, SIZE] = 1 / (len(TEETH) * SIZE_SD)
    mean = prior.mean().ravel() + np.array([closed_mm.get(fdi, 0) for fdi in TEETH]) @ drift
    return Belief(mean, precision + np.outer(size, size))


def resized(coefficients: Coefficients, factor: float, prior: Prior) -> Coefficients:
    """The same mouth, grown about its origin."""
    grown = coefficients.copy()
    grown[:, SHIFT] = factor * (prior.centres + coefficients[:, SHIFT]) - prior.centres
    grown[:, SIZE] += np.log(factor)
    return grown


def loosened(belief: Belief, shape: Shape) -> Belief:
    """Heavy tails: a tooth that is already far out of line is allowed as much spread as it shows."""
    pull = belief.precision @ (shape.coefficients.ravel() - belief.mean)
    columns, spreads = [], []
    for slot in range(len(TEETH)):
        pose = slot * PER_TOOTH + np.arange(SIZE + 1)
        spread = np.linalg.inv(belief.precision[np.ix_(pose, pose)])
        if (excess := pull[pose] @ spread @ pull[pose] / USUAL_DEPARTURE - 1) > 0:
            columns += list(pose)
            spreads.append(excess * spread)
    if not columns:
        return belief
    rows = belief.precision[columns]
    inner = np.linalg.inv(block_diag(*spreads)) + rows[:, columns]
    return Belief(belief.mean, belief.precision - rows.T @ solved(inner, rows))


def _drift_modes(shape: Shape) -> Array:
    """The teeth behind a missing one may have moved along the arch into its place; from both sides, at the midline."""
    centres, modes = shape.prior.centres, np.zeros((len(TEETH), len(TEETH), PER_TOOTH))
    for gone in set(TEETH) - set(shape.present):
        arch = ARCH[row_of(gone)]
        for i, fdi in enumerate(arch):
            if fdi != gone and (place_of(gone) == 1 or gone < fdi < gone - place_of(gone) + 8):
                towards = arch[i + 1 if i < arch.index(gone) else i - 1]
                share = 0.5 if place_of(gone) == 1 else 1
                modes[INDEX[gone], INDEX[fdi], SHIFT] = share * unit(centres[INDEX[towards]] - centres[INDEX[fdi]])
    return modes.reshape(len(TEETH), -1)
