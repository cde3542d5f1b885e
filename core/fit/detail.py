"""What the prior's modes cannot express, such as a chipped edge: a smooth displacement, where outlines call for one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..geometry.arrays import dot
from ..geometry.linear import solved
from ..model.numbers import TEETH, place_of
from .matching import match
from .shape import IS_LOWER, Shape
from .shot import Shot
from .terms import outline_weights

DETAIL_MM = 0.14
"""How far a usual tooth is from the nearest one that the prior can make."""
DETAIL_LENGTH_MM = 2.6
DAMAGE_MM = 0.2
"""A front tooth that falls this far short of the prior's is broken or worn, and may move as much as it lacks."""
MOST_GROWTH_MM = 0.5
"""Teeth lose pieces but grow none, so an outline that asks for more has taken in something else."""
MOST_POINTS = 300


def with_detail(shots: Sequence[Shot], shape: Shape, steps: int = 3) -> Shape:
    """The mean of a Gaussian process over each tooth's displacement, given the outlines of all views."""
    plain, given = shape.vertices, shape.detail
    for _ in range(steps):
        parts = []
        for shot in shots:
            matches = match(shot.contours, shape, shot.pose)
            outline, weights = (
                matches.outline[matches.active],
                outline_weights(shot, shape, matches, 1.2)[matches.active],
            )
            pushes = shot.pose.slopes(outline.in_camera, IS_LOWER[outline.slot], outline.normals)[1]
            parts.append(
                (outline.slot, outline.vertex, pushes / shot.pose.px_per_mm, matches.excess_mm[matches.active], weights)
            )
        slots, vertices, pushes, excess, weights = map(np.concatenate, zip(*parts, strict=True))
        wanted = dot((shape.vertices - plain)[slots, vertices], pushes) - excess
        wanted = np.minimum(wanted, MOST_GROWTH_MM)
        detail = np.zeros_like(plain)
        for slot in np.unique(slots):
            own = np.flatnonzero(slots == slot)
            stride = -(-len(own) // MOST_POINTS)
            own = own[::stride]
            lost_mm = np.sqrt(np.average(np.minimum(wanted[own], 0) ** 2, weights=weights[own]))
            spread = DETAIL_MM + max(0, lost_mm - DAMAGE_MM) * (place_of(TEETH[slot]) <= 4)
            points = (plain[slot] - plain[slot].mean(axis=0)).astype(np.float32) / DETAIL_LENGTH_MM
            lengths = dot(points, points)
            kernel = (
                spread / (1 + lengths[:, None] + lengths[vertices[own]] - 2 * points @ points[vertices[own]].T)
            ) ** 2
            among = kernel[vertices[own]] * (pushes[own] @ pushes[own].T) + np.diag(1 / (stride * weights[own] ** 2))
            detail[slot] = kernel @ (pushes[own] * solved(among, wanted[own])[:, None]).astype(np.float32)
        shape = replace(shape, detail=given + detail)
    return shape
