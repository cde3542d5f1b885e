"""What few training photos have, painted onto those that lack it: braces, metal, gaps, stumps, stains and pigment."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from cuspid.geometry.arrays import Array, smoothstep

from .examples import (
    GAP,
    MAY_BACKDROP,
    MAY_BEHIND,
    MAY_DARK,
    MAY_GUM,
    MAY_OUTSIDE,
    MAY_TONGUE,
    MAY_TOOTH,
    METAL,
    REGIONS,
    UNPLACED,
    YES,
    gaps_between,
    is_upper,
)
from .scene import FLESH, Scene, noise, soft

STEEL, GOLD = np.float32([1, 1, 1.02]), np.float32([1.25, 0.98, 0.45])
MIN_TOOTH_PX = 40


def add_braces(scene: Scene, rng: Generator) -> None:
    """Put a bracket on each tooth and a wire through them. Some are ceramic, and some have coloured ties."""
    brace, ties = np.zeros((2, *scene.teeth.shape), np.uint8)
    teeth, size = _teeth_of(scene), rng.uniform(0.17, 0.27)
    for upper in [True, False][: rng.choice([1, 2, 2])]:
        row = sorted((box for label, box in teeth.items() if is_upper(label) == upper), key=lambda box: box[0])
        centres = [np.array([x + w / 2, y + h * rng.normal(0.5, 0.05)]) for x, y, w, h in row]
        for centre, (*_, width, height) in zip(centres, row, strict=True):
            half = np.minimum(size * np.array([width, height]) + 0.5, 2.1 * scene.px_per_mm)
            low, high = (np.rint(centre + way * half).astype(int).tolist() for way in (-1, 1))
            cv2.rectangle(brace, low, high, (1,), cv2.FILLED)
            cv2.ellipse(ties, centre.astype(int).tolist(), (1.1 * half).astype(int).tolist(), 0, 0, 360, (1,), 2)
        if len(centres) > 1:
            cv2.polylines(
                brace, [np.int32(centres)], False, (1,), max(1, round(rng.uniform(0.3, 0.6) * scene.px_per_mm))
            )
    inside = scene.maps[..., REGIONS] | MAY_OUTSIDE != MAY_OUTSIDE
    brace *= inside
    level = scene.colour_of(MAY_TOOTH, (200, 190, 170))
    ceramic = rng.random() < 0.2
    colour = (
        level * np.exp(0.13 * noise(scene.x * 6, scene.y * 6, rng))[..., None]
        if ceramic
        else _metal(scene, STEEL, 6, rng)
    )
    scene.pixels *= (1 - rng.uniform(0.1, 0.6) * soft(np.roll(brace, 1, axis=0), 1.3))[..., None]
    scene.paint(colour, soft(brace, 0.5))
    if rng.random() < 0.4:
        scene.paint(rng.uniform(20, 230, 3), soft(ties * inside, 0.5))
        brace |= ties * inside
    scene.maps[brace > 0, METAL] = YES


def add_metal(scene: Scene, occlusal: bool, rng: Generator) -> None:
    """Give a few teeth metal crowns or, where the biting surfaces show, fillings."""
    metal, share = np.zeros_like(scene.teeth), rng.uniform(0.1, 0.8 if occlusal else 0.25)
    for label, (x, y, width, height) in _teeth_of(scene).items():
        if rng.random() < share * (label % 10 > 3 or not occlusal):
            window = np.s_[y : y + height, x : x + width]
            depth = cv2.distanceTransform(np.pad(scene.teeth[window] == label, 1).view(np.uint8), cv2.DIST_L2, 3)[
                1:-1, 1:-1
            ]
            ragged = depth / depth.max() + 0.17 * noise(1.5 * scene.x[window], 1.5 * scene.y[window], rng)
            metal[window] |= (depth > 0) & (
                ragged > (rng.uniform(0.25, 0.7) if occlusal and rng.random() < 0.65 else -1)
            )
    colour = _metal(scene, GOLD if rng.random() < 0.3 else STEEL, rng.uniform(0.8, 3), rng)
    scene.paint(colour, soft(metal))
    scene.maps[metal > 0, METAL] = YES


def knock_out(scene: Scene, occlusal: bool, rng: Generator) -> None:
    """Take out a few teeth, and fill their places with gum and with what lies behind."""
    teeth = _teeth_of(scene)
    inner = [n for n in teeth if n < 50 and n % 10 < 7 and n + 1 in teeth]
    if not inner:
        return
    gone = set(rng.choice(inner, rng.choice([1, 1, 2, 3])).tolist())
    gone |= {n + 1 for n in gone if n + 2 in teeth and rng.random() < 0.3}
    gum, (behind, region) = _gum_colours(scene, rng), _behind(scene, rng)
    for label in gone:
        own = cv2.dilate((scene.teeth == label).view(np.uint8), np.ones((3, 3))) * np.isin(scene.teeth, [0, *gone])
        own *= scene.maps[..., REGIONS] | MAY_OUTSIDE != MAY_OUTSIDE
        ridge = (
            np.ones_like(scene.x)
            if occlusal
            else smoothstep(_from_root(scene, label, teeth[label]), *(rng.uniform(0.05, 0.5) + np.array([0.05, -0.05])))
        )
        scene.cover(behind, soft(own), region)
        scene.cover(gum, soft(own) * ridge, MAY_GUM)
    gaps = gaps_between(scene.teeth, scene.maps[..., REGIONS], gone)
    scene.maps[gaps > 0, GAP] = gaps[gaps > 0]


def break_off(scene: Scene, rng: Generator) -> None:
    """Break a corner, an edge or most of the crown off a few teeth."""
    teeth = {label: box for label, box in _teeth_of(scene).items() if label < UNPLACED}
    behind, region = _behind(scene, rng)
    for label in rng.permutation(list(teeth))[: rng.choice([1, 1, 2, 4])]:
        x, _, width, _ = teeth[label]
        across = (np.arange(scene.x.shape[1]) - x) / width - 0.5
        along = (
            _from_root(scene, label, teeth[label])
            + rng.normal(0, 0.45) * across
            + 0.03 * noise(scene.x * 2, scene.y, rng)
        )
        lost = (along > rng.uniform(0.35, 1.0)) & (cv2.dilate((scene.teeth == label).view(np.uint8), None) > 0)
        scene.cover(behind, soft(lost & np.isin(scene.teeth, (0, label)), 0.6), region)


def discolour(scene: Scene, rng: Generator) -> None:
    """Make the teeth yellow, brown or grey, all alike or one by one."""
    amounts = np.clip(rng.uniform(0, 0.7) + rng.uniform(0, 0.5) * rng.standard_normal(256) ** 3 / 2, 0, 1.6).astype(
        np.float32
    )
    amounts[0] = 0
    stain = soft(amounts[scene.teeth]) * np.exp(rng.uniform(0, 0.6) * noise(scene.x, scene.y / 2, rng))
    scene.pixels *= np.exp(-stain[..., None] * np.float32([0.22, 0.3, rng.uniform(0.25, 0.85)]))


def pigment(scene: Scene, rng: Generator) -> None:
    """Darken the skin and the lips, and the gums in patches."""
    regions = scene.maps[..., REGIONS]
    patches = smoothstep(noise(scene.x / 2, scene.y / 2, rng) + rng.uniform(0, 2), -0.5, 1)
    melanin = soft(regions | MAY_OUTSIDE == MAY_OUTSIDE) * rng.uniform(0.2, 1.1) + soft(
        regions == MAY_GUM
    ) * patches * rng.uniform(0, 1.1)
    scene.pixels *= np.exp(-melanin[..., None] * np.float32([0.8, rng.uniform(0.8, 1), rng.uniform(0.8, 1.1)]))


def cut_out(scene: Scene, rng: Generator) -> None:
    """Leave only the teeth and a ragged band of gum on a plain ground, as in a picture of a cast or a scan."""
    away_mm = cv2.distanceTransform((scene.teeth == 0).view(np.uint8), cv2.DIST_L2, 3) / scene.px_per_mm
    reach_mm = rng.uniform(2, 8) * np.exp(0.25 * noise(scene.x / 3, scene.y / 3, rng))
    ground = rng.choice([0, 255, 255, rng.uniform(0, 255)]) * np.ones(3)
    scene.cover(ground, smoothstep(away_mm - reach_mm, -0.15, 0.15), MAY_BACKDROP)


def _teeth_of(scene: Scene) -> dict[int, tuple[int, int, int, int]]:
    """Return the left, top, width and height of each tooth that is wholly labelled."""
    teeth = scene.teeth * (scene.maps[..., REGIONS] == MAY_TOOTH)
    areas = np.bincount(teeth.ravel())
    return {
        label: (found[1].start, found[0].start, found[1].stop - found[1].start, found[0].stop - found[0].start)
        for label, found in enumerate(ndimage.find_objects(teeth), 1)
        if found and areas[label] >= MIN_TOOTH_PX
    }


def _from_root(scene: Scene, label: int, box: tuple[int, int, int, int]) -> Array:
    """Return each pixel's height in a tooth's box, from 0 at its gum to 1 at its edge."""
    down = (np.arange(len(scene.x), dtype=np.float32)[:, None] - box[1]) / box[3] + 0 * scene.x
    return down if is_upper(label) else 1 - down


def _metal(scene: Scene, tint: Array, cells_per_mm: float, rng: Generator) -> Array:
    gleam = noise(scene.x * cells_per_mm, scene.y * cells_per_mm, rng)
    level = scene.colour_of(MAY_TOOTH, (200, 190, 170)).mean() * rng.uniform(0.25, 0.75)
    return tint * np.minimum(level * np.exp(rng.uniform(0.15, 0.7) * gleam), 255)[..., None]


def _gum_colours(scene: Scene, rng: Generator) -> Array:
    """Return the colour of the nearest gum at every pixel."""
    gum, usual = (
        (scene.maps[::4, ::4, REGIONS] == MAY_GUM).astype(np.float32),
        scene.colour_of(MAY_GUM, (190, 105, 105)),
    )
    total, weight = (cv2.GaussianBlur(each, (0, 0), 2.5) for each in (scene.pixels[::4, ::4] * gum[..., None], gum))
    near = cv2.resize((total + 0.01 * usual) / (weight[..., None] + 0.01), scene.x.shape[::-1])
    return near * (rng.uniform(0.8, 1.05) * np.exp(0.05 * noise(scene.x * 2, scene.y * 2, rng)))[..., None]


def _behind(scene: Scene, rng: Generator) -> tuple[Array, int]:
    """Return the colours of the dark or of a tongue, and its region."""
    level = rng.uniform(0.15, 0.8) ** 2
    colour = FLESH ** rng.uniform(0.5, 1.3) * level * scene.colour_of(MAY_TOOTH, (200, 190, 170))[0]
    region = MAY_DARK if level < 0.15 else MAY_TONGUE if level > 0.4 else MAY_BEHIND
    return colour * np.exp(0.2 * noise(scene.x / 2, scene.y / 2, rng))[..., None], region
