"""Taking stains and decay out of a tooth's detail, so that a new tooth keeps only its light and its fine texture."""

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..model.numbers import place_of
from ..surface.pattern import LUMA
from .images import blurred, filled

STAIN = (0.1, 0.25)
"""A pixel counts as a stain as it gets this much darker or browner than its tooth."""
BROAD_MM = 1.0
MOTTLING, SHADING = (0.07, 0.025), (0.22, 0.05)
"""At most this much log brightness and hue is kept in fine variations, and in those broader than BROAD_MM."""
DARKEST, DARKEST_BEHIND = -0.03, -0.6
"""A front tooth that is darker than this against its neighbours is dead or stained. A back tooth may be in shadow."""
OWN_HUE = 0.05
SOUND_SHARE, ODD = (0.25, 0.55), (0.5, 0.9)
"""A tooth is worth copying as this share of it is sound, and unless its whole log colour is this odd."""


def without_stains(detail: Array, weights: Array, px_per_mm: float, fdi: int) -> tuple[Array, float]:
    """Return a tooth's detail (h, w, 3), cleaned and spread, and from 0 to 1 how much of it was sound."""
    smooth, own = blurred(filled(detail, weights), 0.12 * px_per_mm), weights > weights.max() / 2
    brightness = smooth[own] @ LUMA
    body = smooth[own][brightness >= np.quantile(brightness, 0.4)].mean(axis=0)
    odd = smooth - body
    sound = smoothstep(np.maximum(-0.45 * odd @ LUMA, 0.9 * (odd[..., 1] - odd[..., 2])), *STAIN[::-1])
    rest = filled(detail - body, weights * np.maximum(sound, 1e-3))
    broad = blurred(rest, BROAD_MM * px_per_mm)
    grey = float(body @ LUMA)
    level = max(grey, DARKEST if place_of(fdi) <= 3 else DARKEST_BEHIND) + faint(body - grey, 0, OWN_HUE)
    oddness = max(-0.5 * grey, float(np.ptp(body)))
    worth = smoothstep(np.average(sound, weights=weights), *SOUND_SHARE) * smoothstep(np.array(oddness), *ODD[::-1])
    return level + faint(broad, *SHADING) + faint(rest - broad, *MOTTLING), float(worth)


def faint(log: Array, brightness: float, hue: float) -> Array:
    """Return log colours (..., 3) eased to within these limits."""
    grey = (log @ LUMA)[..., None]
    return brightness * np.tanh(grey / max(brightness, 1e-6)) + hue * np.tanh((log - grey) / hue)
