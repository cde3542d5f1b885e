"""Gums that keep up with teeth while those are dragged, until there is time to lay them properly."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ..geometry.arrays import Array
from ..model.mouth import Mouth
from ..model.numbers import Row, row_of
from ..model.template import GUM_LINE

NEIGHBOURS = 6
BLEND_MM = 0.4
"""A vertex this close to a gum line takes nearly all its movement from there."""


class GumFollower:
    """Each vertex of a mouth's gums moves as the nearest points of its gum lines do."""

    def __init__(self, mouth: Mouth) -> None:
        self._rows = {}
        for row, gum in mouth.gums.items():
            if teeth := [fdi for fdi in mouth.teeth if row_of(fdi) == row]:
                lines = _lines({fdi: mouth.teeth[fdi].vertices for fdi in teeth}, teeth)
                distances, nearest = cKDTree(lines).query(gum.vertices, NEIGHBOURS)
                weights = (distances**2 + BLEND_MM**2) ** -2
                weights /= weights.sum(axis=1, keepdims=True)
                starts = NEIGHBOURS * np.arange(len(weights) + 1)
                blend = sparse.csr_array((weights.ravel(), nearest.ravel(), starts), (len(weights), len(lines)))
                self._rows[row] = teeth, blend, gum.vertices - blend @ lines

    def gums(self, teeth: Mapping[int, Array]) -> dict[Row, Array]:
        return {row: rest + blend @ _lines(teeth, own) for row, (own, blend, rest) in self._rows.items()}


def _lines(teeth: Mapping[int, Array], order: list[int]) -> Array:
    return np.vstack([teeth[fdi][GUM_LINE[::3]] for fdi in order])
