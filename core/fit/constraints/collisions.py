"""Resolve the collisions that a fit leaves, so that no tooth passes through a neighbour or the other row."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, dot, unit
from ...geometry.cameras import towards_eye
from ...geometry.laplacian import averaging
from ...geometry.mesh import edges_of, triangulate, vertex_normals
from ...model import template
from ...model.contact import CROWN, Pair, neighbours
from ...model.numbers import row_of
from ...model.template import GUM_RING, RINGS
from ...render.caster import Caster

CLEARANCE_MM = 0.015
"""The least gap that is left between two teeth."""


@dataclass(frozen=True)
class CollisionSettings:
    rounds: int = 15  # Each push is smoothed, so several are needed.
    relaxation: float = 0.6  # The share taken of a push, and again of its neighbours' mean.
    overshoot_mm: float = 0.005  # Added to each push, so that the rounds come to an end.
    reach_mm: float = 1.5  # Teeth whose bounding boxes are farther apart than this cannot come to meet.
    deepest_mm: float = 2.0  # No vertex is sought deeper inside another tooth, and no root bends more in one round.
    facet_mm: float = 0.5  # Crowns that overlap by more than this are moved apart whole, as flattening would maim them.
    root_rounds: int = 30  # A root that bends away from one neighbour may meet the next.
    root_gap_mm: float = 0.6  # Bone lies between roots.
    root_slack_mm: float = 0.1  # Roots that lack less of that gap than this are left alone.
    least_bend: float = 0.6  # An overlap near the neck, which bends little, must not swing the tip far.


SETTINGS = CollisionSettings()

BEND = np.zeros(template.VERTEX_COUNT)
"""How much of its tip's movement each vertex of a root follows."""
BEND[RINGS[GUM_RING + 1 :]] = np.array([0.01, 0.08, 0.25, 0.45, 0.62, 0.78, 0.9, 1.0])[:, None]
BEND[template.APEX[1:-1, 1:-1]] = 1
ROOT_RINGS = RINGS[GUM_RING + 3 :]
TRIANGLES = triangulate(template.QUADS)
EDGES = edges_of(TRIANGLES)
AVERAGING = averaging(template.QUADS, template.VERTEX_COUNT)
_HALF = towards_eye(*np.radians(np.mgrid[0:180:4, -32:33:4]).reshape(2, -1))
HEADINGS = np.vstack([_HALF, -_HALF])
"""Crowns may part in these directions, which are near to the biting plane. The second half oppose the first."""


def part_crowns(teeth: dict[int, Array]) -> dict[int, Array]:
    """Shift neighbours by the shortest way, until no crown's hull is deeper in another than a facet can take up."""
    teeth = dict(teeth)
    reach = {fdi: (tooth[CROWN[::3]] @ HEADINGS.T).max(axis=0) for fdi, tooth in teeth.items()}
    for a, b in SETTINGS.rounds * neighbours(teeth):
        overlaps = reach[a] + np.roll(reach[b], len(HEADINGS) // 2)
        if (excess := overlaps.min() - SETTINGS.facet_mm) > 0:
            for fdi, side in ((a, -0.5), (b, 0.5)):
                shift = side * excess * HEADINGS[overlaps.argmin()]
                teeth[fdi] = teeth[fdi] + shift
                reach[fdi] += HEADINGS @ shift
    return teeth


def resolve_collisions(
    teeth: dict[int, Array], held: Collection[int] = (), bend_roots: bool = True
) -> dict[int, Array]:
    """Bend the roots, which no photo shows, out of each other's way; then flatten what still overlaps into facets.

    The `held` teeth stay as they are, and the others give way to them.
    """
    teeth = {fdi: vertices.copy() for fdi, vertices in teeth.items()}
    pairs = [(a, b) for a, b in combinations(teeth, 2) if a not in held or b not in held]
    pairs = [(a, b) for a, b in pairs if _inside_box(teeth[a], teeth[b], SETTINGS.reach_mm).any()]
    if bend_roots:
        _bend_roots(teeth, [(a, b) for a, b in pairs if row_of(a) == row_of(b)], held)
    for pushes_of, at_least in ((_sunk, 1), (_crossing, 2)):
        troubled = pairs
        for _ in range(SETTINGS.rounds):
            moved = set()
            for fdi, push in pushes_of(teeth, troubled + [(b, a) for a, b in troubled]).items():
                if fdi not in held:
                    teeth[fdi] += SETTINGS.relaxation * (push + AVERAGING @ push)
                moved.add(fdi)
            troubled = [pair for pair in pairs if len(moved & set(pair)) >= at_least]
    return teeth


def _sunk(teeth: dict[int, Array], pairs: list[Pair]) -> dict[int, Array]:
    """Return pushes that take each vertex inside another tooth halfway out. That tooth's own come the other half."""
    normals = {fdi: vertex_normals(teeth[fdi], template.QUADS) for fdi in {b for _, b in pairs}}
    trees = {fdi: cKDTree(teeth[fdi], balanced_tree=False) for fdi in normals}
    pushes: dict[int, Array] = defaultdict(lambda: np.zeros((template.VERTEX_COUNT, 3)))
    for a, b in pairs:
        near = np.flatnonzero(_inside_box(teeth[a], teeth[b], CLEARANCE_MM))
        distance, nearest = trees[b].query(teeth[a][near], distance_upper_bound=SETTINGS.deepest_mm)
        near, nearest = near[np.isfinite(distance)], nearest[np.isfinite(distance)]
        depth = dot(teeth[b][nearest] - teeth[a][near], normals[b][nearest]) + CLEARANCE_MM
        if (deep := depth > 0).any():
            pushes[a][near[deep]] += (0.5 * depth[deep, None] + SETTINGS.overshoot_mm) * normals[b][nearest[deep]]
    return pushes


def _crossing(teeth: dict[int, Array], pairs: list[Pair]) -> dict[int, Array]:
    """Return pushes that part each edge from any face that it still cuts between its ends."""
    casters = {fdi: Caster(teeth[fdi], TRIANGLES) for fdi in {b for _, b in pairs}}
    cut: dict[int, list[int]] = defaultdict(list)
    for a, b in pairs:
        edges = EDGES[_inside_box(teeth[a], teeth[b], SETTINGS.reach_mm)[EDGES[:, 0]]]
        start, end = teeth[a][edges.T]
        hits = casters[b].cast(start, end - start)
        if (through := hits.distance < 1).any():
            cut[a] += list(edges[through].flat)
            cut[b] += list(TRIANGLES[hits.triangle[through]].flat)
    every = np.arange(template.VERTEX_COUNT)[:, None]
    inward = {fdi: -2 * CLEARANCE_MM * vertex_normals(teeth[fdi], template.QUADS) for fdi in cut}
    return {fdi: np.where(np.isin(every, cut[fdi]), inward[fdi], 0) for fdi in cut}


def _inside_box(points: Array, other: Array, margin_mm: float) -> Array:
    low, high = np.ascontiguousarray(other.T).min(axis=1), np.ascontiguousarray(other.T).max(axis=1)
    return ((points > low - margin_mm) & (points < high + margin_mm)).all(axis=1)


def _bend_roots(teeth: dict[int, Array], pairs: list[Pair], held: Collection[int]) -> None:
    """Bend roots in place, until each is on its own side of the plane between the two necks."""
    bend = np.maximum(BEND[ROOT_RINGS[:, 0]], SETTINGS.least_bend)
    for _ in range(SETTINGS.root_rounds):
        moved = set()
        for a, b in pairs:
            first, second = teeth[a][ROOT_RINGS], teeth[b][ROOT_RINGS]
            (neck_a, tip_a), (neck_b, tip_b) = first[[0, -1]].mean(axis=1), second[[0, -1]].mean(axis=1)
            axis = unit(tip_a + tip_b - neck_a - neck_b)
            apart = neck_b - neck_a
            apart = unit(apart - (apart @ axis) * axis)
            overlap = (first @ apart).max(axis=1) - (second @ apart).min(axis=1) + SETTINGS.root_gap_mm
            if (worst := (overlap / bend)[1:].max()) > SETTINGS.root_slack_mm:
                for fdi, side in ((a, -1), (b, 1)):
                    if fdi not in held:
                        teeth[fdi] += np.outer(BEND, side * min(worst, SETTINGS.deepest_mm) / 2 * apart)
                moved |= {a, b}
        pairs = [pair for pair in pairs if moved & set(pair)]
