"""Random crops of examples, as other cameras, lights and lips would have shown them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.detect.box import scale_of, zoom
from cuspid.detect.reader import OCCLUSAL, UPRIGHT, UPSIDE_DOWN
from cuspid.geometry.arrays import Array
from cuspid.geometry.cameras import pixel_grid
from cuspid.geometry.transforms import apply

from .decoys import clutter
from .examples import MAY_COVER, MAY_OPEN, NO_TOOTH, Example, is_backdrop

Size = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Crop:
    """An example's pixels and maps. `swapped` says that the person's left is on the crop's left."""

    pixels: Array
    teeth: Array
    regions: Array
    pose: int
    swapped: bool


def reader_crop(example: Example, lips: Sequence[Example], size: Size, rng: Generator) -> Crop:
    """Return a roughly upright crop of the mouth, sometimes behind one of `lips`."""
    over, mirrored = rng.random() < (0.3 if example.occlusal else 0.06), rng.random() < 0.5
    roll = np.pi * over + rng.normal(0, 0.25 if rng.random() < 0.3 else 0.09)
    span_px = size[0] * np.exp(rng.uniform(-0.3, 0.16) if rng.random() < 0.85 else rng.uniform(-0.8, 0.35))
    shift = rng.normal(0, [0.05, 0.07]) * size
    if example.occlusal:
        span_px *= 0.88
    elif rng.random() < 0.04:
        shift = rng.uniform(-0.7, 0.7, 2) * size
    picture_from_crop = _framing(example, span_px, roll, mirrored, shift, size, rng)
    shut = example.opening is not None and rng.random() < 0.06
    grid = _grid(size) if shut else _bent(_grid(size), rng)
    pixels = _warped(example, picture_from_crop, grid)
    in_maps = cv2.transform(grid, (example.maps_from_picture @ picture_from_crop)[:2])
    teeth = cv2.remap(example.teeth, in_maps, None, cv2.INTER_NEAREST)
    regions = cv2.remap(example.regions, in_maps, None, cv2.INTER_NEAREST, borderValue=NO_TOOTH)
    pose = OCCLUSAL if example.occlusal else UPSIDE_DOWN if over else UPRIGHT
    result = Crop(pixels, teeth, regions, pose, over != mirrored)
    if pose == UPRIGHT and teeth.any() and example.opening is None and rng.random() < 0.25:
        result = _behind_lips(result, lips[rng.integers(len(lips))], rng)
    elif shut and example.opening is not None:
        result = _shut(result, apply(np.linalg.inv(picture_from_crop), example.opening), rng)
    if rng.random() < 0.12:
        result = _cut_off(result, rng)
    native_px = example.box.span_px / span_px
    return replace(result, pixels=photographed(result.pixels, rng, coarsest=min(1.0, 0.28 / min(native_px, 1.0))))


def finder_crop(example: Example, others: Sequence[Example], size: Size, rng: Generator) -> tuple[Array, Array]:
    """Return a crop at any roll and a wide range of scales, and the finder's targets (3, h / 8, w / 8)."""
    portrait = example.box.span_px < 0.25 * example.pixels.shape[1]
    span_px = np.exp(rng.uniform(np.log(15), np.log(110)) if portrait else rng.uniform(np.log(28), np.log(170)))
    roll = rng.uniform(-np.pi, np.pi) if rng.random() < 0.6 else rng.normal(0, 0.15)
    reach = 1.2 if portrait and rng.random() < 0.3 else 0.4 * max(0.25, 1 - span_px / size[0])
    matrix = _framing(example, span_px, roll, rng.random() < 0.5, rng.uniform(-reach, reach, 2) * size, size, rng)
    pixels = _warped(example, matrix, _grid(size))
    if rng.random() < 0.6:
        behind = is_backdrop(pixels) if portrait else np.zeros(size[::-1], bool)
        behind |= ~pixels.any(axis=2)
        pixels[behind] = clutter(others[rng.integers(len(others))], size, rng)[behind]
    hull = np.zeros(size[::-1], np.float32)
    crop_from_picture = np.linalg.inv(matrix)
    if not example.shut:
        corners = np.round(16 * apply(crop_from_picture, _hull(example))).astype(np.int32)
        cv2.fillConvexPoly(hull, corners, (1,), shift=4)
        hull = cv2.dilate(hull, np.ones((7, 7)))
    across = crop_from_picture[:2, :2] @ [np.cos(example.box.roll), np.sin(example.box.roll)]
    twice = 2 * np.arctan2(across[1], across[0])
    inside = cv2.resize(hull, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    targets = np.stack(np.broadcast_arrays(inside, np.cos(twice), np.sin(twice))).astype(np.float32)
    return photographed(pixels, rng, coarsest=0.6), targets


def photographed(pixels: Array, rng: Generator, coarsest: float) -> Array:
    """Simulate another exposure, white balance, lens and sensor. Resolution falls to `coarsest` of the crop's."""
    size = pixels.shape[1::-1]
    grey = np.full((3, 3), 1 / 3)
    mix = grey + (np.eye(3) - grey) * np.exp(rng.normal(0, 0.28)) + rng.normal(0, 0.025, (3, 3))
    mix *= np.exp(rng.normal(0, 0.055, (3, 1)) + rng.normal(-0.02, 0.19))
    light = cv2.resize(np.exp(rng.normal(0, 0.16, (3, 4))).astype(np.float32), size)
    lit = cv2.transform(pixels.astype(np.float32), mix) * cv2.merge([light] * 3)
    floor = rng.uniform(-0.06, 0.12) * (rng.random() < 0.5)
    curve = floor + (1 - floor) * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.22))
    pixels = cv2.LUT(np.clip(lit, 0, 255).astype(np.uint8), np.clip(255 * curve, 0, 255).astype(np.uint8))
    if rng.random() < 0.3:
        scale = np.exp(rng.uniform(np.log(coarsest), 0))
        pixels = cv2.resize(pixels, (round(size[0] * scale), round(size[1] * scale)), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.2:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 1.3), sigmaY=rng.uniform(0.3, 1.3))
    elif rng.random() < 0.15:
        pixels = cv2.addWeighted(pixels, 1.8, cv2.GaussianBlur(pixels, (0, 0), 1.5), -0.8, 0)
    if rng.random() < 0.35:
        y, x = rng.integers(0, 256, 2)
        grain = _grain()[y : y + pixels.shape[0], x : x + pixels.shape[1]]
        pixels = cv2.addWeighted(pixels, 1, grain, rng.uniform(1, 8), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.35:
        encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 95))])[1]
        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    # Like the shipped crop, which resamples the whole picture's pixels.
    return (
        cv2.warpAffine(
            pixels,
            np.array([zoom(size[0] / pixels.shape[1])[0], zoom(size[1] / pixels.shape[0])[1]]),
            size,
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if pixels.shape[1::-1] != size
        else pixels
    )


@cache
def _grain() -> Array:
    return np.random.default_rng(0).standard_normal((768, 768, 3), np.float32)


@cache
def _halved(example: Example, times: int) -> Array:
    if not times:
        return example.pixels
    return cv2.resize(_halved(example, times - 1), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@cache
def _hull(example: Example) -> Array:
    """Return the teeth's extent in the picture. A portrait's lips stand in for its unlabelled lower and back teeth."""
    if example.opening is not None and example.box.span_px < 0.25 * example.pixels.shape[1]:
        return cv2.convexHull(example.opening.astype(np.float32))[:, 0]
    return apply(np.linalg.inv(example.maps_from_picture), cv2.convexHull(cv2.findNonZero(example.teeth))[:, 0])


def _framing(
    example: Example, span_px: float, roll: float, mirrored: bool, shift: Array, size: Size, rng: Generator
) -> Array:
    box = replace(example.box, roll=example.box.roll + roll)
    stretch = np.eye(3)
    stretch[:2, :2] = np.diag([-1 if mirrored else 1, np.exp(rng.normal(0, 0.09))])
    stretch[0, 1] = rng.normal(0, 0.05)
    middle = (np.array(size) - 1) / 2
    stretch[:2, 2] = middle - stretch[:2, :2] @ middle + shift
    return box.picture_from_crop(span_px, size) @ stretch


def _warped(example: Example, picture_from_crop: Array, grid: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
    times = max(0, int(np.log2(scale_of(picture_from_crop)) + 0.25))
    source = cv2.transform(grid, (zoom(0.5**times) @ picture_from_crop)[:2])
    return cv2.remap(_halved(example, times), source, None, cv2.INTER_LINEAR, borderMode=border)


@cache
def _grid(size: Size) -> Array:
    return pixel_grid(*size).astype(np.float32)


def _bent(grid: Array, rng: Generator) -> Array:
    """Displace a crop smoothly, so that a few dozen real mouths give many arches and tooth shapes."""
    size = grid.shape[1::-1]
    broad = cv2.resize(rng.normal(0, 0.016 * size[0], (3, 4, 2)), (12, 8), interpolation=cv2.INTER_CUBIC)
    shifts = rng.uniform(0, 1.3) * (broad + rng.normal(0, 0.005 * size[0], broad.shape))
    return grid + cv2.resize(shifts.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)


def _behind_lips(inner: Crop, lips: Example, rng: Generator) -> Crop:
    """Put real lips over other teeth, which gives edges that are known to be the lips'."""
    assert lips.opening is not None
    size = inner.teeth.shape[::-1]
    x, y, width, height = cv2.boundingRect(inner.teeth)
    box = replace(lips.box, tooth_px=0.0)
    span_px = width * rng.uniform(0.85, 1.2)
    stretch = np.eye(3)
    stretch[1, 1] = np.clip(box.size[1] / box.span_px * span_px / (height * rng.uniform(0.35, 1.0)), 0.55, 1.5)
    centre = np.array([x + width / 2, y + height * rng.uniform(0.3, 0.55)])
    stretch[:2, 2] = -stretch[:2, :2] @ centre
    picture_from_crop = box.picture_from_crop(span_px, (1, 1)) @ stretch
    corners = apply(np.linalg.inv(picture_from_crop), lips.opening)
    hole = cv2.fillPoly(np.zeros(size[::-1], np.float32), [np.round(16 * corners).astype(np.int32)], (1,), shift=4)
    hole = np.clip(cv2.GaussianBlur(hole, (0, 0), 3) * 4 - 1.9, 0, 1)
    shade = 1 - rng.uniform(0.2, 1) * (1 - cv2.blur(np.roll(hole, rng.integers(0, 5), axis=0), (25, 9)))
    outer = _warped(lips, picture_from_crop, _grid(size), cv2.BORDER_REPLICATE)
    pixels = cv2.blendLinear((inner.pixels * shade[..., None]).astype(np.uint8), outer, hole, 1 - hole)
    near = cv2.dilate(hole, np.ones((31, 31))) > 0
    regions = np.where(hole > 0.5, inner.regions, np.where(near, MAY_COVER, MAY_COVER | MAY_OPEN)).astype(np.uint8)
    return replace(inner, pixels=pixels, teeth=inner.teeth * (hole > 0.5), regions=regions)


def _shut(smile: Crop, opening: Array, rng: Generator) -> Crop:
    """Press the lips together by cutting the opening out of each column."""
    height, width = smile.teeth.shape
    hole = cv2.fillPoly((smile.teeth > 0).astype(np.uint8), [np.round(opening).astype(np.int32)], (1,))
    hole = cv2.dilate(hole, np.ones((5, 5)))
    columns = np.flatnonzero(hole.any(axis=0))
    if not len(columns) or hole[[0, -1]].any():
        return smile
    top, bottom = (
        cv2.blur(np.interp(np.arange(width), columns, edge[columns])[None], (5, 1))
        for edge in (hole.argmax(axis=0), height - 1 - hole[::-1].argmax(axis=0))
    )
    y = np.arange(height)[:, None]
    below = y - (0.65 * top + 0.35 * bottom)
    source = np.where(below < 0, top, bottom) + below
    x = np.broadcast_to(np.arange(width, dtype=np.float32), source.shape)
    pixels = cv2.remap(smile.pixels, x, source.astype(np.float32), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    crease = 1 - rng.uniform(0.3, 0.9) * hole.any(axis=0) * np.exp(-((below / rng.uniform(1, 3)) ** 2))
    pixels = (pixels * crease[..., None]).astype(np.uint8)
    return replace(smile, pixels=pixels, teeth=smile.teeth * 0, regions=np.full_like(smile.regions, NO_TOOTH))


def _cut_off(whole: Crop, rng: Generator) -> Crop:
    """Make the picture's edge run through the mouth."""
    kept = np.ones(whole.teeth.shape, bool)
    for axis in rng.integers(0, 2, 2):
        depth = int(rng.uniform(0.05, 0.28) * kept.shape[axis])
        np.moveaxis(kept, axis, 0)[:: rng.choice([-1, 1])][:depth] = False
    regions = np.where(kept, whole.regions, NO_TOOTH).astype(np.uint8)
    return replace(whole, pixels=whole.pixels * kept[..., None], teeth=whole.teeth * kept, regions=regions)
