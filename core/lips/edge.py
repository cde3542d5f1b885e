"""Turning the smoothed opening into a matte in the plate's pixels, and into the inner lip line."""

import cv2
import numpy as np

from ..detect.box import scale_of, size_of, zoom
from ..geometry.arrays import Array, smoothstep
from ..geometry.transforms import apply
from ..model.lips import TURNS
from .reading import MOUTH, PX_PER_MM, Still

CERTAINTY_MARGIN = 0.12
"""The network is never quite sure, so a probability within this of 0 or 1 is taken as certain."""
SURE, SURE_WITHIN_PX = (0.72, 0.93), 13
"""An opening fades in as the highest probability in a square of this side crosses this range.

The crease between shut lips stays below it, and so do most shadows.
"""
REACH_MM = (12.0, 17.0)
"""A patch fades out if all of it is this far above or below the bite, where there are only nostrils and shadows."""
HALF_WIDTH_MM = 22.0
"""The line goes on at least this far to each side, where the lips are sealed."""
SNAP_LEVELS = 8.0
"""In a plate that is finer than MOUTH, an edge snaps to a step of colour of more than this many levels."""


def cleaned(chance: Array) -> Array:
    """Return the opening in MOUTH, from 0 to 1, without doubtful and stray patches."""
    square = (SURE_WITHIN_PX, SURE_WITHIN_PX)
    sure = smoothstep(cv2.blur(cv2.dilate(chance, np.ones(square)), (5, 5)), *SURE)
    opening = np.clip((chance - CERTAINTY_MARGIN) / (1 - 2 * CERTAINTY_MARGIN), 0, 1) * sure
    _, patches, boxes, _ = cv2.connectedComponentsWithStats((opening > 0.02).view(np.uint8))
    top, foot = (apply(MOUTH.face_from_crop, at)[:, 1] for at in (boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]))
    kept = smoothstep(np.maximum(top, -foot), *REACH_MM[::-1]).astype(np.float32)
    kept[0] = 0
    return opening * kept[patches]


def in_plate(opening: Array, still: Still) -> tuple[bytes, tuple[int, int]]:
    """Return the opening in the plate's pixels, as the `png` and `corner` of a `Lips`."""
    close_from_plate = zoom(1 / still.step) @ np.c_[np.eye(3, 2), [*-still.corner, 1]]
    matrix = close_from_plate @ still.plate_from_face @ MOUTH.face_from_crop
    finer = scale_of(matrix)
    if finer < 1:
        opening = cv2.GaussianBlur(opening, (0, 0), 0.3 * np.sqrt(finer**-2 - 1))
    alpha = cv2.warpAffine(opening, matrix[:2], size_of(still.close))
    x, y, width, height = cv2.boundingRect(cv2.dilate((alpha > 0.002).view(np.uint8), np.ones((5, 5))))
    part = np.s_[y : y + max(height, 1), x : x + max(width, 1)]
    alpha = alpha[part]
    if finer > 1 and width and not still.borrowed:
        alpha = alpha + min(finer - 1, 1) * (_snapped(alpha, still.close[part], 0.8 * finer) - alpha)
    left, top = (still.corner + still.step * np.array([x, y])).tolist()
    return cv2.imencode(".png", np.rint(255 * alpha).astype(np.uint8))[1].tobytes(), (left, top)


def lip_line(opening: Array) -> Array | None:
    """Return the line (AROUND, 2) in the face plane, or None if the lips are shut. It runs on behind any occluder."""
    inside = opening > 0.5
    if len(columns := np.flatnonzero(inside.any(axis=0))) < 3:
        return None
    padded, last = np.pad(opening, ((1, 1), (0, 0))), len(opening) - 1
    first_rows, last_rows = inside.argmax(axis=0)[columns], last - inside[::-1].argmax(axis=0)[columns]
    top = first_rows + 0.5 - padded[first_rows + 1, columns] - padded[first_rows, columns]
    bottom = last_rows - 0.5 + padded[last_rows + 1, columns] + padded[last_rows + 2, columns]
    middle, half = (columns[0] + columns[-1]) / 2, np.ptp(columns) / 2 + 0.5
    x = middle + max(half, HALF_WIDTH_MM * PX_PER_MM) * np.cos(TURNS)
    seam, gap = (np.interp(x, columns, each) for each in ((top + bottom) / 2, (bottom - top) / 2))
    y = seam - np.sign(np.sin(TURNS)) * gap * (np.abs(x - middle) < half - 1e-6)
    return apply(MOUTH.face_from_crop, np.c_[x, y])


def _snapped(alpha: Array, pixels: Array, radius_px: float) -> Array:
    """Return alpha snapped to the picture's edge, by a local linear regression on its colour (a guided filter)."""

    def mean(values: Array) -> Array:
        return cv2.GaussianBlur(values, (0, 0), radius_px)

    colour = pixels.astype(np.float32)
    level, usual = mean(alpha), mean(colour)
    change = mean(colour * alpha[..., None]) - usual * level[..., None]
    variance = np.maximum(mean(alpha**2) - level**2, 0)
    step = change / (variance[..., None] + 1e-3)
    contrast = np.square(step).sum(axis=2)
    seen = level + ((colour - usual) * step).sum(axis=2) / (contrast + 1e-3)
    trust = contrast / (contrast + 3 * SNAP_LEVELS**2) * smoothstep(4 * alpha * (1 - alpha), 0, 0.5)
    return np.clip(alpha + trust * (seen - alpha), 0, 1)
