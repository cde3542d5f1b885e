"""Laying each photo's marks on the same marks in a better view. A small error in the surface sets them apart."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..geometry.cameras import pixel_grid
from .lighting import Layer
from .texels import GRID

PATCH, REACH = 4, 4
"""A mark is matched with this many texels round it, and is sought this far to each side."""
FAINTEST, MOST_MARKS = 0.2, 300
"""Only what is this much darker than its surroundings, in log blue, is a mark."""
ALIKE = 0.75
SPREAD = 4.0
"""A mark takes its surroundings with it, over about this many texels."""


def aligned(layers: Sequence[Layer]) -> list[Layer]:
    """Return the layers, each shifted round those of its marks that another shows more squarely and sharply."""
    if len(layers) < 2:
        return list(layers)
    every = [layer.samples for layer in layers]
    darks = [each.picture(np.maximum(each.surround - each.colour[:, 2], 0) * each.trust) for each in every]
    best = np.argmax([each.picture(each.trust * each.px_per_mm * each.facing**2) for each in every], axis=0)
    return [_shifted(layer, _shifts(darks, best, own)) for own, layer in enumerate(layers)]


def _shifts(darks: Sequence[Array], best: Array, own: int) -> Array:
    """Return a picture (GRID, GRID, 3) with, at each mark's right place, the way to it in this photo and a 1."""
    dark, side = darks[own], PATCH + REACH
    is_peak = (dark > FAINTEST) & (dark == cv2.dilate(dark, np.ones((2 * PATCH + 1,) * 2, np.uint8))) & (best != own)
    peaks = np.argwhere(is_peak[side:-side, side:-side]) + side
    shifts = np.zeros((GRID, GRID, 3), np.float32)
    for y, x in peaks[np.argsort(-dark[*peaks.T])[:MOST_MARKS]]:
        mark = dark[y - PATCH : y + PATCH + 1, x - PATCH : x + PATCH + 1]
        around = darks[best[y, x]][y - side : y + side + 1, x - side : x + side + 1]
        _, likeness, _, (right, down) = cv2.minMaxLoc(cv2.matchTemplate(around, mark, cv2.TM_CCOEFF_NORMED))
        if likeness > ALIKE and around.max() > FAINTEST:
            shifts[y + down - REACH, x + right - REACH] = REACH - right, REACH - down, 1
    return shifts


def _shifted(layer: Layer, shifts: Array) -> Layer:
    if not shifts[..., :2].any():
        return layer
    samples, spread = layer.samples, cv2.GaussianBlur(shifts, (0, 0), SPREAD) * 2 * np.pi * SPREAD**2
    flow = spread[..., :2] / np.maximum(spread[..., 2:], 0.5)
    # Near the edge of what a photo shows there is nothing to fetch, and the next texel may be another tooth's.
    is_seen = samples.picture(np.ones_like(samples.trust))
    room = cv2.distanceTransform(is_seen.astype(np.uint8), cv2.DIST_L2, 3) - 1.5
    flow *= np.clip(room / (np.linalg.norm(flow, axis=2) + 1e-3), 0, 1)[..., None]
    source = (pixel_grid(GRID, GRID) + flow).astype(np.float32)
    at, colour = (
        cv2.remap(each, source, None, cv2.INTER_LINEAR) for each in (samples.at, samples.picture(samples.colour))
    )
    return replace(layer, samples=replace(samples, at=at, colour=samples.of(colour)))
