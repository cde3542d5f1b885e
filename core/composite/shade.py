"""Lighter and darker teeth. A step is about one tab of a dentist's shade guide."""

import numpy as np

from ..geometry.arrays import Array

LIGHTER = 0.035
"""Each step adds this much log brightness."""
BLEACHED = 0.11
"""Each step takes out this share of a tooth's yellow."""
YELLOWER = np.array([0.012, 0, -0.05], np.float32)
"""Each darker step adds this log colour."""


def shaded(log: Array, steps: Array | float) -> Array:
    """Lighten log colours (..., 3) by so many steps (...), or darken them below 0. None turns blue or burns out."""
    red, green, blue = np.moveaxis(log, -1, 0)
    lighter, darker = np.maximum(steps, 0), np.maximum(np.negative(steps), 0)
    yellow, share = np.maximum(green - blue, 0), 1 - (1 - BLEACHED) ** lighter
    warm = np.clip(red - green, 0, yellow)
    hued = np.stack(
        [red - 0.4 * share * warm, green + 0.3 * share * warm, blue + share * (yellow + 0.3 * warm)], axis=-1
    )
    headroom = np.maximum(-np.maximum(hued[..., 0], np.maximum(hued[..., 1], hued[..., 2])), 1e-3)
    lift = -headroom * np.expm1(-LIGHTER * lighter / headroom)
    return (hued + lift[..., None] + np.multiply.outer(darker, YELLOWER - LIGHTER)).astype(np.float32)
