"""The probability that a view's fit is right, and what to do if that is low."""

import numpy as np
from scipy.special import expit, logit

from ...geometry.arrays import Array
from ..numbering.search import Verdict
from ..refusals import is_frame
from ..shape import SLOT, Shape
from ..vacancy import vacancy_costs
from ..view import PosedView

WEIGHTS = np.array([-1.62, 1.56, -0.42, -0.63, 0.59])
"""A logistic regression on `symptoms`, which `benchmarks.everyone` fits to real photos."""
DOUBTFUL = 0.8
"""A view is doubtful if its confidence is below this."""
RIVAL_DOUBTFUL = 0.15
"""It is also doubtful if it is this likely to be the wrong way round, or someone else's."""

UNCLEAR = (
    "its teeth are hard to number; check the overlay, and if it is wrong, number a tooth in the sidebar or by hints"
)
MAYBE_MIRRORED = (
    "the photos cannot tell whether it is mirrored; set Mirrored in the sidebar, or give --mirrored or --unmirrored"
)
MAYBE_STRANGER = "it may show someone else; remove it, or box its mouth if it is the same person"


def judged(view: PosedView, shape: Shape, verdict: Verdict) -> tuple[float, str | None]:
    """Return a view's confidence, and its doubt if it has one."""
    outlined = float(expit(symptoms(view, shape) @ WEIGHTS)) * (1 - verdict.misnumbered)
    stranger = 0 if is_frame(view.observation) else verdict.stranger
    confidence = outlined * (1 - verdict.mirror_doubt) * (1 - stranger)
    if stranger > RIVAL_DOUBTFUL:
        return confidence, MAYBE_STRANGER
    if outlined < DOUBTFUL:
        return confidence, UNCLEAR
    return confidence, MAYBE_MIRRORED if verdict.mirror_doubt > RIVAL_DOUBTFUL else None


def symptoms(view: PosedView, shape: Shape) -> Array:
    """Return 1, and then logs: the detector's odds, the misfit, the worst vacancy and the teeth shown."""
    certainty = 1.0 if view.observation.drawn or view.evidence.pins else view.observation.certainty
    vacancy = vacancy_costs(view, shape)[SLOT[list(shape.present)]].max()
    misfit_mm, count = view.match(shape).misfit_mm + 0.03, min(len(view.contours.teeth), 12)
    return np.r_[1, logit(np.clip(certainty, 0.05, 0.95)), np.log([misfit_mm, 1 + vacancy, count])]
