"""What the tongue's and the lining's maps are drawn with. Places are in the atlas, so any size gives one pattern."""

import cv2
import numpy as np

from ...geometry.arrays import Array, smoothstep
from ..pattern import BRIGHTEST, normal_map, quantised
from ..texels import enlarged, to_pixels
from ..textures import Maps

GRID = 256
"""Smooth fields are worked out at this size."""
SUBPIXEL_BITS = 4


def noise(cells: int, size: int, seed: int) -> Array:
    """Return a picture of noise of about unit variance, with this many random values across it."""
    return enlarged(np.random.default_rng(seed).standard_normal((cells, cells), np.float32), size, cv2.INTER_CUBIC)


def bumps(spacing: float, size: int, seed: int) -> Array:
    """Return a picture of close-packed domes, from -1 between them to 1. `spacing` is a share of the atlas.

    Where the picture is too small to hold them, they fade.
    """
    cells = round(1 / spacing)
    places = np.mgrid[:cells, :cells] + np.random.default_rng(seed).uniform(0.1, 0.9, (2, cells, cells))
    places[1, ::2] = (places[1, ::2] + 0.5) % cells
    free = np.ones((size, size), np.uint8)
    free[tuple((places * size / cells).astype(int))] = 0
    apart = cv2.distanceTransform(free, cv2.DIST_L2, 3) * np.float32(cells / size)
    return np.maximum(1 - 5 * apart * apart, -1) * np.float32(smoothstep(np.array(spacing * size), 1.5, 4))


def lines(paths: list[Array], width: float, size: int) -> Array:
    """Return soft lines of strength 1 along paths (n, 2). `width` is a share of the atlas."""
    canvas = np.zeros((size, size), np.uint8)
    points = [np.rint(to_pixels(path, size) * 2**SUBPIXEL_BITS).astype(np.int32) for path in paths]
    cv2.polylines(canvas, points, False, (255,), max(round(width * size), 1), cv2.LINE_AA, SUBPIXEL_BITS)
    return cv2.GaussianBlur(canvas, (0, 0), max(0.35 * width * size, 0.5)) * np.float32(min(width * size, 1) / 255)


def vessels(starts: Array, headings: Array, length: float, seed: int) -> list[Array]:
    """Return paths that wander from these places (n, 2) in these directions, each with two branches."""
    rng, steps, paths = np.random.default_rng(seed), 14, []
    for reach in (length, 0.6 * length, 0.4 * length):
        angles = headings[:, None] + rng.normal(0, 0.38, (len(starts), steps)).cumsum(axis=1)
        moves = np.stack([np.cos(angles), np.sin(angles)], axis=-1) * reach / steps
        grown = starts[:, None] + moves.cumsum(axis=1) - moves[:, :1]
        paths += list(grown)
        starts, headings = grown[:, steps // 3], angles[:, steps // 3] + rng.choice([-0.8, 0.8], len(starts))
    return paths


def finished_maps(colour: Array, marks: list[tuple[Array, Array]], relief: Array, roughness: Array, deep: bool) -> Maps:
    """Return maps from a smooth log `colour`, up to four `marks` as (amount, change of log colour), and a `relief`
    whose heights are shares of the atlas. `deep` maps have 16 bits."""
    size = len(relief)
    amounts, changes = zip(*marks, strict=True)
    colour = cv2.add(
        enlarged(colour.astype(np.float32), size), cv2.transform(cv2.merge(amounts), np.transpose(changes))
    )
    colour = np.minimum(colour, np.float32(BRIGHTEST), out=colour)
    colour *= 1 / 2.4
    slopes = [cv2.Sobel(relief, -1, x, 1 - x, ksize=1, scale=(x - 0.5) * size) for x in (1, 0)]
    return Maps(
        quantised(cv2.exp(colour, colour), deep, 1.055, -0.055),
        normal_map(slopes[0], slopes[1], deep),
        enlarged(quantised(roughness, deep), size),
    )
