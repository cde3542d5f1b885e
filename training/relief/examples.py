"""Clips reduced to cues and true depth, kept on disk, and the patches that are cut from them."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from cuspid.geometry.arrays import Array
from cuspid.lips.relief.cues import BRIGHTER, RIGHT, cues_of, features, in_cells
from cuspid.lips.relief.video import PATCH_CELLS, PATCH_FRAMES

from .clips import random_clip
from .recipe import TRAINING
from .surfaces import face, sheet

CLIP_PX = 112
SHARD_CLIPS = 100
SHAPES = (face, sheet, face, sheet, sheet)
"""Faces are much alike, and take fewer examples to learn."""


def shard(work: Path, number: int) -> Array:
    """Load or make examples (clips, 7, frames, rows, columns): the cues, the depth, and where it is known."""
    if not (path := work / f"clips-{number:03}.npy").exists():
        np.save(draft := work / "draft.npy", [_example(number * SHARD_CLIPS + i) for i in range(SHARD_CLIPS)])
        draft.replace(path)
    return np.load(path, mmap_mode="r")


def _example(seed: int) -> Array:
    clip = random_clip(np.random.default_rng(seed), TRAINING, SHAPES[seed % len(SHAPES)], PATCH_FRAMES, CLIP_PX)
    truth = [[in_cells(frame.astype(np.float32)) for frame in video] for video in (clip.depth_mm, clip.known)]
    return np.concatenate([np.stack(list(cues_of(clip.frames)), axis=1), truth]).astype(np.float16)


def patch(example: Array, rng: Generator) -> tuple[Array, Array, Array]:
    """Return the features, depth and known mask of a random part of an example, maybe mirrored or reversed."""
    row, column = rng.integers(example.shape[-1] - PATCH_CELLS + 1, size=2)
    cut = np.array(example[..., row : row + PATCH_CELLS, column : column + PATCH_CELLS], np.float32)
    if rng.random() < 0.5:
        cut = cut[..., ::-1].copy()
        cut[RIGHT] *= -1
    if rng.random() < 0.5:
        cut = cut[:, ::-1].copy()
        cut[RIGHT : BRIGHTER + 1] = -np.roll(cut[RIGHT : BRIGHTER + 1], 1, axis=1)
    return features(cut[:-2]), cut[-2], np.floor(cut[-1])
