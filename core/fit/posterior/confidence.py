"""How far to trust each tooth and each view."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...geometry.arrays import Array
from ...model import template
from ...model.uncertainty import Uncertainty
from ...solve.gaussian import Gaussian
from ...solve.linear import invert_spd
from ..shape import Shape
from ..solver import RefineOptions, teeth_equations
from ..view import PosedView
from .advice import shares_removed
from .surface_error import expected_mm, row_surfaces

EVEN_ODDS_MM = 0.5
"""The error at which a confidence is one half. It is about that of teeth that were never fitted."""
TEETH_WEIGHT, MISFIT_WEIGHT = 0.5, 1.5
"""A view's error is made of its teeth's expected error and its own misfit, in these proportions."""


def uncertainty(views: Sequence[PosedView], shape: Shape, belief: Gaussian, options: RefineOptions) -> Uncertainty:
    """Return the expected errors under Laplace's approximation to the posterior."""
    return uncertainty_under(invert_spd(belief.precision + teeth_equations(views, shape, options).hessian), shape)


def uncertainty_under(covariance: Array, shape: Shape) -> Uncertainty:
    """Return the expected errors, and the advice, under this covariance of the teeth's parameters."""
    rows = row_surfaces(shape)
    vertex_mm = {fdi: expected_mm(each) for row in rows for fdi, each in row.variances(covariance).items()}
    return Uncertainty(vertex_mm, shares_removed(covariance, shape, rows))


def tooth_errors_mm(known: Uncertainty) -> dict[int, float]:
    """Return each crown's expected mean surface error."""
    return {fdi: float(errors[template.IS_CROWN].mean()) for fdi, errors in known.vertex_mm.items()}


def confidence_of(error_mm: float | Array) -> float:
    """Return 1 for no error, and less for more, down towards 0."""
    return float(1 / (1 + (error_mm / EVEN_ODDS_MM) ** 2))


def view_confidence(view: PosedView, shape: Shape, errors_mm: Mapping[int, float]) -> float:
    """Combine how well the teeth that a view shows are known with how closely they follow its outlines."""
    known_mm = np.mean([errors_mm[fdi] for fdi in view.contours.teeth])
    return confidence_of(np.hypot(TEETH_WEIGHT * known_mm, MISFIT_WEIGHT * view.match(shape).misfit_mm))
