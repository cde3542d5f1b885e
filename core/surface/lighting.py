"""Telling light from colour in one photo. Colours are logarithms, relative to our own pattern's."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.least_squares import NormalEquations
from ..solve.robust import cauchy_weight
from .pattern import LUMA
from .sampling import Samples

SAMPLES = 3000
OUTLIER = 0.12
"""A texel whose log brightness misses by more is a stain, a filling or a cast shadow, and no guide to the light."""
RIDGE = 0.002

SHADOW = (-1.5, -0.35)
"""Over this range of log shade a texel goes from useless to well lit. Deep in the mouth, the light is reddened."""

YELLOW = np.array([0.23, 0.0, -0.68], np.float32)
"""At constant brightness, natural teeth differ much only in this direction."""
YELLOW_RANGE = (0.21, 0.55)
"""Teeth differ from ours by up to this much of it, towards white and yellow. The rest is the lamp's colour."""
WHITE_LIFT = 0.35
"""Teeth that are less yellow are lighter too, or they would look like chalk."""
CAST_KEPT = 0.3
"""This share of any other hue is taken to be the teeth's own."""
BRIGHTNESS_KEPT = 0.22
"""A photo's exposure is unknown, so its brightness says little about how light the teeth are."""

GUM_CONTRAST = 0.85
"""A camera's tone curve exaggerates how much darker and redder gums are than teeth."""
LAMP_SHARE = 0.5
"""This share of the teeth's unnatural hue is the lamp's, and so is on the gums too. The rest bounced off them."""
GUM_BRIGHTNESS = (-0.9, 0.25)
"""This range runs from deeply pigmented gums to pale ones."""
GUM_BLUENESS = (-0.2, 0.13)
"""This range of blue over green runs from salmon gums to mauve ones."""
GREYEST_GUM = -0.62
"""With less red over green than this, a supposed gum is a black-and-white photo or a glove."""


@dataclass(frozen=True, eq=False)
class Lighting:
    """Each seen texel's `shading` (n, 3) and remaining `trust`, relative to the `level` of a well-lit spot."""

    shading: Array
    trust: Array
    level: Array


def lighting_of(samples: Samples, colour: Array) -> Lighting:
    """Fit shading to the seen texels' colours (n, 3): smooth in normal and position, and darker near lips and edges."""
    x, y, z = samples.normal.T
    across, back, up = ((samples.position - samples.position.mean(axis=0)) / 20).T
    under_lip, near_edge = np.exp(-samples.lip_mm / 2), np.exp(-samples.edge_mm / 0.7)
    by_normal = [x, y, z, x * y, x * z, y * z, x * x - y * y, z * z]
    by_place = [across, back, up, across * across, back * back, up * up, across * back, across * up, back * up]
    lower = samples.lower
    causes = [*by_normal, *by_place, across**3, lower, lower * back, lower * y, under_lip, near_edge]
    brightness = colour @ LUMA
    shade = _explained(causes, brightness[:, None], samples.trust)[:, 0]
    lit = _quantile(shade, samples.trust, 0.85)
    shade -= lit
    trust = samples.trust * smoothstep(shade, *SHADOW) * smoothstep(brightness, -4.5, -3)

    hue = colour - brightness[:, None]
    tinge = _explained([np.minimum(shade, 0), under_lip], hue, trust + 1e-6)
    well_lit = (trust + 1e-6) * np.exp(3 * np.minimum(shade, 0) - 3 * under_lip)
    clear = np.average(tinge, axis=0, weights=well_lit).astype(np.float32)
    return Lighting(shade[:, None] + tinge - clear, trust, lit + clear)


def _explained(causes: list[Array], values: Array, weights: Array) -> Array:
    """Return the part of the values (n, d) that a robust ridge regression on the causes explains."""
    design = np.stack([np.ones_like(weights), *causes], axis=1)
    some = slice(None, None, max(len(design) // SAMPLES, 1))
    rows, wanted = design[some].astype(float), values[some]
    ridge = np.diag([0] + [RIDGE] * len(causes))

    def linearise(fit: Array, iteration: int) -> NormalEquations:
        misses, weight = rows @ fit - wanted, weights[some]
        if iteration:
            weight = weight * cauchy_weight(np.linalg.norm(misses, axis=1), OUTLIER) ** 2
        weighted = rows.T * weight / weight.sum()
        return NormalEquations(weighted @ rows + ridge, weighted @ misses + ridge @ fit)

    fit, _ = gauss_newton(np.zeros((len(ridge), values.shape[1])), linearise, SolverOptions(steps=4))
    return design @ fit.astype(np.float32)


def _quantile(values: Array, weights: Array, fraction: float) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(weights[order]), fraction * weights.sum())]])


def natural_shade(level: Array) -> Array:
    """Return the part of the teeth's colour in the photos that is their own, and not the lamp's or the camera's."""
    brightness = level @ LUMA
    hue = level - brightness
    yellow = hue @ YELLOW / (YELLOW @ YELLOW)
    limit = YELLOW_RANGE[int(yellow > 0)]
    cast = np.clip(hue - yellow * YELLOW, -0.15, 0.15)
    yellow = limit * np.tanh(yellow / limit)
    lightness = BRIGHTNESS_KEPT * np.clip(brightness, -0.9, 0.5) + WHITE_LIFT * max(-yellow, 0)
    return lightness + yellow * YELLOW + CAST_KEPT * cast


def natural_gum(level: Array, teeth_level: Array) -> Array | None:
    """Return the gums' own colour, from their level in a photo and the teeth's. Return None if no gum is like it."""
    light = teeth_level - natural_shade(teeth_level)
    exposure = light @ LUMA
    tint = GUM_CONTRAST * (level - exposure - LAMP_SHARE * (light - exposure))
    if tint[0] - tint[1] < GREYEST_GUM:
        return None
    tint[2] = tint[1] + np.clip(tint[2] - tint[1], *GUM_BLUENESS)
    return tint + np.clip(tint @ LUMA, *GUM_BRIGHTNESS) - tint @ LUMA
