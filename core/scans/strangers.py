"""Whether a photo shows the teeth of a scan, or someone else's."""

from collections.abc import Collection, Iterator
from functools import cached_property

from ..detect.matte import UNKNOWN
from ..detect.observation import Observation
from ..fit.belief import first_belief
from ..fit.initialise import first_guess
from ..fit.numbering.readings import closed_up, first_reading, mirrored, renumberings, turned_reading, without
from ..fit.refusals import KEEP
from ..fit.shape import Shape
from ..fit.solver import RefineOptions, refine
from ..fit.terms import outline_cost
from ..fit.view import Evidence
from ..model.hints import Hints
from ..model.numbers import TEETH
from ..model.prior import load_prior
from ..solve.gaussian import Gaussian
from .bite import loose_bite

STRANGER = f"its teeth are not those of the scan, so it may show someone else; {KEEP}"
FEWEST_TEETH = 4
"""Fewer scanned teeth than this tell nobody apart."""
STEPS = (
    RefineOptions(steps=2, stiffness=1, tolerance_mm=1.0, contact=False),
    RefineOptions(steps=4, stiffness=1, tolerance_mm=0.5, contact=False, stride=1.3),
)
OWN_MISFIT_MM = 0.22
"""A photo that the scan's teeth miss by less than this is the person's own."""
OWN_FACTOR, OWN_MARGIN = 2.2, 25.0
"""So is a poorer one, if they cost at most this many times what teeth that are free to suit it cost, and this more."""


class Likeness:
    """Compares photos with the `scanned` teeth of a `known` mouth, whose prior has them as its mean."""

    def __init__(self, known: Shape, scanned: Collection[int], hints: Hints) -> None:
        self._known, self._hints = known, hints
        self._belief = loose_bite(known.prior, known.prior.covariance)
        self._missing = set(TEETH) - set(known.present)
        self._unscanned = dict.fromkeys(set(known.present) - set(scanned), UNKNOWN)

    def screened(self, seen: Observation) -> Observation:
        """Return the observation, without its matte if it is a stranger's. One that the artist has marked is not."""
        evidence = None if self._hints.view(seen.photo.name) else first_reading(seen, self._hints, {})
        return Observation(seen.photo, None, STRANGER) if evidence and self._is_stranger(evidence) else seen

    def _is_stranger(self, evidence: Evidence) -> bool:
        """Return whether the scan misses the outlines however the photo is read."""
        if len((compared := evidence.renumbered(self._unscanned)).contours.teeth) < FEWEST_TEETH:
            return False
        allowed = None
        for reading in self._readings(evidence):
            cost, misfit_mm = _fitted(reading, self._known, self._belief)
            if misfit_mm < OWN_MISFIT_MM:
                return False
            allowed = allowed or OWN_FACTOR * _fitted(compared, *self._anyone)[0] + OWN_MARGIN
            if cost < allowed:
                return False
        return allowed is not None

    def _readings(self, first: Evidence) -> Iterator[Evidence]:
        """Yield the detector's reading first, and then those that would mend its usual mistakes."""
        sides = [first, mirrored(first)]
        readings = sides + [closed_up(each, self._missing) for each in sides if self._missing]
        if not first.observation.drawn:
            readings += filter(None, [turned_reading(first, self._hints), *renumberings(first)])
        for reading in readings:
            compared = without(reading, self._missing).renumbered(self._unscanned)
            if len(compared.contours.teeth) >= FEWEST_TEETH:
                yield compared

    @cached_property
    def _anyone(self) -> tuple[Shape, Gaussian]:
        mean = Shape(prior := load_prior(), prior.mean(), TEETH)
        return mean, first_belief(mean, {})


def _fitted(evidence: Evidence, shape: Shape, belief: Gaussian) -> tuple[float, float]:
    """Return the cost of the teeth that suit one photo best under a belief, and by how many mm they miss it."""
    view = first_guess(evidence, shape)
    for options in STEPS:
        (view,), shape = refine([view], shape, belief, options)
    cost = outline_cost(view, shape, STEPS[-1].tolerance_mm) + belief.cost(shape.coefficients)
    return cost, view.match(shape).misfit_mm
