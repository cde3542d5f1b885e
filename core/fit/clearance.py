"""The last word on contact: after it, no tooth passes through a neighbour or through the other row."""

from collections import defaultdict
from collections.abc import Collection
from itertools import combinations

import numpy as np
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, dot, unit
from ..geometry.laplacian import averaging
from ..geometry.mesh import edges_of, triangulate, vertex_normals
from ..model import template
from ..model.contact import Pair
from ..model.numbers import row_of
from ..model.template import GUM_RING, RINGS
from ..render.caster import Caster

CLEARANCE_MM = 0.03
ROUNDS = 15
ROOT_GAP_MM = 0.6
"""Bone lies between roots."""

BEND = np.zeros(template.VERTEX_COUNT)
"""How much of its tip's movement each vertex of a root follows."""
BEND[RINGS[GUM_RING + 1 :]] = np.array([0.01, 0.08, 0.25, 0.45, 0.62, 0.78, 0.9, 1.0])[:, None]
BEND[template.APEX[1:-1, 1:-1]] = 1
ROOT_RINGS = RINGS[GUM_RING + 3 :]
TRIANGLES = triangulate(template.QUADS)
EDGES = edges_of(TRIANGLES)
AVERAGING = averaging(template.QUADS, template.VERTEX_COUNT)


def cleared(teeth: dict[int, Array], held: Collection[int] = ()) -> dict[int, Array]:
    """Bend the roots, which no photo shows, out of each other's way; then flatten what still overlaps into facets.

    The `held` teeth stay as they are, and the others give way to them.
    """
    teeth = {fdi: vertices.copy() for fdi, vertices in teeth.items()}
    pairs = [(a, b) for a, b in combinations(teeth, 2) if a not in held or b not in held]
    pairs = [(a, b) for a, b in pairs if _inside_box(teeth[a], teeth[b], 1.5).any()]
    _bend_roots(teeth, [(a, b) for a, b in pairs if row_of(a) == row_of(b)], held)
    for pushes_of, at_least in ((_sunk, 1), (_crossing, 2)):
        troubled = pairs
        for _ in range(ROUNDS):
            moved = set()
            for fdi, push in pushes_of(teeth, troubled + [(b, a) for a, b in troubled]).items():
                teeth[fdi] += (fdi not in held) * 0.6 * (push + AVERAGING @ push)
                moved.add(fdi)
            troubled = [pair for pair in pairs if len(moved & set(pair)) >= at_least]
    return teeth


def _sunk(teeth: dict[int, Array], pairs: list[Pair]) -> dict[int, Array]:
    """Each vertex that lies inside another tooth goes halfway out, and the other's surface comes the other half."""
    normals = {fdi: vertex_normals(teeth[fdi], template.QUADS) for fdi in {b for _, b in pairs}}
    trees = {fdi: cKDTree(teeth[fdi], balanced_tree=False) for fdi in normals}
    pushes: dict[int, Array] = defaultdict(lambda: np.zeros((template.VERTEX_COUNT, 3)))
    for a, b in pairs:
        near = np.flatnonzero(_inside_box(teeth[a], teeth[b], CLEARANCE_MM))
        distance, nearest = trees[b].query(teeth[a][near], distance_upper_bound=2.0)
        near, nearest = near[np.isfinite(distance)], nearest[np.isfinite(distance)]
        depth = dot(teeth[b][nearest] - teeth[a][near], normals[b][nearest]) + CLEARANCE_MM
        if (deep := depth > 0).any():
            pushes[a][near[deep]] += (0.5 * depth[deep, None] + 0.01) * normals[b][nearest[deep]]
    return pushes


def _crossing(teeth: dict[int, Array], pairs: list[Pair]) -> dict[int, Array]:
    """A long edge can still cut a ridge between its ends. Both it and the face that it cuts step back."""
    casters = {fdi: Caster(teeth[fdi], TRIANGLES) for fdi in {b for _, b in pairs}}
    cut: dict[int, list[int]] = defaultdict(list)
    for a, b in pairs:
        edges = EDGES[_inside_box(teeth[a], teeth[b], 1.5)[EDGES[:, 0]]]
        start, end = teeth[a][edges.T]
        hits = casters[b].cast(start, end - start)
        if (through := hits.distance < 1).any():
            cut[a] += list(edges[through].flat)
            cut[b] += list(TRIANGLES[hits.triangle[through]].flat)
    every = np.arange(template.VERTEX_COUNT)[:, None]
    return {
        fdi: -2 * CLEARANCE_MM * np.isin(every, cut[fdi]) * vertex_normals(teeth[fdi], template.QUADS) for fdi in cut
    }


def _inside_box(points: Array, other: Array, margin_mm: float) -> Array:
    low, high = np.ascontiguousarray(other.T).min(axis=1), np.ascontiguousarray(other.T).max(axis=1)
    return ((points > low - margin_mm) & (points < high + margin_mm)).all(axis=1)


def _bend_roots(teeth: dict[int, Array], pairs: list[Pair], held: Collection[int]) -> None:
    """Each root keeps to its own side of the plane between the two necks."""
    bend = BEND[ROOT_RINGS[:, :1]]
    for _ in range(30):
        moved = set()
        for a, b in pairs:
            first, second = teeth[a][ROOT_RINGS], teeth[b][ROOT_RINGS]
            axis = unit(
                first[-1].mean(axis=0) + second[-1].mean(axis=0) - first[0].mean(axis=0) - second[0].mean(axis=0)
            )
            apart = second[0].mean(axis=0) - first[0].mean(axis=0)
            apart = unit(apart - (apart @ axis) * axis)
            overlap = (first @ apart).max(axis=1) - (second @ apart).min(axis=1) + ROOT_GAP_MM
            if (worst := (overlap / np.maximum(bend[:, 0], 0.6))[1:].max()) > 0.1:
                teeth[a] -= np.outer(BEND, (a not in held) * min(worst, 2) / 2 * apart)
                teeth[b] += np.outer(BEND, (b not in held) * min(worst, 2) / 2 * apart)
                moved |= {a, b}
        pairs = [pair for pair in pairs if moved & set(pair)]
