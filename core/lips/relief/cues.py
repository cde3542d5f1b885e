"""The cues to relief in some frames: their shading, how the skin moves, and how its brightness changes as it does."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from ...geometry.arrays import Array
from .ambiguity import FRAME, flattened, rms

CELL_PX = 2
"""Cues and depth are worked out on cells of this size."""
SHADE, RIGHT, DOWN, BRIGHTER, SEEN = range(5)
"""The cues are log brightness; the motion in pixels and change of shade since the last frame; and the share seen."""
BLACK = 12.0
"""This is added to grey levels before the logarithm, which would otherwise amplify the noise in shadows."""
LIGHT_PX, STRONG = 4.0, 0.08
"""Flow follows detail finer than the first. Contrast above the second is flattened, or edges would swamp skin."""
QUIET_SHADE, QUIET_PX, QUIET_STRAIN, QUIET_CHANGE = 0.03, 0.15, 0.02, 0.01
"""Each feature is scaled to its spread in the patch, unless that is as low as noise."""
NEAR_FRAMES = 4.0
"""A frame's deformation is measured against those within about this many frames."""

Frame = tuple[Array, Array]
"""A frame is its 8-bit grey pixels, and a mask of those that show something other than the surface."""


def cues_of(frames: Iterable[Frame]) -> Iterator[Array]:
    """Yield each frame's cues, as cells (5, rows, columns)."""
    flow, before = optical_flow(), None
    for grey, hidden in frames:
        shade = log_shade(grey)
        detail = detail_of(shade)
        last_shade, last_detail = before or (shade, detail)
        back = flow.calc(detail, last_detail, None)
        places = back + np.indices(grey.shape, np.float32)[::-1].transpose(1, 2, 0)
        was = cv2.remap(last_shade, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        planes = shade, -back[..., 0], -back[..., 1], shade - was, (hidden == 0).astype(np.float32)
        yield np.stack([in_cells(plane) for plane in planes])
        before = shade, detail


def in_cells(plane: Array) -> Array:
    return cv2.resize(plane, None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA)


def optical_flow() -> cv2.DISOpticalFlow:
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(0)
    flow.setPatchSize(12)
    flow.setPatchStride(6)
    flow.setGradientDescentIterations(8)
    flow.setVariationalRefinementIterations(3)
    flow.setVariationalRefinementAlpha(40)
    return flow


def log_shade(grey: Array) -> Array:
    return np.log((grey.astype(np.float32) + BLACK) / 128)


def detail_of(shade: Array) -> Array:
    """Return 8-bit pixels for the flow to follow, which a change of light hardly alters."""
    detail = shade - cv2.GaussianBlur(shade, (0, 0), LIGHT_PX)
    return (128 + 127 * _softened(detail / STRONG)).astype(np.uint8)


def features(cues: Array) -> Array:
    """Return the network's input (13, frames, rows, columns), for a patch of cues (5, frames, rows, columns)."""
    seen, moved = cues[SEEN], _accumulated(cues)
    shade = cues[SHADE] - (cues[SHADE] * seen).sum(axis=FRAME, keepdims=True) / (seen.sum(FRAME, keepdims=True) + 1e-6)
    (right_y, down_y), (right_x, down_x) = np.gradient(moved[:2], axis=FRAME)
    groups = (
        (shade[None], QUIET_SHADE),
        (np.stack([frame - cv2.blur(frame, (5, 5)) for frame in shade])[None], QUIET_SHADE),
        (moved[:2], QUIET_PX),
        (np.stack([right_x, right_y, down_x, down_y]), QUIET_STRAIN),
        (moved[2:], QUIET_CHANGE),
        (_parallaxes(moved[:2] * seen, (shade * seen).mean(axis=0))[:, None], QUIET_PX),
    )
    spread = [3 * _softened(group / (3 * (rms(group, seen).mean() + quiet))) * seen for group, quiet in groups]
    return np.concatenate([*spread, 1 - seen[None]])


def deformation_px(cues: Array) -> Array:
    """Return for each frame the rms distance of the skin from where it is in nearby frames.

    Affine motion, which is all that a plane shows, does not count.
    """
    seen, moved = cues[SEEN], _accumulated(cues)[:2]
    times = np.arange(len(seen))
    near = np.exp(-0.5 * (np.subtract.outer(times, times) / NEAR_FRAMES) ** 2)
    apart = [(rms(moved - moved[:, [t]], seen * seen[t], FRAME) ** 2).sum(axis=0).ravel() for t in times]
    return np.sqrt((near * apart).sum(axis=1) / near.sum(axis=1))


def _accumulated(cues: Array) -> Array:
    """Return the running sums of motion and of change of shade, in which slow motion stands out from the noise."""
    steps = flattened(cues[RIGHT : BRIGHTER + 1], cues[SEEN]) * cues[SEEN]
    total = steps.cumsum(axis=1)
    return total - total.mean(axis=1, keepdims=True)


def _parallaxes(moved: Array, shade: Array) -> Array:
    """Return the leading patterns (3, rows, columns) in the motion. If the surface turns at all, one of them is its
    depth.

    Motion leaves their signs open, so each gets the one under which light from above would give this shading.
    """
    rows = moved.reshape(-1, shade.size)
    mixes = np.linalg.eigh(rows @ rows.T)[1][:, ::-1][:, :3]
    patterns = (mixes.T @ rows).reshape(-1, *shade.shape) / len(rows) ** 0.5
    return -patterns * np.sign((np.gradient(patterns, axis=1) * shade).sum(axis=FRAME, keepdims=True))


def _softened(values: Array) -> Array:
    """Return the values, unchanged near zero and limited smoothly to one."""
    return values / np.sqrt(1 + values * values)
