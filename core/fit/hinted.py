"""The artist's say in a fit: pins, locks and teeth known to be there.

It comes once the photos have been read and reviewed, so that a pin never changes how another photo is numbered.
"""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import replace

import numpy as np

from ..detect.observation import Observation
from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.linear import solved
from ..media.colmap import Mount
from ..model.corrections import FEWEST_PINS
from ..model.editing import carried, offsets
from ..model.hints import Hints
from ..model.lock import unpacked_tooth
from ..model.numbers import TEETH
from ..model.prior import INDEX, Prior
from .belief import Belief
from .by_hand import on_pins, placed_by_hand
from .draft import Draft
from .outcome import Fit
from .pinned import Pins, doubting, pins_of
from .pins import pins_in, with_pins
from .pose import JAW
from .shape import IS_LOWER, SLOT, Shape
from .shot import Shot
from .solver import Stage, refine
from .terms import cauchy, tooth_columns

LOCK_SD = 1e-4
AGREED_MM = 0.6
"""A pin that is farther than this from what all outlines say overrules the other photos' too. Left to pull against
it, those would bend the whole arch, which they hold only loosely."""
FARTHEST_PIN_MM = 12.0
"""A pin that is farther from its point than a tooth is long corrects no outline: those are of something else."""
WORST_PINS_MM = 2.5
"""No one's teeth are this far from the usual ones, on average, through the best camera."""

FEW_PINS = f"it has too few pins to be placed by them; set {FEWEST_PINS} or more, on two teeth or more"
FAR_PIN = f"a pin is over {FARTHEST_PIN_MM:g} mm from its tooth", "remove it, or renumber the tooth, or box the mouth"
WILD_PINS = "its pins do not fit a row of teeth; check their FDI numbers, and whether the photo is mirrored"


def with_hints(
    draft: Draft,
    observations: Sequence[Observation],
    hints: Hints,
    mounts: Mapping[str, Mount],
    reasons: MutableMapping[Observation, str],
) -> Draft:
    """With pins on the shots, a shot for each photo that only pins can place, and locks in the belief."""
    shape = replace(draft.shape, present=tuple(f for f in TEETH if f in {*draft.shape.present, *known_teeth(hints)}))
    shape = _with_locked(shape, hints)
    edited = replace(shape, coefficients=shape.coefficients + offsets(hints.edits, shape.prior))
    drafted, shots = {shot.evidence.observation: shot for shot in draft.shots}, []
    for seen in observations:
        name, shot = seen.photo.name, drafted.get(seen)
        marked = hints.view(name)
        if shot and marked.pins:
            shot = _pinned(shot, pins_of(marked.pins, shot.evidence.ideal), edited)
            if not (shot or marked.can_place):
                raise InputError(*FAR_PIN, path=seen.photo.path)
        if not shot and marked.pins and all(seen.photo.size):
            reasons[seen] = WILD_PINS if marked.can_place else FEW_PINS
            if marked.can_place:
                shot = placed_by_hand(seen, marked, edited, name in hints.mirrored, mounts.get(name))
                shot = shot if _misses_mm(shot, edited).mean() < WORST_PINS_MM else None
        if shot:
            shots.append(replace(shot, evidence=replace(shot.evidence, focal_is_set=marked.focal_mm is not None)))
    if any(shot.evidence.pins for shot in shots):
        shots = [with_pins(shot, _under_edits(shot, shape, edited)) for shot in shots]
        agreement = [cauchy(_misses_mm(shot, shape), AGREED_MM) ** 3 for shot in shots]
        shots = list(map(with_pins, shots, doubting(list(map(pins_in, shots)), agreement)))
    return Draft(shots, shape, holding(draft.belief, shape, list(_locks(hints))))


def known_teeth(hints: Hints) -> frozenset[int]:
    """Teeth that the artist has said are there, or has pinned or locked."""
    pinned = {pin.tooth for marked in hints.views.values() for pin in marked.pins}
    return frozenset({*hints.present, *hints.locked, *pinned} - hints.missing)


def holding(belief: Belief, shape: Shape, teeth: Sequence[int]) -> Belief:
    """Given that these teeth are as they are in `shape`."""
    if not teeth:
        return belief
    firmness = np.zeros(len(belief.mean))
    firmness[np.concatenate([tooth_columns(INDEX[fdi]) for fdi in teeth])] = LOCK_SD**-2
    precision = belief.precision + np.diag(firmness)
    return Belief(belief.mean + solved(precision, firmness * (shape.coefficients.ravel() - belief.mean)), precision)


def kept_to_hints(
    shots: Sequence[Shot], shape: Shape, belief: Belief, stage: Stage, hints: Hints
) -> tuple[list[Shot], Shape]:
    """Detail that came from the outlines alone may have taken teeth off their pins and out of their locks."""
    shape = _with_locked(shape, hints)
    if pinned := {TEETH[slot] for shot in shots for slot in pins_in(shot).slot}:
        rest = [fdi for fdi in TEETH if fdi not in pinned]
        shots, shape = refine(shots, shape, holding(belief, shape, rest), replace(stage, steps=2))
    return list(shots), _with_locked(shape, hints)


def with_edits(fit: Fit, hints: Hints, prior: Prior) -> Fit:
    after = fit.coefficients + offsets(hints.edits, prior)
    return replace(fit, coefficients=after, teeth=carried(fit.teeth, fit.coefficients, after, prior))


def locked_teeth(hints: Hints) -> dict[int, Array]:
    return {fdi: vertices for fdi, (_, vertices) in _locks(hints).items()}


def _locks(hints: Hints) -> dict[int, tuple[Array, Array]]:
    return {fdi: unpacked_tooth(text) for fdi, text in hints.locked.items() if fdi not in hints.missing}


def _with_locked(shape: Shape, hints: Hints) -> Shape:
    if not (locks := _locks(hints)):
        return shape
    coefficients, detail = shape.coefficients.copy(), shape.detail + np.zeros_like(shape.prior.means)
    for fdi, (own, vertices) in locks.items():
        coefficients[INDEX[fdi]], detail[INDEX[fdi]] = own, vertices - shape.prior.tooth(fdi, own)
    return replace(shape, coefficients=coefficients, detail=detail)


def _pinned(shot: Shot, pins: Pins, shape: Shape) -> Shot | None:
    """None if the pins are nowhere near. Those on a row that has no outline in the photo place the jaw."""
    shot = with_pins(shot, pins)
    unseen = ~np.isin(IS_LOWER[pins.slot], IS_LOWER[SLOT[shot.contours.teeth]])
    if (_misses_mm(shot, shape)[~unseen] > FARTHEST_PIN_MM).any():
        return None
    return on_pins(shot, shape, JAW) if unseen.any() else shot


def _misses_mm(shot: Shot, shape: Shape) -> Array:
    return np.linalg.norm(pins_in(shot).miss_mm(shape, shot.pose), axis=1)


def _under_edits(shot: Shot, shape: Shape, edited: Shape) -> Pins:
    """Pins are set on teeth that the sliders have moved, and the solver holds the teeth from before that."""
    pins = pins_in(shot)
    moved_mm = pins.miss_mm(edited, shot.pose) - pins.miss_mm(shape, shot.pose)
    return replace(pins, pixels=pins.pixels - moved_mm * shot.pose.px_per_mm)
