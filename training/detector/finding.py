"""The finder's samples and its loss."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from cuspid.geometry.arrays import Array
from cuspid.geometry.transforms import apply

from . import dentistry
from .augment import SPAN_MM, framing, warped
from .camera import photographed
from .decoys import clutter
from .examples import OFF_PICTURE, TEETH, Example
from .feed import Mix, pick
from .outlines import is_backdrop
from .scene import Scene, grid
from .train import Batch

SIZE = 160, 160


def finder_sample(mix: Mix, rng: Generator) -> Sequence[Array]:
    """Return a crop at any roll and a wide range of scales, and the finder's targets (3, h / 8, w / 8)."""
    example = pick(mix, rng)
    portrait = example.is_portrait
    span_px = np.exp(rng.uniform(np.log(15), np.log(110)) if portrait else rng.uniform(np.log(28), np.log(190)))
    roll = rng.uniform(-np.pi, np.pi) if rng.random() < 0.6 else rng.normal(0, 0.15)
    reach = 1.2 if portrait and rng.random() < 0.3 else 0.4 * max(0.25, 1 - span_px / SIZE[0])
    matrix = framing(example, span_px, roll, rng.random() < 0.5, rng.uniform(-reach, reach, 2) * SIZE, SIZE, rng)
    pixels = _treated(example, matrix, span_px, rng)
    if rng.random() < 0.6:
        behind = (is_backdrop(pixels) & portrait) | ~pixels.any(axis=2)
        pixels[behind] = clutter(pick(mix, rng), SIZE, rng)[behind]
    hull, crop_from_picture = np.zeros(SIZE[::-1], np.float32), np.linalg.inv(matrix)
    if (corners := _hull(example)) is not None:
        cv2.fillConvexPoly(hull, np.round(16 * apply(crop_from_picture, corners)).astype(np.int32), (1,), shift=4)
        hull = cv2.dilate(hull, np.ones((7, 7)))
    across = crop_from_picture[:2, :2] @ [np.cos(example.box.roll), np.sin(example.box.roll)]
    twice = 2 * np.arctan2(across[1], across[0])
    inside = cv2.resize(hull, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    targets = np.stack(np.broadcast_arrays(inside, np.cos(twice), np.sin(twice))).astype(np.float32)
    return photographed(pixels, rng, coarsest=0.6), targets


def finder_loss(network: nn.Module, batch: Batch) -> Tensor:
    """Return the losses for the mouth's place and its roll."""
    pixels, targets = batch
    with torch.autocast(pixels.device.type, torch.bfloat16):
        found = network(pixels)
    found, inside = found.float(), targets[:, 0]
    share = inside / (inside.sum(dim=(1, 2), keepdim=True) + 2)
    where = functional.binary_cross_entropy_with_logits(found[:, 0], inside, 1 + 40 * share)
    roll = ((found[:, 1:] - targets[:, 1:]).square().sum(dim=1) * share).sum() / len(pixels)
    return torch.stack([5 * where, roll])


def _treated(example: Example, picture_from_crop: Array, span_px: float, rng: Generator) -> Array:
    """Return the crop, now and then with metal in it, or stained, or on a plain ground."""
    pixels = warped(example, picture_from_crop, grid(SIZE))
    if rng.random() < 0.7 or _hull(example) is None:
        return pixels
    in_maps = cv2.transform(grid(SIZE), (example.maps_from_picture @ picture_from_crop)[:2])
    maps = cv2.remap(example.maps, in_maps, None, cv2.INTER_NEAREST, borderValue=OFF_PICTURE)
    scene = Scene(pixels.astype(np.float32), maps, *cv2.split(grid(SIZE) * np.float32(SPAN_MM / span_px)))
    if rng.random() < 0.4:
        dentistry.discolour(scene, rng)
    if example.occlusal:
        dentistry.add_metal(scene, True, rng)
    elif rng.random() < 0.5:
        dentistry.add_braces(scene, rng)
    if example.opening is None and scene.teeth.any() and rng.random() < 0.3:
        dentistry.cut_out(scene, rng)
    return scene.pixels.clip(0, 255).astype(np.uint8)


@cache
def _hull(example: Example) -> Array | None:
    """Return the teeth's extent in the picture, or None if there are none."""
    if (points := cv2.findNonZero(example.maps[..., TEETH].copy())) is None:
        return None
    return apply(np.linalg.inv(example.maps_from_picture), cv2.convexHull(points).reshape(-1, 2))
