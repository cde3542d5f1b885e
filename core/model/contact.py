"""Where teeth touch: neighbours along a row, and the two rows in the bite."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..geometry.arrays import Array, dot
from ..geometry.mesh import edges_of, vertex_normals
from . import template
from .numbers import ARCH, ROWS

Pair = tuple[int, int]

CROWN = np.flatnonzero(template.IS_CROWN)
CROWN_EDGES = edges_of(template.CROWN_QUADS)
CANDIDATES = 90
"""How many vertices of each crown, those nearest to the other, are searched."""


@dataclass(frozen=True, eq=False)
class Contact:
    """A vertex of each of two teeth. The first lies `gap_mm` beyond the second along `normal`; below 0 they overlap."""

    teeth: Pair
    vertices: Pair
    normal: Array
    gap_mm: float


def neighbours(teeth: Collection[int]) -> list[Pair]:
    """Return each tooth paired with the next one that is present in its row."""
    return [pair for row in ROWS for pair in pairwise(fdi for fdi in ARCH[row] if fdi in teeth)]


def opposites(teeth: Collection[int]) -> list[Pair]:
    """Return each lower tooth paired with the upper ones that it bites on: at its own place, and the one before."""
    pairs = [
        (lower, ARCH["upper"][j])
        for i, lower in enumerate(ARCH["lower"])
        for j in ({i} if i in (6, 7) else {i, i + 1 if i < 7 else i - 1})
    ]
    return [pair for pair in pairs if pair[0] in teeth and pair[1] in teeth]


def contacts(
    teeth: Mapping[int, Array], pairs: Iterable[Pair], normals: Mapping[int, Array] | None = None
) -> list[Contact]:
    """Return the narrowest gap or the deepest overlap of each pair of crowns."""
    normals = normals or {fdi: vertex_normals(vertices, template.QUADS) for fdi, vertices in teeth.items()}
    crowns = {fdi: vertices[CROWN] for fdi, vertices in teeth.items()}

    def closest(a: int, b: int) -> Contact:
        near, far = CROWN[_nearest(crowns[a], crowns[b][::12])], CROWN[_nearest(crowns[b], crowns[a][::12])]
        far = far[_squared_distances(teeth[a][near], teeth[b][far]).argmin(axis=1)]
        offset, normal = teeth[a][near] - teeth[b][far], normals[b][far]
        height, distance = dot(offset, normal), np.linalg.norm(offset, axis=1)
        # The tangent plane stands for the surface only straight above its vertex.
        gaps = np.where((distance**2 - height**2 < 0.5**2) & (dot(normals[a][near], normal) < 0), height, distance)
        i = gaps.argmin()
        direction = normal[i] if gaps[i] == height[i] else offset[i] / distance[i]
        return Contact((a, b), (near[i], far[i]), direction, float(gaps[i]))

    return [closest(a, b) for a, b in pairs]


def outline_heights(across: Array, height: Array, columns: Array) -> Array:
    """Return the height of a crown's outline in each column, or -inf beside it, from two coordinates per vertex."""
    (start, end), (low, high) = across[CROWN_EDGES.T], height[CROWN_EDGES.T]
    share = (columns[:, None] - start) / (end - start + 1e-9)
    return np.where((share >= 0) & (share <= 1), low + share * (high - low), -np.inf).max(axis=1)


def _squared_distances(a: Array, b: Array) -> Array:
    return dot(a, a)[:, None] + dot(b, b) - 2 * a @ b.T


def _nearest(points: Array, others: Array) -> Array:
    return np.argpartition(_squared_distances(others, points).min(axis=0), CANDIDATES)[:CANDIDATES]
