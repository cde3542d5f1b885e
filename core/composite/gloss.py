"""Highlights: parting a picture's from the enamel under them, and the lamp that makes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from ..surface.pattern import solid_noise
from .images import blurred, filled, weighted
from .surfaces import GBuffer
from .window import Window

HIGHLIGHT_MM, HIGHLIGHT = 2.0, (0.06, 0.25)
"""A highlight is at most this wide, and a pixel becomes one as its blue rises by this share."""
USUAL_MM2 = 0.3
"""Until a picture shows this much highlight, the lamp is taken to be a little above the camera."""
ABOVE = unit(np.array([0, -0.15, -1.0]))
GLOSS_RADIANS = 0.06
"""A wet surface still shows the lamp this far from the mirror direction."""
RIPPLE, LUMPS = 0.045, 0.2
"""Slopes of these sizes break a highlight up, on enamel and on flesh."""


@dataclass(frozen=True, eq=False)
class Lamp:
    """The `normal` (3,) that mirrors the lamp into the camera, and the linear light that a highlight adds."""

    normal: Array
    strength: float

    def shine(self, normals: Array) -> Array:
        """Return the light (n,) that it adds to a wet surface with these normals (n, 3)."""
        off = np.linalg.norm((normals[:, :2] - self.normal[:2]) * [1.8, 0.7], axis=1)
        return self.strength * (0.75 * np.exp(-((off / GLOSS_RADIANS) ** 2)) + 0.1 * smoothstep(off, 0.5, 0))


def ripples(points: Array) -> Array:
    """Return the slopes (n, 2) of enamel's fine relief at points (n, 3). It is long from the gum to the edge."""
    streaks, threads = (solid_noise(points * [1, 1, 0.15], mm, seed) for seed, mm in enumerate((2.4, 0.8)))
    clouds, grains = (solid_noise(points * [1, 1, 1.3], mm, seed) for seed, mm in enumerate((3.0, 0.7), 2))
    return RIPPLE * np.c_[0.5 * streaks + 0.2 * threads + 0.1 * grains, 0.6 * clouds + 0.2 * grains]


def glints(lamp: Lamp, points: GBuffer, grain_mm: float) -> Array:
    """Return the light (n,) that a lamp adds to wet flesh with lumps of this size."""
    slopes = np.transpose([solid_noise(points.position, grain_mm, seed) for seed in (5, 6)])
    off = np.linalg.norm(0.6 * points.normal[:, :2] + LUMPS * slopes - lamp.normal[:2], axis=1)
    return lamp.strength * np.exp(-((off / GLOSS_RADIANS) ** 2))


def highlights(window: Window, inner: Array) -> Array:
    """Return the linear light (h, w, 3) that highlights add to the teeth. `inner` is where a pixel is all enamel."""
    enamel = filled(window.linear, inner)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, [2 * int(HIGHLIGHT_MM / 2 * window.px_per_mm) + 1] * 2)
    under = blurred(cv2.morphologyEx(enamel, cv2.MORPH_OPEN, disc), 0.2 * window.px_per_mm)
    rise = np.maximum(enamel - under, 0)
    # A lamp's reflection is white. What rises more in red is the tooth's own form.
    rise = np.minimum(rise, rise[..., 2:])
    return weighted(rise, smoothstep(rise[..., 2] / (under[..., 2] + 0.01), *HIGHLIGHT) * inner)


def lamp_of(window: Window, gbuffer: GBuffer) -> Lamp:
    inner = window.mm_from(~window.is_tooth) > 0.3
    added = highlights(window, inner)[..., 2] * (gbuffer.facing > 0.5) * gbuffer.is_tooth
    weights = (added / (window.linear[..., 2] + 0.01)) ** 2
    normal = unit(np.tensordot(weights, gbuffer.normal) + 0.1 * USUAL_MM2 * window.px_per_mm**2 * ABOVE)
    return Lamp(normal, float(np.quantile(added[inner], 0.995)) if inner.any() else 0.0)


def pooled_lamp(lamps: Sequence[Lamp], weights: Sequence[float]) -> Lamp:
    normal = unit(np.average([lamp.normal for lamp in lamps], 0, weights))
    return Lamp(normal, float(np.average([lamp.strength for lamp in lamps], weights=weights)))
