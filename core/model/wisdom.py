"""Wisdom teeth. The prior has none, so each is its second molar's likeness: smaller, shorter rooted, and behind it."""

from collections.abc import Mapping

import numpy as np

from ..geometry.arrays import Array, unit
from ..geometry.transforms import rotation
from . import template
from .contact import contacts
from .numbers import Row, is_left, row_of, template_of
from .prior import INDEX, MODES, SHIFT, SIZE, Coefficients, Prior

SHRUNK: dict[Row, float] = {"upper": 0.88, "lower": 0.95}
OFFSET_MM: dict[Row, tuple[float, float, float]] = {"upper": (9.0, -1.5, 1.9), "lower": (10.0, 0.3, 1.3)}
"""A wisdom tooth has this share of its second molar's size, and stands this far behind, outside and above it.

Both follow the 14 wisdom teeth in 18 people's scans.
"""
TILT_DEG = 8.0
"""The biting plane curves up by this much more behind the second molars."""
ROOT_SHARE = 0.75
"""Its roots are this long beside the second molar's."""
LIKENESS = 0.5
"""It takes this share of its second molar's departure from the mean shape."""
WORN_MM = 0.15
"""It is set this far into its second molar, to be ground to a facet."""

GUESSED_MM, SEEN_MM = 1.5, 0.6
"""These are the errors stated for one that is only asked for, and for one that a photo shows. They are estimates."""


def usual_wisdom_tooth(fdi: int, prior: Prior, coefficients: Coefficients) -> Array:
    """Return the likeliest wisdom tooth for the molars that these coefficients give."""
    molar = template_of(fdi)
    own = coefficients[INDEX[molar]].copy()
    own[MODES] *= LIKENESS
    own[SIZE] += np.log(SHRUNK[row_of(fdi)])
    tooth, biting = prior.tooth(molar, own), prior.axes[INDEX[molar], 2]
    below = np.minimum(tooth @ biting - (tooth[template.GUM_LINE] @ biting).min(), 0)
    tooth -= np.outer((1 - ROOT_SHARE) * below, biting)
    first, second = (prior.centres[INDEX[n]] + coefficients[INDEX[n], SHIFT] for n in (molar - 1, molar))
    # A drifted molar must not swing the tooth behind it out of the jaw.
    back = unit((second - first + prior.centres[INDEX[molar]] - prior.centres[INDEX[molar - 1]]) * [1, 1, 0])
    right = np.cross(back, [0, 0, 1])
    offset = np.array(OFFSET_MM[row_of(fdi)]) @ [back, right if is_left(fdi) else -right, [0, 0, 1]]
    return (tooth - second) @ rotation(np.radians(TILT_DEG) * right).T + second + offset


def seated(fdi: int, tooth: Array, teeth: Mapping[int, Array], reach_mm: float = np.inf) -> Array:
    """Slide a wisdom tooth along the arch until it touches its second molar, unless that is over `reach_mm` off."""
    molar = template_of(fdi)
    if molar not in teeth:
        return tooth
    back = unit((tooth - teeth[molar])[template.IS_CROWN].mean(axis=0) * [1, 1, 0])
    for _ in range(4):
        (contact,) = contacts({fdi: tooth, molar: teeth[molar]}, [(fdi, molar)])
        if contact.gap_mm < reach_mm:
            tooth = tooth - (contact.gap_mm + WORN_MM) * back
    return tooth
