"""Each photo, checked against all the others: is it numbered rightly, is it mirrored, and is it the same person?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.linear import solved
from ..model.hints import Hints
from ..model.numbers import TEETH
from .belief import Belief
from .draft import Draft
from .guess import first_guess
from .matching import match
from .readings import mirrorings, renumberings
from .shape import Shape
from .shot import Shot
from .solver import Stage, information, place, refine
from .terms import outline_cost

TRIAL = (Stage(2, 4, 1.2, contact=False), Stage(3, 1, 0.5, contact=False))
SUSPECT_MM = 0.35
"""A photo that misses the teeth made from the others by less than this is numbered rightly."""
BETTER = 0.65
MARGIN = 8.0
"""Another reading must cut the cost to BETTER of the detector's, and then by MARGIN, to replace it."""
STRANGER_MM = 0.38
STRANGE, STRANGER_THAN_REST = 2.1, 1.7
"""A stranger's photo misses by STRANGER_MM, is this strange, and is this many times as strange as the rest are."""


@dataclass(frozen=True, eq=False)
class Hearing:
    """One photo before the `belief` of all the others, and the `shape` that they would have made."""

    shot: Shot
    belief: Belief
    shape: Shape

    @cached_property
    def misfit_mm(self) -> float:
        return match(self.shot.contours, self.shape, self.shot.pose).misfit_mm

    @cached_property
    def cost(self) -> float:
        """The negative log posterior once the teeth have met the photo halfway."""
        shot, shape = self.shot, self.shape
        for stage in TRIAL:
            (shot,), shape = refine([shot], shape, self.belief, stage)
        outlines = outline_cost(shot, match(shot.contours, shape, shot.pose), TRIAL[-1].tolerance_mm)
        return outlines + self.belief.cost(shape)

    def strangeness(self, draft: Draft) -> float:
        """Its cost beside the others over its cost alone, which is high too for a hard photo or an unusual mouth."""
        return (self.cost + MARGIN) / (Hearing(self.shot, draft.belief, draft.shape).cost + MARGIN)


def hearings(draft: Draft) -> Iterator[Hearing]:
    """One at a time, as each holds a large matrix."""
    shots, shape, prior = draft.shots, draft.shape, draft.belief
    hessian, gradient = information([], shape, replace(TRIAL[-1], contact=True))
    here = shape.coefficients.ravel()
    hessian, gradient = hessian + prior.precision, gradient + prior.precision @ (here - prior.mean)
    for shot in shots:
        own = information([shot], shape, TRIAL[-1])
        hessian, gradient = hessian + own[0], gradient + own[1]
    for shot in shots:
        own = information([shot], shape, TRIAL[-1])
        belief = Belief(here - solved(hessian - own[0], gradient - own[1]), hessian - own[0])
        theirs = replace(shape, coefficients=belief.mean.reshape(len(TEETH), -1))
        yield Hearing(place(shot, theirs, (1.5, 1.0, 1.0)), belief, theirs)


@dataclass(frozen=True, eq=False)
class Verdict:
    """A `better` reading of a photo and the cost that it saves; or else how much of an outsider the photo is."""

    better: Shot | None = None
    gain: float = 0.0
    strangeness: float = 0.0


def verdict(hearing: Hearing, hints: Hints, draft: Draft) -> Verdict:
    """Readings are sifted by a rigid fit, and the best two then tried in full."""
    others = len(draft.shots) - 1
    readings = list(mirrorings(hearing.shot, hints, others))
    if hearing.misfit_mm > SUSPECT_MM:
        readings += renumberings(hearing.shot, hints, others)
    rivals = [replace(hearing, shot=first_guess(reading, hearing.shape)) for reading in readings]
    rivals = sorted((rival for rival in rivals if rival.misfit_mm < hearing.misfit_mm), key=lambda r: r.misfit_mm)[:2]
    if rivals and (best := min(rivals, key=lambda rival: rival.cost)).cost < BETTER * hearing.cost - MARGIN:
        return Verdict(best.shot, hearing.cost - best.cost)
    if others > 1 and hearing.misfit_mm > STRANGER_MM and (strangeness := hearing.strangeness(draft)) > STRANGE:
        return Verdict(strangeness=strangeness)
    return Verdict()


def strangeness_limit(draft: Draft) -> float:
    """From photos fitted without the suspects. Photos that all agree badly are hard photos, not strangers'."""
    usual = np.median([hearing.strangeness(draft) for hearing in hearings(draft)])
    return STRANGER_THAN_REST * float(usual)
