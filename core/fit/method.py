"""The fit, from coarse to fine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..detect.observation import Observation
from ..errors import InputError
from ..media.colmap import Mount
from ..model.hints import Hints
from ..model.mouth import View
from ..model.numbers import TEETH, row_of
from ..model.prior import Prior
from ..progress import Progress, silent
from .absence import seen_teeth, skipped, vacant
from .belief import Belief, first_belief, loosened
from .clearance import cleared
from .confidence import uncertainty_mm, view_confidence
from .detail import with_detail
from .guess import first_guess
from .matching import match
from .outcome import Fit
from .readings import first_reading
from .refusals import FEW_TEETH, NO_ROW, STRANGER, nothing_to_fit
from .review import hearings, strangeness_limit, verdict
from .rig import rig_from_mouth, tied, true_unit_mm
from .shape import Shape
from .shot import Shot
from .size import measured_scale
from .solver import Stage, refine
from .unseen import with_other_row_hidden

COARSE = (Stage(3, 30, 1.5, contact=False), Stage(3, 5, 1.0), Stage(3, 1, 0.7))
FINE = Stage(6, 1, 0.35)
REVIEWS = 4
"""Each changes at most a fifth of the photos, as a wrong one also casts doubt on those that are right."""
WORST_MISFIT_MM = 0.5
SHUT = np.radians(0.4)

Reasons = dict[Observation, str]


def fit_mouth(
    observations: Sequence[Observation],
    prior: Prior,
    hints: Hints,
    progress: Progress = silent,
    mounts: Mapping[str, Mount] | None = None,
) -> Fit:
    """Fit one mouth to all the photos that show it, and reject the rest. Raises InputError if none does."""
    progress(0, "Placing cameras")
    if unknown := {*hints.mirrored, *hints.unmirrored} - {seen.photo.name for seen in observations}:
        raise InputError(f"no photo is named {min(unknown)}; name a mirrored photo by its file name less the suffix")
    mean = Shape(prior, prior.mean(), tuple(fdi for fdi in TEETH if fdi not in hints.missing))
    reasons = {seen: seen.reason or FEW_TEETH for seen in observations}
    shots = [first_guess(one, mean) for seen in observations if (one := first_reading(seen, hints, mounts or {}))]

    progress(0.1, "Fitting teeth")
    shots, shape, belief = _reviewed(shots, mean, hints, reasons)
    progress(0.6, "Refining teeth")
    shots, mm_per_unit = tied(shots)
    belief = loosened(belief, shape)
    fine = replace(FINE, mm_per_unit=mm_per_unit)
    shots, shape = refine(shots, shape, belief, fine)
    shape = _lacking(shape, vacant(shots, shape))
    errors_mm = uncertainty_mm(shots, shape, belief, fine)
    shape = with_detail(shots, shape)

    progress(0.9, "Seating teeth")
    placed = {shot.evidence.observation: with_other_row_hidden(shot, shape) for shot in shots}

    def view(seen: Observation) -> View:
        unfitted = View(seen.photo.name, str(seen.photo.path), seen.photo.size)
        if shot := placed.get(seen):
            return replace(unfitted, camera=shot.camera, confidence=view_confidence(shot, shape, errors_mm))
        return replace(unfitted, reason=reasons[seen])

    fit = Fit(
        teeth=cleared(shape.by_tooth(shape.vertices)),
        views=[view(seen) for seen in observations],
        mattes=[placed[seen].matte if seen in placed else None for seen in observations],
        seen=seen_teeth(shots),
        uncertainty_mm=errors_mm,
        bite_inferred=not any(map(_shows_bite, shots)),
        coefficients=shape.coefficients,
        rig_from_mouth=rig_from_mouth(shots, mm_per_unit) if mm_per_unit else None,
    )
    if mm_per_unit and (unit_mm := true_unit_mm(mm_per_unit)) and not hints.measurement:
        return fit.resized(unit_mm / mm_per_unit, "cameras", prior)
    return fit.resized(measured_scale(shape, hints.measurement), "measurement", prior) if hints.measurement else fit


def _coarse(shots: Sequence[Shot], mean: Shape) -> tuple[list[Shot], Shape, Belief]:
    shape = _lacking(mean, skipped(shots, mean))
    belief = first_belief(shape)
    for stage in COARSE:
        shots, shape = refine(shots, shape, belief, stage)
    return list(shots), shape, belief


def _reviewed(shots: list[Shot], mean: Shape, hints: Hints, reasons: Reasons) -> tuple[list[Shot], Shape, Belief]:
    """A coarse fit, made again while a photo needs reading another way or leaving out. Adds why to `reasons`."""

    def fitted(kept: list[Shot]) -> tuple[list[Shot], Shape, Belief]:
        if not kept:
            raise nothing_to_fit(reasons)
        return _coarse(kept, mean)

    shots, shape, belief = fitted(shots)
    for _ in range(REVIEWS):
        verdicts = [
            verdict(hearing, hints, len(shots) - 1, belief, shape) for hearing in hearings(shots, shape, belief)
        ]
        most = -(-len(shots) // 5)
        if reread := [i for i in np.argsort([-v.gain for v in verdicts])[:most] if verdicts[i].better]:
            shots, shape, belief = fitted([(i in reread and verdicts[i].better) or s for i, s in enumerate(shots)])
            continue
        suspects = [i for i in np.argsort([-v.strangeness for v in verdicts])[:most] if verdicts[i].strangeness]
        if not suspects:
            break
        rest = fitted([shot for i, shot in enumerate(shots) if i not in suspects])
        limit = strangeness_limit(*rest)
        if not (strangers := [i for i in suspects if verdicts[i].strangeness > limit]):
            break
        reasons |= {shots[i].evidence.observation: STRANGER for i in strangers}
        kept = [shot for i, shot in enumerate(shots) if i not in strangers]
        shots, shape, belief = rest if strangers == suspects else fitted(kept)
    if unfit := [shot for shot in shots if match(shot.contours, shape, shot.pose).misfit_mm > WORST_MISFIT_MM]:
        reasons |= {shot.evidence.observation: NO_ROW for shot in unfit}
        return fitted([shot for shot in shots if shot not in unfit])
    return shots, shape, belief


def _lacking(shape: Shape, gone: set[int]) -> Shape:
    return replace(shape, present=tuple(fdi for fdi in shape.present if fdi not in gone))


def _shows_bite(shot: Shot) -> bool:
    return len({row_of(fdi) for fdi in shot.contours.teeth}) == 2 and abs(shot.pose.jaw[0]) < SHUT
