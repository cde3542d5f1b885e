"""From a reading to teeth: cells that agree on a centre are one tooth, and teeth take their numbers in order."""

from collections.abc import Collection

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from ..geometry.arrays import Array
from ..model.numbers import Row
from .reading import Reading

VOTE_MM = 0.9
APART_MM = 3.0
"""No two teeth have their centres closer than this."""
FEWEST_VOTES = 3.5
FEWEST_WISE = 20
"""Fewer cells than this behind the second molar are more often the pad of gum there than a wisdom tooth."""
PLACES = np.r_[8:0:-1, 1:9]
NUMBERS: dict[Row, Array] = {"upper": PLACES + np.repeat([20, 10], 8), "lower": PLACES + np.repeat([40, 30], 8)}
"""Along a chart, from -X to +X."""
WIDTHS_MM: dict[Row, Array] = {
    "upper": np.array([8.7, 7.0, 7.9, 7.3, 6.9, 10.4, 9.8, 9.0])[PLACES - 1],
    "lower": np.array([5.4, 6.0, 6.9, 7.2, 7.2, 11.2, 10.7, 10.2])[PLACES - 1],
}
ABSENCE_COST = np.array([2.5, 2.5, 3.0, 1.0, 1.5, 2.0, 3.0, 0.0])[PLACES - 1]
"""The negative log odds that a tooth is gone from between two others."""
LONE_WISDOM_COST = 8.0
"""The same for a wisdom tooth behind a second molar that is said to be missing, as it is in a child."""
BEHIND_MM = 22.0
"""Teeth are ordered by their bearing from the midline at this Y."""


def numbered(reading: Reading, row: Row, missing: Collection[int] = ()) -> dict[int, Array]:
    """Which of the reading's cells each tooth has. None is given a number that is `missing`."""
    groups = _grouped(reading)
    centres = np.array([reading.centres[cells].mean(axis=0) for cells in groups]).reshape(-1, 2)
    order = np.argsort(np.arctan2(centres[:, 0], BEHIND_MM - centres[:, 1]))
    groups, centres, places = [groups[i] for i in order], centres[order], reading.places
    if not groups:
        return {}
    costs = np.array([np.log(len(cells)) - logsumexp(places[cells], axis=0) for cells in groups])
    gone = np.isin(NUMBERS[row], list(missing))
    costs[:, gone] = np.inf
    costs[:, [0, -1]] += LONE_WISDOM_COST * gone[[1, -2]]
    passed_over = np.r_[0, np.cumsum([min(np.sum(reading.sureness[cells] ** 2) / 4, 9) for cells in groups])]

    # The cheapest chain of (group, place) that rises in both.
    widths, slots = WIDTHS_MM[row], np.arange(len(PLACES))
    touching = np.add.outer(widths, widths) / 2
    room, absences = _between(widths), _between(ABSENCE_COST * ~gone)
    best, chains = costs + passed_over[:-1, None], [[[(i, slot)] for slot in slots] for i in range(len(groups))]
    for i in range(1, len(groups)):
        for j in range(max(0, i - 4), i):
            gap = np.linalg.norm(centres[i] - centres[j]) - touching
            unexplained = np.maximum(gap - room - 2, 0) + np.maximum(-gap - 2, 0)
            step = np.minimum(0.5 * unexplained**2, 5) + absences * np.where(gap > 3, 0.3, 1)
            total = np.where(slots[:, None] < slots, best[j, :, None] + step, np.inf)
            total += costs[i] + passed_over[i] - passed_over[j + 1]
            for slot in np.flatnonzero(total.min(axis=0) < best[i]):
                best[i, slot], chains[i][slot] = total[:, slot].min(), [*chains[j][total[:, slot].argmin()], (i, slot)]
    last, slot = np.unravel_index(np.argmin(best - passed_over[1:, None]), best.shape)
    chain = [(i, slot) for i, slot in chains[last][slot] if PLACES[slot] < 8 or len(groups[i]) >= FEWEST_WISE]
    return {int(NUMBERS[row][slot]): groups[i] for i, slot in chain if not gone[slot]}


def _between(values: Array) -> Array:
    """For each place and each later one, the sum over the places that lie between them."""
    total = np.cumsum(values)
    return total - values - total[:, None]


def _grouped(reading: Reading) -> list[Array]:
    apart = cdist(reading.centres, reading.centres)
    votes = np.exp(-0.5 * (apart / VOTE_MM) ** 2) @ reading.sureness
    peaks = []
    while votes.max(initial=0) > FEWEST_VOTES:
        peaks.append(votes.argmax())
        votes[apart[peaks[-1]] < APART_MM] = 0
    if not peaks:
        return []
    owner = np.where(apart[peaks].min(axis=0) < APART_MM, apart[peaks].argmin(axis=0), -1)
    return [np.flatnonzero(owner == i) for i in range(len(peaks))]
