"""Where a mouth belongs in a head: on its old teeth, or behind the corners of its lips. All is in world units."""

from dataclasses import dataclass

import numpy as np

from ....core.bridge.scene import Array, Caster, rotation, unit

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
MAX_TILT = np.radians(25)
BITE_BAND = 0.14
"""Crowns reach this far above the biting plane, as a share of the row's width."""

CORNERS_MM = 50.0
"""The corners of an adult's relaxed mouth are this far apart."""
INCISORS_FROM_CORNERS_MM = np.array([0, -4.0, -2.0])
"""The upper incisors stand a little ahead of the corners, and end just below the line of the lips."""
LIP_MM = (9.0, 3.0)
"""The least thickness of flesh in front of the teeth, on the midline and anywhere else."""


@dataclass(frozen=True, eq=False)
class Seat:
    """The mouth's `axes` as columns, where its upper `incisors` end, and its `size` in world units per mm."""

    axes: Array
    incisors: Array
    size: float


@dataclass(frozen=True, eq=False)
class Arch:
    """An upper row's measures: where its `incisors` end, its `width`, and how its biting plane rises to the back."""

    incisors: Array
    width: float
    tilt: float


def arch_of(points: Array) -> Arch:
    """Measure an upper row that faces -Y from its points, with or without gums and roots."""
    extent = np.ptp(points[:, 0])
    tilt = 0.0
    for _ in range(3):
        level = points @ rotation(np.array([tilt, 0, 0]))
        low = level[level[:, 2] < level[:, 2].min() + 2 * BITE_BAND * extent]
        back = (low[:, 1] - low[:, 1].min()) / max(np.ptp(low[:, 1]), 1e-12)
        front, rear = (part[part[:, 2].argmin()] for part in (low[back <= 0.2], low[back >= 0.6 * back.max()]))
        tilt = float(np.clip(tilt + np.arctan2(rear[2] - front[2], rear[1] - front[1]), -MAX_TILT, MAX_TILT))
    level = points @ rotation(np.array([tilt, 0, 0]))
    crowns = level[level[:, 2] < level[:, 2].min() + BITE_BAND * extent]
    left, right = crowns[:, 0].max(), crowns[:, 0].min()
    incisors = np.array([(left + right) / 2, crowns[:, 1].min(), level[:, 2].min()])
    return Arch(rotation(np.array([tilt, 0, 0])) @ incisors, max(left - right, 0.75 * extent), tilt)


def on_teeth(own: Arch, points: Array, pieces: Array, frame: Array, sizes: tuple[float, ...]) -> Seat:
    """Seat the mouth on old teeth, given each point's piece, the character's own axes, and the sizes of a real head."""
    axes = _best_axes(frame, [_narrowing(points @ _axes(frame, facing)) for facing in FACINGS])
    old = arch_of(_upper_row(points @ axes, pieces))
    tilted = axes @ rotation(np.array([old.tilt - own.tilt, 0, 0]))
    return Seat(tilted, axes @ old.incisors, _size(old.width / own.width, sizes))


def behind_corners(corners: Array, skin: Array, frame: Array, sizes: tuple[float, ...]) -> Seat:
    """Seat the mouth behind two corners, in either order, given the character's triangles (m, 3, 3) if it has any."""
    middle = corners.mean(axis=0)
    across, span = unit(corners[0] - corners[1]), np.linalg.norm(corners[0] - corners[1])
    near = skin[np.linalg.norm(skin.mean(axis=1) - middle, axis=1) < span]
    outward = unit(np.cross(near[:, 1] - near[:, 0], near[:, 2] - near[:, 0]).sum(axis=0))
    candidates = [_axes(frame, facing) for facing in FACINGS]
    axes = _best_axes(frame, [2 * abs(each[:, 0] @ across) - each[:, 1] @ outward for each in candidates])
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


def caster_of(triangles: Array) -> Caster:
    """Return a ray caster for loose triangles (m, 3, 3)."""
    return Caster(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3))


def _axes(frame: Array, facing: Array) -> Array:
    forward, up = unit(facing @ frame.T)
    return np.c_[unit(np.cross(up, forward)), -forward, up]


def _best_axes(frame: Array, scores: list[float]) -> Array:
    return _axes(frame, FACINGS[np.argmax(scores + FACING_BIAS)])


def _narrowing(points: Array) -> float:
    """Return a score near 1 for an arch that faces -Y, whose points are further from its midline further back."""
    centred = points - points.mean(axis=0)
    sideways = np.abs(centred[:, 0])
    return float(unit(sideways - sideways.mean()) @ unit(centred[:, 1]))


def _upper_row(points: Array, pieces: Array) -> Array:
    """Return the pieces above the plane between the rows. A single piece is cut there; a single row stays whole."""
    slope, middle = np.polyfit(points[:, 1], points[:, 2], 1) if np.ptp(points[:, 1]) else (0, points[:, 2].mean())
    height = points[:, 2] - slope * points[:, 1] - middle
    pieces = np.unique(pieces, return_inverse=True)[1]
    above = (np.bincount(pieces, height) / np.bincount(pieces) > 0.1 * height.std())[pieces]
    if not above.any():
        return np.c_[points[:, :2], points[:, 2] - np.minimum(height, 0)]
    is_arch = (np.ptp(points[above, :2], axis=0) > 0.8 * np.ptp(points[:, :2], axis=0)).all()
    return points[above] if is_arch else points


def _size(measured: float, sizes: tuple[float, ...]) -> float:
    return next((size for size in sizes if HUMAN_RANGE[0] < measured / size < HUMAN_RANGE[1]), measured)
