"""A coarse fit, which is quick enough to make again whenever the photos are numbered another way."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from scipy.spatial.distance import cdist

from ..model import template
from ..model.contact import neighbours
from ..model.numbers import ARCH, TEETH, place_of, row_of
from ..model.prior import INDEX, Prior
from ..solve.gaussian import Gaussian
from .belief import first_belief
from .shape import Shape
from .solver import RefineOptions, refine
from .terms import outline_cost
from .vacancy import facing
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
    """Start from the mean teeth, leaving out those that are `missing`."""
    shape = Shape(prior, prior.mean(), TEETH).lacking(missing)
    belief = first_belief(shape, closed_spaces(views, shape))
    shape = shape.at(belief.mean)
    for options in COARSE:
        views, shape = refine(views, shape, belief, options)
    return Draft(list(views), shape, belief)


def closed_spaces(views: Sequence[PosedView], shape: Shape) -> dict[int, float]:
    """Return by how many mm each gap is narrower than its absent teeth, in the photo that faces it best."""
    closed = {}
    for a, b in neighbours(shape.present):
        arch = ARCH[row_of(a)]
        between = arch[arch.index(a) + 1 : arch.index(b)]
        showing = [view for view in views if {a, b} <= set(view.contours.teeth)]
        if between and showing:
            view = max(showing, key=lambda view: facing(view, shape)[INDEX[between[0]]])
            usual_mm = cdist(*(shape.vertices[INDEX[fdi], template.IS_CROWN][::5] for fdi in (a, b))).min()
            seen_px = cdist(*(view.contours.points[view.contours.tooth == fdi] for fdi in (a, b))).min()
            closed[max(between, key=place_of)] = max(0, usual_mm - seen_px / view.pose.px_per_mm)
    return closed
