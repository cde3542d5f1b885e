"""How far to trust each tooth."""

from collections.abc import Sequence

import numpy as np

from ...geometry.arrays import Array
from ...model import template
from ...model.prior import mirror_image
from ...model.uncertainty import Uncertainty
from ...solve.gaussian import Gaussian
from ...solve.linear import invert_spd
from ..shape import IS_LOWER, SLOT, Shape
from ..solver import RefineOptions, teeth_equations
from ..view import PosedView
from .advice import shares_removed
from .surface_error import WIDENING, expected_mm, row_surfaces

EVEN_ODDS_MM = 0.5
"""The error at which a confidence is one half. It is about that of teeth that were never fitted."""


def uncertainty(
    views: Sequence[PosedView],
    shape: Shape,
    belief: Gaussian,
    options: RefineOptions,
    mirror_doubts: Sequence[float] = (),
) -> Uncertainty:
    """Return the expected errors under Laplace's approximation to the posterior.

    With the chance of each view's `mirror_doubts`, the teeth that it shows are instead like their partners.
    """
    covariance = invert_spd(belief.precision + teeth_equations(views, shape, options).hessian)
    asymmetry = mirror_image(shape.coefficients) - shape.coefficients
    for row in (IS_LOWER, ~IS_LOWER):
        showing = (
            doubt for view, doubt in zip(views, mirror_doubts, strict=False) if row[SLOT[view.contours.teeth]].any()
        )
        change = (asymmetry * row[:, None]).ravel() / WIDENING
        covariance += max(showing, default=0) * np.outer(change, change)
    return uncertainty_under(covariance, shape)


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
