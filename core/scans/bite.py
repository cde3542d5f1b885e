"""From one or two registered rows to a whole mouth: what the person lacks, what no scan shows, and the bite."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..fit.shape import IS_LOWER, Shape
from ..fit.solver import normal_equations
from ..fit.terms import TEETH_SIZE, contact_rows
from ..geometry.arrays import Array
from ..geometry.linear import inverse, solved
from ..geometry.transforms import apply, rigid, skew
from ..model.contact import contacts, opposites
from ..model.numbers import ARCH, ROWS, TEETH, Row, place_of, row_of
from ..model.prior import INDEX, PER_TOOTH, SHIFT, TURN, Prior
from .registration import IRREGULARITY, Registration, shape_of

FARTHEST = (12.0, 0.35)
"""How far in mm and radians a lower row that is in bite can be from the usual place."""
TOUCHING_MM = (-1.0, 1.0)
"""The narrowest gap of rows that are in bite. Scanners let them overlap a little."""
STEPS = 12
KNOWN_SD = 1e-3
"""Of a scanned tooth's coefficients."""


@dataclass(frozen=True, eq=False)
class Assembly:
    """`mouth_from_row` is the motion that each registered row made. `covariance` is that of the coefficients."""

    shape: Shape
    seen: frozenset[int]
    mouth_from_row: dict[Row, Array]
    bite_inferred: bool
    covariance: Array


def assembled(
    rows: Mapping[Row, Registration], prior: Prior, upper_from_lower: Array | None, missing: Collection[int]
) -> Assembly:
    """`upper_from_lower` is how two rows lie in their files. It is kept if that is a bite."""
    shape = shape_of([crown for row in rows.values() for crown in row.crowns.values()], prior)
    seen = frozenset(shape.present)
    unseen = [
        fdi
        for fdi in TEETH
        if fdi not in {*seen, *missing} and not (row_of(fdi) in rows and _lacks(rows[row_of(fdi)], fdi))
    ]
    motions = dict.fromkeys(rows, np.eye(4))
    in_bite = upper_from_lower is not None and _is_bite(shape, upper_from_lower)
    if upper_from_lower is not None and in_bite:
        shape, motions["lower"] = moved(shape, "lower", upper_from_lower), upper_from_lower

    # The scanned teeth's own irregularities say nothing about the others.
    scanned = np.isin(TEETH, list(seen))
    precision = solved(
        prior.covariance + np.diag(np.outer(scanned, 0.5 * IRREGULARITY).ravel() ** 2), np.eye(TEETH_SIZE)
    )
    free = np.flatnonzero(~scanned.repeat(PER_TOOTH))
    shape = replace(shape, present=tuple(fdi for fdi in TEETH if fdi in seen or fdi in unseen))
    loose = len(rows) == 2 and not in_bite
    for step in range(STEPS if unseen or loose else 0):
        basis = np.c_[np.eye(TEETH_SIZE)[:, free], _jaw_slopes(shape)[:, : 6 * loose]]
        hessian, gradient = normal_equations(contact_rows(shape) if step else [], TEETH_SIZE)
        gradient += precision @ shape.coefficients.ravel()
        change = -solved(basis.T @ (hessian + precision) @ basis, basis.T @ gradient) * (0.7 if step else 1)
        coefficients = shape.coefficients.copy()
        coefficients.reshape(-1)[free] += change[: len(free)]
        shape = replace(shape, coefficients=coefficients)
        if loose:
            motion = rigid(change[-3:], change[-6:-3])
            shape, motions["lower"] = moved(shape, "lower", motion), motion @ motions["lower"]
    if not in_bite:
        row: Row = "upper" if set(rows) == {"lower"} else "lower"
        overlap_mm = min(1.2 * min(_gaps(shape).values(), default=0), 0)
        parting = rigid(np.zeros(3), np.array([0, 0, 1.0 if row == "lower" else -1.0]) * overlap_mm)
        shape = moved(shape, row, parting)
        motions |= {row: parting @ motions[row]} if row in motions else {}

    covariance = KNOWN_SD**2 * np.eye(TEETH_SIZE)
    if len(free):
        covariance[np.ix_(free, free)] = inverse(precision[np.ix_(free, free)])
    return Assembly(shape, seen, motions, not in_bite, covariance)


def moved(shape: Shape, row: Row, motion: Array) -> Shape:
    """With one row moved rigidly."""
    own, centres = (row == ROWS[1]) == IS_LOWER, shape.prior.centres
    coefficients, detail = shape.coefficients.copy(), np.broadcast_to(shape.detail, shape.prior.means.shape).copy()
    coefficients[own, SHIFT] = apply(motion, centres[own] + coefficients[own, SHIFT]) - centres[own]
    turns = Rotation.from_matrix(motion[:3, :3]) * Rotation.from_rotvec(coefficients[own, TURN])
    coefficients[own, TURN], detail[own] = turns.as_rotvec(), detail[own] @ motion[:3, :3].T
    return replace(shape, coefficients=coefficients, detail=detail)


def _jaw_slopes(shape: Shape) -> Array:
    """How the coefficients change (TEETH_SIZE, 6) as the lower row shifts, and turns about the origin."""
    slopes = np.zeros((len(TEETH), PER_TOOTH, 6))
    slopes[:, SHIFT, :3] = slopes[:, TURN, 3:] = np.eye(3)
    slopes[:, SHIFT, 3:] = -skew(shape.prior.centres + shape.coefficients[:, SHIFT])
    return (slopes * IS_LOWER[:, None, None]).reshape(-1, 6)


def _gaps(shape: Shape) -> dict[tuple[int, int], float]:
    teeth = shape.by_tooth(shape.vertices)
    return {c.teeth: c.gap_mm for c in contacts(teeth, opposites(teeth), shape.by_tooth(shape.normals))}


def _is_bite(shape: Shape, motion: Array) -> bool:
    """Near the usual bite, not through each other, and touching on every side that both scans show."""
    if np.linalg.norm(motion[:3, 3]) > FARTHEST[0] or Rotation.from_matrix(motion[:3, :3]).magnitude() > FARTHEST[1]:
        return False
    gaps = _gaps(moved(shape, "lower", motion))
    sides = [[gap for (lower, _), gap in gaps.items() if lower // 10 == quadrant] for quadrant in (3, 4)]
    return bool(gaps) and all(TOUCHING_MM[0] < min(side) < TOUCHING_MM[1] for side in sides if len(side) > 2)


def _lacks(registration: Registration, fdi: int) -> bool:
    """Is a tooth that was not found gone, rather than beyond the edge of the scan?"""
    arch = ARCH[registration.row]
    found = [arch.index(other) for other in registration.crowns if other in arch]
    if min(found) < arch.index(fdi) < max(found) or (place_of(fdi) == 7 and fdi + 1 in registration.crowns):
        return True
    last = registration.crowns[arch[min(found, key=lambda i: abs(i - arch.index(fdi)))]]
    place = last.prior.centres[INDEX[fdi]] + last.own[SHIFT]
    biting = last.prior.axes[INDEX[fdi], 2]
    return bool(registration.surface.caster.cast(place[None] + 20 * biting, -biting).distance[0] < 32)
