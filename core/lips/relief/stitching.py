"""Joining overlapping pieces of depth, each known only up to its own bas-relief transform."""

from collections.abc import Iterable

import numpy as np

from ...geometry.arrays import Array
from .ambiguity import flattened, normalised, rms

Window = tuple[slice, slice, slice]
HIDDEN_WEIGHT = 1e-3
"""Hidden cells keep this weight, to tie two patches together where they share nothing else."""


def starts(length: int, size: int, overlap: int) -> Array:
    """Return where the fewest evenly spread windows begin that cover this length."""
    count = 1 + int(np.ceil((length - size) / (size - overlap)))
    return np.linspace(0, length - size, count).round().astype(int)


def stitched(patches: Iterable[tuple[Window, Array]], seen: Array) -> Array:
    """Return one normalised depth (frames, rows, columns) from patches of it. Each must overlap an earlier one."""
    weight = seen + HIDDEN_WEIGHT
    total, cover = np.zeros_like(seen), np.zeros_like(seen)
    for window, depth in patches:
        if (shared := weight[window] * np.minimum(cover[window], _taper(depth))).any():
            known = total[window] / np.maximum(cover[window], 1e-12)
            depth = depth * scale_between(depth, known, shared)
            depth = known + flattened(depth - known, shared)
        total[window] += _taper(depth) * depth
        cover[window] += _taper(depth)
    return normalised(total / cover, weight)


def scale_between(depth: Array, known: Array, weight: Array) -> float:
    """Return the ratio of two reliefs' sizes. Regression would flatten each piece more than the last, or invert it."""
    return float((rms(flattened(known, weight), weight) / rms(flattened(depth, weight), weight)).item())


def _taper(patch: Array) -> Array:
    """Return weights that fall towards the patch's edges, where the network has least to go on."""
    rows, columns = (np.sin(np.pi * (np.arange(n, dtype=np.float32) + 0.5) / n) for n in patch.shape[1:])
    return np.outer(rows, columns)
