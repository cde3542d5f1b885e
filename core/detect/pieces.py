"""Cutting the tooth pixels into pieces along the seams. A piece is one tooth or a part of one, never two."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree
from scipy.special import expit, softmax

from ..geometry.arrays import Array
from .reader import COARSE_PX, GAP, PLACE, ROW, SEAM, SIDE, TOOTH, Reading

CORE_SEAM = 0.2
"""Pixels less likely than this to be a seam are the inside of a tooth."""
MIN_CORE_PX = 8
MIN_PART_PX = 20
MIN_PART_SHARE = 0.12
"""Where a seam is too faint to see, two numbers in one core cut it, if each holds this much of it."""
MAX_PIECES = 100
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True, eq=False)
class Pieces:
    """The pieces of tooth in one reading.

    Each has an `area`, a `centre`, the network's `confidence` that it is a tooth, and the `chances` (2, 16) of each row
    and each position from the crop's left. Each pair has the `gap` between them in pixels and, where they touch, the
    mean chance of a `seam` there (NaN elsewhere). `vacant` is how many pixels of the line between their centres lie
    where the network misses a tooth.
    """

    area: Array
    centre: Array
    confidence: Array
    chances: Array
    gap: Array
    seam: Array
    vacant: Array | None = None


def cut_pieces(reading: Reading) -> tuple[Array, Pieces]:
    """Return a map that holds each piece's index plus one in its core, and the pieces."""
    seam = expit(reading.fine[..., SEAM])
    inside = reading.is_tooth
    chances = _chances(reading.coarse_at_full_size[inside])
    likeliest = np.zeros(inside.shape, int)
    likeliest[inside] = chances.argmax(axis=1)
    cores = _cores(inside & (seam < CORE_SEAM), likeliest)
    whole = watershed(cores, seam, inside, steps=2)
    count = int(cores.max())
    members = (whole[inside] == np.arange(1, count + 1)[:, None]).astype(np.float32)
    area = members.sum(axis=1)
    mean = members / area[:, None]
    centre = mean @ np.argwhere(inside)[:, ::-1]
    confidence = mean @ reading.chances[inside, TOOTH]
    mean_chances = (mean @ chances).reshape(-1, 2, 16)
    return cores, Pieces(
        area,
        centre,
        confidence,
        mean_chances,
        _gaps(whole, count),
        _seams(whole, seam, count),
        _vacant(reading, centre),
    )


def watershed(labels: Array, seam: Array, within: Array, steps: int) -> Array:
    """Grow 8-bit labels over `within` as a watershed. The likeliest seams are reached last, so labels meet there."""
    labels = labels * within
    for level in (0.4, 0.5, 0.6, 0.7, 0.78, 0.85, 0.9, 0.95, 0.98, 1.1, 1.1):
        allowed = (within & (seam < level)).astype(np.uint8)
        for _ in range(steps):
            labels += cv2.dilate(labels, CROSS) * (allowed & (labels == 0))
    return labels


def _chances(logits: Array) -> Array:
    row, side, place = (softmax(logits[:, channels], axis=1) for channels in (ROW, SIDE, PLACE))
    position = np.c_[side[:, :1] * place[:, ::-1], side[:, 1:] * place]
    return (row[:, :, None] * position[:, None]).reshape(-1, 32)


def _cores(is_core: Array, likeliest: Array) -> Array:
    cores = np.zeros(is_core.shape, np.uint8)
    count = 0
    patches = ndimage.label(is_core)[0]
    for patch, window in enumerate(ndimage.find_objects(patches), 1):
        own = patches[window] == patch
        votes = np.bincount(likeliest[window][own])
        kinds = np.flatnonzero(votes >= max(MIN_PART_PX, MIN_PART_SHARE * votes.max()))
        parts = [own] if len(kinds) < 2 else [largest_patch(own & (likeliest[window] == kind)) for kind in kinds]
        for part in parts:
            if part.sum() >= MIN_CORE_PX and count < MAX_PIECES:
                count += 1
                cores[window][part] = count
    return cores


def largest_patch(mask: Array) -> Array:
    patches = ndimage.label(mask)[0]
    return patches == 1 + np.bincount(patches.ravel())[1:].argmax()


def _gaps(whole: Array, count: int) -> Array:
    rims = np.where(cv2.morphologyEx(whole, cv2.MORPH_GRADIENT, CROSS) > 0, whole, 0)
    points, owner = np.argwhere(rims), rims[rims > 0] - 1
    gaps = np.full((count, count), np.inf)
    for piece in np.unique(owner):
        np.minimum.at(gaps[piece], owner, cKDTree(points[owner == piece]).query(points)[0])
    return gaps


def _vacant(reading: Reading, centre: Array) -> Array:
    along = np.linspace(centre[:, None], centre, 24) / COARSE_PX
    chance = ndimage.map_coordinates(
        expit(reading.coarse[..., GAP]), (along[..., 1], along[..., 0]), order=1, mode="nearest"
    )
    return chance.mean(axis=0) * np.linalg.norm(centre[:, None] - centre, axis=2)


def _seams(whole: Array, seam: Array, count: int) -> Array:
    total, length = np.zeros((2, count + 1, count + 1))
    for labels, chance in ((whole, seam), (whole.T, seam.T)):
        border = labels[1:] != labels[:-1]
        pairs = labels[1:][border], labels[:-1][border]
        np.add.at(total, pairs, np.maximum(chance[1:], chance[:-1])[border])
        np.add.at(length, pairs, 1)
    total, length = (total + total.T)[1:, 1:], (length + length.T)[1:, 1:]
    return np.where(length > 0, total / np.maximum(length, 1), np.nan)
