"""How far to trust each tooth and each view."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from ..geometry.arrays import Array, dot
from ..geometry.linear import solved
from ..model import template
from ..model.numbers import ARCH, ROWS
from ..model.prior import INDEX
from .belief import Belief
from .matching import match
from .shape import Shape
from .shot import Shot
from .solver import Stage, information
from .terms import tooth_columns

SAMPLES = np.flatnonzero(template.IS_CROWN)[::29]
UNMODELLED_MM = 0.13
"""The relief of a real crown that no outline shows and no mode holds."""
EVEN_ODDS_MM = 0.5
"""The error at which a confidence is one half: about that of teeth that were never fitted."""


def uncertainty_mm(shots: Sequence[Shot], shape: Shape, belief: Belief, stage: Stage) -> dict[int, float]:
    """Each tooth's expected mean surface error under the Gauss-Newton Gaussian, its row's pose and size aside."""
    precision = belief.precision + information(shots, shape, stage)[0]
    covariance = solved(precision, np.eye(len(precision)))
    errors: dict[int, float] = {}
    for teeth in filter(None, ([fdi for fdi in ARCH[row] if fdi in shape.present] for row in ROWS)):
        slots = np.array([INDEX[fdi] for fdi in teeth])
        points, normals = shape.vertices[slots][:, SAMPLES], shape.normals[slots][:, SAMPLES]
        slopes = block_diag(
            *(
                shape.prior.slopes(f, shape.coefficients[INDEX[f]], SAMPLES, n)
                for f, n in zip(teeth, normals, strict=True)
            )
        )
        similarity = np.linalg.qr(np.dstack([normals, np.cross(points, normals), dot(points, normals)]).reshape(-1, 7))[
            0
        ]
        slopes -= similarity @ (similarity.T @ slopes)
        columns = np.concatenate([tooth_columns(slot) for slot in slots])
        variances = dot(slopes @ covariance[np.ix_(columns, columns)], slopes) + UNMODELLED_MM**2
        errors |= zip(teeth, np.sqrt(2 / np.pi * variances).reshape(len(teeth), -1).mean(axis=1).tolist(), strict=True)
    return errors


def confidence_of(error_mm: float | Array) -> float:
    """1 for no error, falling towards 0."""
    return float(1 / (1 + (error_mm / EVEN_ODDS_MM) ** 2))


def view_confidence(shot: Shot, shape: Shape, errors_mm: dict[int, float]) -> float:
    """From how well the teeth that a view shows are known, and how closely they follow its outlines."""
    known_mm = np.mean([errors_mm[fdi] for fdi in shot.contours.teeth])
    return confidence_of(np.hypot(0.5 * known_mm, 1.5 * match(shot.contours, shape, shot.pose).misfit_mm))
