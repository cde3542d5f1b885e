"""Telling a tissue's own marks from highlights, shadows and lips. A mark stays in its place in every view."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..geometry.arrays import Array, smoothstep
from .lighting import Layer, lighter_half
from .pattern import LUMA, ColourLimits

PINK = np.array([1, -1.6, 0.6], np.float32)
"""Lips and gums differ from enamel in this direction. Stains, tartar and gold, which are brown or yellow, do not."""
SURE_EDGE_MM = (0.3, 0.9)
"""Over this distance from an edge the matte becomes sure, and a dark patch is no gap that it missed."""
UNDER_LIP_MM = (3.5, 1.5)
"""As it comes this near to a lip or a retractor, a dark patch is taken for their shadow."""
RESOLVED_PX_PER_MM = (1.5, 7.0)
"""Over this range a photo goes from only tinting a tooth to giving its stains and fillings."""
DISAGREEMENT = (0.1, 0.26)
"""Two photos begin to contradict each other over this range of log colour."""
PLAINER_WEIGHT = 2.0
"""Of two photos that disagree, the plainer counts this many times, as light adds patches and seldom hides one."""
APART_COSINE = 0.95
"""A highlight moves when the view turns by more than this, so a light patch that does not is a white spot."""
SPOT_RISE = (0.04, 0.1)
BELOW_LIGHTER_HALF = 0.2
"""A tooth's lighter half includes its sheen, so plain enamel has this much less log blue."""


@dataclass(frozen=True, eq=False)
class Reading:
    """A layer whose trust has been weighed, with the `floor` in blue above which each texel's colour is a highlight."""

    layer: Layer
    floor: Array


def read_marks(layers: Sequence[Layer], limits: ColourLimits) -> list[Reading]:
    """Take the trust from whatever is a highlight, cannot be the tissue's colour, or is missing from other photos."""
    floors = list(map(_floor, layers))
    if limits.has_white_spots:
        floors = _above_white_spots(layers, floors)
    layers = [
        replace(layer, trust=layer.trust * _plausibility(layer, floor, limits))
        for layer, floor in zip(layers, floors, strict=True)
    ]
    return [Reading(layer, floor) for layer, floor in zip(_voted(layers, limits), floors, strict=True)]


def resolved(px_per_mm: Array | float) -> Array:
    return smoothstep(np.asarray(px_per_mm), *RESOLVED_PX_PER_MM)


def _floor(layer: Layer) -> Array:
    """Beside a dark filling the median is dark too, so a highlight must also outshine the rest of its tooth."""
    floor, colour = layer.samples.surround - layer.light[:, 2], layer.colour
    for own in layer.samples.by_mesh.values():
        floor[own] = np.maximum(floor[own], lighter_half(colour[own], layer.trust[own])[2] - BELOW_LIGHTER_HALF)
    return floor


def _above_white_spots(layers: Sequence[Layer], floors: list[Array]) -> list[Array]:
    """Raise each floor by as much of a light patch as every other photo of that place shows too, from elsewhere."""
    rises = [layer.colour[:, 2] - floor for layer, floor in zip(layers, floors, strict=True)]
    peaks = [
        cv2.dilate(layer.samples.picture(np.where(layer.trust > 0.3, rise, -np.inf), -np.inf), None)
        for layer, rise in zip(layers, rises, strict=True)
    ]
    raised = []
    for layer, floor in zip(layers, floors, strict=True):
        least = np.full(len(floor), np.inf, np.float32)
        for other, peak in zip(layers, peaks, strict=True):
            if layer.samples.heading @ other.samples.heading < APART_COSINE:
                there = layer.samples.of(peak)
                least = np.where(np.isfinite(there), np.minimum(least, there), least)
        least[np.isinf(least)] = 0
        raised.append(floor + least * smoothstep(least, *SPOT_RISE))
    return raised


def _plausibility(layer: Layer, floor: Array, limits: ColourLimits) -> Array:
    samples, variation = layer.samples, layer.colour - layer.level
    sure = smoothstep(samples.edge_mm, *SURE_EDGE_MM) * resolved(samples.px_per_mm * samples.facing)
    darker = np.maximum(-variation @ LUMA, 0)
    under_lip = limits.overhung * smoothstep(samples.lip_mm, *UNDER_LIP_MM)
    plausibility = (
        smoothstep(layer.colour[:, 2] - floor, *limits.glare[::-1])
        * smoothstep(variation[:, 2], *limits.lighter[::-1])
        * smoothstep(darker * (1 + 2 * under_lip) - limits.darkest * sure * (1 - under_lip), *limits.darker[::-1])
        * smoothstep(variation @ PINK - 0.1 * darker, *limits.pinker[::-1])
    )
    return samples.of(cv2.erode(samples.picture(plausibility, 1), None))  # Each doubt has a fringe.


def _voted(layers: Sequence[Layer], limits: ColourLimits) -> list[Layer]:
    """Let each photo count for another where it shows that colour within `limits.slip` texels, and else against it."""
    kernel = np.ones((2 * limits.slip + 1,) * 2, np.uint8)
    ranges, blurred = [], []
    for layer in layers:
        samples, colour = layer.samples, layer.colour
        known = layer.trust[:, None] > 0.2
        low = cv2.erode(samples.picture(np.where(known, colour, 9), 9), kernel)
        high = cv2.dilate(samples.picture(np.where(known, colour, -9), -9), kernel)
        sums = cv2.blur(samples.picture(np.c_[colour, np.ones_like(layer.trust)] * layer.trust[:, None]), kernel.shape)
        # A photo that sees only part of the neighbourhood may have the mark in the rest.
        weight = sums[..., 3] ** 2 * samples.picture(resolved(samples.px_per_mm * samples.facing) * 0.7 + 0.3)
        ranges.append((low, high, weight))
        sums = samples.of(sums)
        blurred.append(sums[:, :3] / np.maximum(sums[:, 3:], 1e-6))

    voted = []
    for layer, colour, own in zip(layers, blurred, ranges, strict=True):
        samples, level = layer.samples, layer.level
        support, against = samples.of(own[2]) + 0.05, np.zeros(len(colour), np.float32)
        for low, high, weights in (other for other in ranges if other is not own):
            both = np.flatnonzero((weight := samples.of(weights)) > 0.05)
            mine, at = colour[both], samples.seen[both]
            theirs = np.minimum(np.maximum(mine, low.reshape(-1, 3)[at]), high.reshape(-1, 3)[at])
            differ = smoothstep(np.abs(mine - theirs).max(axis=1), *DISAGREEMENT)
            is_plainer = np.abs(theirs - level).max(axis=1) < np.abs(mine - level).max(axis=1)
            support[both] += weight[both] * (1 - differ)
            against[both] += weight[both] * differ * np.where(is_plainer, PLAINER_WEIGHT, 1 / PLAINER_WEIGHT)
        belief = smoothstep(support / (support + against), 0.4, 0.65)
        voted.append(replace(layer, trust=layer.trust * samples.of(cv2.erode(samples.picture(belief, 1), None))))
    return voted
