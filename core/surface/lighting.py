"""Telling light from colour in one photo. Colours are logarithms, relative to our own pattern's."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, smoothstep
from .pattern import LUMA
from .sighting import Sighting

SAMPLES = 3000
OUTLIER = 0.12
"""Log brightness beyond which a texel is a stain, a filling or a cast shadow, and no guide to the light."""
RIDGE = 0.002

SHADOW = (-1.5, -0.35)
"""Log shade over which a texel goes from useless to well lit. Deep in the mouth, light has bounced off red walls."""

YELLOW = np.array([0.23, 0.0, -0.68], np.float32)
"""The one direction in which natural teeth differ much, at constant brightness."""
YELLOW_RANGE = (0.21, 0.55)
"""How far teeth go along it from ours, towards white and towards yellow. The rest is the lamp's colour."""
WHITE_LIFT = 0.35
"""Teeth that are less yellow are lighter too, or they would look like chalk."""
CAST_KEPT = 0.3
"""The share believed of any other hue."""
BRIGHTNESS_KEPT = 0.22
"""A photo's exposure is unknown, so its brightness says little about how light the teeth are."""

GUM_CONTRAST = 0.85
"""A camera's tone curve exaggerates how much darker and redder gums are than teeth."""
LAMP_SHARE = 0.5
"""How much of the teeth's unnatural hue is the lamp's, and so on the gums too. The rest has bounced off the gums."""
GUM_BRIGHTNESS = (-0.9, 0.25)
"""From deeply pigmented gums to pale ones."""
GUM_BLUENESS = (-0.2, 0.13)
"""Blue over green, from salmon gums to mauve ones."""
GREYEST_GUM = -0.62
"""Red over green. What is greyer than any gum is a black-and-white photo, or a glove."""


@dataclass(frozen=True, eq=False)
class Lighting:
    """Per seen texel, the `shading` (n, 3) against a well-lit spot, and the `trust` left; and the `level` there."""

    shading: Array
    trust: Array
    level: Array


def lighting_of(sighting: Sighting, colour: Array) -> Lighting:
    """Fit shading to the seen texels' colours (n, 3): smooth in normal and position, and darker near lips and edges."""
    x, y, z = sighting.normal.T
    across, back, up = ((sighting.position - sighting.position.mean(axis=0)) / 20).T
    under_lip, near_edge = np.exp(-sighting.lip_mm / 2), np.exp(-sighting.edge_mm / 0.7)
    by_normal = [x, y, z, x * y, x * z, y * z, x * x - y * y, z * z]
    by_place = [across, back, up, across * across, back * back, up * up, across * back, across * up, back * up]
    lower = sighting.lower
    causes = [*by_normal, *by_place, across**3, lower, lower * back, lower * y, under_lip, near_edge]
    brightness = colour @ LUMA
    shade = _explained(causes, brightness[:, None], sighting.trust)[:, 0]
    lit = _quantile(shade, sighting.trust, 0.85)
    shade -= lit
    trust = sighting.trust * smoothstep(shade, *SHADOW) * smoothstep(brightness, -4.5, -3)

    hue = colour - brightness[:, None]
    tinge = _explained([np.minimum(shade, 0), under_lip], hue, trust + 1e-6)
    well_lit = (trust + 1e-6) * np.exp(3 * np.minimum(shade, 0) - 3 * under_lip)
    clear = np.average(tinge, axis=0, weights=well_lit).astype(np.float32)
    return Lighting(shade[:, None] + tinge - clear, trust, lit + clear)


def _explained(causes: list[Array], values: Array, weights: Array) -> Array:
    """The part of values (n, d) that a robust linear fit to the causes gives."""
    design = np.stack([np.ones_like(weights), *causes], axis=1)
    some = slice(None, None, max(len(design) // SAMPLES, 1))
    rows, wanted, weight = design[some].astype(float), values[some], weights[some]
    for _ in range(4):
        weighted = rows.T * weight / weight.sum()
        fit = np.linalg.solve(weighted @ rows + np.diag([0] + [RIDGE] * len(causes)), weighted @ wanted)
        weight = weights[some] / (1 + ((rows @ fit - wanted) ** 2).sum(axis=1) / OUTLIER**2)
    return design @ fit.astype(np.float32)


def _quantile(values: Array, weights: Array, fraction: float) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(weights[order]), fraction * weights.sum())]])


def natural_shade(level: Array) -> Array:
    """The part of the teeth's level in the photos that is believed to be theirs, and not the lamp's or the camera's."""
    brightness = level @ LUMA
    hue = level - brightness
    yellow = hue @ YELLOW / (YELLOW @ YELLOW)
    limit = YELLOW_RANGE[int(yellow > 0)]
    cast = np.clip(hue - yellow * YELLOW, -0.15, 0.15)
    yellow = limit * np.tanh(yellow / limit)
    lightness = BRIGHTNESS_KEPT * np.clip(brightness, -0.9, 0.5) + WHITE_LIFT * max(-yellow, 0)
    return lightness + yellow * YELLOW + CAST_KEPT * cast


def natural_gum(level: Array, teeth_level: Array) -> Array | None:
    """The gums' own colour, from their level in a photo and that of its teeth. None if no gum is that colour."""
    light = teeth_level - natural_shade(teeth_level)
    exposure = light @ LUMA
    tint = GUM_CONTRAST * (level - exposure - LAMP_SHARE * (light - exposure))
    if tint[0] - tint[1] < GREYEST_GUM:
        return None
    tint[2] = tint[1] + np.clip(tint[2] - tint[1], *GUM_BLUENESS)
    return tint + np.clip(tint @ LUMA, *GUM_BRIGHTNESS) - tint @ LUMA
