"""The smooth, symmetric arch that a row's own teeth stand nearest to, and a tooth's ideal place on it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import rotation
from ..model.numbers import ARCH, Row, is_left, place_of
from .measures import BITING, OUTWARD, Tooth, mean_tooth

SPREAD = np.array([3, 3, 2.5, 1.2, 3, 2.5, 1.0, 3, 1.5, 1.5])
"""The mean arch is bent to a person's by terms of about these many mm, in the order of `_terms`."""
ASTRAY_MM, UNSEEN = 0.6, 0.3
"""A tooth this far from the arch begins to lose its say in it. One that no picture shows has this much."""
LEAN_KEPT = 0.8
"""The front teeth keep this share of the lean that they have in common."""


@dataclass(frozen=True, eq=False)
class Arch:
    """The ideal `centres` (14, 3) of a row's crowns, in the order of ARCH, and the heights of their `edges`.

    The front teeth `lean` out this many radians more than the mean ones, and the row has a `cant` about its depth.
    """

    row: Row
    centres: Array
    edges: Array
    lean: float
    cant: float

    @cached_property
    def lengths(self) -> Array:
        """Each centre's distance along the arch from the midline, which is below 0 on the person's right."""
        along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(self.centres[:, :2], axis=0), axis=1))]
        return along - along[6:8].mean()

    @cached_property
    def _headings(self) -> Array:
        return _headings(self.centres)

    def tangent(self, along_mm: float) -> Array:
        heading = np.interp(along_mm, self.lengths, self._headings)
        return np.array([np.cos(heading), np.sin(heading), 0])

    def along(self, fdi: int, point: Array) -> float:
        """Return the distance along the arch of a point near a tooth's place."""
        i = ARCH[self.row].index(fdi)
        return float(self.lengths[i] + (point - self.centres[i]) @ self.tangent(self.lengths[i]))

    def placed(self, fdi: int, tooth: Tooth, along_mm: float, outward_mm: float = 0.0) -> Tooth:
        """Return the tooth set true at this distance along the arch, and this far outside it."""
        i, mean = ARCH[self.row].index(fdi), mean_tooth(fdi)
        tangent, midway = self.tangent(along_mm), self.tangent((along_mm + self.lengths[i]) / 2)
        turn = np.arctan2(tangent[1], tangent[0]) - _mean_headings(self.row)[i]
        lean = self.lean * _leaning(fdi) * np.cross(mean.axes[BITING], mean.axes[OUTWARD])
        axes = (
            mean.axes @ (rotation(np.array([0, -self.cant, 0])) @ rotation(np.array([0, 0, turn])) @ rotation(lean)).T
        )
        centre = self.centres[i] + (along_mm - self.lengths[i]) * midway + outward_mm * np.cross(tangent, [0, 0, 1])
        tooth = tooth.placed(centre, axes)
        return tooth.shifted(np.array([0, 0, self.edges[i] - tooth.edge[2]]))


def arch_of(row: Row, teeth: Mapping[int, Tooth], seen: Collection[int]) -> Arch:
    """Return the mean arch, bent smoothly and symmetrically to these teeth."""
    mean = np.array([_marker(mean_tooth(fdi)) for fdi in ARCH[row]])
    own = [i for i, fdi in enumerate(ARCH[row]) if fdi in teeth]
    misses = np.array([_marker(teeth[ARCH[row][i]]) for i in own]) - mean[own]
    trust = np.array([1 if ARCH[row][i] in seen else UNSEEN for i in own])
    terms, weights = _terms(mean) * SPREAD, trust
    for _ in range(4):
        rows = (terms[own] * np.sqrt(weights)[:, None, None] / ASTRAY_MM).reshape(-1, len(SPREAD))
        wanted = (misses * np.sqrt(weights)[:, None] / ASTRAY_MM).ravel()
        amounts = np.linalg.solve(rows.T @ rows + np.eye(len(SPREAD)), rows.T @ wanted)
        weights = trust / np.hypot(1, np.linalg.norm(terms[own] @ amounts - misses, axis=1) / ASTRAY_MM)
    markers = mean + terms @ amounts
    leans = [_lean(fdi, teeth[fdi]) for fdi in ARCH[row] if fdi in teeth and place_of(fdi) <= 2]
    cant = np.polyfit(markers[:, 0], markers[:, 2], 1)[0]
    return Arch(row, markers, markers[:, 2], LEAN_KEPT * float(np.median(leans or [0])), float(cant))


def side_of(fdi: int) -> int:
    """Return the sign of a tooth's distance along the arch."""
    return 1 if is_left(fdi) else -1


def _marker(tooth: Tooth) -> Array:
    """Return the point that stands for a tooth: under its centre, at the height of its edge."""
    return np.r_[tooth.centre[:2], tooth.edge[2]]


def _terms(mean: Array) -> Array:
    """Return how the markers move (14, 3, terms): a shift, a turn, and symmetric changes of width, depth and rise."""
    x, y = mean[:, 0] / 25, (mean[:, 1] - mean[:, 1].mean()) / 20
    one, none = np.ones_like(x), np.zeros_like(x)
    across = [one, -y, x, x * y, none, none, none, none, none, none]
    deep = [none, 1.25 * x, none, none, one, y, y * y, none, none, none]
    high = [none] * 7 + [one, x, y]
    return np.moveaxis(np.array([across, deep, high]), 2, 0)


def _headings(centres: Array) -> Array:
    steps = np.gradient(centres[:, :2], axis=0)
    return np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))


def _mean_headings(row: Row) -> Array:
    return _headings(np.array([mean_tooth(fdi).centre for fdi in ARCH[row]]))


def _lean(fdi: int, tooth: Tooth) -> float:
    return float(np.arcsin(tooth.axes[BITING, 2]) - np.arcsin(mean_tooth(fdi).axes[BITING, 2])) * (
        1 if fdi < 30 else -1
    )


def _leaning(fdi: int) -> float:
    return {1: 1.0, 2: 1.0, 3: 0.4}.get(place_of(fdi), 0.0)
