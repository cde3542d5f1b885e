"""What the sliders do. Each adds to the prior's coefficients, so any of them can be taken back exactly."""

from collections.abc import Mapping

import numpy as np

from ..geometry.arrays import Array
from ..geometry.transforms import rotation
from .edits import SHAPES, Edits
from .numbers import ARCH, ROWS, TEETH, WISDOM_TEETH, place_of, row_of, template_of, without_wisdom
from .prior import GUM, INDEX, MODES, ROTATION, SHAPE, SHIFT, SIZE, Coefficients, Prior

FRONT = np.array([1, 1, 0.8, 0.5, 0.25, 0, 0])
"""A tooth makes this share of a change of overjet or overbite, by its place. Molars stay in their bite."""
BENT = np.cumsum([0.5, 1, 1, 1, 0.5, 0, 0])
"""A tooth turns this far, by its place, when the arch is bent wider. An arch bends where it is curved."""


def offsets(edits: Edits, prior: Prior) -> Coefficients:
    change = edits.mouth.get("arch_width", 0) * _widening(prior)
    halves = np.array([FRONT[place_of(fdi) - 1] * (0.5 if row_of(fdi) == "upper" else -0.5) for fdi in TEETH])
    change[:, SHIFT] -= np.outer(halves, [0, edits.mouth.get("overjet", 0), edits.mouth.get("overbite", 0)])
    change[:, GUM] += edits.mouth.get("gum_line", 0)
    for fdi, values in edits.teeth.items():
        own, axes = change[INDEX[fdi]], prior.axes[INDEX[fdi]]
        # Cross products keep each turn's meaning on both sides, whose axes are mirror images.
        own[ROTATION] += np.radians(_picked(values, "lean", "tip", "twist")) @ np.cross(
            axes[[2, 2, 1]], axes[[0, 1, 0]]
        )
        own[SHIFT] += _picked(values, "outward", "mesial", "biting") @ axes
        own[SHAPE][: len(SHAPES)] += _picked(values, *SHAPES)
        own[SIZE] += np.log1p(values.get("size", 0) / 100)
        own[GUM] += values.get("gum_line", 0)
    return change


def slide(
    teeth: Mapping[int, Array], before: Coefficients, old: Edits, new: Edits, prior: Prior
) -> tuple[dict[int, Array], Coefficients]:
    """Return the teeth and their coefficients once the sliders have gone from `old` to `new`.

    A wisdom tooth has no sliders, and makes its second molar's share of the whole mouth's.
    """
    plain = before - offsets(old, prior)
    after = before + (offsets(new, prior) - offsets(old, prior))
    moved = move_teeth(without_wisdom(teeth), before, after, prior)
    if wisdom_teeth := {template_of(fdi): teeth[fdi] for fdi in WISDOM_TEETH & teeth.keys()}:
        start, end = (plain + offsets(Edits(edits.mouth), prior) for edits in (old, new))
        moved |= {molar + 1: tooth for molar, tooth in move_teeth(wisdom_teeth, start, end, prior).items()}
    return {fdi: moved[fdi] for fdi in teeth}, after


def move_teeth(teeth: Mapping[int, Array], before: Coefficients, after: Coefficients, prior: Prior) -> dict[int, Array]:
    """Return the teeth moved as their coefficients have changed, keeping the detail that those do not hold."""
    moved = dict(teeth)
    for fdi in teeth:
        i = INDEX[fdi]
        if (old := before[i]).tolist() != (new := after[i]).tolist():
            local = (teeth[fdi] - prior.centres[i] - old[SHIFT]) @ (rotation(old[ROTATION]) / np.exp(old[SIZE]))
            local += (prior.modes[i].reshape(local.size, -1) @ (new - old)[MODES]).reshape(-1, 3)
            moved[fdi] = local @ (np.exp(new[SIZE]) * rotation(new[ROTATION]).T) + (prior.centres[i] + new[SHIFT])
    return moved


def _picked(values: Mapping[str, float], *names: str) -> Array:
    return np.array([values.get(name, 0.0) for name in names])


def _widening(prior: Prior) -> Coefficients:
    """Return the change that parts the first molars by 1 mm. Each half arch bends like a chain, to keep contacts."""
    change = prior.mean()
    for row in ROWS:
        for half, side in ((ARCH[row][6::-1], -1), (ARCH[row][7:], 1)):
            slots, turns = [INDEX[fdi] for fdi in half], -side * np.outer(BENT, [0, 0, 1])
            centres = prior.centres[slots]
            links = np.diff(centres, axis=0, prepend=centres[:1] * [0, 1, 1])
            shifts = np.cumsum(np.cross((turns + np.r_[turns[:1], turns[:-1]]) / 2, links), axis=0)
            per_mm = side / 2 / shifts[5, 0]
            change[slots, SHIFT], change[slots, ROTATION] = per_mm * shifts, per_mm * turns
    return change
