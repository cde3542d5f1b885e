"""Estimate a result's uncertainty again, by sampling its posterior."""

from dataclasses import replace

from ..errors import InputError
from ..fit.constraints.hints import with_hints
from ..fit.draft import Draft
from ..fit.posterior import MOST_SWEEPS, sampled_uncertainty
from ..fit.posterior.confidence import confidence_of, tooth_errors_mm
from ..fit.resume import resume_draft
from ..fit.solver import FINE
from ..model.edits import Edits
from ..model.mouth import Mouth, check_topology
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, silent

MOST_VIEWS = 40
"""The chains hold a Jacobian of every outline point, so memory grows with the square of the views."""


def sample_posterior(
    result: Reconstruction, *, most_sweeps: int = MOST_SWEEPS, seed: int = 0, progress: Progress = silent
) -> Reconstruction:
    """Return the result with its errors taken from Metropolis-Hastings samples, and the chains' diagnostics.

    If they have not mixed after `most_sweeps`, only that record is added. No tooth moves.
    """
    if result.scans or result.restoration or result.designed:
        raise InputError("only a fit to photos or footage has a posterior to sample", "give that result")
    if len(result.fitted_views) > MOST_VIEWS:
        raise InputError(
            f"sampling takes at most {MOST_VIEWS} photos", "fit fewer, or keep the errors that the fit gave"
        )
    if most_sweeps < 10 or seed < 0:
        raise InputError("sampling needs at least 10 sweeps, and a seed of 0 or more")
    check_topology(Mouth(result.mouth.teeth, {}))
    known, mixing = sampled_uncertainty(draft_of(result), FINE, most_sweeps, seed, progress)
    if known is None:
        return replace(result, uncertainty=replace(result.uncertainty, mixing=mixing))
    errors_mm = result.uncertainty_mm | tooth_errors_mm(known)
    confidence = {fdi: confidence_of(mm) for fdi, mm in errors_mm.items()}
    return replace(result, uncertainty=replace(known, mixing=mixing), uncertainty_mm=errors_mm, confidence=confidence)


def draft_of(result: Reconstruction) -> Draft:
    """Return the fit as the solver had it, with the artist's pins. Sliders and locks are not evidence."""
    teeth, prior = result.mouth.tooth_vertices, result.statistics
    draft = resume_draft(teeth, result.coefficients, result.views, result.photos, result.mattes, prior)
    observations = [view.observation for view in draft.views]
    return with_hints(draft, observations, replace(result.hints, edits=Edits(), locked={}), {}, {})
