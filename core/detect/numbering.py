"""Giving the pieces the likeliest FDI numbers that run in order along each arch."""

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..solve.arch import FDI_AT, STEPS, label_along_arch
from .pieces import Pieces

# Costs are negative log probabilities.
LEAVE_OUT = 4.0
"""The cost of giving a whole tooth no number."""
SKIP_AT_GAP, SKIP_AT_CONTACT = 0.7, 4.0
"""The cost of passing over a number where there is room for that tooth, and where there is none."""
SKIP_PREMOLAR = 1.3
"""The cost of passing over a first premolar. Orthodontists often take those out and close the gaps."""
OVER_FIRST_PREMOLAR = [3, 10], [5, 12]
FILLED_GAP, VACANT_TEETH = 5.0, (0.1, 0.35)
"""The cost of numbering straight across a gap, which sets in as the gap gets this many teeth wide."""
SEAM_TRUST = 4.5
"""The weight of the seam between two pieces in deciding whether they are one tooth."""
SEAM_EXPECTED = (0.65, 1.1), (1.0, 0.4)
"""The lack of a seam counts for less as the pieces' centres get a whole tooth apart."""
SEAM_BIAS = 1.0
"""These log odds are added to a seam's, because the network underrates faint seams."""
JOIN_APART = 5.0
"""The cost of calling two pieces that do not touch one tooth."""
SURE = (0.65, 0.9), (0.1, 1.0)
"""A piece's weight rises with the network's confidence that it is a tooth at all."""
HALF_TOOTH = 0.65
TOO_LONG = 10.0
"""The cost of calling two pieces one tooth, for each tooth's width by which they are over HALF_TOOTH apart."""
MOLAR_SHARE = 0.6
"""A piece that has this share of the largest one's area is a whole molar."""

INCISOR_RATIO = -0.22
INCISOR_SLOPE = 25.0
"""The log of the incisors' pitch over the back teeth's size is about -0.05 in an upper arch and -0.4 in a lower,
each within 0.09. These two turn it into log odds."""
MAX_ROW_ODDS = 4.0
"""Neither that measure nor the network is trusted further than this."""


def number_pieces(pieces: Pieces, occlusal: bool) -> tuple[Array, Array]:
    """Return each piece's number (0 for none), and the network's chance of that number.

    An `occlusal` view, of the biting surfaces, shows one row either way up. It is taken not to be through a mirror.
    """
    numbers, chance = np.zeros(len(pieces.area), np.uint8), np.zeros(len(pieces.area))
    if occlusal:
        along, incisors_on_top = _round_the_arch(pieces)
        chances = pieces.chances.sum(axis=1)
        run = _with_three_molars(pieces, along.argsort(), _best_run(pieces, along.argsort(), chances))
        upper = _is_upper_arch(pieces, run)
        runs = [(run, FDI_AT[0 if upper else 1, :: 1 if incisors_on_top == upper else -1], chances)]
    else:
        order = pieces.centre[:, 0].argsort()
        rows = pieces.chances.sum(axis=2).argmax(axis=1)[order]
        runs = [
            (_best_run(pieces, order[rows == row], pieces.chances[:, row]), FDI_AT[row], pieces.chances[:, row])
            for row in np.unique(rows)
        ]
    for run, number_at, chances in runs:
        for piece, position in run.items():
            numbers[piece], chance[piece] = number_at[position], chances[piece, position]
    return numbers, chance


def _with_three_molars(pieces: Pieces, order: Array, run: dict[int, int]) -> dict[int, int]:
    """Count on past a whole molar that the run leaves out. The network calls the last in any row a second molar."""
    run = dict(run)
    for outward, step, molars in ((order.tolist(), 1, (13, 14)), (order[::-1].tolist(), -1, (2, 1))):
        large = [piece for piece in outward if piece in run or pieces.area[piece] > MOLAR_SHARE * pieces.area.max()]
        for i, (before, piece, after) in enumerate(zip(large, large[1:], large[2:], strict=False)):
            if piece not in run and run.get(after) in molars and run.get(before) == run[after] - step:
                behind = {other: run.pop(other) + step for other in large[i + 2 :] if other in run}
                run |= {piece: run[before] + step} | {other: at for other, at in behind.items() if 0 <= at < 16}
                break
    return run


def _is_upper_arch(pieces: Pieces, run: dict[int, int]) -> bool:
    """Decide by the network, which has seen few real arches, and by the width of the incisors."""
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
    """Return each piece's angle from the crop's left to its right, and whether the incisors are above the molars."""
    backness = pieces.chances.sum(axis=1) @ np.abs(np.arange(16) - 7.5)
    x, y = (pieces.centre - np.average(pieces.centre, axis=0, weights=pieces.area)).T
    on_top = bool(pieces.area @ (backness * y) > 0)
    forward = -y if on_top else y
    return np.arctan2(x, forward - forward.min() / 2), on_top


def _best_run(pieces: Pieces, order: Array, chances: Array) -> dict[int, int]:
    """Return the position along the arch of each piece in `order` that is kept. Small or unsure ones weigh less."""
    usual_area = np.average(pieces.area[order], weights=pieces.area[order])
    weight = np.minimum(1, np.sqrt(2 * pieces.area[order] / usual_area)) * np.interp(pieces.confidence[order], *SURE)
    gain = weight[:, None] * (LEAVE_OUT + np.log(chances[order] + 0.004))

    def step_costs(earlier: int, later: int) -> Array:
        a, b = order[earlier], order[later]
        apart_px = np.array([pieces.gap[a, b], np.linalg.norm(pieces.centre[a] - pieces.centre[b])])
        gap_teeth, pitch_teeth = apart_px / np.sqrt(usual_area)
        vacant_teeth = 0 if pieces.vacant is None else pieces.vacant[a, b] / np.sqrt(usual_area)
        costs = _step_costs(gap_teeth, pitch_teeth, pieces.seam[a, b]) + _vacancy_costs(vacant_teeth, gap_teeth)
        return min(weight[earlier], weight[later]) * costs

    return {int(order[i]): position for i, position in label_along_arch(gain, step_costs).items()}


def _vacancy_costs(vacant_teeth: float, gap_teeth: float) -> Array:
    """Return the cost (16, 16) of passing over too few numbers for a gap in which the network misses teeth."""
    sure = smoothstep(np.array(vacant_teeth), *VACANT_TEETH)
    return sure * FILLED_GAP * np.clip(max(1, gap_teeth - 0.4) - (STEPS - 1), 0, 1)


def _step_costs(gap_teeth: float, pitch_teeth: float, seam: float) -> Array:
    """Return the cost (16, 16) of going from each position at one piece to each position at the next."""
    room = min(1, gap_teeth / 0.4)
    costs = np.where(
        STEPS > 1, SKIP_AT_CONTACT + room * (SKIP_AT_GAP - SKIP_AT_CONTACT), np.clip(gap_teeth - 0.5, 0, 2)
    )
    costs += (1 - room) * np.maximum(STEPS - 2, 0)
    costs[OVER_FIRST_PREMOLAR] = np.minimum(costs[OVER_FIRST_PREMOLAR], SKIP_PREMOLAR)
    if np.isnan(seam):
        costs[STEPS == 0] = JOIN_APART
    else:
        seam = float(np.clip(seam, 0.03, 0.95))
        odds = SEAM_TRUST * (np.log(seam / (1 - seam)) + SEAM_BIAS) / 2
        costs = np.where(STEPS == 0, max(odds, 0), costs + max(-odds, 0) * np.interp(pitch_teeth, *SEAM_EXPECTED))
    costs[STEPS == 0] += TOO_LONG * max(0, pitch_teeth - HALF_TOOTH)
    return costs
