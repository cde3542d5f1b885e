"""Where a mouth belongs in a head: on its old teeth, or behind the corners of its lips. All is in world units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ....core.bridge.scene import Array, rotation, unit
from .surface import caster_of

FACINGS = np.array(
    [
        [[0, -1, 0], [0, 0, 1]],
        [[0, 0, 1], [0, 1, 0]],
        [[0, 1, 0], [0, 0, 1]],
        [[1, 0, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, 0, 1]],
        [[0, 0, -1], [0, 1, 0]],
    ]
)
"""The ways that a character may face, as forward and up in its own axes: Blender's, an FBX's, then rarer ones."""
FACING_BIAS = np.array([0.15, 0.1, 0, 0, 0, 0])
"""A rarer facing must score this much more than a usual one to be chosen."""

HUMAN_RANGE = (0.85, 1.18)
"""A head whose teeth would be scaled by a factor within this range is taken to be of real size."""
NARROWEST = 0.7
"""Old teeth may be this much narrower than ours and still be a real head's, as artists draw an arch in at the sides."""
MAX_TILT = np.radians(25)
STATIONS = np.linspace(0, 0.6, 7)
"""Two rows are compared between these depths, in their widths: as far back as the first molars."""
BITE_BAND = 0.14
"""Crowns reach this far above the biting plane, as a share of the row's width."""
INCISORS, EDGE = 0.11, 0.008
"""The central incisors are within the first share of the row's width from its midline, and their edge is the second."""

CORNERS_MM = 50.0
"""The corners of an adult's relaxed mouth are this far apart."""
INCISORS_FROM_CORNERS_MM = np.array([0, -3.0, -1.5])
"""The upper incisors stand a little ahead of the corners, and end just below the line of the lips."""
LIP_MM = (9.0, 3.0)
"""The least thickness of flesh in front of the teeth, on the midline and anywhere else."""


@dataclass(frozen=True, eq=False)
class Seat:
    """The mouth's `axes` as columns, where its upper `incisors` end, and its `size` in world units per mm."""

    axes: Array
    incisors: Array
    size: float


def incisal_edge(points: Array) -> Array:
    """Return the middle of the central incisors' edges, from the points of an upper row that faces -Y."""
    width = np.ptp(points[:, 0])
    front = points[points[:, 1] < points[:, 1].min() + 2 * INCISORS * width]
    middle = (front[:, 0].min() + front[:, 0].max()) / 2
    edges = []
    for side in (1, -1):
        aside = np.abs((front[:, 0] - middle) * side / width - INCISORS / 2)
        tooth = front[aside <= aside.min() + INCISORS / 2]
        edges.append(tooth[tooth[:, 2] <= tooth[:, 2].min() + EDGE * width].mean(axis=0))
    return np.array([middle, *np.mean(edges, axis=0)[1:]])


def on_teeth(crowns: Array, old: Array, axes: Array) -> Seat:
    """Seat upper crowns, in mm from their incisal edge, on the points of an old upper row that has roughly these axes.

    The old row may have gums and roots, or be a mere ribbon that ends at the premolars, so only the depth that both
    have is compared.
    """
    size, width = np.ptp(old @ axes[:, 0]) / np.ptp(crowns[:, 0]), np.ptp(crowns[:, 0])
    ours, tilt = _profile(crowns, width), 0.0
    for _ in range(6):
        level = old @ axes @ rotation(np.array([tilt, 0, 0]))
        theirs = _profile((level - incisal_edge(level)) / size, width)
        both = np.isfinite(ours + theirs).all(axis=1)
        if both.sum() < 2:
            break
        size *= np.median(theirs[both, 0][1:] / ours[both, 0][1:])
        depths = STATIONS[:-1][both] * width
        rise = (theirs - ours)[both, 1] @ depths / (depths @ depths)
        tilt = float(np.clip(tilt + np.arctan(rise), -MAX_TILT, MAX_TILT))
    axes = axes @ rotation(np.array([tilt, 0, 0]))
    return Seat(axes, axes @ incisal_edge(old @ axes), float(size))


def nearer_real_size(seat: Seat, sizes: tuple[float, ...], cuts: Callable[[Seat], bool]) -> Seat:
    """Give a seat on old teeth the first of these real sizes that is near its own, or as near to it as does not cut."""
    real = next((size for size in sizes if NARROWEST < seat.size / size < HUMAN_RANGE[1]), seat.size)
    if real <= seat.size:
        return replace(seat, size=real)
    tried = (replace(seat, size=size) for size in np.linspace(min(real, seat.size / HUMAN_RANGE[0]), seat.size, 7))
    return next((each for each in tried if not cuts(each)), seat)


def _profile(points: Array, width: float) -> Array:
    """Return the crowns' width and lowest height between each pair of STATIONS, or NaN where the row has ended."""
    profile = np.full((len(STATIONS) - 1, 2), np.nan)
    for i, (front, back) in enumerate(pairwise(STATIONS * width)):
        band = points[(points[:, 1] >= front) & (points[:, 1] < back)]
        if len(band) and points[:, 1].max() >= back:
            low = band[:, 2].min()
            profile[i] = np.ptp(band[band[:, 2] < low + BITE_BAND * width, 0]), low
    return np.where(profile[:, :1] > 0, profile, np.nan)


def behind_corners(corners: Array, skin: Array, frame: Array, sizes: tuple[float, ...]) -> Seat:
    """Seat the mouth behind two corners, in either order, given the character's triangles (m, 3, 3) if it has any."""
    middle = corners.mean(axis=0)
    across, span = unit(corners[0] - corners[1]), np.linalg.norm(corners[0] - corners[1])
    near = skin[np.linalg.norm(skin.mean(axis=1) - middle, axis=1) < span]
    outward = unit(np.cross(near[:, 1] - near[:, 0], near[:, 2] - near[:, 0]).sum(axis=0))
    candidates = [_axes(frame, facing) for facing in FACINGS]
    scores = [2 * abs(each[:, 0] @ across) - each[:, 1] @ outward for each in candidates]
    axes = candidates[np.argmax(scores + FACING_BIAS)]
    left = across * np.sign(across @ axes[:, 0])
    back = unit(np.cross(axes[:, 2], left))
    axes = np.c_[left, back, np.cross(left, back)]
    size = _size(float(span) / CORNERS_MM, sizes)
    return Seat(axes, middle + axes @ INCISORS_FROM_CORNERS_MM * size, size)


def clear_of_lips(seat: Seat, crowns_mm: Array, skin: Array) -> Seat:
    """Move the seat back until the face covers the crowns, whose points are relative to the incisors' end."""
    triangles = (skin - seat.incisors) @ seat.axes / seat.size
    triangles = triangles[np.abs(triangles).min(axis=1).max(axis=1) < 2 * CORNERS_MM]
    front = crowns_mm[crowns_mm[:, 1] < 12]
    caster = caster_of(triangles)
    face_mm = caster.cast(front * [1, 0, 1] - [0, CORNERS_MM, 0], np.array([0, 1.0, 0])).distance - CORNERS_MM
    lacking = (face_mm + np.interp(np.abs(front[:, 0]), (5, 20), LIP_MM) - front[:, 1])[face_mm < front[:, 1] + 8]
    back_mm = max(np.percentile(lacking, 75), 0) if len(lacking) else 0
    return Seat(seat.axes, seat.incisors + seat.axes[:, 1] * back_mm * seat.size, seat.size)


def _axes(frame: Array, facing: Array) -> Array:
    forward, up = unit(facing @ frame.T)
    return np.c_[unit(np.cross(up, forward)), -forward, up]


def _size(measured: float, sizes: tuple[float, ...]) -> float:
    return next((size for size in sizes if HUMAN_RANGE[0] < measured / size < HUMAN_RANGE[1]), measured)
