"""Apply the artist's hints to a fit: pins, locks, and teeth that are known to be there.

They come after the photos have been numbered, so that a pin never changes how another photo is numbered.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...detect.observation import Observation
from ...errors import InputError
from ...geometry.arrays import Array
from ...media.colmap import Mount
from ...model.corrections import FEWEST_PINS
from ...model.editing import offsets, slide
from ...model.edits import Edits
from ...model.hints import Hints
from ...model.lock import unpack_tooth
from ...model.numbers import TEETH
from ...model.prior import INDEX, Prior
from ...solve.gaussian import Gaussian
from ...solve.robust import cauchy_weight
from ..draft import Draft
from ..outcome import Fit
from ..refusals import Reasons
from ..shape import IS_LOWER, SLOT, Shape
from ..solver import RefineOptions, refine
from ..terms import tooth_columns
from ..view import PosedView
from .pins import Pins, overruling, pins_of
from .placement import on_pins, placed_by_hand


@dataclass(frozen=True)
class HintSettings:
    lock_sd: float = 1e-4  # How far each coefficient of a locked tooth may move.
    agreed_mm: float = 0.6  # A pin this far from the outlines overrules other photos' too, lest they bend the arch.
    farthest_pin_mm: float = 12.0  # A pin that is a tooth's length from its point cannot correct these outlines.
    worst_pins_mm: float = 2.5  # No one's teeth are this far from the usual ones, on average, through the best camera.
    steps: int = 2  # Detail moves a tooth only a little off its pins.


SETTINGS = HintSettings()

FEW_PINS = f"it has too few pins to be placed by them; set {FEWEST_PINS} or more, on two teeth or more"
WILD_PINS = "its pins do not fit a row of teeth; check their FDI numbers, and whether the photo is mirrored"


def with_hints(
    draft: Draft, observations: Sequence[Observation], hints: Hints, mounts: Mapping[str, Mount], reasons: Reasons
) -> Draft:
    """Put the pins on the views, add a view for each photo that only pins can place, and hold the locked teeth."""
    shape = replace(draft.shape, present=tuple(f for f in TEETH if f in {*draft.shape.present, *known_teeth(hints)}))
    shape = _with_locked(shape, hints)
    edited = shape.at(shape.coefficients + offsets(hints.edits, shape.prior))
    drafted = {view.observation: view for view in draft.views}
    views = []
    for seen in observations:
        name = seen.photo.name
        view = drafted.get(seen)
        marked = hints.view(name)
        if view and marked.pins:
            view = _pinned(view, pins_of(marked.pins, view.evidence.ideal), edited)
            if not (view or marked.can_place):
                cause = f"a pin is over {SETTINGS.farthest_pin_mm:g} mm from its tooth"
                raise InputError(cause, "remove it, or renumber the tooth, or box the mouth", seen.photo.path)
        if not view and marked.pins and all(seen.photo.size):
            reasons[seen] = WILD_PINS if marked.can_place else FEW_PINS
            if marked.can_place:
                view = placed_by_hand(seen, marked, edited, name in hints.mirrored, mounts.get(name))
                view = view if _misses_mm(view, edited).mean() < SETTINGS.worst_pins_mm else None
        if view:
            views.append(replace(view, evidence=replace(view.evidence, focal_is_set=marked.focal_mm is not None)))
    if any(view.evidence.pins for view in views):
        views = [view.with_pins(_under_edits(view, shape, edited)) for view in views]
        agreement = [cauchy_weight(_misses_mm(view, shape), SETTINGS.agreed_mm) ** 3 for view in views]
        views = list(map(PosedView.with_pins, views, overruling([view.pins for view in views], agreement)))
    return Draft(views, shape, hold_teeth(draft.belief, shape, list(_locks(hints))))


def known_teeth(hints: Hints) -> frozenset[int]:
    """Return the teeth that the artist has said are there, or has pinned or locked."""
    pinned = {pin.tooth for marked in hints.views.values() for pin in marked.pins}
    return frozenset({*hints.present, *hints.locked, *pinned} - hints.missing)


def hold_teeth(belief: Gaussian, shape: Shape, teeth: Sequence[int]) -> Gaussian:
    """Condition the belief on these teeth being as they are in `shape`."""
    if not teeth:
        return belief
    deviations = np.full(len(belief.mean), np.inf)
    deviations[tooth_columns(*(INDEX[fdi] for fdi in teeth))] = SETTINGS.lock_sd
    return belief * Gaussian.independent(shape.coefficients.ravel(), deviations)


def restore_hints(
    views: Sequence[PosedView], shape: Shape, belief: Gaussian, options: RefineOptions, hints: Hints
) -> tuple[list[PosedView], Shape]:
    """Put teeth back on their pins and in their locks, as the detail was fitted to the outlines alone."""
    shape = _with_locked(shape, hints)
    if pinned := {TEETH[slot] for view in views for slot in view.pins.slot}:
        rest = [fdi for fdi in TEETH if fdi not in pinned]
        views, shape = refine(views, shape, hold_teeth(belief, shape, rest), replace(options, steps=SETTINGS.steps))
    return list(views), _with_locked(shape, hints)


def with_edits(fit: Fit, hints: Hints, prior: Prior) -> Fit:
    teeth, coefficients = slide(fit.teeth, fit.coefficients, Edits(), hints.edits, prior)
    return replace(fit, coefficients=coefficients, teeth=teeth)


def locked_teeth(hints: Hints) -> dict[int, Array]:
    return {fdi: vertices for fdi, (_, vertices) in _locks(hints).items()}


def _locks(hints: Hints) -> dict[int, tuple[Array, Array]]:
    return {fdi: unpack_tooth(text) for fdi, text in hints.locked.items() if fdi not in hints.missing}


def _with_locked(shape: Shape, hints: Hints) -> Shape:
    if not (locks := _locks(hints)):
        return shape
    coefficients = shape.coefficients.copy()
    detail = shape.detail + np.zeros_like(shape.prior.means)
    for fdi, (own, vertices) in locks.items():
        coefficients[INDEX[fdi]] = own
        detail[INDEX[fdi]] = vertices - shape.prior.tooth(fdi, own)
    return replace(shape, coefficients=coefficients, detail=detail)


def _pinned(view: PosedView, pins: Pins, shape: Shape) -> PosedView | None:
    """Add the pins, or return None if they are nowhere near. Those on a row that has no outline place the jaw."""
    view = view.with_pins(pins)
    unseen = ~np.isin(IS_LOWER[pins.slot], IS_LOWER[SLOT[view.contours.teeth]])
    if (_misses_mm(view, shape)[~unseen] > SETTINGS.farthest_pin_mm).any():
        return None
    return on_pins(view, shape, jaw_only=True) if unseen.any() else view


def _misses_mm(view: PosedView, shape: Shape) -> Array:
    return np.linalg.norm(view.pins.miss_mm(shape, view.pose), axis=1)


def _under_edits(view: PosedView, shape: Shape, edited: Shape) -> Pins:
    """Move pins that were set on edited teeth to where they would be without the edits, which the solver lacks."""
    pins = view.pins
    moved_mm = pins.miss_mm(edited, view.pose) - pins.miss_mm(shape, view.pose)
    return replace(pins, pixels=pins.pixels - moved_mm * view.pose.px_per_mm)
