"""What an effect's seed decides."""

import numpy as np

from ...geometry.arrays import Array
from ...model.design import Treatment
from ...surface.pattern import solid_noise

OCTAVES = ((1.0, 0.82), (0.42, 0.48), (0.18, 0.31))
"""Each has this share of the longest wavelength, and this weight. Together they have unit variance."""


def dice_of(treatment: Treatment, fdi: int) -> np.random.Generator:
    """Return a tooth's own numbers, which stay the same whichever other teeth are chosen."""
    return np.random.default_rng([treatment["seed"], fdi])


def blotches(treatment: Treatment, points: Array, wavelength_mm: float) -> Array:
    """Return noise with ragged edges at points (n, 3). Another wavelength gives an unrelated pattern."""
    points = points.astype(np.float32)  # Sines of these are ten times as quick.
    first = 1000 * (treatment["seed"] + 1) + 3 * round(20 * wavelength_mm)
    octaves = (w * solid_noise(points, share * wavelength_mm, first + i) for i, (share, w) in enumerate(OCTAVES))
    return sum(octaves, np.zeros(len(points), np.float32))
