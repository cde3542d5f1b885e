"""A coarse fit, which is quick enough to make again whenever the photos are numbered another way."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..model.numbers import TEETH
from ..model.prior import Prior
from ..solve.gaussian import Gaussian
from .belief import first_belief
from .numbering.absence import closed_spaces, seen_teeth, skipped_teeth
from .shape import Shape
from .solver import RefineOptions, refine
from .terms import outline_cost
from .view import PosedView

COARSE = (
    RefineOptions(steps=3, stiffness=80, tolerance_mm=1.0, contact=False),
    RefineOptions(steps=2, stiffness=12, tolerance_mm=0.7),
    RefineOptions(steps=3, stiffness=2.5, tolerance_mm=0.5),
)
"""The prior is stiff at first, so that a tooth which the detector cut wrongly cannot drag its row along."""


@dataclass(frozen=True, eq=False)
class Draft:
    """The solver's whole state: the views, the teeth, and the prior over the teeth."""

    views: list[PosedView]
    shape: Shape
    belief: Gaussian

    @cached_property
    def cost(self) -> float:
        """The negative log posterior of the outlines and the teeth."""
        outlines = sum(outline_cost(view, self.shape, COARSE[-1].tolerance_mm) for view in self.views)
        return outlines + self.belief.cost(self.shape.coefficients)


def make_draft(views: Sequence[PosedView], prior: Prior, missing: Collection[int]) -> Draft:
    """Start from the mean teeth, leaving out those that are `missing` and those that the photos' numbers skip."""
    mean = Shape(prior, prior.mean(), TEETH)
    shape = mean.lacking({*missing, *skipped_teeth(views, mean) - seen_teeth(views)})
    belief = first_belief(shape, closed_spaces(views, shape))
    shape = shape.at(belief.mean)
    for options in COARSE:
        views, shape = refine(views, shape, belief, options)
    return Draft(list(views), shape, belief)
