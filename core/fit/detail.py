"""What the prior's modes cannot express, such as a chipped edge: a smooth displacement, where outlines call for one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array, dot
from ..model.numbers import TEETH, place_of
from ..solve.linear import solve_spd
from .shape import IS_LOWER, Shape
from .terms import outline_weights
from .view import PosedView


@dataclass(frozen=True)
class DetailSettings:
    sd_mm: float = 0.14  # How far a usual tooth is from the nearest one that the prior can make.
    length_mm: float = 2.6  # The distance over which that displacement varies.
    tolerance_mm: float = 1.2  # A chip misses by more than the fit tolerates, so this is wider.
    damage_mm: float = 0.2  # A front tooth that falls this far short is broken or worn, and may move that much more.
    most_growth_mm: float = 0.5  # Teeth grow no pieces, so an outline that asks for more has taken in something else.
    most_points: int = 300  # For each tooth. The cost grows with their cube.
    rounds: int = 3  # The outlines are matched again after each, since a deep chip moves its matches.


SETTINGS = DetailSettings()


def with_detail(views: Sequence[PosedView], shape: Shape) -> Shape:
    """Add the mean of a Gaussian process over each tooth's displacement, given the outlines of all views."""
    plain, given = shape.vertices, shape.detail
    for _ in range(SETTINGS.rounds):
        matched = (_matched(view, shape) for view in views)
        slots, vertices, pushes, excess_mm, weights = map(np.concatenate, zip(*matched, strict=True))
        wanted = np.minimum(dot((shape.vertices - plain)[slots, vertices], pushes) - excess_mm, SETTINGS.most_growth_mm)
        detail = np.zeros_like(plain)
        for slot in np.unique(slots):
            own = np.flatnonzero(slots == slot)
            stride = -(-len(own) // SETTINGS.most_points)
            own = own[::stride]
            sd_mm = SETTINGS.sd_mm
            if place_of(TEETH[slot]) <= 4:
                lost_mm = np.sqrt(np.average(np.minimum(wanted[own], 0) ** 2, weights=weights[own]))
                sd_mm += max(0, lost_mm - SETTINGS.damage_mm)
            kernel = _kernel(plain[slot], vertices[own], sd_mm)
            among = kernel[vertices[own]] * (pushes[own] @ pushes[own].T) + np.diag(1 / (stride * weights[own] ** 2))
            detail[slot] = kernel @ (pushes[own] * solve_spd(among, wanted[own])[:, None]).astype(np.float32)
        shape = replace(shape, detail=given + detail)
    return shape


def _matched(view: PosedView, shape: Shape) -> tuple[Array, ...]:
    """Return each active match's tooth, vertex, outward direction in the mouth, excess in mm, and weight."""
    matches = view.match(shape)
    outline = matches.outline[matches.active]
    weights = outline_weights(view, shape, matches, SETTINGS.tolerance_mm)[matches.active]
    pushes = view.pose.jacobians(outline.in_camera, IS_LOWER[outline.slot], outline.normals)[1] / view.pose.px_per_mm
    return outline.slot, outline.vertex, pushes, matches.excess_mm[matches.active], weights


def _kernel(tooth: Array, vertices: Array, sd_mm: float) -> Array:
    """Return the rational quadratic covariance between all of a tooth's vertices and these ones."""
    points = (tooth - tooth.mean(axis=0)).astype(np.float32) / SETTINGS.length_mm
    lengths = dot(points, points)
    return (sd_mm / (1 + lengths[:, None] + lengths[vertices] - 2 * points @ points[vertices].T)) ** 2
