"""Which further photo would reduce the error most. Each is imagined, and its outlines added to the posterior."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from ...geometry.arrays import Array
from ...geometry.cameras import look_at, towards_eye
from ...model.numbers import row_of
from ...model.prior import INDEX
from ...solve.least_squares import NormalEquations
from ...solve.linear import invert_spd
from ..matching import Matches, outline_of
from ..pose import Pose
from ..shape import Shape
from ..solver import joint_equations
from ..terms import OUTLINE, outline_residuals, view_columns
from .surface_error import RowSurface, expected_mm

ANGLES = {"front": (0, 0), "left": (55, 0), "right": (-55, 0), "upper": (0, -66), "lower": (0, 66)}
"""The camera's yaw and pitch in degrees."""
DISTANCE_MM, PX_PER_MM = 250.0, 10.0
IN_SIGHT = 0.3
"""The cosine beyond which a tooth faces a level camera enough to be outlined."""
OWN_MM = 0.12
"""How much outline each point of a silhouette stands for, less the part that other teeth hide."""


def shares_removed(covariance: Array, shape: Shape, rows: Sequence[RowSurface]) -> dict[str, float]:
    """Return, for each photo, the share of the teeth's mean error that it would remove."""
    total, removed = 0.0, dict.fromkeys(ANGLES, 0.0)
    for row in rows:
        precision = invert_spd(covariance[np.ix_(row.columns, row.columns)])
        total += (now := _summed_mm(row, precision))
        for name, angles in ANGLES.items():
            if slots := _in_sight(name, shape, row):
                added = _information(_pose(*angles), shape, np.array(slots), row.columns)
                removed[name] += now - _summed_mm(row, precision + added)
    return {name: mm / total for name, mm in removed.items()}


def _in_sight(name: str, shape: Shape, row: RowSurface) -> list[int]:
    slots, (yaw, pitch) = [INDEX[fdi] for fdi in row.teeth], np.radians(ANGLES[name])
    if pitch:
        return slots if name == row_of(row.teeth[0]) else []
    return [slot for slot in slots if shape.prior.axes[slot, 0] @ towards_eye(yaw, pitch) > IN_SIGHT]


def _pose(yaw_deg: float, pitch_deg: float) -> Pose:
    rotation = look_at(DISTANCE_MM * towards_eye(*np.radians([yaw_deg, pitch_deg])), np.zeros(3))[:3, :3]
    return Pose((1, 1), np.zeros(3), rotation, np.zeros(2), PX_PER_MM, PX_PER_MM * DISTANCE_MM, np.zeros(6))


def _information(pose: Pose, shape: Shape, slots: Array, columns: Array) -> Array:
    """Return the precision that these teeth's outlines would add over `columns`, through a camera yet to be fitted."""
    outline = outline_of(shape, pose, slots)
    exact = np.zeros(len(outline.slot))
    weights = exact + np.sqrt(OWN_MM) / OUTLINE.error_mm
    blocks = outline_residuals(0, pose, Matches(outline, exact, exact == 0, exact), weights, shape)
    own = np.r_[columns, view_columns(0)]
    hessian = joint_equations(blocks, 1).hessian[np.ix_(own, own)]
    return NormalEquations(hessian, np.zeros(len(own))).marginal(len(columns)).hessian


def _summed_mm(row: RowSurface, precision: Array) -> float:
    whitened = solve_triangular(np.linalg.cholesky(precision), row.sampled.T, lower=True, check_finite=False)
    return float(expected_mm((whitened**2).sum(axis=0)).sum())
