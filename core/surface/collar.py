"""The gum next to the teeth: a rolled margin round each gum line, and a papilla between neighbours.

Teeth are given by their socket's index, as an upper row: roots towards +Z.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..geometry.arrays import Array, smoothstep, unit
from ..model import gum_template as gum
from ..model.contact import outline_heights
from ..model.gum_template import ACROSS, ALONG
from ..model.template import COLUMNS, GRID, GUM_LINE, GUM_RING, RINGS

OUT_MM = np.array([0.5, 0.17, 0.0, -0.4])
DOWN_MM = np.array([0.8, 0.24, 0.0, 0.0])
"""Each collar ring is offset this far from the gum line, away from the tooth and towards its tip: a knife's edge.

The last crosses the enamel squarely, so the visible line stays put when both meshes are subdivided.
"""
THICKNESS = np.array([0.8, 0.8, 0.85, 1.2, 1.5, 1.7, 1.7])
"""The margin is this many times as thick, from the midline back."""

FLANK_COLUMNS = 4.5
"""This is half of the stretch of a gum line that faces a neighbour."""

ROOMY_MM = 2.4
"""Between gum lines closer than this, both collars narrow to leave room for the papilla."""

PAPILLA_RISE_MM = np.linspace(0.5, 2.3, 10)
"""Gum lines are drawn where a camera loses sight of them, and a papilla goes on to the contact, by one of these.

Where the photos show gums that have receded farther, it falls short and leaves a black triangle.
"""
CONTACT_MM = 0.15
"""Crowns that look this close together are in contact."""

PAPILLA_WIDTH_MM = 0.4
MAX_PARTING_MM = 0.9
"""Where gum lines touch or cross, the papilla's sides go inside the teeth, so that it never turns inside out."""

PAPILLA_SWELL = 0.01 * np.array([8, 11, 11, 7, 0, -7, -11, -11, -8])
"""A papilla is convex: its ridge moves out towards the faces of its teeth by these shares of its length."""

DIASTEMA_MM = (0.2, 1.6)
"""Over this range of gaps between crowns, a papilla loses its point and becomes a saddle."""


def root_axis(tooth: Array) -> Array:
    """Return the unit direction from a tooth's crown to its root."""
    return unit(tooth[RINGS[GUM_RING + 4 :]].mean(axis=(0, 1)) - tooth[RINGS[:GUM_RING]].mean(axis=(0, 1)))


def place_collars(teeth: dict[int, Array]) -> tuple[Array, Array]:
    """Return the indices of the gum's vertices that these teeth fix, and their positions."""
    positions = np.full((gum.WALL.max() + 1, 3), np.nan)
    for socket, tooth in teeth.items():
        neighbours = teeth.get(socket - 1), teeth.get(socket + 1)
        positions[gum.COLLARS[socket]] = _collar(tooth, np.r_[THICKNESS[::-1], THICKNESS][socket], *neighbours)
    for socket in teeth.keys() & {socket - 1 for socket in teeth}:
        _raise_papilla(positions, socket, teeth[socket], teeth[socket + 1])
    placed = np.flatnonzero(~np.isnan(positions[:, 0]))
    return placed, positions[placed]


def _collar(tooth: Array, thickness: float, before: Array | None, after: Array | None) -> Array:
    line, axis = tooth[GUM_LINE], root_axis(tooth)
    rounded = gaussian_filter1d(line, 1.5, axis=0, mode="wrap")
    outward = unit(np.cross(np.roll(rounded, -1, axis=0) - np.roll(rounded, 1, axis=0), -axis))
    room = np.ones((COLUMNS, 1))
    for other in (before, after):
        if other is not None:
            gap = np.linalg.norm((line[:, None] - other[GUM_LINE]) * [1, 1, 0.5], axis=2).min(axis=1, keepdims=True)
            room = np.minimum(room, np.maximum(gap / ROOMY_MM, 0.1))
    rings = line + (thickness * OUT_MM[:, None, None] * outward + DOWN_MM[:, None, None] * axis * room) * room
    rings[gum.SULCUS] = line + OUT_MM[gum.SULCUS] * outward
    columns = _columns(_facing(line, before, GRID), _facing(line, after, 3 * GRID))
    return np.apply_along_axis(lambda loop: np.interp(columns, np.arange(COLUMNS), loop, period=COLUMNS), 1, rings)


def _facing(line: Array, other: Array | None, usual: int) -> float:
    """Return the column of a gum line that faces a neighbour, however the tooth is turned."""
    if other is None:
        return usual
    towards = unit((other[GUM_LINE] - line).mean(axis=0)[:2])
    heading = unit((line - line.mean(axis=0))[:, :2]) @ towards
    turn = np.angle(np.exp(12 * heading) @ np.exp(2j * np.pi * (np.arange(COLUMNS) - usual) / COLUMNS))
    return usual + 0.7 * turn * COLUMNS / (2 * np.pi)


def _columns(before: float, after: float) -> Array:
    """Return where on the gum line each column of a collar lies, so that a turned tooth does not twist the gum."""
    middle, half = (before + after) / 2, np.clip((after - before) / 2, FLANK_COLUMNS + 2, 2 * GRID - FLANK_COLUMNS - 2)
    flanks = middle + np.add.outer([-half, half], [-FLANK_COLUMNS, FLANK_COLUMNS]).ravel()
    corners = np.cumsum([0, ALONG, ACROSS, ALONG, ACROSS])
    return np.interp(np.arange(corners[-1]), corners, [flanks[-1] - COLUMNS, *flanks])


def _raise_papilla(positions: Array, socket: int, first: Array, second: Array) -> None:
    ridge = gum.PAPILLAE[socket]
    sides = gum.CELLS[socket, -1], gum.CELLS[socket + 1, 0]
    onward = unit((second[GUM_LINE] - first[GUM_LINE]).mean(axis=0) * [1, 1, 0])
    overlap = np.maximum(PAPILLA_WIDTH_MM - (positions[sides[1]] - positions[sides[0]]) @ onward, 0)
    parting = np.minimum(overlap / 2, MAX_PARTING_MM)[:, None] * onward
    positions[gum.COLLARS[socket][:, -np.arange(ACROSS + 1)]] -= parting
    positions[gum.COLLARS[socket + 1][:, ALONG + np.arange(ACROSS + 1)]] += parting
    ridge_mm = (positions[sides[0]] + positions[sides[1]]) / 2
    biting = -unit(root_axis(first) + root_axis(second))
    arch = np.sin(np.linspace(0, np.pi, ACROSS + 1))[:, None].clip(0) ** 0.5
    rise = biting * _rise_mm(first, second, ridge_mm[ACROSS // 2], onward, biting) * arch
    swell = np.outer(PAPILLA_SWELL, ridge_mm[0] - ridge_mm[-1])
    positions[ridge] = ridge_mm + rise + 1.12 * swell
    for side, shift in zip(sides, (np.arange(-1, -4, -1), np.arange(1, 4)), strict=True):
        positions[side] += 0.85 * rise + swell
        column = side[0] // (ACROSS + 1)
        for end in (0, -1):
            positions[gum.CREST[column + shift, end]] += np.outer([0.62, 0.28, 0.08], swell[end])


def _rise_mm(first: Array, second: Array, start: Array, onward: Array, biting: Array) -> float:
    """Return how far a papilla rises from `start` to close the embrasure that is seen between two crowns."""
    axes = np.array([unit(onward - (onward @ biting) * biting), biting]).T
    heights = np.r_[PAPILLA_RISE_MM, PAPILLA_RISE_MM[-1] + np.arange(0.5, 4, 0.5)]
    near, far = (
        outline_heights(((tooth - start) @ axes)[:, 1], side * (tooth - start) @ axes[:, 0], heights)
        for tooth, side in ((first, 1), (second, -1))
    )
    gaps = -far - near
    closed = gaps[: len(PAPILLA_RISE_MM)] < max(gaps.min(), 0) + CONTACT_MM
    rise_mm = PAPILLA_RISE_MM[closed.argmax() if closed.any() else -1]
    return float(rise_mm * smoothstep(gaps.min(), *DIASTEMA_MM[::-1]))
