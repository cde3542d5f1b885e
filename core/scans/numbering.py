"""Numbering a scan's teeth: cells that agree on a centre are one tooth, and teeth take their numbers in order."""

from collections.abc import Collection

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from ..geometry.arrays import Array
from ..model.numbers import Row
from ..solve.arch import FDI_AT, STEPS, label_along_arch
from .reading import ChartReading

VOTE_MM = 0.9
APART_MM = 3.0
"""No two teeth have their centres closer than this."""
MIN_VOTES = 3.5
MIN_WISDOM_CELLS = 20
"""Fewer cells than this behind the second molar are more often the pad of gum there than a wisdom tooth."""
NUMBERS: dict[Row, Array] = {"upper": FDI_AT[0, ::-1], "lower": FDI_AT[1]}
"""The FDI numbers along a chart, from -X to +X."""
PLACES = FDI_AT[0] % 10
WIDTHS_MM: dict[Row, Array] = {
    "upper": np.array([8.7, 7.0, 7.9, 7.3, 6.9, 10.4, 9.8, 9.0])[PLACES - 1],
    "lower": np.array([5.4, 6.0, 6.9, 7.2, 7.2, 11.2, 10.7, 10.2])[PLACES - 1],
}
ABSENCE_COST = np.array([2.5, 2.5, 3.0, 1.0, 1.5, 2.0, 3.0, 0.0])[PLACES - 1]
"""The negative log odds that a tooth is gone from between two others."""
LONE_WISDOM_COST = 8.0
"""The cost of a wisdom tooth behind a second molar that is said to be missing, as that is in a child."""
BEHIND_MM = 22.0
"""Teeth are ordered by their bearing from the midline at this Y."""
REACH = 4
"""At most three groups of cells in a row are left out between two teeth."""


def number_teeth(reading: ChartReading, row: Row, missing: Collection[int] = ()) -> dict[int, Array]:
    """Return the indices of each tooth's cells in the reading. No tooth is given a number that is `missing`."""
    if not (groups := _group_cells(reading)):
        return {}
    centres = np.array([reading.centres[cells].mean(axis=0) for cells in groups])
    order = np.argsort(np.arctan2(centres[:, 0], BEHIND_MM - centres[:, 1]))
    groups, centres = [groups[i] for i in order], centres[order]
    places = reading.places
    gains = np.array([logsumexp(places[cells], axis=0) - np.log(len(cells)) for cells in groups])
    gains += np.c_[[min(np.sum(reading.confidence[cells] ** 2) / 4, 9) for cells in groups]]
    gone = np.isin(NUMBERS[row], list(missing))
    gains[:, gone] = -np.inf
    gains[:, [0, -1]] -= np.where(gone[[1, -2]], LONE_WISDOM_COST, 0)
    touching_mm = np.add.outer(WIDTHS_MM[row], WIDTHS_MM[row]) / 2
    room_mm = _between(WIDTHS_MM[row])
    absences = _between(np.where(gone, 0, ABSENCE_COST))

    def step_costs(earlier: int, later: int) -> Array:
        gap_mm = np.linalg.norm(centres[later] - centres[earlier]) - touching_mm
        unexplained_mm = np.maximum(gap_mm - room_mm - 2, 0) + np.maximum(-gap_mm - 2, 0)
        costs = np.minimum(0.5 * unexplained_mm**2, 5) + absences * np.where(gap_mm > 3, 0.3, 1)
        return np.where(STEPS > 0, costs, np.inf)

    return {
        int(NUMBERS[row][at]): groups[i]
        for i, at in label_along_arch(gains, step_costs, REACH).items()
        if not gone[at] and (PLACES[at] < 8 or len(groups[i]) >= MIN_WISDOM_CELLS)
    }


def _between(values: Array) -> Array:
    """Return, for each position and each later one, the sum over the positions that lie between them."""
    total = np.cumsum(values)
    return total - values - total[:, None]


def _group_cells(reading: ChartReading) -> list[Array]:
    apart = cdist(reading.centres, reading.centres)
    votes = np.exp(-0.5 * (apart / VOTE_MM) ** 2) @ reading.confidence
    peaks = []
    while votes.max(initial=0) > MIN_VOTES:
        peaks.append(votes.argmax())
        votes[apart[peaks[-1]] < APART_MM] = 0
    if not peaks:
        return []
    owner = np.where(apart[peaks].min(axis=0) < APART_MM, apart[peaks].argmin(axis=0), -1)
    return [np.flatnonzero(owner == i) for i in range(len(peaks))]
