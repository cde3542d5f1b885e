"""FDI numbers for the pieces: the likeliest that run in order along each arch."""

import numpy as np

from ..geometry.arrays import Array
from .pieces import Pieces

POSITIONS = np.array([[*range(18, 10, -1), *range(21, 29)], [*range(48, 40, -1), *range(31, 39)]])
"""Each row from the person's right to their left, with wisdom teeth."""

# Costs are negative log chances.
LEAVE_OUT = 4.0
"""Giving a whole tooth no number."""
SKIP_AT_GAP, SKIP_AT_CONTACT = 0.7, 4.0
"""Passing over a number where there is room for that tooth, and where there is none."""
SKIP_PREMOLAR, OVER_FIRST_PREMOLAR = 1.3, ([3, 10], [5, 12])
"""Orthodontists often take out first premolars and close the gaps."""
SEAM_TRUST = 4.5
"""The weight of the seam between two pieces in deciding whether they are one tooth."""
SEAM_EXPECTED = (0.65, 1.1), (1.0, 0.4)
"""The lack of a seam counts for less as the pieces' centres get a whole tooth apart."""
SEAM_BIAS = 1.0
"""Log odds added to a seam's, because the network is shy of faint ones."""
JOIN_APART = 5.0
"""Calling two pieces that do not touch one tooth."""
TOO_LONG, HALF_TOOTH = 10.0, 0.65
"""Calling two pieces one tooth, per tooth's width that they are further apart than the halves of a molar."""

INCISOR_RATIO, INCISOR_SLOPE = -0.22, 25.0
"""The log of the incisors' pitch over the back teeth's size is about -0.05 in an upper arch and -0.4 in a lower,
each within 0.09. These turn it into log odds."""
MAX_ROW_ODDS = 4.0
"""Neither that measure nor the network is trusted further than this."""


def numbered(pieces: Pieces, occlusal: bool) -> tuple[Array, Array]:
    """Per piece: its number (0 for none), and the network's chance of that number.

    A view of the biting surfaces shows one row, either way up, and is taken not to be through a mirror.
    """
    numbers, chance = np.zeros(len(pieces.area), np.uint8), np.zeros(len(pieces.area))
    if occlusal:
        along, incisors_on_top = _round_the_arch(pieces)
        chances = pieces.chances.sum(axis=1)
        run = _best_run(pieces, along.argsort(), chances)
        upper = _is_upper_arch(pieces, run)
        runs = [(run, POSITIONS[0 if upper else 1, :: 1 if incisors_on_top == upper else -1], chances)]
    else:
        order = pieces.centre[:, 0].argsort()
        rows = pieces.chances.sum(axis=2).argmax(axis=1)[order]
        runs = [
            (_best_run(pieces, order[rows == row], pieces.chances[:, row]), POSITIONS[row], pieces.chances[:, row])
            for row in np.unique(rows)
        ]
    for run, number_at, chances in runs:
        for piece, position in run.items():
            numbers[piece], chance[piece] = number_at[position], chances[piece, position]
    return numbers, chance


def _is_upper_arch(pieces: Pieces, run: dict[int, int]) -> bool:
    """By the network, which has seen few real arches, and by the width of the incisors."""
    members, positions = list(run), list(run.values())
    upper, lower = pieces.area[members] @ pieces.chances[members].sum(axis=2) + 1e-6
    odds = [np.log(upper / lower)]
    area = np.bincount(positions, pieces.area[members], 16)
    centre = np.zeros((16, 2))
    np.add.at(centre, positions, pieces.centre[members] * (pieces.area[members] / area[positions])[:, None])
    pitches = [np.linalg.norm(centre[i + 1] - centre[i]) for i in (6, 7, 8) if area[i] and area[i + 1]]
    sizes = [np.sqrt(area[i]) for i in (2, 3, 4, 11, 12, 13) if area[i]]
    if pitches and sizes:
        odds.append(
            INCISOR_SLOPE * (np.log(np.mean(pitches) / np.average(sizes, weights=np.square(sizes))) - INCISOR_RATIO)
        )
    return bool(np.clip(odds, -MAX_ROW_ODDS, MAX_ROW_ODDS) @ [0.8, 1][: len(odds)] > 0)


def _round_the_arch(pieces: Pieces) -> tuple[Array, bool]:
    """Each piece's angle from the crop's left to its right, and whether the incisors are above the molars."""
    backness = pieces.chances.sum(axis=1) @ np.abs(np.arange(16) - 7.5)
    x, y = (pieces.centre - np.average(pieces.centre, axis=0, weights=pieces.area)).T
    on_top = bool(pieces.area @ (backness * y) > 0)
    forward = -y if on_top else y
    return np.arctan2(x, forward - forward.min() / 2), on_top


def _best_run(pieces: Pieces, order: Array, chances: Array) -> dict[int, int]:
    """Positions, by piece, that never step back along `order`. Viterbi, where any piece may be left out."""
    usual_area = np.average(pieces.area[order], weights=pieces.area[order])
    weight = np.minimum(1, np.sqrt(2 * pieces.area[order] / usual_area))
    gain = weight[:, None] * (LEAVE_OUT + np.log(chances[order] + 0.004))
    best, came_from = gain.copy(), np.full((*gain.shape, 2), -1)
    for i, piece in enumerate(order):
        for j, before in enumerate(order[:i]):
            apart = np.array([pieces.gap[before, piece], np.linalg.norm(pieces.centre[before] - pieces.centre[piece])])
            gap_teeth, pitch_teeth = apart / np.sqrt(usual_area)
            steps = _step_costs(gap_teeth, pitch_teeth, pieces.seam[before, piece])
            through = best[j, :, None] - min(weight[i], weight[j]) * steps + gain[i]
            better = through.max(axis=0) > best[i]
            best[i, better] = through.max(axis=0)[better]
            came_from[i, better] = np.c_[np.full(16, j), through.argmax(axis=0)][better]
    run = {}
    last, position = divmod(int(best.argmax()), 16)
    while last >= 0:
        run[int(order[last])] = position
        last, position = came_from[last, position].tolist()
    return run


def _step_costs(gap_teeth: float, pitch_teeth: float, seam: float) -> Array:
    """(16, 16), from one piece's position to the next one's."""
    step = np.arange(16) - np.arange(16)[:, None]
    room = min(1, gap_teeth / 0.4)
    costs = np.where(step > 1, SKIP_AT_CONTACT + room * (SKIP_AT_GAP - SKIP_AT_CONTACT), np.clip(gap_teeth - 0.5, 0, 2))
    costs += (1 - room) * np.maximum(step - 2, 0)
    costs[OVER_FIRST_PREMOLAR] = np.minimum(costs[OVER_FIRST_PREMOLAR], SKIP_PREMOLAR)
    if np.isnan(seam):
        costs[step == 0] = JOIN_APART
    else:
        seam = float(np.clip(seam, 0.03, 0.95))
        odds = SEAM_TRUST * (np.log(seam / (1 - seam)) + SEAM_BIAS) / 2
        costs = np.where(step == 0, max(odds, 0), costs + max(-odds, 0) * np.interp(pitch_teeth, *SEAM_EXPECTED))
    costs[step == 0] += TOO_LONG * max(0, pitch_teeth - HALF_TOOTH)
    return np.where(step < 0, np.inf, costs)
