"""Telling light from colour in one photo. Colours are logarithms, relative to our own pattern's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.least_squares import NormalEquations
from ..solve.robust import cauchy_weight
from .pattern import LUMA
from .sampling import Samples

SAMPLES = 2000
"""About this many texels of each tissue are enough to fit the light."""
OUTLIER = 0.12
"""A texel whose log brightness misses by more is a stain, a filling or a cast shadow, and no guide to the light."""
RIDGE = 0.006
ALIKE, UNLIKE = 0.5, 0.1
"""Each tooth's own brightness is held to the others' with this weight, and let go beyond this log difference.

Light runs on from one tooth to the next, so a step between them is a dead tooth or a crown.
"""
LIT_TOOTH, FRONT_MM, FACE_TEXELS = (-0.9, -0.3), (45.0, 20.0), (200, 900)
"""A tooth's darkness comes to be its own as its log shade, its depth in the mouth and its seen area cross these."""
MOST_CAST, MOST_CAST_HUE = 1.0, 0.28
"""A shadow that the smooth light misses changes a tooth's log brightness and hue by at most this much."""
GUM_WEIGHT = 0.4
"""Gums vary more in colour than teeth, so they say less about the light."""
GUM_TINGE = 0.5
"""Gums really are redder in their hollows, so only this share of that is taken for the light's."""
SHADOW = (-1.9, -0.6)
"""Over this range of log shade a texel goes from useless to well lit. Deep in the mouth, the light is reddened."""
BLACK = (-4.5, -3)
"""Light in this range of log brightness gives more noise than colour."""


@dataclass(frozen=True, eq=False)
class Layer:
    """One photo's samples of a tissue, and the `light` (n, 3) on them, which would show its teeth in our own colour.

    `shade` is the log brightness of that light, relative to a well-lit spot. `trust` runs from 0 to 1.
    """

    samples: Samples
    light: Array
    shade: Array
    trust: Array

    @property
    def colour(self) -> Array:
        """How the tissue's own log colour differs from the pattern's."""
        return self.samples.colour - self.light

    @property
    def level(self) -> Array:
        """The typical `colour` where the light is good."""
        return typical(self.colour, self.trust * np.exp(2 * np.minimum(self.shade, 0)))


def lit(tissues: Sequence[Samples]) -> tuple[list[Layer], Array]:
    """Fit one light to a photo's teeth and, if it shows them, its gums. Return also its colour on a well-lit tooth.

    The light is smooth in normal and position, and darker in hollows and near lips and edges. The teeth are each
    photo's grey card, which cancels its exposure and white balance.
    """
    brightness = [samples.colour @ LUMA for samples in tissues]
    shades = _shading(tissues, brightness, [samples.trust for samples in tissues])
    bright = _quantile(shades[0], tissues[0].trust, 0.85)
    layers: list[Layer] = []
    for samples, own, shade in zip(tissues, brightness, shades, strict=True):
        trust = samples.trust * smoothstep(shade - bright, *SHADOW) * smoothstep(shade, *BLACK)
        dimness = np.minimum(shade - bright, 0)
        tinge = _tinge(samples, samples.colour - own[:, None], dimness, trust) * (GUM_TINGE if layers else 1)
        clear = np.average(tinge, axis=0, weights=(trust + 1e-6) * np.exp(3 * dimness - 3 * _under_lip(samples)))
        layers.append(Layer(samples, shade[:, None] + tinge - clear.astype(np.float32), shade - bright, trust))
    hue = layers[0].level
    teeth, *others = (replace(layer, light=layer.light + hue) for layer in layers)
    return [_with_cast_shadows(teeth), *others], hue + bright


def relit(layer: Layer, agreed: Array) -> Layer:
    """Take into the light whatever smoothly parts a layer from the colour (n, 3) on which all the photos agree."""
    change = layer.colour - agreed
    design = np.stack([np.ones_like(layer.trust), *_causes(layer.samples, layer.samples.position.mean(axis=0))], axis=1)
    some = _some(layer.samples)
    return replace(layer, light=layer.light + design @ _regression(design[some], change[some], layer.trust[some]))


def typical(values: Array, weights: Array) -> Array:
    """Return the weighted median of each channel of values (n, 3)."""
    some = slice(None, None, max(len(values) // SAMPLES, 1))
    return np.array([_quantile(channel, weights[some], 0.5) for channel in values[some].T], np.float32)


def _shading(tissues: Sequence[Samples], brightness: list[Array], trusts: list[Array]) -> list[Array]:
    """Return the log brightness that a tooth of our own colour would have at each texel of each tissue."""
    centre = tissues[0].position.mean(axis=0)
    designs = [np.stack([np.ones_like(each.trust), *_causes(each, centre)], axis=1) for each in tissues]
    rows, wanted, weights, teeth = [], [], [], np.unique(tissues[0].mesh)
    for is_gum, (samples, design, own, trust) in enumerate(zip(tissues, designs, brightness, trusts, strict=True)):
        some = _some(samples)
        # The gum's own brightness is a free term. It is scaled up, so that the ridge does not hold it.
        on_tooth = np.zeros((len(own[some]), len(teeth))) if is_gum else samples.mesh[some, None] == teeth
        rows.append(np.c_[design[some], np.full(len(on_tooth), 10 * is_gum), on_tooth])
        wanted.append(own[some, None])
        weights.append(trust[some] * some.step * GUM_WEIGHT**is_gum)
    fit = _regression(np.vstack(rows), np.vstack(wanted), np.concatenate(weights), steps=len(teeth))
    return [design @ fit[: design.shape[1], 0] for design in designs]


def _with_cast_shadows(layer: Layer) -> Layer:
    """A whole tooth that is off colour, far back, dim or half hidden, is more likely in a shadow than dead."""
    samples, light, colour = layer.samples, layer.light.copy(), layer.colour
    enamel = lighter_half(colour, layer.trust)
    for own in samples.by_mesh.values():
        change = lighter_half(colour[own], layer.trust[own]) - enamel
        brightness = change @ LUMA
        cast = np.clip(brightness, -MOST_CAST, MOST_CAST) + np.clip(change - brightness, -MOST_CAST_HUE, MOST_CAST_HUE)
        behind_mm = np.median(samples.position[own, 1]) - samples.position[:, 1].min()
        belief = smoothstep(np.median(layer.shade[own]), *LIT_TOOTH) * smoothstep(behind_mm, *FRONT_MM)
        light[own] += (1 - belief * smoothstep(layer.trust[own].sum(), *FACE_TEXELS)) * cast
    return replace(layer, light=light)


def lighter_half(colour: Array, trust: Array) -> Array:
    """Return the typical colour of what is neither filling nor fissure."""
    brightness = colour @ LUMA
    return typical(colour, (trust + 1e-6) * (brightness >= _quantile(brightness, trust + 1e-6, 0.5)))


def _tinge(samples: Samples, hue: Array, dimness: Array, trust: Array) -> Array:
    """Return the hue that goes with the shade, as light there has bounced off red tissue."""
    design = np.stack([np.ones_like(dimness), dimness, _under_lip(samples), samples.hollow[:, 1]], axis=1)
    some = _some(samples)
    return design @ _regression(design[some], hue[some], trust[some])


def _causes(samples: Samples, centre: Array) -> list[Array]:
    x, y, z = samples.normal.T
    across, back, up = ((samples.position - centre) / 20).T
    by_normal = [x, y, z, x * y, x * z, y * z, x * x - y * y, z * z]
    by_place = [across, back, up, across * across, back * back, across * back, across * up, back * up]
    lower = samples.lower
    nearness = [_under_lip(samples), np.exp(-samples.edge_mm / 0.5), *samples.hollow.T]
    return [*by_normal, *by_place, lower, lower * back, lower * y, *nearness]


def _under_lip(samples: Samples) -> Array:
    return np.exp(-samples.lip_mm / 2)


def _some(samples: Samples) -> slice:
    return slice(None, None, max(len(samples.seen) // SAMPLES, 1))


def _regression(design: Array, values: Array, weights: Array, steps: int = 0) -> Array:
    """Return the coefficients of a robust ridge regression of the values (n, d).

    The first column is free. The last `steps` each mark one tooth, and most of their coefficients are near 0.
    """
    rows, smooth = design.astype(float), design.shape[1] - steps
    shares = (weights + 1e-6) @ rows[:, smooth:] / (weights + 1e-6).sum() + 1e-6

    def linearise(fit: Array, iteration: int) -> NormalEquations:
        misses, weight = rows @ fit - values, weights + 1e-6
        if iteration:
            scale = OUTLIER * np.sqrt(values.shape[1])
            weight = weight * cauchy_weight(np.linalg.norm(misses, axis=1), scale) ** 2
        weighted = rows.T * weight / weight.sum()
        held = ALIKE * shares * cauchy_weight(fit[smooth:, 0], UNLIKE) ** 2
        ridge = np.diag(np.r_[0, np.full(smooth - 1, RIDGE), held])
        return NormalEquations(weighted @ rows + ridge, weighted @ misses + ridge @ fit)

    fit, _ = gauss_newton(np.zeros((design.shape[1], values.shape[1])), linearise, SolverOptions(steps=8))
    return fit.astype(np.float32)


def _quantile(values: Array, weights: Array, fraction: float) -> float:
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(weights[order]), 0.9999 * fraction * weights.sum())]])
