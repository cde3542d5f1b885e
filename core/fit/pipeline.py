"""The whole fit, from first guess to finished teeth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..detect import face
from ..detect.observation import Observation
from ..errors import InputError
from ..media.colmap import Mount
from ..model.hints import Hints
from ..model.mouth import Landmarks, View
from ..model.numbers import TEETH, row_of
from ..model.prior import Prior
from ..runtime.progress import Progress, silent
from . import breakage
from .belief import with_heavy_tails
from .breakage import with_breaks
from .constraints.collisions import part_crowns, resolve_collisions
from .constraints.contacts import seen_apart, with_broad_contacts
from .constraints.hints import known_teeth, locked_teeth, restore_hints, with_edits, with_hints
from .constraints.rig import align_to_rig, off_rig_views, rig_from_mouth
from .constraints.size import calibrated_scale, measured_scale
from .detail import with_detail
from .draft import Draft, make_draft
from .numbering.census import lacking_by_vacancy, take_census
from .numbering.people import has_majority
from .numbering.readings import first_reading
from .numbering.search import SURE, Verdict, search
from .outcome import Fit
from .posterior.confidence import tooth_errors_mm, uncertainty
from .posterior.doubt import judged
from .refusals import OFF_RIG, Reasons, is_frame, no_row, nothing_to_fit, several_people, stranger, too_few_teeth
from .shape import Shape
from .shrinkage import with_longer_lens
from .solver import FINE, RefineOptions, refine
from .unseen import with_other_row_hidden
from .vacancy import seen_teeth
from .view import PosedView
from .wisdom import with_wisdom_teeth

APPROACH = replace(FINE, steps=5, stride=1.7, lenses_held=False)


@dataclass(frozen=True)
class PipelineSettings:
    approach: RefineOptions = APPROACH  # Long steps come first.
    fine: RefineOptions = FINE  # Short ones then settle, on lenses that have been corrected for shrinkage.
    shut_deg: float = 0.4  # A photo shows the bite if its jaw is open by less than this.


SETTINGS = PipelineSettings()


def fit_mouth(
    observations: Sequence[Observation],
    prior: Prior,
    hints: Hints,
    progress: Progress = silent,
    mounts: Mapping[str, Mount] | None = None,
) -> Fit:
    """Fit one mouth to all the photos that show it, and reject the rest. Raise InputError if none does."""
    progress(0, "Placing cameras")
    if unknown := {*hints.mirrored, *hints.unmirrored} - {seen.photo.name for seen in observations}:
        raise InputError(f"no photo is named {min(unknown)}", "name a mirrored photo by its file name less the suffix")
    reasons = {seen: seen.reason or too_few_teeth(seen) for seen in observations}
    unhinted, verdicts = numbered_draft(observations, prior, hints, mounts or {}, reasons, progress)
    draft = with_hints(unhinted, observations, hints, mounts or {}, reasons)
    if not draft.views:
        raise nothing_to_fit(reasons)

    progress(0.6, "Refining teeth")
    views, mm_per_unit = align_to_rig(draft.views)
    belief, fine = with_heavy_tails(draft.belief, draft.shape), replace(SETTINGS.fine, mm_per_unit=mm_per_unit)
    views, shape = refine_finely(Draft(views, draft.shape, belief), mm_per_unit)
    shape = shape.lacking(lacking_by_vacancy(views, shape) - known_teeth(hints))
    # A lock holds a tooth where it was, and tells nothing of where it truly is.
    unlocked = with_heavy_tails(unhinted.belief, draft.shape) if hints.locked else belief
    known = uncertainty(
        views, shape, unlocked, fine, [verdicts.get(view.observation, SURE).mirror_doubt for view in views]
    )
    shape = with_breaks(views, with_detail(views, with_breaks(views, shape, breakage.STUMPS)), breakage.CHIPS)
    views, shape = restore_hints(views, shape, belief, fine, hints)

    progress(0.9, "Seating teeth")
    errors_mm = tooth_errors_mm(known)
    placed = {view.observation: with_other_row_hidden(view, shape) for view in views}

    def recorded(seen: Observation) -> View:
        unfitted = View(seen.photo.name, str(seen.photo.path), seen.photo.size)
        if view := placed.get(seen):
            confidence, doubt = judged(view, shape, verdicts.get(seen, SURE))
            return replace(unfitted, camera=view.camera, confidence=confidence, doubt=doubt, face=_landmarks(seen))
        return replace(unfitted, reason=reasons[seen])

    touching = with_broad_contacts(part_crowns(shape.by_tooth(shape.vertices)), seen_apart(views))
    fit = Fit(
        teeth=resolve_collisions(touching) | locked_teeth(hints),
        views=[recorded(seen) for seen in observations],
        mattes=[placed[seen].matte if seen in placed else None for seen in observations],
        seen=seen_teeth(views),
        uncertainty_mm=errors_mm,
        uncertainty=known,
        bite_inferred=not any(map(shows_bite, views)),
        coefficients=shape.coefficients,
        rig_from_mouth=rig_from_mouth(views, mm_per_unit) if mm_per_unit else None,
    )
    if hints.measurement:
        fit = fit.resized(measured_scale(shape, hints.measurement), "measurement", prior)
    elif mm_per_unit and (scale := calibrated_scale(mm_per_unit)):
        fit = fit.resized(scale, "cameras", prior)
    return with_edits(with_wisdom_teeth(fit, hints, prior), hints, prior)


def numbered_draft(
    observations: Sequence[Observation],
    prior: Prior,
    hints: Hints,
    mounts: Mapping[str, Mount],
    reasons: Reasons,
    progress: Progress = silent,
) -> tuple[Draft, dict[Observation, Verdict]]:
    """Return a coarse fit to one person's photos, and how each was read. Add to `reasons` why others are left out."""
    mean = Shape(prior, prior.mean(), TEETH)
    readings = [evidence for seen in observations if (evidence := first_reading(seen, hints, mounts))]
    if not (readings or any(marked.pins for marked in hints.views.values())):
        raise nothing_to_fit(reasons)
    reasons |= {evidence.observation: no_row(evidence.observation) for evidence in readings}
    verdicts, *others = groups = search(readings, mean, hints)
    # A track has already followed one person through its frames.
    if others and not is_frame(observations[0]) and not has_majority(len(verdicts), list(map(len, others))):
        raise several_people([list(group) for group in groups])
    reasons |= {seen: stranger(seen) for group in others for seen in group}
    progress(0.3, "Fitting teeth")
    draft = take_census([verdict.view for verdict in verdicts.values() if verdict.view], mean, hints.missing)
    if off_rig := off_rig_views(draft.views):
        reasons |= {view.observation: "; ".join(OFF_RIG) for view in off_rig}
        draft = make_draft(
            [view for view in draft.views if view not in off_rig], prior, set(TEETH) - set(draft.shape.present)
        )
    return draft, verdicts


def refine_finely(draft: Draft, mm_per_unit: float | None = None) -> tuple[list[PosedView], Shape]:
    """Take a draft's cameras and teeth to convergence. `mm_per_unit` is as in RefineOptions."""
    approach, fine = (replace(options, mm_per_unit=mm_per_unit) for options in (SETTINGS.approach, SETTINGS.fine))
    views, shape = refine(draft.views, draft.shape, draft.belief, approach)
    return refine(list(map(with_longer_lens, views)), shape, draft.belief, fine)


def _landmarks(seen: Observation) -> Landmarks | None:
    if not seen.face or seen.face.landmarks is None:
        return None
    points = seen.face.landmarks.round(1).tolist()
    midline = [points[face.NASION], points[face.SUBNASALE]]
    return Landmarks(points[face.EYES], midline, points[face.CHIN], points[face.LIP_LINE], seen.face.others)


def shows_bite(view: PosedView) -> bool:
    both_rows = len({row_of(fdi) for fdi in view.contours.teeth}) == 2
    return both_rows and abs(view.pose.jaw[0]) < np.radians(SETTINGS.shut_deg)
