"""How far to trust each tooth and each view."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..geometry.arrays import Array
from ..geometry.linear import inverse
from ..model import template
from ..model.uncertainty import Uncertainty
from .advice import shares_removed
from .belief import Belief
from .matching import match
from .shape import Shape
from .shot import Shot
from .solver import Stage, information
from .spread import expected_mm, row_surfaces

EVEN_ODDS_MM = 0.5
"""The error at which a confidence is one half: about that of teeth that were never fitted."""


def uncertainty(shots: Sequence[Shot], shape: Shape, belief: Belief, stage: Stage) -> Uncertainty:
    """Under the Gauss-Newton Gaussian."""
    return uncertainty_under(inverse(belief.precision + information(shots, shape, stage)[0]), shape)


def uncertainty_under(covariance: Array, shape: Shape) -> Uncertainty:
    """Under this covariance of the teeth's parameters."""
    rows = row_surfaces(shape)
    vertex_mm = {fdi: expected_mm(each) for row in rows for fdi, each in row.variances(covariance).items()}
    return Uncertainty(vertex_mm, shares_removed(covariance, shape, rows))


def tooth_errors_mm(known: Uncertainty) -> dict[int, float]:
    """Each crown's expected mean surface error."""
    return {fdi: float(errors[template.IS_CROWN].mean()) for fdi, errors in known.vertex_mm.items()}


def confidence_of(error_mm: float | Array) -> float:
    """1 for no error, falling towards 0."""
    return float(1 / (1 + (error_mm / EVEN_ODDS_MM) ** 2))


def view_confidence(shot: Shot, shape: Shape, errors_mm: Mapping[int, float]) -> float:
    """From how well the teeth that a view shows are known, and how closely they follow its outlines."""
    known_mm = np.mean([errors_mm[fdi] for fdi in shot.contours.teeth])
    return confidence_of(np.hypot(0.5 * known_mm, 1.5 * match(shot.contours, shape, shot.pose).misfit_mm))
