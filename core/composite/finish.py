"""Procedural detail for a tooth that has no mirror tooth to copy: lobes, streaks, a clear edge, and a wet gloss."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, smoothstep, unit
from ..model import template
from ..model.numbers import place_of
from ..surface.pattern import solid_noise
from .detail_transfer import HIGHLIGHT, ToothDetail, highlights
from .surfaces import GBuffer

CLEAR = np.array([-0.09, -0.07, -0.02], np.float32)
"""An incisor loses this log colour where no dentine lies behind its enamel."""
GLOSS_RADIANS = 0.06
"""A wet surface still shows the lamp this far from the mirror direction."""
RIPPLE = 0.045
"""Ripples of this slope break a highlight up."""


@dataclass(frozen=True, eq=False)
class Gloss:
    """The `normal` (3,) that mirrors the lamp into the camera, and the linear light that a highlight adds."""

    normal: Array
    strength: float


def gloss_of(details: ToothDetail, gbuffer: GBuffer) -> Gloss:
    """Estimate the gloss from the highlights on the teeth that a picture shows."""
    window = details.window
    rise = highlights(details.residue, window.px_per_mm) * details.sound * (gbuffer.facing > 0.5)
    weights = smoothstep(rise, *HIGHLIGHT)
    normal = unit(np.tensordot(weights, gbuffer.normal) + [0, 0, -1])
    added = (window.linear[..., 2] * -np.expm1(-rise))[weights > 0.2]
    return Gloss(normal, float(np.quantile(added, 0.9)) if len(added) > 3 else 0.0)


def finish(fdi: int, vertices: Array, gbuffer: GBuffer, mask: Array, gloss: Gloss) -> tuple[Array, Array]:
    """Return the log colour (n, 3) and then the linear light (n,) to add at the mask's pixels."""
    rings = vertices[template.RINGS]
    along, side = (
        unit(rings[0].mean(axis=0) - rings[template.GUM_RING].mean(axis=0)),
        np.diff(rings[4, [-12, 12]], axis=0)[0],
    )
    local = (vertices - rings[4].mean(axis=0)) @ np.c_[2 * side / (side @ side), along]
    across, up = gbuffer.on(mask, local).T
    below_tip, spot = local[:, 1].max() - up, np.c_[4 * across, up, np.full_like(up, fdi)]
    streaks, threads = (solid_noise(spot * [1, 0.1, 1], mm, seed) for seed, mm in enumerate((2.0, 0.6)))
    clouds, grains = (solid_noise(spot * [1, 1.6, 1], mm, seed) for seed, mm in enumerate((3.0, 0.55), 2))
    lobes = np.sin(9 * across) * smoothstep(below_tip, 8, 3) * (place_of(fdi) <= 2)
    clear_mm = 2.0 - 0.3 * np.cos(9 * across) + 0.25 * streaks + 1.6 * smoothstep(np.abs(across), 0.55, 0.95)
    clear = smoothstep(below_tip / clear_mm, 1.5, 0.5) * smoothstep(below_tip, 0.25, 0.8) * (place_of(fdi) <= 2)
    mottle = (
        0.011 * streaks + 0.005 * threads + 0.006 * clouds + 0.012 * np.cos(9 * across) * smoothstep(below_tip, 8, 3)
    )
    tilt = np.c_[
        0.04 * lobes + RIPPLE * (0.5 * streaks + 0.25 * threads + 0.12 * grains), RIPPLE * (clouds + 0.4 * grains)
    ]
    # A ripple is long from the gum to the edge, and so are its highlights.
    off = np.linalg.norm((gbuffer.normal[mask, :2] + tilt - gloss.normal[:2]) * [2.2, 0.5], axis=1)
    shine = gloss.strength * (0.75 * np.exp(-((off / GLOSS_RADIANS) ** 2)) + 0.2 * np.exp(-off / 0.25))
    return clear[:, None] * CLEAR + mottle[:, None] * [0.8, 1, 1.5], shine
