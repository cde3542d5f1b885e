"""What photos of smiles lack and footage has: speech, pouts, shut lips, dim teeth, tongues, fingers and blur."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.cameras import pixel_grid
from cuspid.lips.reading import PX_PER_MM

from ..detector.augment import photographed
from . import faces
from .faces import Face, Row

Size = tuple[int, int]
Item = TypeVar("Item")
FLESH = np.float32([1.0, 0.52, 0.55])
"""This is a tongue's colour, relative to its red."""


@dataclass(frozen=True, eq=False)
class Sources:
    """The real pictures that scenes are made from. `lips` are the faces whose opening can be reshaped."""

    faces: Sequence[Face]
    lips: Sequence[Face]
    upper: Sequence[Row]
    lower: Sequence[Row]


@dataclass(eq=False)
class Scene:
    """Float RGB `pixels`, what of each is `opening` and is `solid` (tooth or gum), and its place in mm from the mouth's
    middle. `skin` is the face's colour."""

    pixels: Array
    opening: Array
    solid: Array
    x: Array
    y: Array
    skin: Array

    def cover(self, colour: Array, alpha: Array) -> None:
        self.pixels = _over(self.pixels, colour, alpha)
        self.opening, self.solid = self.opening * (1 - alpha), self.solid * (1 - alpha)


def example(sources: Sources, size: Size, rng: Generator) -> tuple[Array, Array]:
    """Return 8-bit pixels, and the targets (2, h, w)."""
    turn, step = rng.normal(0, 0.1), np.exp(rng.normal(0, 0.14)) / PX_PER_MM
    axes = step * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * [rng.choice([-1, 1]), 1]
    middle = np.array(size) * (0.5 + rng.normal(0, [0.06, 0.13]))
    places = cv2.transform(_grid(size), np.c_[axes, -axes @ middle])
    places += cv2.resize(rng.normal(0, 0.7, (3, 5, 2)).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    x, y = cv2.split(places)
    scene = _as_shot(_any(sources.faces, rng), x, y, rng) if rng.random() < 0.36 else _speaking(sources, x, y, rng)
    if rng.random() < 0.2:
        _add_hair(scene, rng)
    if rng.random() < 0.27:
        _add_fingers(scene, rng)
    if rng.random() < 0.09:
        _add_prop(scene, rng)
    pixels, targets = scene.pixels, np.dstack([scene.opening, scene.solid]).astype(np.float32)
    if rng.random() < 0.25:
        streak = np.zeros((15, 15), np.float32)
        reach = np.clip(rng.normal(0, 2.2, 2), -6, 6)
        cv2.line(streak, *np.rint([7 - reach, 7 + reach]).astype(int).tolist(), (1,))
        streak /= streak.sum()
        pixels, targets = cv2.sqrt(abs(cv2.filter2D(pixels**2, -1, streak))), cv2.filter2D(targets, -1, streak)
    if rng.random() < 0.15:
        pixels = _over(pixels, pixels.mean(axis=2, keepdims=True), np.full_like(x, rng.uniform(0.3, 0.9)))
    if rng.random() < 0.25:
        pixels = np.maximum(pixels - (black := rng.uniform(0.1, 0.45) * float(scene.skin.mean())), 0) * (
            1 + black / 120
        )
    pixels = cv2.convertScaleAbs(pixels, alpha=rng.uniform(0.3, 1) if rng.random() < 0.2 else rng.uniform(0.9, 1.2))
    if rng.random() < 0.3:
        coarse = cv2.resize(pixels, None, fx=(scale := rng.uniform(0.3, 0.7)), fy=scale, interpolation=cv2.INTER_AREA)
        pixels = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
    return photographed(pixels, rng, coarsest=0.6), targets.clip(0, 1).transpose(2, 0, 1)


def _as_shot(face: Face, x: Array, y: Array, rng: Generator) -> Scene:
    across, down = np.exp(rng.normal(0, [0.1, 0.15])).tolist()
    scene = _sampled(face, _column(x * across), _line(y * down), x, y, rng)
    if face.ends and rng.random() < 0.55:
        u = (2 * _column(x * across) - sum(face.ends)) / (face.ends[1] - face.ends[0])
        shade = rng.uniform(0, 0.7) ** 2 + rng.uniform(0, 2) * abs(u) ** rng.uniform(2, 7)
        scene.pixels *= (1 - np.minimum(shade, rng.uniform(0.85, 1)) * cv2.GaussianBlur(scene.opening, (0, 0), 1))[
            ..., None
        ]
    return scene


def _speaking(sources: Sources, x: Array, y: Array, rng: Generator) -> Scene:
    """Return a face's lips, moved to a new opening, with a new mouth behind them."""
    face = _any(sources.lips, rng)
    assert face.ends
    half_mm = (face.ends[1] - face.ends[0]) / 2 / faces.PX_PER_MM
    squeeze = rng.uniform(0.5, 1.05)
    u = x / (half_mm * squeeze)
    columns = _column(x / squeeze) + (sum(face.ends) - faces.SIZE[0]) / 2
    top, bottom = (np.interp(columns, np.arange(faces.SIZE[0]), e).astype(np.float32) for e in (face.top, face.bottom))
    gap_mm = 0 if rng.random() < 0.2 else min(1.5 * 30 ** (rng.random() ** 0.75), 2.1 * half_mm * squeeze)
    parted = np.maximum(1 - ((u - rng.normal(0, 0.05)) / (1 if rng.random() < 0.6 else rng.uniform(0.45, 1))) ** 2, 0)
    gap = gap_mm * parted ** rng.uniform(0.45, 1.0 if gap_mm > 15 else 1.4)
    seam = rng.normal(0, 2.2) * (np.minimum(u**2, 1) - 0.5) + rng.uniform(0, 0.9) * np.exp(-((x / 4) ** 2))
    seam += gap * (rng.uniform(-0.1, 0.2) if gap_mm > 15 else rng.uniform(-0.3, 0.4))
    above, below = seam - gap / 2 - y, y - seam - gap / 2
    thin, inset = (np.exp(rng.normal(-0.15, 0.25, 2)) * faces.PX_PER_MM).tolist(), rng.uniform(0.7, 2)
    lines = np.where(
        y < seam, top - inset - thin[0] * np.maximum(above, 0), bottom + inset + thin[1] * np.maximum(below, 0)
    )
    # Beyond the corners the two halves must meet without a cut.
    lines += np.where(y < seam, 1, -1) * ((bottom - top) / 2 + inset) * smoothstep(abs(u), 1, 1.15)
    scene = _sampled(face, columns, lines, x, y, rng)
    beyond = np.maximum(above, below)
    rim = np.exp(-np.maximum(beyond, 0) / rng.uniform(0.3, 1.3)) * smoothstep(abs(u), 1.15, 0.95)
    depth = np.where(gap < 0.5, rng.uniform(0.3, 0.8), np.where(y < seam, rng.uniform(0, 0.6), rng.uniform(0, 0.4)))
    scene.pixels *= (1 - rim * cv2.blur(depth.astype(np.float32), (9, 3)))[..., None]
    if rng.random() < 0.2:
        hair = smoothstep(beyond + 8 * smoothstep(abs(u), 1, 1.25), *(rng.uniform(5, 9) + np.array([0, 3])))
        hair *= np.clip(rng.uniform(0.3, 0.8) + 0.25 * _noise(x * 4, y * 1.5, rng), 0, 0.95)
        scene.pixels = _over(scene.pixels, np.float32([1, 0.9, 0.8]) * rng.uniform(5, 60), hair)
    scene.opening = smoothstep(beyond, 0.22, -0.22) * smoothstep(gap, 0.1, 0.7)
    scene.solid = np.zeros_like(x)
    if gap_mm:
        inside, solid = _inside(sources, scene, gap_mm, rng)
        shade = np.maximum(1 - rng.uniform(0.1, 1.5) * np.minimum(u**2, 1) ** rng.uniform(0.7, 2.5), 0.03)
        shade *= 1 - rng.uniform(0, 0.7) * np.exp(np.minimum(above, 0) / rng.uniform(0.5, 4))
        shade *= 1 - rng.uniform(0, 0.5) * np.exp(np.minimum(below, 0) / rng.uniform(0.3, 1.2))
        soft = cv2.GaussianBlur(scene.opening, (0, 0), rng.uniform(0.3, 1.1))
        scene.pixels, scene.solid = _over(scene.pixels, inside * shade[..., None], soft), solid * scene.opening
    if gap_mm > 4 and rng.random() < 0.12:
        _add_tongue(scene, above, half_mm * squeeze, gap_mm, rng)
    return scene


def _inside(sources: Sources, scene: Scene, gap_mm: float, rng: Generator) -> tuple[Array, Array]:
    """Return the dark, a tongue and two rows, any of which may be hidden, and the rows' share of each pixel."""
    x, y, light = scene.x, scene.y, 0.5 * scene.skin[0] + 90
    flesh = FLESH * np.exp(rng.normal(0, [0, 0.12, 0.12])).astype(np.float32) * light
    pixels = flesh * (rng.uniform(0.22, 0.68) ** 2 * np.exp(0.25 * _noise(x / 4, y / 4, rng)))[..., None]
    if rng.random() < 0.7:
        rise = (y - gap_mm * rng.uniform(-0.45, 0.35) - (x / rng.uniform(4, 9)) ** 2) / rng.uniform(0.6, 2 + gap_mm / 3)
        lit = rng.uniform(0.25, 0.85 + gap_mm / 150) * np.exp(
            0.05 * _noise(x * 2, y * 2, rng) - (x / rng.uniform(15, 40)) ** 2
        )
        pixels = _over(pixels, flesh * lit[..., None], smoothstep(rise, 0, 1))
    solid, dim = (
        np.zeros_like(x),
        light / 220 * (rng.uniform(0.75, 1.1) if rng.random() < 0.6 else rng.uniform(0.3, 0.8)),
    )
    for rows, way in ((sources.lower, 1), (sources.upper, -1)):
        if rng.random() < 0.68:
            row, shown = _any(rows, rng), rng.uniform(0.5, min(13, 0.75 * gap_mm + 1))
            arch = gap_mm * rng.uniform(0, 0.35 if way > 0 else 0.1) * (x / 25) ** 2
            lines = row.edge + (y - way * (gap_mm / 2 - shown - arch)) * faces.PX_PER_MM
            drawn = cv2.remap(row.pixels, _column(x + rng.normal(0, 2)), lines, cv2.INTER_LINEAR).astype(np.float32)
            alpha = drawn[..., 3] / 255
            pixels = _over(pixels, drawn[..., :3] * dim * (rng.uniform(0.6, 1) if way > 0 else 1), alpha)
            solid += alpha * (1 - solid)
    return pixels, solid


def _add_tongue(scene: Scene, above: Array, half_mm: float, gap_mm: float, rng: Generator) -> None:
    """Add a tongue that is put out over the lower lip."""
    root, tip = gap_mm * rng.uniform(-0.5, 0.1), gap_mm / 2 + rng.uniform(4, 22)
    y = (scene.y - root) / (tip - root)
    x = (scene.x - rng.normal(0, 8) * y) / (half_mm * rng.uniform(0.5, 0.85))
    out = np.hypot(x, (y - 0.3) / np.where(y < 0.3, 0.3, 0.7))
    alpha = smoothstep(out, 1.02, 0.98) * smoothstep(above, 0.2, -0.2)
    light = (1 - rng.uniform(0.15, 0.45) * np.minimum(out, 1) ** 5) * (
        1 - rng.uniform(0, 0.2) * np.exp(-((x / 0.1) ** 2))
    )
    light *= np.exp(0.06 * _noise(scene.x * 3, scene.y * 3, rng)) * (1 - rng.uniform(0, 0.5) * smoothstep(y, 0.4, 0))
    colour = FLESH ** rng.uniform(0.6, 1.2) * (0.5 * scene.skin[0] + 90) * rng.uniform(0.85, 1.15)
    _cast_shadow(scene, alpha, 0.6, rng)
    scene.cover(colour * light[..., None], alpha)


def _add_fingers(scene: Scene, rng: Generator) -> None:
    turn, (at_x, at_y) = rng.uniform(0, 2 * np.pi), rng.normal(0, [15, 8]).tolist()
    colour = (scene.skin + rng.uniform(0, 0.5) * (np.float32([225, 180, 160]) - scene.skin)) * rng.uniform(0.8, 1.2)
    radius, lamp, past = rng.uniform(6, 9.5), rng.normal(0, 0.25), rng.uniform(-5, 35)
    spacing, gloom = rng.uniform(1.85, 2.2 if rng.random() < 0.5 else 3.2), 1.0 if rng.random() < 0.5 else 0.6
    for i in range(rng.choice([1, 1, 2, 3, 4])):
        c, s = float(np.cos(own := turn + rng.normal(0, 0.06))), float(np.sin(own))
        along = (scene.x - at_x) * c + (scene.y - at_y) * s - past - rng.normal(0, 6)
        across = ((scene.y - at_y) * c - (scene.x - at_x) * s) / radius - i * spacing
        out = np.minimum(np.hypot(np.maximum(along, 0) / radius, across), 2)
        alpha = smoothstep(out, 1.03, 0.97)
        light = 1 - rng.uniform(0.1, 0.55) * (1 - np.sqrt(np.maximum(1 - out**2, 0))) + lamp * across.clip(-1, 1)
        creases = np.exp(-((((along + 10) % 26 - 13) / 4) ** 2))
        light *= 1 + (0.025 + 0.07 * creases) * _noise(along * 3, across * 5, rng)
        pixels = colour * light[..., None]
        if rng.random() < 0.6:
            nail = smoothstep(((along + 0.5) / 7) ** 4 + (across / 0.62) ** 4, 1.2, 0.8)
            paint = (
                rng.uniform(20, 240, 3) if rng.random() < 0.25 else colour * rng.uniform([1, 0.95, 1], [1.15, 1.2, 1.3])
            )
            pixels = _over(pixels, paint.astype(np.float32) * light[..., None], nail)
        _cast_shadow(scene, alpha, gloom, rng)
        scene.cover(pixels, alpha)


def _add_prop(scene: Scene, rng: Generator) -> None:
    """Add an object, of any size from a straw to a microphone."""
    turn = rng.uniform(0, 2 * np.pi)
    c, s, x = float(np.cos(turn)), float(np.sin(turn)), scene.x - rng.normal(0, 12)
    out = np.hypot(np.maximum(x * c + scene.y * s - rng.uniform(0, 50), 0), scene.y * c - x * s)
    radius = 1.2 * 20 ** rng.random()
    light = (
        1
        - rng.uniform(0, 0.5) * np.minimum(out / radius, 1) ** 2
        + rng.uniform(0, 0.15) * _noise(x * 2, scene.y * 2, rng)
    )
    colour = rng.uniform(40, 250, 3) if rng.random() < 0.6 else scene.skin * FLESH ** rng.uniform(0, 0.5)
    scene.cover(colour.astype(np.float32) * light[..., None], smoothstep(out - radius, 0.25, -0.25))


def _add_hair(scene: Scene, rng: Generator) -> None:
    """Add hair, a collar or the dark beside the face, which are as black as a mouth but have no lips."""
    turn = rng.uniform(-0.3, np.pi + 0.3)
    c, s = float(np.cos(turn)), float(np.sin(turn))
    along = scene.y * c - scene.x * s
    beyond = scene.x * c + scene.y * s - rng.uniform(20, 38) - 8 * abs(c) + along**2 / rng.uniform(60, 400)
    strands = np.exp(rng.uniform(0, 0.9) * _noise(beyond * rng.uniform(0.5, 3), along / 5, rng))
    colour = np.float32([1, 0.8, 0.7]) * rng.uniform(1, 7) ** 2
    scene.cover(colour * np.minimum(strands, 4)[..., None], smoothstep(beyond, 0, rng.uniform(0.5, 8)))


def _cast_shadow(scene: Scene, alpha: Array, gloom: float, rng: Generator) -> None:
    """Add a shadow. With a `gloom` of 1 it can be wide and black, like the inside of a mouth."""
    width = int(rng.integers(4, 45 * gloom**2))
    shadow = cv2.blur(np.roll(alpha, rng.integers(-width // 2, width // 2 + 1, 2), axis=(0, 1)), (width, width))
    scene.pixels *= (1 - gloom * rng.uniform(0.2, 1) ** 0.3 * np.minimum(shadow * rng.uniform(1, 2), 1))[..., None]


def _sampled(face: Face, columns: Array, lines: Array, x: Array, y: Array, rng: Generator) -> Scene:
    where = columns.astype(np.float32), lines.astype(np.float32)
    pixels, maps = (cv2.remap(a, *where, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT) for a in (face.pixels, face.maps))
    opening, solid, backdrop = cv2.split(maps)
    pixels = pixels.astype(np.float32)
    if backdrop.any():
        wall = rng.uniform(5, 230) * rng.uniform(0.7, 1, 3).astype(np.float32)
        pixels = _over(pixels, wall * np.exp(rng.uniform(0, 0.4) * _noise(x, y / 5, rng))[..., None], backdrop)
    skin = np.median(face.pixels[96:256:16, 160:288:16].reshape(-1, 3), axis=0).astype(np.float32)
    return Scene(pixels, opening, solid, x, y, skin)


def _over(behind: Array, colour: Array, alpha: Array) -> Array:
    alpha, colour = alpha.astype(np.float32), np.ascontiguousarray(np.broadcast_to(colour, behind.shape), np.float32)
    return cv2.blendLinear(colour, behind.astype(np.float32, copy=False), alpha, 1 - alpha)


def _column(x: Array) -> Array:
    return x * faces.PX_PER_MM + faces.SIZE[0] / 2


def _line(y: Array) -> Array:
    return y * faces.PX_PER_MM + faces.SIZE[1] / 2


def _any(items: Sequence[Item], rng: Generator) -> Item:
    return items[rng.integers(len(items))]


def _noise(x: Array, y: Array, rng: Generator) -> Array:
    x, y = ((each + rng.uniform(0, 256)).astype(np.float32) for each in (x, y))
    return cv2.remap(_tile(), x, y, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)


@cache
def _tile() -> Array:
    waves = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((256, 256), np.float32), (0, 0), 1.2)
    return waves / waves.std()


@cache
def _grid(size: Size) -> Array:
    return pixel_grid(*size).astype(np.float32)
