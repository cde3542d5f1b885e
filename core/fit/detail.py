"""What the prior's modes cannot express, such as a chipped edge: a smooth displacement, where outlines call for one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array, dot, smoothstep
from ..geometry.transforms import rotation
from ..model.numbers import TEETH, place_of
from ..model.prior import ROTATION
from ..model.template import GUM_LINE
from ..solve.linear import solve_spd
from .shape import IS_LOWER, Shape
from .terms import outline_weights
from .view import PosedView


@dataclass(frozen=True)
class DetailSettings:
    sd_mm: float = 0.14  # How far a usual tooth is from the nearest one that the prior can make.
    length_mm: float = 2.6  # The distance over which that displacement varies.
    tolerance_mm: float = 1.2  # A chip misses by more than the fit tolerates, so this is wider.
    damage_mm: float = 0.2  # A front tooth whose edge falls this far short is broken or worn,
    damage_gain: float = 2.0  # and its edge may sink by this many times the rest of the loss.
    edge_cosines: tuple[float, float] = (0.1, 0.4)  # Over these, to the tooth's axis, an outline becomes the edge's.
    side_loss_mm: float = 0.5  # No tooth lacks more than about this of its sides or its neck.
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
            biting = rotation(shape.coefficients[slot, ROTATION]) @ shape.prior.axes[slot, 2]
            wear = _wear(plain[slot], biting) * (place_of(TEETH[slot]) <= 4)
            detail[slot] = _displacement(
                plain[slot], wear, vertices[own], pushes[own], wanted[own], stride * weights[own] ** 2
            )
        shape = replace(shape, detail=given + detail)
    return shape


def _wear(tooth: Array, biting: Array) -> Array:
    """Return how each vertex moves as the edge wears or breaks: along the tooth, and not at all at its neck."""
    height = tooth @ biting
    return np.outer(smoothstep(height, height[GUM_LINE].mean(), height.max()), biting)


def _displacement(tooth: Array, wear: Array, vertices: Array, pushes: Array, wanted: Array, precision: Array) -> Array:
    """Return the sum of two processes: a slight one in any direction, and one along `wear` as large as the damage.

    An outline that cuts deep into a tooth's side is a neighbour's or a wrong seam, and would pinch its neck.
    """
    worn = dot(wear[vertices], pushes)
    at_edge = smoothstep(worn, *SETTINGS.edge_cosines)
    precision = precision * (at_edge + (1 - at_edge) / (1 + (np.minimum(wanted, 0) / SETTINGS.side_loss_mm) ** 4) ** 2)
    lost_mm = np.sqrt(np.average(at_edge * np.minimum(wanted, 0) ** 2, weights=precision))
    usual, damage = SETTINGS.sd_mm**2, (SETTINGS.damage_gain * max(0, lost_mm - SETTINGS.damage_mm)) ** 2
    kernel = _kernel(tooth, vertices)
    among = kernel[vertices] * (usual * pushes @ pushes.T + damage * np.outer(worn, worn)) + np.diag(1 / precision)
    forces = np.c_[usual * pushes, damage * worn] * solve_spd(among, wanted)[:, None]
    moves = kernel @ forces.astype(np.float32)
    return moves[:, :3] + moves[:, 3:] * wear


def _matched(view: PosedView, shape: Shape) -> tuple[Array, ...]:
    """Return each active match's tooth, vertex, outward direction in the mouth, excess in mm, and weight."""
    matches = view.match(shape)
    outline = matches.outline[matches.active]
    weights = outline_weights(view, shape, matches, SETTINGS.tolerance_mm)[matches.active]
    pushes = view.pose.jacobians(outline.in_camera, IS_LOWER[outline.slot], outline.normals)[1] / view.pose.px_per_mm
    return outline.slot, outline.vertex, pushes, matches.excess_mm[matches.active], weights


def _kernel(tooth: Array, vertices: Array) -> Array:
    """Return the rational quadratic correlation between all of a tooth's vertices and these ones."""
    points = (tooth - tooth.mean(axis=0)).astype(np.float32) / SETTINGS.length_mm
    lengths = dot(points, points)
    return 1 / (1 + lengths[:, None] + lengths[vertices] - 2 * points @ points[vertices].T) ** 2
