"""The fit, from coarse to fine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

import numpy as np

from ..detect.observation import Observation
from ..errors import InputError
from ..media.colmap import Mount
from ..model.hints import Hints
from ..model.mouth import View
from ..model.numbers import TEETH, row_of
from ..model.prior import Prior
from ..runtime.progress import Progress, silent
from .absence import seen_teeth, vacant
from .belief import loosened
from .breakage import with_breaks
from .census import counted
from .clearance import cleared
from .confidence import tooth_errors_mm, uncertainty, view_confidence
from .detail import with_detail
from .draft import Draft, drafted
from .guess import first_guess
from .hinted import kept_to_hints, known_teeth, locked_teeth, with_edits, with_hints
from .matching import match
from .outcome import Fit
from .readings import first_reading
from .refusals import OFF_RIG, no_row, nothing_to_fit, stranger, too_few_teeth
from .review import hearings, strangeness_limit, verdict
from .rig import dissenters, rig_from_mouth, tied
from .shape import Shape
from .shot import Shot
from .shrinkage import with_longer_lens
from .size import calibrated_scale, measured_scale
from .solver import Stage, refine
from .unseen import with_other_row_hidden

FINE = Stage(3, 1, 0.42, unbiased=True, lenses_held=True)
APPROACH = replace(FINE, steps=5, stride=1.7, lenses_held=False)
"""Long steps, before the fine ones settle."""
REVIEWS = 4
"""Each rereads at most a fifth of the photos, or rejects a tenth, as a wrong one also casts doubt on the rest."""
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
        raise InputError(f"no photo is named {min(unknown)}", "name a mirrored photo by its file name less the suffix")
    mean = Shape(prior, prior.mean(), TEETH)
    reasons = {seen: seen.reason or too_few_teeth(seen) for seen in observations}
    shots = [first_guess(one, mean) for seen in observations if (one := first_reading(seen, hints, mounts or {}))]

    if not (shots or any(marked.pins for marked in hints.views.values())):
        raise nothing_to_fit(reasons)

    progress(0.1, "Fitting teeth")
    draft, missing = counted(shots, mean, hints.missing)
    draft = _reviewed(draft, replace(hints, missing=missing, measurement=None), reasons)
    unlocked, draft = draft.belief, with_hints(draft, observations, hints, mounts or {}, reasons)
    if not draft.shots:
        raise nothing_to_fit(reasons)
    progress(0.6, "Refining teeth")
    shots, mm_per_unit = tied(draft.shots)
    belief = loosened(draft.belief, draft.shape)
    fine = replace(FINE, mm_per_unit=mm_per_unit)
    shots, shape = refine(shots, draft.shape, belief, replace(APPROACH, mm_per_unit=mm_per_unit))
    shots, shape = refine(list(map(with_longer_lens, shots)), shape, belief, fine)
    shape = shape.lacking(vacant(shots, shape) - known_teeth(hints))
    # A lock holds a tooth where it was, and tells nothing of where it truly is.
    known = uncertainty(shots, shape, loosened(unlocked, draft.shape) if hints.locked else belief, fine)
    errors_mm = tooth_errors_mm(known)
    shots, shape = kept_to_hints(shots, with_detail(shots, with_breaks(shots, shape)), belief, fine, hints)

    progress(0.9, "Seating teeth")
    placed = {shot.evidence.observation: with_other_row_hidden(shot, shape) for shot in shots}

    def view(seen: Observation) -> View:
        unfitted = View(seen.photo.name, str(seen.photo.path), seen.photo.size)
        if shot := placed.get(seen):
            return replace(unfitted, camera=shot.camera, confidence=view_confidence(shot, shape, errors_mm))
        return replace(unfitted, reason=reasons[seen])

    fit = Fit(
        teeth=cleared(shape.by_tooth(shape.vertices)) | locked_teeth(hints),
        views=[view(seen) for seen in observations],
        mattes=[placed[seen].matte if seen in placed else None for seen in observations],
        seen=seen_teeth(shots),
        uncertainty_mm=errors_mm,
        uncertainty=known,
        bite_inferred=not any(map(_shows_bite, shots)),
        coefficients=shape.coefficients,
        rig_from_mouth=rig_from_mouth(shots, mm_per_unit) if mm_per_unit else None,
    )
    if hints.measurement:
        fit = fit.resized(measured_scale(shape, hints.measurement), "measurement", prior)
    elif mm_per_unit and (scale := calibrated_scale(mm_per_unit)):
        fit = fit.resized(scale, "cameras", prior)
    return with_edits(fit, hints, prior)


def _reviewed(draft: Draft, hints: Hints, reasons: Reasons) -> Draft:
    """Drafted again while a photo needs reading another way or leaving out. Adds why to `reasons`."""

    def again(shots: list[Shot]) -> Draft:
        return drafted(shots, draft.shape.prior, hints.missing)

    for _ in range(REVIEWS):
        shots, most = draft.shots, -(-len(draft.shots) // 5)
        verdicts = list(zip(shots, [verdict(hearing, hints, draft) for hearing in hearings(draft)], strict=True))
        if reread := {shot: v.better for shot, v in nlargest(most, verdicts, lambda pair: pair[1].gain) if v.better}:
            draft = again([reread.get(shot, shot) for shot in shots])
            continue
        strangest = nlargest(max(1, most // 2), verdicts, lambda pair: pair[1].strangeness)
        suspects = {shot: v.strangeness for shot, v in strangest if v.strangeness}
        if not suspects:
            break
        rest = again([shot for shot in shots if shot not in suspects])
        limit = strangeness_limit(rest)
        if not (strangers := [shot for shot in suspects if suspects[shot] > limit]):
            break
        reasons |= {shot.evidence.observation: stranger(shot.evidence.observation) for shot in strangers}
        draft = rest if strangers == list(suspects) else again([shot for shot in shots if shot not in strangers])
    unfit = dict.fromkeys(dissenters(draft.shots), "; ".join(OFF_RIG))
    unfit |= {
        s: no_row(s.evidence.observation) for s in draft.shots if _usual_misfit_mm(s, draft.shape) > WORST_MISFIT_MM
    }
    reasons |= {shot.evidence.observation: reason for shot, reason in unfit.items()}
    return again([shot for shot in draft.shots if shot not in unfit]) if unfit else draft


def _usual_misfit_mm(shot: Shot, shape: Shape) -> float:
    """That of the whole photo, or of its median tooth if that is less: the others may be broken."""
    matches, tooth = match(shot.contours, shape, shot.pose), shot.contours.tooth
    own = [matches.miss_mm[(tooth == fdi) & matches.active] for fdi in shot.contours.teeth]
    return min(matches.misfit_mm, float(np.median([miss.mean() if len(miss) else np.inf for miss in own])))


def _shows_bite(shot: Shot) -> bool:
    return len({row_of(fdi) for fdi in shot.contours.teeth}) == 2 and abs(shot.pose.jaw[0]) < SHUT
