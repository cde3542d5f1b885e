"""Examples with no teeth in them, of the things that the finder proposes by mistake."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.detect.box import Box
from cuspid.geometry.arrays import Array

from .examples import NO_TOOTH, Example, toothless

MOUTH_COLOURS = np.array([[235, 228, 210], [190, 185, 175], [170, 40, 35], [15, 12, 12]])
MOUTH_CLEARANCE_PX = 210
"""Lengths are for a mouth that is 170 px wide."""
PATCH_PX = 160
"""Half the side of the patch kept round a decoy."""


def decoys(portraits: Sequence[Example], rng: Generator) -> list[Example]:
    """Return decoys of eyes, ears, collars and the wall seen through hair, and of rooms and heaps of things."""
    examples = []
    for portrait in portraits:
        grey = cv2.resize(portrait.pixels[..., 1], None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
        spots = 8 * cv2.goodFeaturesToTrack(grey, 40, 0.01, 7)[:, 0].astype(int)
        offset = spots - portrait.box.centre
        clear = np.abs(offset).max(axis=1) > MOUTH_CLEARANCE_PX
        at_eyes = clear & (np.abs(offset - [0, -240]) < [170, 70]).all(axis=1)
        for spot in [*spots[clear][:8], *spots[at_eyes][:4]]:
            patch = cv2.getRectSubPix(portrait.pixels, (2 * PATCH_PX, 2 * PATCH_PX), spot.tolist())
            roll = rng.uniform(-np.pi, np.pi) * (rng.random() < 0.5)
            examples.append(toothless(patch, Box(np.full(2, PATCH_PX), np.array([rng.uniform(40, 170), 0]), roll)))
        rooms = [clutter(portrait, (2 * PATCH_PX, 2 * PATCH_PX), rng) for _ in range(2)]
        for scene in rooms + [_heap([example.pixels for example in examples[-8:]], rng) for _ in range(10)]:
            examples.append(
                toothless(scene, Box(np.full(2, PATCH_PX), np.array([rng.uniform(80, 280), 0]), 0.0), NO_TOOTH)
            )
    return examples


def _heap(textures: Sequence[Array], rng: Generator) -> Array:
    """Draw overlapping shaded things, many of them pale, red or black, to give a mouth's colours with no mouth."""
    palette = np.vstack([MOUTH_COLOURS + rng.normal(0, 12, (4, 3)), rng.uniform(0, 255, (1, 3))])
    pixels = np.full((2 * PATCH_PX, 2 * PATCH_PX, 3), palette[rng.integers(2, 5)], np.float32)
    for radius in np.sort(np.exp(rng.uniform(np.log(5), np.log(150), rng.integers(4, 22))))[::-1]:
        mask = _shapes(radius, rng)
        grain = textures[rng.integers(len(textures))][..., 1] / np.float32(255)
        relief = cv2.blur(np.roll(mask, rng.integers(-4, 5, 2), (0, 1)), (int(radius / 2) + 1,) * 2)
        shade = (0.45 + 0.55 * relief) * (1 + rng.uniform(0, 1.2) * (grain - grain.mean()))
        thing = cv2.merge([shade * float(channel) for channel in palette[rng.integers(5)]])
        pixels = cv2.blendLinear(thing, pixels, mask, 1 - mask)
    return np.clip(pixels, 0, 255).astype(np.uint8)


def _shapes(radius: float, rng: Generator) -> Array:
    """Return the soft mask of an ellipse, a ring or a bar, or of a row of small ones."""
    mask, centre = np.zeros((2 * PATCH_PX, 2 * PATCH_PX), np.float32), rng.normal(PATCH_PX, 60, 2)
    turn, axes = rng.uniform(0, np.pi), (2 * radius, 2 * radius * np.exp(rng.uniform(-2.2, 0)))
    step = rng.uniform(1, 1.5) * axes[1] * np.array([-np.sin(turn), np.cos(turn)])
    is_round, thickness = rng.random() < 0.6, int(rng.choice([-1, -1, max(1, radius // 4)]))
    for i in range(rng.integers(3, 9) if radius < 30 and rng.random() < 0.4 else 1):
        shape = ((centre + i * step).tolist(), axes, np.degrees(turn))
        if is_round:
            cv2.ellipse(mask, shape, 1, thickness)
        else:
            cv2.fillConvexPoly(mask, cv2.boxPoints(shape).astype(np.int32), 1)
    return cv2.GaussianBlur(mask, (5, 5), rng.uniform(0.5, 1.5))


def clutter(source: Example, size: tuple[int, int], rng: Generator) -> Array:
    """Draw blotches, shapes, bars and lettering, which to a small network look like a room."""
    cells = rng.integers(2, 20)
    base = rng.uniform(20, 235) + rng.normal(0, 25, 3) + rng.normal(0, rng.uniform(5, 50), (cells, cells, 1))
    pixels = cv2.resize(np.clip(base, 0, 255).astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)
    for _ in range(rng.integers(0, 25)):
        a, b = rng.integers(0, size, (2, 2)).tolist()
        borrowed = source.pixels[*rng.integers(0, source.pixels.shape[:2])]
        colour = (borrowed if rng.random() < 0.6 else rng.integers(0, 256, 3)).tolist()
        match rng.integers(4):
            case 0:
                cv2.rectangle(pixels, a, b, colour, int(rng.choice([-1, 1, 3])))
            case 1:
                cv2.ellipse(pixels, a, rng.integers(2, 30, 2).tolist(), rng.uniform(0, 180), 0, 360, colour, -1)
            case 2:
                cv2.line(pixels, a, b, colour, int(rng.integers(1, 6)), cv2.LINE_AA)
            case _:
                text = "".join(map(chr, rng.integers(48, 123, 8)))
                cv2.putText(pixels, text, a, 0, rng.uniform(0.3, 1.2), colour, int(rng.integers(1, 4)), cv2.LINE_AA)
    return pixels
