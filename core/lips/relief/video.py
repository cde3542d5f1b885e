"""A depth video of any length, from a network that sees one space-time patch at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, product

import cv2
import numpy as np

from ...detect.network import network
from ...geometry.arrays import Array
from .cues import CELL_PX, SEEN, SHADE, Frame, cues_of, deformation_px, features
from .stitching import HIDDEN_WEIGHT, scale_between, starts, stitched

PATCH_FRAMES, PATCH_CELLS = 16, 48
SHARED_FRAMES, SHARED_CELLS = 4, 24
"""Neighbouring patches overlap by at least this."""
SCALE_MEMORY = 0.8
"""A run of frames takes over this share of the last one's scale. At 1, the scale would drift without bound."""
MIN_DEFORMATION_PX = 0.25
"""Noise alone makes a still face seem to deform by about 0.15, and by more in grainy footage of smooth skin."""

Predictor = Callable[[Array], Array]
"""A predictor turns a patch of cues (5, frames, rows, columns) into its depth (frames, rows, columns)."""


@dataclass(frozen=True, eq=False)
class Relief:
    """One frame. True depth is a positive multiple of `depth` (height, width) plus a plane.

    `depth` has no plane of its own and an rms of about one; the multiple changes only slowly along the clip. It means
    nothing where the surface is hidden, and rests on shading alone while `deformation_px` is under MIN_DEFORMATION_PX.
    """

    depth: Array
    deformation_px: float


def predicted(cues: Array) -> Array:
    net = network("relief")
    net.setInput(features(cues)[None])
    return net.forward()[0].copy()


def reliefs(frames: Iterable[Frame], predict: Predictor = predicted) -> Iterator[Relief]:
    """Yield a relief for each of these consecutive, upright frames, reading at most a patch's length ahead.

    Their sides are even, and at least 96 pixels. The network knows faces at 0.8 to 1.5 pixels a millimetre.
    """
    stream = cues_of(frames)
    run = list(islice(stream, PATCH_FRAMES))
    if not run:
        return
    depth, deformation = _estimated(run, predict)
    step = PATCH_FRAMES - SHARED_FRAMES
    fade = (np.arange(SHARED_FRAMES, dtype=np.float32) + 0.5) / SHARED_FRAMES
    while True:
        yield from map(_relief, depth[:step], deformation[:step])
        last_depth, last_deformation = depth[step:], deformation[step:]
        if not (fresh := list(islice(stream, step))):
            yield from map(_relief, last_depth, last_deformation)
            return
        run = run[step:] + fresh
        depth, deformation = _estimated(run, predict)
        weight = np.stack([cues[SEEN] for cues in run[:SHARED_FRAMES]]) + HIDDEN_WEIGHT
        depth *= scale_between(depth[:SHARED_FRAMES], last_depth, weight) ** SCALE_MEMORY
        depth[:SHARED_FRAMES] += (1 - fade[:, None, None]) * (last_depth - depth[:SHARED_FRAMES])
        deformation[:SHARED_FRAMES] += (1 - fade) * (last_deformation - deformation[:SHARED_FRAMES])


def _estimated(run: list[Array], predict: Predictor) -> tuple[Array, Array]:
    """Return depth and deformation for up to a patch's length of frames. The last is held to fill a short run."""
    rest = np.zeros_like(run[-1])
    rest[[SHADE, SEEN]] = run[-1][[SHADE, SEEN]]
    cues = np.stack(run + [rest] * (PATCH_FRAMES - len(run)), axis=1)
    if min(cues.shape[2:]) < PATCH_CELLS:
        raise ValueError(f"Relief needs frames of at least {PATCH_CELLS * CELL_PX} pixels on each side")
    corners = product(*(starts(length, PATCH_CELLS, SHARED_CELLS) for length in cues.shape[2:]))
    windows = [np.s_[:, row : row + PATCH_CELLS, column : column + PATCH_CELLS] for row, column in corners]
    depth = stitched(((window, predict(cues[:, *window])) for window in windows), cues[SEEN])
    return depth[: len(run)], deformation_px(cues[:, : len(run)])


def _relief(depth: Array, deformation: float) -> Relief:
    return Relief(cv2.resize(depth, None, fx=CELL_PX, fy=CELL_PX, interpolation=cv2.INTER_CUBIC), float(deformation))
