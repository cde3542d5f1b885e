"""Numbering a row of candidate teeth, from a photo or a scan, by the cheapest positions that run along the arch."""

from collections.abc import Callable

import numpy as np

from ..geometry.arrays import Array

FDI_AT = np.array([[*range(18, 10, -1), *range(21, 29)], [*range(48, 40, -1), *range(31, 39)]])
"""The FDI number at each of the 16 positions of the upper and the lower arch, from the person's right to their left."""
STEPS = np.arange(16) - np.arange(16)[:, None]
"""How many positions it is from each position (row) to each other one (column)."""


def label_along_arch(gains: Array, step_costs: Callable[[int, int], Array], reach: int | None = None) -> dict[int, int]:
    """Return the position of each candidate that is kept, by Viterbi's algorithm. Positions never run backwards.

    The candidates are in order along the arch. `gains` (n, 16) say how much better it is to put each at each position
    than to leave it out. `step_costs(a, b)` (16, 16) is the cost of each pair of positions, where `b` is the next
    candidate kept after `a`. They are at most `reach` apart. Gains and costs are in log probability.
    """
    best = gains.astype(float)
    previous = np.full((*gains.shape, 2), -1)
    for later in range(len(gains)):
        for earlier in range(max(0, later - (reach or later)), later):
            through = best[earlier, :, None] - np.where(STEPS < 0, np.inf, step_costs(earlier, later)) + gains[later]
            better = through.max(axis=0) > best[later]
            best[later, better] = through.max(axis=0)[better]
            previous[later, better] = np.c_[np.full(16, earlier), through.argmax(axis=0)][better]
    kept = []
    candidate, position = divmod(int(best.argmax()), 16)
    while candidate >= 0:
        kept.append((candidate, position))
        candidate, position = previous[candidate, position].tolist()
    return dict(reversed(kept))
