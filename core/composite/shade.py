"""Lighter and darker teeth."""

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..model.shades import Shift
from ..surface.pattern import LUMA

STEP = np.array([0.027, 0.037, 0.078], np.float32)
"""A step, which is about one tab of a shade guide, adds this log colour."""
IVORY, KEPT = 0.09, 0.2
"""Whitening leaves a pixel this much log green over blue, and this share of the rest. With less it would look grey."""
GREENEST, PINKEST = 0.35, 1.3
"""It keeps the log red over green between these multiples of that, so that yellow turns neither green nor pink."""
BRIGHTER = 0.4
"""This share of the yellow that a pixel cannot spare is made up for in brightness."""
SHOULDER = 2.0
"""The higher this is, the nearer to white a colour comes before it stops getting lighter."""
PINK, PINKER, LEAST_SHARE = np.array([1, -1.6, 0.6], np.float32), (0.04, 0.5), 0.25
"""As a pixel's log colour goes this far that way from the enamel's, it takes less of a change, down to this share."""


def gain_of(shift: Shift) -> Array:
    """Return the log colour (3,) that a change of shade adds."""
    values = np.asarray(shift, np.float32)
    return values if values.ndim else values * STEP


def shaded(log: Array, gain: Array) -> Array:
    """Add a gain (..., 3) to log colours (..., 3), so that none turns blue or burns out, and their form is kept."""
    red, green, blue = np.moveaxis(log, -1, 0)
    to_red, to_green, to_blue = np.moveaxis(gain, -1, 0)
    warm, yellow, paler = red - green, green - blue, to_blue - to_green
    spare = (1 - KEPT) * (yellow - IVORY)
    spared = _eased(paler, spare)
    less_warm = _eased(to_green - to_red, warm - np.maximum(GREENEST * (yellow - spared), 2 * KEPT * warm))
    less_yellow = _eased(paler, np.minimum(spare, yellow - (warm - less_warm) / PINKEST))
    green, blue = green + less_warm, blue + less_warm + less_yellow
    lift = gain @ LUMA - (1 - LUMA[0]) * less_warm - LUMA[2] * less_yellow + BRIGHTER * (paler - spared)
    # This is a film's shoulder: dark colours get all of the lift, and white gets none.
    near_white = np.exp(SHOULDER * np.minimum(np.maximum(red, np.maximum(green, blue)), 0))
    lift -= np.log1p(np.expm1(SHOULDER * np.maximum(lift, 0)) * near_white) / SHOULDER
    return np.stack([red + lift, green + lift, blue + lift], axis=-1, dtype=np.float32)


def enamel_share(log: Array, level: Array) -> Array:
    """Return how much of a change of shade each pixel takes, in a picture whose enamel has this mean log colour.

    A pink one is partly gum, or lit through it. If it changed in full, the tooth would look cut out.
    """
    return 1 - (1 - LEAST_SHARE) * smoothstep((log - level) @ PINK, *PINKER)


def _eased(wanted: Array, most: Array) -> Array:
    """Return what is wanted, eased off before it comes to the most that can be had. Below 0 it is all given."""
    return wanted / np.sqrt(np.sqrt(1 + (np.maximum(wanted, 0) / np.maximum(most, 1e-6)) ** 4))
