"""The fit's posterior, as a density to sample.

It has every term of the solver, over the teeth and all cameras, with the matches and slopes of the solver's last step.
Outlines and contacts keep their true losses, which the solver only approximates by weights: heavy tails, lips that a
tooth need only reach, and neighbours that may part but not overlap. An outline's points are tempered as in the fit,
by `outline_error_mm`.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from ..geometry.arrays import Array
from ..model.uncertainty import Mixing, Uncertainty
from ..runtime.progress import Progress, silent
from ..solve.metropolis import NO_TAIL, Losses, Target, joined, sample
from .confidence import uncertainty_under
from .draft import Draft
from .matching import match
from .solver import Stage, linearised
from .terms import GAP_TAIL, TEETH_SIZE, Rows, cauchy, gap_rows, outline_rows, outline_weights, wanted_contacts

MOST_SWEEPS = 4500
WITHIN_REACH_MM = 1.5
"""A tooth that goes on farther than this behind a lip will not fall short of it."""


def posterior(draft: Draft, stage: Stage) -> Target:
    """Over steps from the draft: the teeth's parameters, then each view's."""
    hessian, gradient = linearised(draft.shots, draft.shape, stage)
    hessian[:TEETH_SIZE, :TEETH_SIZE] += draft.belief.precision
    gradient[:TEETH_SIZE] += draft.belief.precision @ (draft.shape.coefficients.ravel() - draft.belief.mean)
    losses = joined([*_outline_losses(draft, stage, len(gradient)), *_contact_losses(draft, len(gradient))])
    approximated = losses.normal_equations(losses.reweighted())
    return Target(hessian - approximated[0], gradient - approximated[1], losses)


def sampled_uncertainty(
    draft: Draft, stage: Stage, most_sweeps: int = MOST_SWEEPS, seed: int = 0, progress: Progress = silent
) -> tuple[Uncertainty | None, Mixing]:
    """From the samples' spread about the fitted teeth, or None if the chains do not mix; and how they fared."""
    steps, mixing = sample(posterior(draft, stage), most_sweeps, seed, progress)
    if steps is None:
        return None, mixing
    return uncertainty_under(steps[:, :TEETH_SIZE].T @ steps[:, :TEETH_SIZE] / len(steps), draft.shape), mixing


def stacked(terms: Iterable[Rows], size: int) -> tuple[sparse.csr_array, Array]:
    """The slopes (n, size) and residuals (n,) of all these rows."""
    slopes, residuals = [sparse.csr_array((0, size))], [np.zeros(0)]
    for rows in terms:
        count, width = rows.slopes.shape
        entries = rows.slopes.ravel(), np.tile(rows.columns, count), width * np.arange(count + 1)
        slopes.append(sparse.csr_array(entries, (count, size)))
        residuals.append(rows.residuals)
    return sparse.vstack(slopes, "csr"), np.concatenate(residuals)


def _outline_losses(draft: Draft, stage: Stage, size: int) -> Iterator[Losses]:
    for view, shot in enumerate(draft.shots):
        matches = match(shot.contours, draft.shape, shot.pose)
        weights = outline_weights(shot, draft.shape, matches, stage.tolerance_mm)
        weights = weights / cauchy(matches.excess_mm, stage.tolerance_mm)
        reached = ~matches.active & (matches.excess_mm > 0) & (matches.excess_mm < WITHIN_REACH_MM)
        weights[reached] = np.median(weights[matches.active]) if matches.active.any() else 0
        used = np.flatnonzero(weights)
        used = used[np.argsort(matches.outline.slot[used], kind="stable")]
        sides = np.array([weights, weights * matches.own])[:, used]
        in_mm = stacked(outline_rows(view, shot.pose, matches, np.sign(weights), draft.shape), size)
        yield Losses(*in_mm, sides, np.full_like(sides, stage.tolerance_mm))


def _contact_losses(draft: Draft, size: int) -> Iterator[Losses]:
    for contact, overlap_mm, gap_mm in wanted_contacts(draft.shape):
        weights = np.array([[1 / overlap_mm], [1 / gap_mm if gap_mm else 0]])
        tails = np.array([[NO_TAIL], [GAP_TAIL * gap_mm if gap_mm else NO_TAIL]])
        yield Losses(*stacked([gap_rows(draft.shape, contact, 1)], size), weights, tails)
