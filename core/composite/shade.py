"""Lighter and darker teeth."""

import numpy as np

from ..geometry.arrays import Array
from ..model.shades import Shift

STEP = np.array([0.027, 0.037, 0.078], np.float32)
"""A step, which is about one tab of a shade guide, adds this log colour."""
WARMTH_KEPT, YELLOW_KEPT = 0.35, 0.2
"""Whitening leaves at least this share of a pixel's red over green, and of its green over blue."""
SHOULDER = 2.5
"""The higher this is, the nearer to white a colour comes before it stops getting lighter."""


def gain_of(shift: Shift) -> Array:
    """Return the log colour (3,) that a change of shade adds."""
    values = np.asarray(shift, np.float32)
    return values if values.ndim else values * STEP


def shaded(log: Array, gain: Array) -> Array:
    """Add a gain (..., 3) to log colours (..., 3), so that none turns blue or burns out, and their form is kept."""
    red, green, blue = np.moveaxis(log, -1, 0)
    to_red, to_green, to_blue = np.moveaxis(gain, -1, 0)
    green_rise = _taken(red - green, to_green - to_red, WARMTH_KEPT)
    blue_rise = green_rise + _taken(green - blue, to_blue - to_green, YELLOW_KEPT)
    green, blue = green + green_rise, blue + blue_rise
    # This is a film's shoulder: dark colours get all of the gain, and white gets none.
    near_white = np.exp(SHOULDER * np.minimum(np.maximum(red, np.maximum(green, blue)), 0))
    lift = to_red - np.log1p(np.expm1(SHOULDER * np.maximum(to_red, 0)) * near_white) / SHOULDER
    return np.stack([red + lift, green + lift, blue + lift], axis=-1, dtype=np.float32)


def _taken(excess: Array, wanted: Array, kept: float) -> Array:
    """Return how much of one channel's excess over the next goes. It eases off before only a share is `kept`."""
    spare = np.maximum((1 - kept) * excess, 1e-6)
    return wanted / np.sqrt(np.sqrt(1 + (np.maximum(wanted, 0) / spare) ** 4))
