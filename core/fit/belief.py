"""The prior as the fit uses it: a Gaussian over the flattened coefficients, adapted to one mouth."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from ..geometry.arrays import Array, unit
from ..model.numbers import ARCH, TEETH, place_of, row_of
from ..model.prior import INDEX, PER_TOOTH, SHIFT, SIZE, Coefficients, Prior
from ..solve.gaussian import Gaussian
from ..solve.linear import invert_spd, solve_spd
from .shape import Shape


@dataclass(frozen=True)
class BeliefSettings:
    drift_sd_mm: float = 3.0  # It is only roughly known how far the teeth behind a gap have moved into it.
    log_size_sd: float = 0.002  # Photos give no size. Left free it shrinks, as that shrinks every irregularity too.
    usual_departure: float = 3.0  # A usual tooth's squared Mahalanobis distance from the pose that the rest predict.


SETTINGS = BeliefSettings()


def first_belief(shape: Shape, closed_mm: Mapping[int, float]) -> Gaussian:
    """Return the prior for a mouth of the usual size that has these teeth, and whose gaps have closed this far."""
    prior, drift = shape.prior, _drift_modes(shape)
    precision = invert_spd(prior.covariance + SETTINGS.drift_sd_mm**2 * drift.T @ drift)
    size = prior.mean()
    size[:, SIZE] = 1 / (len(TEETH) * SETTINGS.log_size_sd)
    mean = prior.mean().ravel() + np.array([closed_mm.get(fdi, 0) for fdi in TEETH]) @ drift
    return Gaussian(mean, precision + np.outer(size, size))


def resized(coefficients: Coefficients, factor: float, prior: Prior) -> Coefficients:
    """Return the coefficients of the same mouth, scaled about its origin."""
    grown = coefficients.copy()
    grown[:, SHIFT] = factor * (prior.centres + coefficients[:, SHIFT]) - prior.centres
    grown[:, SIZE] += np.log(factor)
    return grown


def with_heavy_tails(belief: Gaussian, shape: Shape) -> Gaussian:
    """Widen the belief for each tooth that is already far out of line, by as much as it departs."""
    gradient = belief.linearised(shape.coefficients).gradient
    columns, spreads = [], []
    for slot in range(len(TEETH)):
        pose = slot * PER_TOOTH + np.arange(SIZE + 1)
        spread = np.linalg.inv(belief.precision[np.ix_(pose, pose)])
        if (excess := gradient[pose] @ spread @ gradient[pose] / SETTINGS.usual_departure - 1) > 0:
            columns += list(pose)
            spreads.append(excess * spread)
    if not columns:
        return belief
    # Woodbury's identity adds the spreads to the covariance without inverting it.
    rows = belief.precision[columns]
    inner = np.linalg.inv(block_diag(*spreads)) + rows[:, columns]
    return Gaussian(belief.mean, belief.precision - rows.T @ solve_spd(inner, rows))


def _drift_modes(shape: Shape) -> Array:
    """Return, for each missing tooth, the motion of those behind it into its place. At the midline both sides move."""
    centres, modes = shape.prior.centres, np.zeros((len(TEETH), len(TEETH), PER_TOOTH))
    for gone in set(TEETH) - set(shape.present):
        arch = ARCH[row_of(gone)]
        for i, fdi in enumerate(arch):
            if fdi != gone and (place_of(gone) == 1 or gone < fdi < gone - place_of(gone) + 8):
                towards = arch[i + 1 if i < arch.index(gone) else i - 1]
                share = 0.5 if place_of(gone) == 1 else 1
                modes[INDEX[gone], INDEX[fdi], SHIFT] = share * unit(centres[INDEX[towards]] - centres[INDEX[fdi]])
    return modes.reshape(len(TEETH), -1)
