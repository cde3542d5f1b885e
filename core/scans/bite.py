"""Completing one or two registered rows to a whole mouth: missing teeth, unscanned teeth and the bite.

The bite is the scans' own, or a photo's, or else is solved from contact.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from trimesh.registration import procrustes

from ..fit.pipeline import shows_bite
from ..fit.shape import IS_LOWER, SLOT, Shape
from ..fit.solver import RefineOptions, refine
from ..fit.terms import TEETH_SIZE, contact_residuals
from ..fit.view import PosedView
from ..geometry.arrays import Array
from ..geometry.transforms import apply, rigid
from ..model.contact import contacts, opposites
from ..model.numbers import ARCH, ROWS, TEETH, Row, place_of, row_of
from ..model.prior import INDEX, PER_TOOTH, ROTATION, SHIFT, Prior
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.gaussian import Gaussian
from ..solve.least_squares import NormalEquations
from ..solve.linear import invert_spd
from .covariance import lower_row_jacobian
from .registration import IRREGULARITY, Registration, shape_of

MAX_SHIFT_MM = 12.0
MAX_ROTATION_RAD = 0.35
"""A lower row that is further than these from its usual pose is not in bite."""
TOUCHING_MM = (-1.0, 1.0)
"""The range of the narrowest gap between rows that are in bite. Scanners let them overlap a little."""
STRIDES = (1.0, *[0.7] * 11)
"""The first step follows the prior alone. The others are shortened, because contacts come and go."""
KNOWN_SD = 1e-3
"""The standard deviation of a scanned tooth's coefficients."""
BITE_SD = np.array([1.5, 2.0, 1.5, 0.03, 0.02, 0.03])
"""How far a bite that was solved from contact may be from the true one: its shift in mm, and its turn in radians."""
ONTO_PHOTOS = (
    RefineOptions(steps=3, stiffness=1, tolerance_mm=1.0, contact=False),
    RefineOptions(steps=8, stiffness=1, tolerance_mm=0.42, stride=1.2),
)
FEWEST_TEETH = 3
"""A photo must show this many teeth of each row to tell how they meet."""
LOOSER_MM = 0.35
"""Rows that are this much further apart than contact alone brings them are slightly open, and not in bite."""


@dataclass(frozen=True, eq=False)
class Assembly:
    """A whole mouth. `mouth_from_row` is each registered row's motion, and `covariance` is the coefficients'."""

    shape: Shape
    seen: frozenset[int]
    mouth_from_row: dict[Row, Array]
    bite_inferred: bool
    covariance: Array


class _Placed(NamedTuple):
    """The teeth, and the rigid motion that each row has made so far."""

    shape: Shape
    motions: dict[Row, Array]

    def move(self, row: Row, motion: Array) -> "_Placed":
        return _Placed(move_row(self.shape, row, motion), self.motions | {row: motion @ self.motions[row]})


def assemble_mouth(
    rows: Mapping[Row, Registration], prior: Prior, upper_from_lower: Array | None, missing: Collection[int]
) -> Assembly:
    """Infer the teeth that no scan shows, and put the rows in bite.

    `upper_from_lower` is how two rows lie in their files. It is kept if that is a bite.
    """
    shape = shape_of([crown for row in rows.values() for crown in row.crowns.values()], prior)
    seen = frozenset(shape.present)
    unseen = [
        fdi
        for fdi in TEETH
        if fdi not in {*seen, *missing} and not (row_of(fdi) in rows and _is_missing(rows[row_of(fdi)], fdi))
    ]
    in_bite = upper_from_lower is not None and _is_bite(shape, upper_from_lower)
    placed = _Placed(shape, dict.fromkeys(ROWS, np.eye(4)))
    if upper_from_lower is not None and in_bite:
        placed = placed.move("lower", upper_from_lower)
    placed = placed._replace(
        shape=replace(placed.shape, present=tuple(fdi for fdi in TEETH if fdi in {*seen, *unseen}))
    )

    # The scanned teeth's own irregularities say nothing about the others.
    scanned = np.isin(TEETH, list(seen))
    precision = invert_spd(prior.covariance + np.diag(np.outer(scanned, 0.5 * IRREGULARITY).ravel() ** 2))
    free = np.flatnonzero(~scanned.repeat(PER_TOOTH))
    jaw_is_free = len(rows) == 2 and not in_bite
    if unseen or jaw_is_free:
        placed = _close(placed, Gaussian(np.zeros(TEETH_SIZE), precision), free, jaw_is_free)
    if not in_bite:
        row: Row = "upper" if set(rows) == {"lower"} else "lower"
        overlap_mm = min(1.2 * min(_gaps(placed.shape).values(), default=0), 0)
        placed = placed.move(row, rigid(np.zeros(3), np.array([0, 0, overlap_mm if row == "lower" else -overlap_mm])))

    covariance = KNOWN_SD**2 * np.eye(TEETH_SIZE)
    if len(free):
        covariance[np.ix_(free, free)] = invert_spd(precision[np.ix_(free, free)])
    return Assembly(placed.shape, seen, {row: placed.motions[row] for row in rows}, not in_bite, covariance)


def loose_bite(prior: Prior, covariance: Array) -> Gaussian:
    """Return a belief in the prior's mean with this covariance, but in which the lower row may also move as one."""
    motions = lower_row_jacobian(prior.centres) * BITE_SD
    return Gaussian(prior.mean().ravel(), invert_spd(covariance + motions @ motions.T))


def photographed_bite(views: Sequence[PosedView], shape: Shape) -> Array | None:
    """Return the lower row's motion into the bite that these photos show, if any does. `shape` is its prior's mean."""
    if not (views := [replace(view, pose=replace(view.pose, jaw=np.zeros(6))) for view in views if _may_bite(view)]):
        return None
    belief, moved = loose_bite(shape.prior, KNOWN_SD**2 * np.eye(TEETH_SIZE)), shape
    for options in ONTO_PHOTOS:
        views, moved = refine(views, moved, belief, options)
    before, after = (each.vertices[IS_LOWER].reshape(-1, 3) for each in (shape, moved))
    motion = procrustes(before, after, reflection=False, scale=False)[0]
    is_shut = any(map(shows_bite, views)) and _slack_mm(moved) < _slack_mm(shape) + LOOSER_MM
    return motion if is_shut and _is_bite(shape, motion) else None


def _may_bite(view: PosedView) -> bool:
    return bool(np.bincount(IS_LOWER[SLOT[view.contours.teeth]], minlength=2).min() >= FEWEST_TEETH)


def _slack_mm(shape: Shape) -> float:
    """Return the mean gap from each lower tooth to the nearest upper one."""
    gaps = _gaps(shape)
    nearest = [min(mm for (fdi, _), mm in gaps.items() if fdi == lower) for lower in {pair[0] for pair in gaps}]
    return float(np.mean(np.clip(nearest or [0], 0, 3)))


def _close(start: _Placed, prior: Gaussian, free: Array, jaw_is_free: bool) -> _Placed:
    """Fit the `free` coefficients, and perhaps the lower row's pose, to the prior and then to the contacts as well."""

    def linearise(placed: _Placed, iteration: int) -> NormalEquations:
        shape = placed.shape
        basis = np.eye(TEETH_SIZE)[:, free]
        if jaw_is_free:
            basis = np.c_[basis, lower_row_jacobian(shape.prior.centres + shape.coefficients[:, SHIFT])]
        contact = NormalEquations.of(contact_residuals(shape) if iteration else [], TEETH_SIZE)
        total = contact + prior.linearised(shape.coefficients)
        return NormalEquations(basis.T @ total.hessian @ basis, basis.T @ total.gradient)

    def take_step(placed: _Placed, step: Array) -> _Placed:
        coefficients = placed.shape.coefficients.copy()
        coefficients.reshape(-1)[free] += step[: len(free)]
        placed = placed._replace(shape=replace(placed.shape, coefficients=coefficients))
        return placed.move("lower", rigid(step[-3:], step[-6:-3])) if jaw_is_free else placed

    return gauss_newton(start, linearise, SolverOptions(len(STRIDES), STRIDES), take_step)[0]


def move_row(shape: Shape, row: Row, motion: Array) -> Shape:
    """Return the shape with one row moved rigidly."""
    own = IS_LOWER if row == "lower" else ~IS_LOWER
    centres = shape.prior.centres
    coefficients = shape.coefficients.copy()
    detail = np.broadcast_to(shape.detail, shape.prior.means.shape).copy()
    coefficients[own, SHIFT] = apply(motion, centres[own] + coefficients[own, SHIFT]) - centres[own]
    turns = Rotation.from_matrix(motion[:3, :3]) * Rotation.from_rotvec(coefficients[own, ROTATION])
    coefficients[own, ROTATION] = turns.as_rotvec()
    detail[own] = detail[own] @ motion[:3, :3].T
    return replace(shape, coefficients=coefficients, detail=detail)


def _gaps(shape: Shape) -> dict[tuple[int, int], float]:
    teeth = shape.by_tooth(shape.vertices)
    return {c.teeth: c.gap_mm for c in contacts(teeth, opposites(teeth), shape.by_tooth(shape.normals))}


def _is_bite(shape: Shape, motion: Array) -> bool:
    """Return whether the rows are near the usual bite, and just touch on every side that both scans show."""
    angle = Rotation.from_matrix(motion[:3, :3]).magnitude()
    if np.linalg.norm(motion[:3, 3]) > MAX_SHIFT_MM or angle > MAX_ROTATION_RAD:
        return False
    gaps = _gaps(move_row(shape, "lower", motion))
    sides = [[gap for (lower, _), gap in gaps.items() if lower // 10 == quadrant] for quadrant in (3, 4)]
    return bool(gaps) and all(TOUCHING_MM[0] < min(side) < TOUCHING_MM[1] for side in sides if len(side) > 2)


def _is_missing(registration: Registration, fdi: int) -> bool:
    """Return whether a tooth that was not found is missing, rather than beyond the edge of the scan."""
    arch = ARCH[registration.row]
    found = [arch.index(other) for other in registration.crowns if other in arch]
    if min(found) < arch.index(fdi) < max(found) or (place_of(fdi) == 7 and fdi + 1 in registration.crowns):
        return True
    last = registration.crowns[arch[min(found, key=lambda i: abs(i - arch.index(fdi)))]]
    place = last.prior.centres[INDEX[fdi]] + last.own[SHIFT]
    biting = last.prior.axes[INDEX[fdi], 2]
    return bool(registration.surface.caster.cast(place[None] + 20 * biting, -biting).distance[0] < 32)
