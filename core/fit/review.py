"""Each photo, checked against all the others: is it numbered rightly, is it mirrored, and is it the same person?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..detect.matte import UNKNOWN
from ..model.hints import Hints
from ..model.numbers import ARCH, ROWS, TEETH, Row, partner, row_of
from .absence import without
from .guess import first_guess
from .matching import match
from .shape import Shape
from .shot import Evidence, Shot
from .solver import Belief, Stage, information, refine, solved
from .terms import outline_cost

TRIAL = Stage(3, 1, 0.5, contact=False)


@dataclass(frozen=True, eq=False)
class Trial:
    shot: Shot
    cost: float


def trial(shot: Shot, shape: Shape, belief: Belief) -> Trial:
    """How badly one photo sits with a belief, once the teeth have met it halfway."""
    (shot,), shape = refine([shot], shape, belief, TRIAL)
    matches = match(shot.contours, shape, shot.pose)
    share = len(shot.contours.points) / len(shot.evidence.found.points)
    return Trial(shot, (outline_cost(shot, matches, TRIAL.tolerance_mm) + belief.cost(shape)) / share)


def beliefs_without_each(shots: Sequence[Shot], shape: Shape, prior: Belief) -> Iterator[tuple[Belief, Shape]]:
    """Per photo: what all the others say of the teeth, and the teeth that they would have made."""
    hessian, gradient = information([], shape, replace(TRIAL, contact=True))
    here = shape.coefficients.ravel()
    hessian, gradient = hessian + prior.precision, gradient + prior.precision @ (here - prior.mean)
    for shot in shots:
        own = information([shot], shape, TRIAL)
        hessian, gradient = hessian + own[0], gradient + own[1]
    for shot in shots:
        own = information([shot], shape, TRIAL)
        mean = here - solved(hessian - own[0], gradient - own[1])
        yield Belief(mean, hessian - own[0]), replace(shape, coefficients=mean.reshape(len(TEETH), -1))


def mirrored(evidence: Evidence) -> Evidence:
    """The detector cannot tell a mirror, so its left is then the person's right. An artist's numbers stand."""
    flipped = replace(evidence, mirrored=not evidence.mirrored)
    return flipped if evidence.observation.drawn else flipped.renumbered({fdi: partner(fdi) for fdi in TEETH})


def shifted(evidence: Evidence, rows: Sequence[Row], step: int) -> Evidence:
    padded = {row: (UNKNOWN, *ARCH[row], UNKNOWN) for row in rows}
    return evidence.renumbered({fdi: padded[row][i + 1 + step] for row in rows for i, fdi in enumerate(ARCH[row])})


def other_row(evidence: Evidence) -> Evidence:
    """One row turned upside down looks like the other."""
    return evidence.renumbered({fdi: fdi + 20 if fdi < 30 else fdi - 20 for fdi in TEETH})
