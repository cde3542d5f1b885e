"""The readings of one photo that are worth weighing, each with what it costs by itself."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...model.corrections import ViewHints
from ...model.hints import Hints
from .. import vacancy
from ..constraints.pins import pins_of
from ..initialise import first_guess
from ..shape import IS_LOWER, SLOT, Shape
from ..view import Evidence, PosedView
from .agreement import Testimony, testimony_of
from .census import SETTINGS as CENSUS
from .readings import closed_up, erased, mirrored, renumberings, turned_reading


@dataclass(frozen=True)
class CandidateSettings:
    """Costs are negative log probabilities."""

    noise_share: float = 0.25  # Another reading must save this share of the first's cost, as a poor photo suits all.
    renumbered: float = 4.0  # Of the detector's having numbered a whole row wrongly.
    other_incisor: float = 1.0  # Of a gap among the lower front teeth being a central incisor's, and not as numbered.
    mirrored: float = 10.0  # Of a mirrored view from the front or the side, which a symmetric mouth suits well.
    mirrored_arch: float = 0.7  # Of the biting surfaces' having been taken through a mirror.
    suspect_mm: float = 0.22  # A photo that its own teeth miss by less than this is numbered rightly.
    worst_misfit_mm: float = 0.5  # A reading that they miss by more than this is no row of teeth,
    worst_misfit_px: float = 0.5  # unless the photo is so small that this is more.
    rivals: int = 2  # This many other numberings are fitted, of those that suit the mean teeth best.
    pin_mm: float = 4.0  # A pin that is farther than this from its point says that the numbers are wrong,
    cost_per_pin_mm: float = 20.0  # at this cost for each mm more.


SETTINGS = CandidateSettings()


@dataclass(frozen=True, eq=False)
class Candidate:
    """One reading of a photo. If it is `flipped`, its testimony and its view are still to be mirrored."""

    testimony: Testimony
    cost: float
    flipped: bool = False

    @property
    def view(self) -> PosedView:
        return self.testimony.view


def candidates_of(evidence: Evidence, mean: Shape, hints: Hints, may_flip: bool) -> list[Candidate]:
    """Return those readings that fit a row of teeth, and if it `may_flip`, their mirror images."""
    may_flip &= not evidence.mount and evidence.photo.name not in {*hints.mirrored, *hints.unmirrored}
    marked, found = hints.view(evidence.photo.name), []
    # An artist's numbers keep their sides in a mirror, and so do a known mouth's teeth. Then a flip needs its own fit.
    has_sides = evidence.observation.drawn or not mean.prior.is_symmetric
    for reading in (evidence, mirrored(evidence)) if may_flip and has_sides else (evidence,):
        for testimony, cost in _testimonies(reading, mean, hints):
            view, shape = testimony.view, testimony.shape
            if reading is not evidence:
                is_usual = view.pose.is_occlusal and not evidence.observation.drawn
                cost += SETTINGS.mirrored_arch if is_usual else SETTINGS.mirrored
            if _is_row(view, shape):
                cost += CENSUS.outline_weight * testimony.cost + _pin_cost(view, shape, marked)
                cost += vacancy.SETTINGS.cost * bool(vacancy.stray_teeth(view, shape))
                found.append(Candidate(replace(testimony, shape=mean), cost))
    return found + [replace(each, flipped=True) for each in found if may_flip and not has_sides]


def _testimonies(evidence: Evidence, mean: Shape, hints: Hints) -> Iterator[tuple[Testimony, float]]:
    """Yield the first reading, and others where there is cause to doubt it, each with its cost before any fit."""

    def of(reading: Evidence) -> Testimony:
        return testimony_of(first_guess(reading, mean), mean.prior)

    marked, guess = hints.view(evidence.photo.name), first_guess(evidence, mean)
    yield (first := testimony_of(guess, mean.prior)), 0.0
    if evidence.observation.drawn:
        return
    margin = SETTINGS.noise_share * CENSUS.outline_weight * first.cost
    if turned := turned_reading(evidence, hints):
        # The two mattes have outlines of different lengths, and a shorter one is not better for that.
        rival, longer = of(turned), len(evidence.found.points) / len(turned.found.points)
        yield replace(rival, cost=longer * rival.cost), evidence.observation.upright_odds + margin
    if stray := vacancy.stray_teeth(first.view, first.shape):
        yield of(erased(evidence, stray)), 0.0
    for reading in (closed_up(evidence, [incisor]) for incisor in (31, 41)):
        if (reading.numbers != evidence.numbers).any():
            yield testimony_of(replace(first.view, evidence=reading), mean.prior), SETTINGS.other_incisor
    if first.view.match(first.shape).misfit_mm > SETTINGS.suspect_mm or _pin_cost(first.view, first.shape, marked):
        views = [guess, *(first_guess(reading, mean) for reading in renumberings(evidence))]
        views.sort(key=lambda view: view.match(mean).misfit_mm + _pin_cost(view, mean, marked))
        for view in views[: min(views.index(guess), SETTINGS.rivals)]:
            yield testimony_of(view, mean.prior), SETTINGS.renumbered + margin


def _pin_cost(view: PosedView, shape: Shape, marked: ViewHints) -> float:
    """Pins on a row that has no outline say only where the jaw is, unless there are no others."""
    if not marked.pins:
        return 0.0
    pins = pins_of(marked.pins, view.evidence.ideal)
    shown = np.isin(IS_LOWER[pins.slot], IS_LOWER[SLOT[view.contours.teeth]])
    excess_mm = np.maximum(np.linalg.norm(pins.miss_mm(shape, view.pose), axis=1) - SETTINGS.pin_mm, 0)
    return SETTINGS.cost_per_pin_mm * float(excess_mm @ (shown | ~shown.any()))


def _is_row(view: PosedView, shape: Shape) -> bool:
    """Return whether the whole photo or its median tooth fits tolerably. A few teeth may be broken."""
    matches, tooth = view.match(shape), view.contours.tooth
    own = [matches.miss_mm[(tooth == fdi) & matches.active] for fdi in view.contours.teeth]
    median_mm = float(np.median([miss.mean() if len(miss) else np.inf for miss in own]))
    return min(matches.misfit_mm, median_mm) < np.hypot(
        SETTINGS.worst_misfit_mm, SETTINGS.worst_misfit_px / view.pose.px_per_mm
    )
