"""Charts of synthetic rows. Each row is ray cast once; its gum, trimming, base and noise are new at every use."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.geometry.arrays import Array, smoothstep
from cuspid.geometry.transforms import apply, rigid
from cuspid.model import template
from cuspid.render.caster import Caster, join_surfaces
from cuspid.scans.chart import CHART_FROM_MOUTH, blurred, grid, heights, nearest, to_pixels
from cuspid.scans.cusps import PITCH_MM, SHAPE

from .rows import TRIANGLES, Jaw

NOTHING_MM = -60.0


@dataclass(frozen=True, eq=False)
class Layers:
    """`maps` (height, width, 4): the teeth's heights, the gum's, the nearest gum line's, and the distance from it.

    `numbers` is an FDI number per pixel. `centres` (49, 3) are by FDI number, and `cusps` is (n, 3).
    """

    upper: bool
    maps: Array
    numbers: Array
    centres: Array
    cusps: Array
    from_side: Array


@dataclass(frozen=True, eq=False)
class Chart:
    """A chart like `Layers`, with NaN for no surface. `forward` points to the incisors; `flipped` is a mirror image."""

    height: Array
    numbers: Array
    centres: Array
    cusps: Array
    forward: Array
    flipped: bool


def layers(jaw: Jaw, rng: Generator) -> Layers:
    tilt = rng.normal(0, 0.2 if rng.random() < 0.2 else 0.05, 3) * [1, 0.7, 0]
    chart_from_mouth = rigid(tilt, np.array([0, -6.0, 0])) @ CHART_FROM_MOUTH[jaw.row]
    mouth_from_chart, xy = np.linalg.inv(chart_from_mouth), grid(SHAPE, PITCH_MM)
    upper_part = TRIANGLES[np.isin(TRIANGLES, np.r_[template.TOP.ravel(), template.RINGS[:20].ravel()]).all(axis=1)]
    vertices, triangles, part = join_surfaces([(tooth.vertices, upper_part) for tooth in jaw.teeth.values()])
    casters = Caster(vertices, triangles), Caster(*jaw.gum)
    (teeth, triangle), (gum, _) = (heights(caster, mouth_from_chart, xy) for caster in casters)
    numbers = np.where(triangle < 0, 0, np.array(list(jaw.teeth))[part[triangle]]).astype(np.uint8)

    line = apply(chart_from_mouth, np.vstack([tooth.vertices[template.GUM_LINE] for tooth in jaw.teeth.values()]))
    margin = np.full(SHAPE, np.nan, np.float32)
    x, y = np.clip(to_pixels(line[:, :2], SHAPE, PITCH_MM).round().astype(int), 0, np.array(SHAPE[::-1]) - 1).T
    margin[y, x] = line[:, 2]
    margin, away_px = nearest(margin, np.isfinite(margin))
    away = blurred(np.where(numbers > 0, 0, away_px * PITCH_MM).astype(np.float32), 3)
    far = smoothstep(away, 1, 5)
    margin = (1 - far) * blurred(margin, 3) + far * blurred(margin, 12)
    maps = np.nan_to_num(np.dstack([teeth, gum, margin, away]), nan=NOTHING_MM).astype(np.float16)

    centres = np.zeros((49, 3))
    centres[list(jaw.teeth)] = [tooth.centre for tooth in jaw.teeth.values()]
    cusps = np.vstack([tooth.cusps for tooth in jaw.teeth.values()])
    aside = mouth_from_chart @ rigid([0, 0, rng.uniform(0, 7)], 0) @ rigid([rng.uniform(1.1, 3.1), 0, 0], 0)
    from_side = np.fmax(*(heights(caster, aside, xy[::2, ::2])[0] for caster in casters)).astype(np.float16)
    placed = (apply(chart_from_mouth, points) for points in (centres, cusps))
    return Layers(jaw.row == "upper", maps, numbers, *placed, from_side)


def chart(
    source: Layers, shape: tuple[int, int], pitch_mm: float, yaw: float, shift_mm: float, rng: Generator
) -> Chart:
    """Return a chart of the row, turned by `yaw` and moved by about `shift_mm`, with a scanner's faults."""

    def noise(scale_mm: float) -> Array:
        coarse = rng.standard_normal([2 + int(side * pitch_mm / scale_mm) for side in shape], np.float32)
        return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)

    flipped, size = bool(rng.random() < 0.5), np.exp(rng.normal(0.01, 0.04))
    turn = np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])
    linear = size * turn @ np.diag(np.exp(rng.normal(0, 0.04, 2)) * [-1 if flipped else 1, 1])
    shift = rng.normal(0, shift_mm, 2)
    own = ((grid(shape, pitch_mm) - shift) @ np.linalg.inv(linear).T).astype(np.float32)
    pixels = to_pixels(own, SHAPE, PITCH_MM)
    maps = cv2.remap(source.maps.astype(np.float32), pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    numbers = cv2.remap(source.numbers, pixels, None, cv2.INTER_NEAREST)
    teeth, gum, margin, away = cv2.split(maps)
    x, y = cv2.split(own)

    # Real gums are wider than the template's, rise into pads behind the molars, and meet cheeks and a tongue.
    broad, behind = noise(14), smoothstep(y - source.centres[:, 1].max(), -6, 6)
    slope = rng.uniform(1, 4) * np.exp(0.35 * broad) * (1 - rng.uniform(0.5, 1.05) * behind)
    skirt = margin - slope * (np.hypot(away, 1.5) - 1.5) + rng.uniform(-1, 3) * behind * smoothstep(noise(9), -1.5, 1)
    skirt = np.maximum(skirt, rng.uniform(-24, -11) + 2 * broad)
    gum = np.maximum(gum, skirt) + rng.uniform(-0.2, 1) + rng.uniform(0, 0.4) * noise(6)
    gum += smoothstep(away, 0.5, 4) * (rng.random() ** 2 * noise(5) + 0.45 * rng.random() ** 2 * noise(1.8))
    if rng.random() < 0.2:
        gum += smoothstep(away, 2, 6) * smoothstep(noise(10), 0.6, 1.8) * rng.uniform(2, 10)
    for side in (-1, 1):
        gum = np.maximum(gum, _behind(source.centres, side, x, y, rng) + 0.5 * noise(4) + 0.15 * noise(1.5))
    height = np.maximum(teeth, gum)
    numbers[teeth < gum] = 0
    if rng.random() < 0.6:
        # A gum may meet its teeth with hardly a crease.
        fillet = np.maximum(blurred(height, rng.uniform(0.5, 1.2) / pitch_mm) - height, 0)
        height += fillet * (numbers == 0) * smoothstep(away, 3, 1) * rng.uniform(0.4, 1)
    if rng.random() < 0.5:
        # Scanners bridge narrow gaps.
        closed = cv2.morphologyEx(height, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        height += rng.uniform(0.3, 1) * (closed - height)
    height = height + rng.uniform(0, 0.05) * noise(0.8)
    height += rng.uniform(0, 1) * (blurred(height, rng.uniform(0.15, 0.35) / pitch_mm) - height)

    kept = away < rng.uniform(2, 8) + rng.random() * (1.2 * noise(7) + 0.6 * noise(1.5))
    if rng.random() < (0.7 if source.upper else 0.15):
        kept |= (np.abs(x) < 17 + 0.25 * y) & (y > -14) & (y < rng.uniform(5, 35) + 3 * broad)
    if (style := rng.random()) < 0.06:
        kept = numbers > 0
    elif style < 0.3:
        base = np.float32(rng.uniform(-30, -12))
        height = np.where(kept, np.maximum(height, base), base)
        kept |= np.hypot(x, np.minimum(y - 8, 0)) < rng.uniform(34, 44)
    if rng.random() < 0.15:
        kept &= noise(2.5) < rng.uniform(1.3, 2.5)
    if rng.random() < 0.25:
        kept &= y < source.centres[:, 1].max() + rng.uniform(-3, 6) + noise(3)
    if rng.random() < 0.08:
        kept &= (x < rng.uniform(-3, 15) + broad) if rng.random() < 0.7 else (y < rng.uniform(-5, 15) + broad)

    def placed(points: Array) -> Array:
        return points[:, :2] @ linear.T + shift

    cusps = placed(source.cusps)
    column, line = np.clip(to_pixels(cusps, shape, pitch_mm).round().astype(int), 0, np.array(shape[::-1]) - 1).T
    showing = kept[line, column] & (numbers[line, column] > 0) & (height[line, column] < source.cusps[:, 2] + 0.6)
    height = np.where(kept, height * size * np.exp(rng.normal(0, 0.08)), np.nan).astype(np.float32)
    return Chart(height, numbers * kept, placed(source.centres), cusps[showing], -turn[:, 1], flipped)


def _behind(centres: Array, side: int, x: Array, y: Array, rng: Generator) -> Array:
    """Often end one side with a pad of gum as high as a tooth, or with gum that the last tooth is just breaking."""
    own = centres[side * centres[:, 0] > 3]
    if not len(own) or (kind := rng.random()) < 0.45:
        return np.full_like(x, NOTHING_MM)
    last = own[own[:, 1].argmax()]
    if kind < 0.65:
        back, rise, radii = rng.uniform(1, 7), rng.uniform(0, 2.2), rng.uniform([5, 5], [8, 7])
    else:
        back, rise, radii = rng.uniform(8, 13), rng.uniform(-1, 3.5), rng.uniform([2, 2.5], [4.5, 5])
    across, along = (x - last[0] - side * rng.uniform(0, 0.3) * back) / radii[0], (y - last[1] - back) / radii[1]
    return (last[2] + rise - 2 * (across**2 + along**2) ** 1.3).astype(np.float32)
