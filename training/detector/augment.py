"""Random crops of examples for the reader, as other cameras, lips and dentists would have left them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from cuspid.detect.box import scale_of, zoom
from cuspid.detect.reader import OCCLUSAL, UPRIGHT, UPSIDE_DOWN
from cuspid.geometry.arrays import Array
from cuspid.geometry.transforms import apply

from . import dentistry, occluders
from .camera import photographed
from .examples import MAY_OUTSIDE, OFF_PICTURE, REGIONS, Example, Size
from .scene import Scene, grid
from .speech import Speakers, speaking

SPAN_MM = 56.0
"""The usual span of the teeth that show."""
FEWEST_PX = 45
"""The teeth are brought down to as few as this many pixels across."""


@dataclass(frozen=True, eq=False)
class Crop:
    """An example's pixels and maps. `swapped` says that the person's left is on the crop's left."""

    pixels: Array
    maps: Array
    pose: int | None
    swapped: bool


def reader_crop(example: Example, lips: Sequence[Example], size: Size, rng: Generator) -> Crop:
    """Return a level crop of the mouth, sometimes behind one of `lips`."""
    roll = rng.normal(0, 0.25 if rng.random() < 0.3 else 0.09)
    span_px = size[0] * np.exp(rng.uniform(-0.35, 0.2) if rng.random() < 0.75 else rng.uniform(-0.85, 0.45))
    shift = rng.normal(0, [0.05, 0.07]) * size
    if example.occlusal:
        span_px *= 0.88
    elif rng.random() < 0.04:
        shift = rng.uniform(-0.7, 0.7, 2) * size
    picture_from_crop = framing(example, span_px, roll, False, shift, size, rng)
    places = _bent(grid(size), rng)
    in_maps = cv2.transform(places, (example.maps_from_picture @ picture_from_crop)[:2])
    maps = cv2.remap(example.maps, in_maps, None, cv2.INTER_NEAREST, borderValue=OFF_PICTURE)
    middle = apply(np.linalg.inv(picture_from_crop), example.box.centre)
    x, y = cv2.split(((grid(size) - middle) * (SPAN_MM / span_px)).astype(np.float32))
    scene = Scene(warped(example, picture_from_crop, places).astype(np.float32), maps, x, y)
    if scene.teeth.any() and example.occlusal is not None:
        _treat(scene, example.occlusal, rng)
        if example.opening is None and not example.occlusal and rng.random() < 0.15:
            _put_behind_lips(scene, lips[rng.integers(len(lips))], rng)
        elif example.opening is None and rng.random() < 0.06:
            dentistry.cut_out(scene, rng)
    return _finished(scene, example.occlusal, min(1.0, FEWEST_PX / min(span_px, example.box.span_px)), rng)


def speech_crop(speakers: Speakers, size: Size, rng: Generator) -> Crop:
    scene = speaking(speakers, size, rng)
    if scene.teeth.any():
        _treat(scene, False, rng)
    return _finished(scene, False, FEWEST_PX / (SPAN_MM * scene.px_per_mm), rng)


def _treat(scene: Scene, occlusal: bool, rng: Generator) -> None:
    if rng.random() < 0.15:
        dentistry.discolour(scene, rng)
    if rng.random() < 0.15:
        dentistry.knock_out(scene, occlusal, rng)
    if rng.random() < 0.1 and not occlusal:
        dentistry.break_off(scene, rng)
    if rng.random() < (0.25 if occlusal else 0.04):
        dentistry.add_metal(scene, occlusal, rng)
    if rng.random() < 0.09 and not occlusal:
        dentistry.add_braces(scene, rng)
    if rng.random() < 0.15:
        dentistry.pigment(scene, rng)


def _finished(scene: Scene, occlusal: bool | None, coarsest: float, rng: Generator) -> Crop:
    """Put things before the scene, and photograph it either way up and either way round."""
    for share, add in (
        (0.05, occluders.add_whiskers),
        (0.05, occluders.add_hair),
        (0.09, occluders.add_fingers),
        (0.05, occluders.add_prop),
    ):
        if rng.random() < share / (3 if occlusal else 1):
            add(scene, rng)
    if rng.random() < 0.12:
        _cut_off(scene, rng)
    over, mirrored = rng.random() < (0.35 if occlusal else 0.07), rng.random() < 0.5
    flip = np.s_[:: -1 if over else 1, :: -1 if mirrored else 1]
    pixels = photographed(scene.pixels[flip].clip(0, 255).astype(np.uint8), rng, coarsest)
    pose = None if occlusal is None else OCCLUSAL if occlusal else UPSIDE_DOWN if over else UPRIGHT
    return Crop(pixels, np.ascontiguousarray(scene.maps[flip]), pose, mirrored)


@cache
def _halved(example: Example, times: int) -> Array:
    if not times:
        return example.pixels
    return cv2.resize(_halved(example, times - 1), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def framing(
    example: Example, span_px: float, roll: float, mirrored: bool, shift: Array, size: Size, rng: Generator
) -> Array:
    box = replace(example.box, roll=example.box.roll + roll)
    stretch = np.eye(3)
    stretch[:2, :2] = np.diag([-1 if mirrored else 1, np.exp(rng.normal(0, 0.09))])
    stretch[0, 1] = rng.normal(0, 0.05)
    middle = (np.array(size) - 1) / 2
    stretch[:2, 2] = middle - stretch[:2, :2] @ middle + shift
    return box.picture_from_crop(span_px, size) @ stretch


def warped(example: Example, picture_from_crop: Array, places: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
    times = max(0, int(np.log2(scale_of(picture_from_crop)) + 0.25))
    source = cv2.transform(places, (zoom(0.5**times) @ picture_from_crop)[:2])
    return cv2.remap(_halved(example, times), source, None, cv2.INTER_LINEAR, borderMode=border)


def _bent(places: Array, rng: Generator) -> Array:
    """Displace a crop smoothly, so that a few dozen real mouths give many arches and tooth shapes."""
    size = places.shape[1::-1]
    broad = cv2.resize(rng.normal(0, 0.016 * size[0], (3, 4, 2)), (12, 8), interpolation=cv2.INTER_CUBIC)
    shifts = rng.uniform(0, 1.3) * (broad + rng.normal(0, 0.005 * size[0], broad.shape))
    return places + cv2.resize(shifts.astype(np.float32), size, interpolation=cv2.INTER_CUBIC)


def _put_behind_lips(scene: Scene, lips: Example, rng: Generator) -> None:
    """Put real lips over other teeth, which gives edges that are known to be the lips'."""
    assert lips.opening is not None
    size = scene.teeth.shape[::-1]
    x, y, width, height = cv2.boundingRect(scene.teeth.copy())
    box = replace(lips.box, tooth_px=0.0)
    span_px = max(width, 20) * rng.uniform(0.85, 1.2)
    stretch = np.eye(3)
    stretch[1, 1] = np.clip(box.size[1] / box.span_px * span_px / (max(height, 9) * rng.uniform(0.35, 1.0)), 0.55, 1.5)
    centre = np.array([x + width / 2, y + height * rng.uniform(0.3, 0.55)])
    stretch[:2, 2] = -stretch[:2, :2] @ centre
    picture_from_crop = box.picture_from_crop(span_px, (1, 1)) @ stretch
    corners = apply(np.linalg.inv(picture_from_crop), lips.opening)
    hole = cv2.fillPoly(np.zeros(size[::-1], np.float32), [np.round(16 * corners).astype(np.int32)], (1,), shift=4)
    hole = np.clip(cv2.GaussianBlur(hole, (0, 0), 3) * 4 - 1.2, 0, 1)
    shade = 1 - rng.uniform(0.2, 1) * (1 - cv2.blur(np.roll(hole, rng.integers(0, 5), axis=0), (25, 9)))
    scene.pixels *= shade[..., None]
    scene.cover(warped(lips, picture_from_crop, grid(size), cv2.BORDER_REPLICATE), 1 - hole)
    scene.maps[cv2.dilate(hole, np.ones((31, 31))) == 0, REGIONS] = MAY_OUTSIDE


def _cut_off(scene: Scene, rng: Generator) -> None:
    """Make the picture's edge run through the mouth."""
    kept = np.ones(scene.teeth.shape, bool)
    for axis in rng.integers(0, 2, 2):
        depth = int(rng.uniform(0.05, 0.28) * kept.shape[axis])
        np.moveaxis(kept, axis, 0)[:: rng.choice([-1, 1])][:depth] = False
    scene.pixels[~kept], scene.maps[~kept] = 0, OFF_PICTURE
