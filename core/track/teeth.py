"""What the teeth in one frame say of its state, given roughly where they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..fit import resume
from ..fit.confidence import confidence_of
from ..fit.contours import Contours
from ..fit.matching import match
from ..fit.shape import IS_LOWER, Shape
from ..fit.terms import cauchy, outline_error_mm, outline_rows
from ..geometry.arrays import Array
from ..model import template
from ..model.mouth import Mouth
from ..model.prior import load_prior
from .bite import RESHAPED
from .lips import by_lips
from .mattes import matte_near
from .state import UNSAID, Bound, Gaussian, Pinhole, least_squares, spreads, view_slopes

FEWEST_POINTS = 16
WORST_MISFIT_MM, WORST_MISFIT_PX = 0.55, 0.8
"""Teeth count as seen with this many points on their own edges, which miss by no more than this."""
SURPRISE = (0.5, 1.0, 0.002, (5.0, 0.1, 0.5))
"""Flow can be sure and wrong, above all on the chin, so teeth are sought this much more widely."""
ASTRAY, MANY_TEETH = (12.0, 8.0, 0.05, (8.0, 0.1, 0.5)), 6
"""And this much, if that fails though so many teeth show."""
LIP_JUMP_MM = 2.0
"""How far the chin may have misled, when a lip says so."""
TOLERANCES_MM = (3.0, 0.6, 0.3, 0.3)
REMATCH = (1.5, 0.3, 0.015, (0.4, 1.0, 0.3))
"""A step for each tolerance. Matching is slow, and is done again only once the state has moved by this much."""
BIAS = ((3.0, 2.0, 0.4), 0.05, 0.035, (0.05, 1.0, 0.1))
"""As lips come and go, a mouth that is slightly wrong seems to turn and to change in size by this much."""


@dataclass(frozen=True, eq=False)
class Sight:
    """What the mouth `said` of the state, the `belief` after that, and a `confidence` that is 0 unless teeth fitted."""

    said: Gaussian
    belief: Gaussian
    confidence: float
    both_rows: bool = False
    bound: Bound | None = None


def shape_of(mouth: Mouth) -> Shape:
    """Any teeth that have the template's vertices, however they were made."""
    prior = load_prior()
    if odd := [fdi for fdi, tooth in mouth.teeth.items() if len(tooth.vertices) != template.VERTEX_COUNT]:
        raise InputError(f"tooth {odd[0]}: {RESHAPED}")
    return resume.shape_of(mouth.tooth_vertices, prior.mean(), prior)


def sight(pixels: Array, camera: Pinhole, shape: Shape, expected: Gaussian) -> Sight:
    """Teeth are sought near where they are `expected`, and then, if many show, much more widely."""
    near, far = (expected.blurred(spreads(expected.mean, *doubt)) for doubt in (SURPRISE, ASTRAY))
    matte, contours = matte_near(pixels, camera, shape, near)
    seen = None
    if contours and np.count_nonzero(~contours.hidden) >= FEWEST_POINTS:
        seen = _fitted(contours, camera, shape, near, TOLERANCES_MM)
        if not seen and len(contours.teeth) >= MANY_TEETH:
            seen = _fitted(contours, camera, shape, far, (9, 5, *TOLERANCES_MM))
    if seen and seen.both_rows:
        return seen
    seen = seen or Sight(UNSAID, expected, 0.0)
    lips, bound = by_lips(pixels, matte, camera, shape, seen.belief.mean)
    belief = seen.belief * lips
    belief = (
        belief.blurred(spreads(belief.mean, 0, 0, 0, (LIP_JUMP_MM, 0, 0))) * bound.at(belief.mean) if bound else belief
    )
    return Sight(lips * seen.said, belief, seen.confidence, bound=bound)


def _fitted(
    contours: Contours, camera: Pinhole, shape: Shape, expected: Gaussian, tolerances_mm: Sequence[float]
) -> Sight | None:
    belief, matched = expected, None
    for tolerance_mm in tolerances_mm:
        if matched is None or (np.abs(belief.mean - matched) > spreads(matched, *REMATCH)).any():
            matched, pose = belief.mean, camera.pose(belief.mean)
            found = match(contours, shape, pose)
            slopes = next(outline_rows(0, pose, found, np.ones(len(found.own)), None)).slopes
            slopes *= (found.excess_mm != 0)[:, None]
        matches = replace(found, excess_mm=found.excess_mm + slopes @ (view_slopes(matched) @ (belief.mean - matched)))
        weights = matches.active * cauchy(matches.miss_mm, tolerance_mm) / outline_error_mm(contours, pose.px_per_mm)
        said = least_squares(matched, slopes * weights[:, None], found.excess_mm * weights)
        said = said.blurred(spreads(matched, *BIAS))
        belief = expected * said
    if matches.misfit_mm > np.hypot(WORST_MISFIT_MM, WORST_MISFIT_PX / pose.px_per_mm):
        return None
    confidence = confidence_of(np.hypot(matches.misfit_mm, 2 / np.sqrt(1 + matches.own.sum())))
    lower = np.count_nonzero(matches.own & IS_LOWER[matches.outline.slot] & (matches.miss_mm < WORST_MISFIT_MM))
    return Sight(said, belief, confidence, both_rows=lower >= FEWEST_POINTS)
