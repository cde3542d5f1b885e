"""A coarse fit: quick enough to make again whenever the photos are read another way."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..model.numbers import TEETH
from ..model.prior import Prior
from .absence import closed_spaces, seen_teeth, skipped
from .belief import Belief, first_belief
from .matching import match
from .shape import Shape
from .shot import Shot
from .solver import Stage, refine
from .terms import outline_cost

COARSE = (Stage(3, 80, 1.0, contact=False), Stage(2, 12, 0.7), Stage(3, 2.5, 0.5))
"""Stiff and wary at first, so that a tooth which the detector cut wrongly cannot drag its row along."""


@dataclass(frozen=True, eq=False)
class Draft:
    shots: list[Shot]
    shape: Shape
    belief: Belief

    @cached_property
    def cost(self) -> float:
        """The negative log posterior of the outlines and the teeth."""
        tolerance_mm = COARSE[-1].tolerance_mm
        outlines = (outline_cost(s, match(s.contours, self.shape, s.pose), tolerance_mm) for s in self.shots)
        return sum(outlines) + self.belief.cost(self.shape)


def drafted(shots: Sequence[Shot], prior: Prior, missing: Collection[int]) -> Draft:
    """From the mean teeth, less those `missing` and those that the photos' numbers pass over."""
    mean = Shape(prior, prior.mean(), TEETH)
    shape = mean.lacking({*missing, *skipped(shots, mean) - seen_teeth(shots)})
    belief = first_belief(shape, closed_spaces(shots, shape))
    shape = replace(shape, coefficients=belief.mean.reshape(len(TEETH), -1))
    for stage in COARSE:
        shots, shape = refine(shots, shape, belief, stage)
    return Draft(list(shots), shape, belief)
