"""The fit, from coarse to fine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..detect.matte import Matte
from ..detect.observation import Observation
from ..errors import InputError
from ..geometry.arrays import Array
from ..media.colmap import Mount
from ..model.hints import Hints
from ..model.mouth import Camera, View
from ..model.numbers import TEETH, row_of
from ..model.prior import SHIFT, SIZE, Coefficients, Prior
from ..progress import Progress, silent
from .absence import drift_covariance, seen_teeth, skipped, vacant, without
from .clearance import cleared
from .confidence import confidence_of, uncertainty_mm, view_confidence
from .contours import contours_of
from .detail import with_detail
from .guess import first_guess
from .review import mirrored
from .rig import rig_from_mouth, tied, true_unit_mm
from .shape import Shape
from .shot import Evidence, Shot
from .size import measured_scale
from .solver import Belief, Stage, refine, solved
from .unseen import with_other_row_hidden

COARSE = (Stage(3, 30, 1.5, contact=False), Stage(3, 5, 1.0), Stage(2, 1, 0.7))
FINE = Stage(6, 1, 0.5)
FEWEST_TEETH = 2
CLOSED = np.radians(0.5)


@dataclass(frozen=True, eq=False)
class Fit:
    """`teeth` holds the template's vertices for each tooth that the person has; `views` and `mattes`, one per photo.

    `coefficients` are the part of the teeth that the prior explains. `rig_from_mouth` is in mm.
    """

    teeth: dict[int, Array]
    views: list[View]
    mattes: list[Matte | None]
    seen: frozenset[int]
    uncertainty_mm: dict[int, float]
    bite_inferred: bool
    size_from: Literal["prior", "measurement", "cameras"]
    rig_from_mouth: Array | None
    coefficients: Coefficients

    @property
    def confidence(self) -> dict[int, float]:
        return {fdi: confidence_of(error_mm) for fdi, error_mm in self.uncertainty_mm.items()}


def fit_mouth(
    observations: Sequence[Observation],
    prior: Prior,
    hints: Hints,
    progress: Progress = silent,
    mounts: Mapping[str, Mount] | None = None,
) -> Fit:
    """Fit one mouth to all the photos that show it. Raises InputError if none does."""
    progress(0, "Placing cameras")
    shape = Shape(prior, prior.mean(), tuple(fdi for fdi in TEETH if fdi not in hints.missing))
    evidence = [_evidence(observation, hints, mounts or {}) for observation in observations]
    shots = [first_guess(one, shape) for one in evidence if one]
    if not shots:
        raise InputError("no teeth")
    progress(0.15, "Fitting teeth")
    shape = _lacking(shape, skipped(shots, shape))
    belief = _belief(shape)
    for stage in COARSE:
        shots, shape = refine(shots, shape, belief, stage)
    shots, mm_per_unit = tied(shots)
    fine = replace(FINE, mm_per_unit=mm_per_unit)
    shots, shape = refine(shots, shape, belief, fine)
    shape = _lacking(shape, vacant(shots, shape))
    errors_mm = uncertainty_mm(shots, shape, belief, fine)
    shape = with_detail(shots, shape)
    shots = [with_other_row_hidden(shot, shape) for shot in shots]
    globals()["last"] = shots, shape
    by_photo = {id(shot.evidence.observation): shot for shot in shots}
    own = [by_photo.get(id(o)) for o in observations]
    views = [
        View(o.photo.name, str(o.photo.path), o.photo.size, s and s.camera, o.reason, view_confidence(s, shape, errors_mm) if s else 0) for o, s in zip(observations, own)
    ]
    return Fit(cleared(shape.by_tooth(shape.vertices)), views, [s and s.matte for s in own], seen_teeth(shots), errors_mm, True, "prior", None, shape.coefficients)


def _evidence(observation: Observation, hints: Hints, mounts: Mapping[str, Mount]) -> Evidence | None:
    if not (observation.matte and (found := contours_of(observation.matte))):
        return None
    name = observation.photo.name
    evidence = Evidence(observation, observation.matte, found, np.arange(256), mount=mounts.get(name))
    evidence = without(mirrored(evidence) if name in hints.mirrored and not evidence.mount else evidence, hints.missing)
    return evidence if len(evidence.contours.teeth) >= FEWEST_TEETH else None


def _lacking(shape: Shape, gone: set[int]) -> Shape:
    return replace(shape, present=tuple(fdi for fdi in shape.present if fdi not in gone))


def _belief(shape: Shape) -> Belief:
    covariance = shape.prior.covariance + drift_covariance(shape.prior, shape.present)
    return Belief(shape.prior.mean().ravel(), solved(covariance, np.eye(len(covariance))))
