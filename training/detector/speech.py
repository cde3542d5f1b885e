"""What photos of smiles lack and footage has: real lips in speech, pouts and laughs, before real rows of teeth."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.detect.box import crop, crop_labels
from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.transforms import apply

from .examples import (
    MAY_COVER,
    MAY_DARK,
    MAY_GUM,
    MAY_OUTSIDE,
    MAY_TONGUE,
    MAY_TOOTH,
    NO,
    TEETH,
    UNPLACED,
    Example,
    Size,
    is_upper,
)
from .occluders import add_tongue
from .outlines import drawn
from .scene import FLESH, Scene, grid, noise

SIZE, PX_PER_MM = (448, 352), 4.0
"""Lips and rows are kept upright, at this size and scale."""
SMILE_MM, INCISOR_MM = 58.0, 8.2
"""The usual width between a smile's corners, and the square root of the largest tooth's area."""
MIN_LIPS_ASPECT = 2.5
"""Lips that are less wide than this for their height are seen from the side."""


@dataclass(frozen=True, eq=False)
class Lips:
    """RGB `pixels`, and per column the rows of the opening's `top` and `bottom`. These go on level beyond its first and
    last column, its `ends`."""

    pixels: Array
    top: Array
    bottom: Array
    ends: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Row:
    """RGBA `pixels` of one row's teeth and gum, and their labels in `teeth`. The middle teeth end on row `edge`."""

    pixels: Array
    teeth: Array
    edge: float


@dataclass(frozen=True, eq=False)
class Speakers:
    """The real parts that scenes are made from."""

    lips: Sequence[Lips]
    upper: Sequence[Row]
    lower: Sequence[Row]


def speakers_of(examples: Sequence[Example]) -> Speakers:
    lips = [each for example in examples if example.is_portrait and (each := _lips_of(example))]
    retracted = [example for example in examples if example.occlusal is False and example.opening is None]
    upper, lower = ([row for example in retracted if (row := _row_of(example, way))] for way in (True, False))
    return Speakers(lips, upper, lower)


def speaking(speakers: Speakers, size: Size, rng: Generator) -> Scene:
    """Return a face's lips, moved to a new opening, with a new mouth behind them."""
    x, y = _places(size, rng)
    lips = speakers.lips[rng.integers(len(speakers.lips))]
    half_mm = (lips.ends[1] - lips.ends[0]) / 2 / PX_PER_MM
    squeeze = rng.uniform(0.55, 1.1)
    u = x / (half_mm * squeeze)
    columns = _column(x / squeeze) + (sum(lips.ends) - SIZE[0]) / 2
    top, bottom = (np.interp(columns, np.arange(SIZE[0]), edge).astype(np.float32) for edge in (lips.top, lips.bottom))
    gap_mm = 0 if rng.random() < 0.12 else min(1.5 * 30 ** (rng.random() ** 0.7), 2.1 * half_mm * squeeze)
    parted = np.maximum(1 - ((u - rng.normal(0, 0.05)) / (1 if rng.random() < 0.6 else rng.uniform(0.45, 1))) ** 2, 0)
    gap = gap_mm * parted ** rng.uniform(0.4, 1.0 if gap_mm > 15 else 1.4)
    seam = rng.normal(0, 2.2) * (np.minimum(u**2, 1) - 0.5) + rng.uniform(0, 0.9) * np.exp(-((x / 4) ** 2))
    bow = rng.uniform(-0.1, 0.4) if gap_mm > 15 else rng.uniform(-0.3, 0.4)
    seam += (gap - gap_mm) * bow
    above, below = seam - gap / 2 - y, y - seam - gap / 2
    thin, inset = (np.exp(rng.normal(-0.15, 0.25, 2)) * PX_PER_MM).tolist(), rng.uniform(1, 2.5)
    lines = np.where(
        y < seam, top - inset - thin[0] * np.maximum(above, 0), bottom + inset + thin[1] * np.maximum(below, 0)
    )
    # Beyond the corners the two halves must meet without a cut.
    lines += np.where(y < seam, 1, -1) * ((bottom - top) / 2 + inset) * smoothstep(abs(u), 1, 1.15)
    where = columns.astype(np.float32), lines.astype(np.float32)
    pixels = cv2.remap(lips.pixels, *where, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT).astype(np.float32)
    beyond = np.maximum(above, below)
    maps = np.zeros((*x.shape, 4), np.uint8)
    maps[..., 1] = np.where((beyond < 8) & (abs(u) < 1.1), MAY_COVER, MAY_OUTSIDE)
    scene = Scene(pixels, maps, x, y)
    if rng.random() < 0.15:
        lipstick = smoothstep(beyond / np.maximum(1.1 - u**2, 0.01), 8, 6.5) * (abs(u) < 1.05)
        scene.paint(
            scene.pixels * np.float32([1, 0.4, 0.55]) ** rng.uniform(0.4, 1.6) * rng.uniform(0.6, 1.05), lipstick
        )
    rim = np.exp(-np.maximum(beyond, 0) / rng.uniform(0.3, 1.3)) * smoothstep(abs(u), 1.15, 0.95)
    depth = np.where(gap < 0.5, rng.uniform(0.3, 0.8), np.where(y < seam, rng.uniform(0, 0.6), rng.uniform(0, 0.4)))
    scene.pixels *= (1 - rim * cv2.blur(depth.astype(np.float32), (9, 3)))[..., None]
    if gap_mm:
        opening = smoothstep(beyond, 0.22, -0.22) * smoothstep(gap, 0.1, 0.7)
        inside = _inside(speakers, scene, gap_mm, rng)
        shade = np.maximum(1 - rng.uniform(0.1, 1.3) * np.minimum(u**2, 1) ** rng.uniform(0.7, 2.5), 0.08)
        shade *= 1 - rng.uniform(0, 0.7) * np.exp(np.minimum(above, 0) / rng.uniform(0.5, 4))
        shade *= 1 - rng.uniform(0, 0.5) * np.exp(np.minimum(below, 0) / rng.uniform(0.3, 1.2))
        scene.paint(inside.pixels * shade[..., None], cv2.GaussianBlur(opening, (0, 0), rng.uniform(0.3, 1.1)))
        inside.maps[shade < 0.12] = 0, MAY_DARK, NO, NO
        scene.maps[opening > 0.5] = inside.maps[opening > 0.5]
    if gap_mm > 4 and rng.random() < 0.07:
        add_tongue(scene, above, half_mm * squeeze, gap_mm, rng)
    return scene


def _places(size: Size, rng: Generator) -> Sequence[Array]:
    """Return each pixel's x and y in mm, in a crop that is roughly upright and centred."""
    turn, step = rng.normal(0, 0.1), np.exp(rng.uniform(np.log(52), np.log(118))) / size[0]
    axes = step * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    middle = np.array(size) * (0.5 + rng.normal(0, [0.05, 0.1]))
    places = cv2.transform(grid(size), np.c_[axes, -axes @ middle])
    places += cv2.resize(rng.normal(0, 0.7, (3, 5, 2)).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    return cv2.split(places)


def _inside(speakers: Speakers, face: Scene, gap_mm: float, rng: Generator) -> Scene:
    """Return the dark, a tongue and two rows, any of which may be hidden."""
    x, y, light = face.x, face.y, 0.5 * float(face.pixels[::16, ::16, 0].mean()) + 90
    flesh = FLESH ** rng.uniform(0.6, 1.2) * np.exp(rng.normal(0, [0, 0.07, 0.07])).astype(np.float32) * light
    dark = flesh * (rng.uniform(0.22, 0.62) ** 2 * np.exp(0.25 * noise(x / 4, y / 4, rng)))[..., None]
    scene = Scene(dark, np.full_like(face.maps, (0, MAY_DARK, NO, NO)), x, y)
    if rng.random() < 0.7:
        rise = (y - gap_mm * rng.uniform(-0.45, 0.3) - (x / rng.uniform(4, 12)) ** 2) / rng.uniform(0.6, 2 + gap_mm / 4)
        lit = rng.uniform(0.35, 0.9 + gap_mm / 100) * np.exp(
            0.05 * noise(x * 3, y * 3, rng) - (x / rng.uniform(20, 50)) ** 2
        )
        lit *= 1 - rng.uniform(0, 0.2) * np.exp(-((x / 1.5) ** 2)) + 0.05 * noise(x / 3, y / 3, rng)
        scene.cover(flesh * lit[..., None], smoothstep(rise, 0, 1), MAY_TONGUE)
    dim = light / 220 * (rng.uniform(0.75, 1.15) if rng.random() < 0.65 else rng.uniform(0.35, 0.8))
    shown_mm = rng.uniform(0.5, min(13, 0.75 * gap_mm + 1), 2)
    for rows, way, shown in zip((speakers.lower, speakers.upper), (1, -1), shown_mm, strict=True):
        if rng.random() < 0.7:
            row = rows[rng.integers(len(rows))]
            arch = gap_mm * rng.uniform(0, 0.35 if way > 0 else 0.15) * (x / 25) ** 2
            lines = row.edge + (y - way * (gap_mm / 2 - shown - arch)) * PX_PER_MM
            where = _column(x + rng.normal(0, 1.5)), lines.astype(np.float32)
            pixels = cv2.remap(row.pixels, *where, cv2.INTER_LINEAR).astype(np.float32)
            teeth, alpha = cv2.remap(row.teeth, *where, cv2.INTER_NEAREST), pixels[..., 3] / 255
            scene.cover(pixels[..., :3] * dim * (rng.uniform(0.6, 1) if way > 0 else 1), alpha, MAY_GUM)
            scene.maps[teeth > 0, :2] = np.c_[teeth[teeth > 0], np.full(np.count_nonzero(teeth), MAY_TOOTH)]
    return scene


def _lips_of(example: Example) -> Lips | None:
    if example.opening is None or example.box.size[0] < MIN_LIPS_ASPECT * example.box.size[1]:
        return None
    width_px = np.ptp(example.opening[:, 0])
    if width_px < 0.9 * example.box.span_px:
        return None
    matrix = example.box.picture_from_crop(example.box.span_px / width_px * SMILE_MM * PX_PER_MM, SIZE)
    pixels = crop(example.pixels, matrix, SIZE)
    inside = drawn({1: apply(np.linalg.inv(matrix), example.opening)})[: SIZE[1], : SIZE[0]] > 0
    if len(columns := np.flatnonzero(inside.any(axis=0))) < 2:
        return None
    top, bottom = (
        cv2.GaussianBlur(np.interp(np.arange(SIZE[0]), columns, edge[columns])[None], (0, 0), 3)[0].astype(np.float32)
        for edge in (inside.argmax(axis=0) - 0.5, SIZE[1] - 0.5 - inside[::-1].argmax(axis=0))
    )
    return Lips(pixels, top, bottom, (int(columns[0]), int(columns[-1])))


def _row_of(example: Example, upper: bool) -> Row | None:
    """Cut out a row that is seen from the front, with all that lies towards its roots."""
    if not example.box.tooth_px or example.maps[..., TEETH].max() >= UNPLACED:
        return None
    matrix = example.box.picture_from_crop(example.box.span_px * INCISOR_MM * PX_PER_MM / example.box.tooth_px, SIZE)
    teeth = crop_labels(example.maps[..., TEETH].copy(), example.maps_from_picture @ matrix, SIZE, 0)
    teeth *= is_upper(teeth) == upper
    own = cv2.morphologyEx(np.sign(teeth), cv2.MORPH_CLOSE, np.ones((1, 9)))
    middle = own[:, SIZE[0] // 2 - 24 : SIZE[0] // 2 + 24].any(axis=1)
    if not (middle.any() and np.isin((12, 13, 22, 23) if upper else (32, 33, 42, 43), teeth).all()):
        return None
    way = -1 if upper else 1
    alpha = cv2.GaussianBlur(255 * np.maximum.accumulate(own[::way], axis=0)[::way], (0, 0), 0.7)
    edge = np.flatnonzero(middle)[-1 if upper else 0]
    return Row(np.dstack([crop(example.pixels, matrix, SIZE), alpha]), teeth, float(edge))


def _column(x: Array) -> Array:
    return x * PX_PER_MM + SIZE[0] / 2
