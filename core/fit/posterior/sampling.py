"""The fit's posterior, as a density to sample.

It has every term of the solver, over the teeth and all cameras, with the matches and Jacobians of the solver's last
step. Outlines and contacts keep their true losses, which the solver only approximates by weights: heavy tails, lips
that a tooth need only reach, and neighbours that may part but not overlap.
"""

from collections.abc import Iterator

import numpy as np

from ...model.uncertainty import Mixing, Uncertainty
from ...runtime.progress import Progress, silent
from ...solve.least_squares import stack
from ...solve.metropolis import NO_TAIL, Losses, Target, sample
from ...solve.robust import cauchy_weight
from .. import terms
from ..draft import Draft
from ..solver import RefineOptions, all_residuals, joint_equations
from ..terms import TEETH_SIZE, gap_residual, outline_residuals, outline_weights, wanted_contacts
from . import confidence

MOST_SWEEPS = 4500
WITHIN_REACH_MM = 1.5
"""A tooth that goes on farther than this behind a lip will not fall short of it."""


def posterior(draft: Draft, options: RefineOptions) -> Target:
    """Return the density of steps from the draft, over the teeth's parameters and then each view's."""
    equations = joint_equations(all_residuals(draft.views, draft.shape, options), len(draft.views))
    equations.add(draft.belief.linearised(draft.shape.coefficients))
    size = len(equations.gradient)
    losses = Losses.joined([*_outline_losses(draft, options.tolerance_mm, size), *_contact_losses(draft, size)])
    return Target(equations - losses.equations(losses.reweighted()), losses)


def sampled_uncertainty(
    draft: Draft, options: RefineOptions, most_sweeps: int = MOST_SWEEPS, seed: int = 0, progress: Progress = silent
) -> tuple[Uncertainty | None, Mixing]:
    """Return the samples' spread about the fitted teeth, or None if the chains do not mix; and their diagnostics."""
    steps, mixing = sample(posterior(draft, options), most_sweeps, seed, progress)
    if steps is None:
        return None, mixing
    teeth = steps[:, :TEETH_SIZE]
    return confidence.uncertainty_under(teeth.T @ teeth / len(steps), draft.shape), mixing


def _outline_losses(draft: Draft, tolerance_mm: float, size: int) -> Iterator[Losses]:
    for index, view in enumerate(draft.views):
        matches = view.match(draft.shape)
        weights = outline_weights(view, draft.shape, matches, tolerance_mm)
        weights /= cauchy_weight(matches.excess_mm, tolerance_mm)
        reached = ~matches.active & (matches.excess_mm > 0) & (matches.excess_mm < WITHIN_REACH_MM)
        weights[reached] = np.median(weights[matches.active]) if matches.active.any() else 0
        used = np.flatnonzero(weights)
        used = used[np.argsort(matches.outline.slot[used], kind="stable")]
        sides = np.array([weights, np.where(matches.own, weights, 0)])[:, used]
        in_mm = stack(outline_residuals(index, view.pose, matches, np.sign(weights), draft.shape), size)
        yield Losses(*in_mm, sides, np.full_like(sides, tolerance_mm))


def _contact_losses(draft: Draft, size: int) -> Iterator[Losses]:
    for contact, overlap_mm, gap_mm in wanted_contacts(draft.shape):
        weights = np.array([[1 / overlap_mm], [1 / gap_mm if gap_mm else 0]])
        tails = np.array([[NO_TAIL], [terms.BITE.gap_tail * gap_mm if gap_mm else NO_TAIL]])
        yield Losses(*stack([gap_residual(draft.shape, contact, 1)], size), weights, tails)
