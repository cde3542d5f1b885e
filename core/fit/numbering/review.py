"""Check each photo against all the others: is it numbered rightly, is it mirrored, and is it the same person?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest

import numpy as np

from ...model.hints import Hints
from ...solve.gaussian import Gaussian
from ...solve.least_squares import NormalEquations
from ..constraints.rig import off_rig_views
from ..draft import Draft, make_draft
from ..initialise import first_guess
from ..refusals import OFF_RIG, Reasons, no_row, stranger
from ..shape import Shape
from ..solver import RefineOptions, all_residuals, joint_equations, place, refine
from ..terms import TEETH_SIZE, contact_residuals, outline_cost
from ..view import PosedView
from .readings import mirrorings, renumberings

TRIAL = (
    RefineOptions(steps=2, stiffness=4, tolerance_mm=1.2, contact=False),
    RefineOptions(steps=3, stiffness=1, tolerance_mm=0.5, contact=False),
)
"""The short fit by which one reading of a photo is costed."""


@dataclass(frozen=True)
class ReviewSettings:
    rounds: int = 4  # A wrong photo casts doubt on the rest, so only a few are changed in each round:
    one_in: int = 5  # one in this many is renumbered, or half as many are rejected.
    tolerances_mm: tuple[float, ...] = (1.5, 1.0, 1.0)  # The schedule on which a photo settles on the others' teeth.
    suspect_mm: float = 0.35  # A photo that misses those teeth by less than this is numbered rightly.
    rivals: int = 2  # This many other readings of a photo are costed, since a trial is slow.
    cost_share: float = 0.65  # Another reading must cut the cost to this share of the detector's,
    cost_margin: float = 8.0  # and then by this much, to replace it.
    stranger_mm: float = 0.38  # A photo of someone else misses by at least this much,
    stranger_score: float = 2.1  # has at least this outlier score,
    stranger_ratio: float = 1.7  # and scores this many times as high as the other photos do.
    worst_misfit_mm: float = 0.5  # A photo that the draft misses by more than this shows no row of teeth.


SETTINGS = ReviewSettings()


def review(draft: Draft, hints: Hints, reasons: Reasons) -> Draft:
    """Make the draft again while a photo needs reading another way or leaving out. Add to `reasons` why it is."""

    def again(views: list[PosedView]) -> Draft:
        return make_draft(views, draft.shape.prior, hints.missing)

    for _ in range(SETTINGS.rounds):
        views, most = draft.views, -(-len(draft.views) // SETTINGS.one_in)
        verdicts = list(zip(views, [_verdict(check, hints, draft) for check in _leave_one_out(draft)], strict=True))
        if reread := {view: v.better for view, v in nlargest(most, verdicts, lambda pair: pair[1].gain) if v.better}:
            draft = again([reread.get(view, view) for view in views])
            continue
        worst = nlargest(max(1, most // 2), verdicts, lambda pair: pair[1].outlier_score)
        if not (suspects := {view: v.outlier_score for view, v in worst if v.outlier_score}):
            break
        rest = again([view for view in views if view not in suspects])
        # Photos that all agree badly are hard photos, and not strangers'.
        limit = SETTINGS.stranger_ratio * np.median([check.outlier_score(rest) for check in _leave_one_out(rest)])
        if not (strangers := [view for view in suspects if suspects[view] > limit]):
            break
        reasons |= {view.observation: stranger(view.observation) for view in strangers}
        draft = rest if strangers == list(suspects) else again([view for view in views if view not in strangers])
    unfit = {view.observation: "; ".join(OFF_RIG) for view in off_rig_views(draft.views)}
    unfit |= {view.observation: no_row(view.observation) for view in draft.views if _misfits(view, draft.shape)}
    reasons |= unfit
    return again([view for view in draft.views if view.observation not in unfit]) if unfit else draft


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """One `view`, with the posterior that all the others give as its `belief`, and their teeth as its `shape`."""

    view: PosedView
    belief: Gaussian
    shape: Shape

    @cached_property
    def misfit_mm(self) -> float:
        return self.view.match(self.shape).misfit_mm

    @cached_property
    def cost(self) -> float:
        """The negative log posterior, once the teeth have been fitted to this view too."""
        view, shape = self.view, self.shape
        for options in TRIAL:
            (view,), shape = refine([view], shape, self.belief, options)
        return outline_cost(view, shape, TRIAL[-1].tolerance_mm) + self.belief.cost(shape.coefficients)

    def outlier_score(self, draft: Draft) -> float:
        """Return the view's cost among the others over its cost alone, since a hard photo is costly in both."""
        alone = LeaveOneOut(self.view, draft.belief, draft.shape)
        return (self.cost + SETTINGS.cost_margin) / (alone.cost + SETTINGS.cost_margin)


def _leave_one_out(draft: Draft) -> Iterator[LeaveOneOut]:
    """Yield one for each view. A view's equations take 5 MB, so only the residuals of all the views are kept."""
    shape = draft.shape
    residuals = [all_residuals([view], shape, TRIAL[-1]) for view in draft.views]
    total = NormalEquations.of(contact_residuals(shape), TEETH_SIZE)
    total.add(draft.belief.linearised(shape.coefficients))
    for own in residuals:
        total.add(joint_equations(own, 1).marginal(TEETH_SIZE))
    for view, own in zip(draft.views, residuals, strict=True):
        others = total - joint_equations(own, 1).marginal(TEETH_SIZE)
        belief = Gaussian.from_equations(others, shape.coefficients.ravel())
        theirs = shape.at(belief.mean)
        yield LeaveOneOut(place(view, theirs, SETTINGS.tolerances_mm), belief, theirs)


@dataclass(frozen=True, eq=False)
class Verdict:
    """A `better` reading of a photo and the cost that it saves, or else its score if it may show someone else."""

    better: PosedView | None = None
    gain: float = 0.0
    outlier_score: float = 0.0


def _verdict(check: LeaveOneOut, hints: Hints, draft: Draft) -> Verdict:
    """Sift the photo's other readings by a rigid fit, and try the best of them in full."""
    others = len(draft.views) - 1
    readings = list(mirrorings(check.view, hints, others))
    if check.misfit_mm > SETTINGS.suspect_mm:
        readings += renumberings(check.view, hints, others)
    rivals = [replace(check, view=first_guess(reading, check.shape)) for reading in readings]
    rivals = sorted((rival for rival in rivals if rival.misfit_mm < check.misfit_mm), key=lambda rival: rival.misfit_mm)
    best = min(rivals[: SETTINGS.rivals], key=lambda rival: rival.cost, default=None)
    if best and best.cost < SETTINGS.cost_share * check.cost - SETTINGS.cost_margin:
        return Verdict(best.view, check.cost - best.cost)
    score = check.outlier_score(draft) if others > 1 and check.misfit_mm > SETTINGS.stranger_mm else 0.0
    return Verdict(outlier_score=score if score > SETTINGS.stranger_score else 0.0)


def _misfits(view: PosedView, shape: Shape) -> bool:
    """Return whether both the whole photo and its median tooth fit badly. A few teeth may be broken."""
    matches, tooth = view.match(shape), view.contours.tooth
    own = [matches.miss_mm[(tooth == fdi) & matches.active] for fdi in view.contours.teeth]
    median_mm = float(np.median([miss.mean() if len(miss) else np.inf for miss in own]))
    return min(matches.misfit_mm, median_mm) > SETTINGS.worst_misfit_mm
