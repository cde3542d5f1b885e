"""Lips, cheeks and tongue, shaped to fit round any teeth in the mouth's frame."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from cuspid.detect.matte import COVER, OPEN
from cuspid.geometry.arrays import Array, smoothstep, unit
from cuspid.model.numbers import Row
from cuspid.model.template import grid_quads

from .shading import Part

AXIS_Y_MM = 12.0
"""The lips are wrapped round an upright axis this far behind the origin."""
WRAP_MM = 32.0
"""Lengths across the face are arcs at this radius."""
SEGMENTS = 96


@dataclass(frozen=True)
class Opening:
    """The lips' inner edge in mm: its half width as an arc, and the heights of its top, bottom and corners."""

    half_width: float
    top: float
    bottom: float
    corners: float
    squareness: float = 1.0
    """Below 1 the edge is boxy, as behind retractors. Above 1 the corners are pointed."""
    shift: float = 0.0
    thickness: float = 8.0
    clearance: float = 1.0


@dataclass(frozen=True, eq=False)
class Complexion:
    """sRGB colours from 0 to 1."""

    skin: Array
    lip: Array
    gum: Array
    mucosa: Array


def lips(opening: Opening, crowns: Array, colours: Complexion) -> Part:
    """Return lips and the face round them, clear of the points `crowns` (n, 3)."""
    turn = np.linspace(0, 2 * np.pi, SEGMENTS + 1)
    rise = np.sign(np.sin(turn)) * np.abs(np.sin(turn)) ** opening.squareness
    middle = (opening.top + opening.bottom) / 2
    height = middle + (opening.corners - middle) * np.cos(turn) ** 2 + rise * (opening.top - middle)
    edge = np.c_[opening.shift + opening.half_width * np.cos(turn), height]
    outward = unit(np.c_[np.cos(turn) ** 3, 1.3 * np.sin(turn)])

    # Rings run from behind the lip, over its edge and its red, to the skin, in units of its thickness.
    out = np.array([0.5, 0.12, 0, 0.06, 0.25, 0.55, 0.9, 1.05, 1.6, 2.6, 4.5, 9])[:, None]
    forward = np.array([-0.1, 0.02, 0.2, 0.45, 0.75, 0.95, 1, 0.95, 0.8, 0.7, 0.8, 0.7])[:, None]
    fullness = 0.3 + 0.7 * np.abs(np.sin(turn))
    across, z = np.moveaxis(
        edge + (opening.thickness * out * np.where(out < 2, fullness, 1))[..., None] * outward, -1, 0
    )
    angle = np.clip(across / WRAP_MM, -2.3, 2.3)
    corridor = 3 * smoothstep(np.abs(angle), 0.4, 1.1)
    radius = _reach(crowns, angle) + opening.clearance + corridor + opening.thickness * forward * (0.5 + fullness / 2)
    red = smoothstep(out, 1.05, 0.85)[..., None] * np.ones((SEGMENTS + 1, 1))
    colour = colours.skin + red * (colours.lip - colours.skin)
    return _sheet(_wrapped(angle, radius, z), COVER, colour, gloss=0.4, mottle=1.3)


def throat(yaw: float, colours: Complexion) -> Part:
    """Return the back of the mouth and the inside of the cheeks, less what would stand before a camera at `yaw`."""
    first, last = 1.15 + max(0.0, 1.2 * yaw), 2 * np.pi - 1.15 + min(0.0, 1.2 * yaw)
    angle, z = np.meshgrid(np.linspace(first, last, 24), np.linspace(-70, 50, 6))
    return _sheet(_wrapped(angle, np.full_like(z, 36), z), OPEN, colours.mucosa * 0.6)


def tongue(centre: Array, radii: Array, colours: Complexion) -> Part:
    """Return an ellipsoid with a groove along its back."""
    turn, lift = np.meshgrid(np.linspace(0, 2 * np.pi, 49), np.linspace(-1.5, 1.57, 20))
    x, y, z = np.cos(lift) * np.sin(turn), np.cos(lift) * np.cos(turn), np.sin(lift)
    points = centre + radii * np.stack([x, y, z * (1 - 0.12 * np.exp(-((x / 0.15) ** 2)))], axis=-1)
    return replace(_sheet(points, OPEN, (colours.mucosa + colours.gum) / 2, gloss=0.5, mottle=2.0), is_tongue=True)


def surroundings(row: Row, crowns: Array, colours: Complexion, rng: Generator) -> list[Part]:
    """Return what lies round a row seen from its biting side: cheeks, and the soft palate or mouth's floor."""
    rootward = 1 if row == "upper" else -1
    angle = np.linspace(-2.5, 2.5, SEGMENTS) * np.ones((8, 1))
    gap = rng.uniform(3, 10) * np.exp(0.4 * _waves(angle.shape[1:], 8, rng))
    out = np.array([-0.8, 0.3, 0.8, 1, 1.3, 1.8, 3, 14])[:, None] * gap
    z = rootward * (np.array([17, 15, 9, 3, -1, -3, -3, 0])[:, None] + rng.uniform(0, 3) + _waves(angle.shape, 2, rng))
    colour = np.array([colours.mucosa] * 4 + [colours.lip] * 2 + [colours.skin] * 2)[:, None] * np.ones((SEGMENTS, 1))
    points = _wrapped(angle, _reach(crowns, angle) + out, z)
    cheeks = [_sheet(points[:4], OPEN, colour[:4]), _sheet(points[3:], COVER, colour[3:], gloss=0.5)]

    x, y = np.meshgrid(np.linspace(-60, 60, 81), np.linspace(-45, 75, 81))
    folds = _waves(x.shape, rng.uniform(1, 2.5), rng)
    folds = rng.uniform(0.3, 1) * (folds + folds[:, ::-1]) + 2.5 * np.exp(-((x / 1.5) ** 2))
    depth = 30 - 14 * smoothstep(y, 22, 50) if row == "upper" else rng.uniform(15, 20) - folds
    veins = 1 + 0.05 * _waves(x.shape, 1.5, rng)[..., None] * [1.5, 1, 0]
    return [*cheeks, _sheet(np.stack([x, y, rootward * depth], axis=-1), OPEN, colours.mucosa * veins, mottle=1.5)]


def _waves(shape: tuple[int, ...], length: float, rng: Generator) -> Array:
    waves = gaussian_filter(rng.standard_normal(shape), length)
    return waves / np.sqrt(np.mean(waves**2))


def _reach(crowns: Array, angle: Array) -> Array:
    """Return a smooth bound on how far the crowns stand from the axis, at each angle from straight ahead."""
    x, y = crowns[:, 0], AXIS_Y_MM - crowns[:, 1]
    angles = np.linspace(-np.pi, np.pi, 64)
    reach = np.full(len(angles), 27.0)
    np.maximum.at(reach, np.searchsorted(angles, np.arctan2(x, y)), np.hypot(x, y))
    return np.interp(angle, angles, gaussian_filter1d(np.maximum(reach, reach[::-1]), 2) + 0.5)


def _wrapped(angle: Array, radius: Array, z: Array) -> Array:
    return np.stack([radius * np.sin(angle), AXIS_Y_MM - radius * np.cos(angle), z], axis=-1)


def _sheet(points: Array, label: int, colour: Array, gloss: float = 1.0, mottle: float = 1.0) -> Part:
    quads = grid_quads(np.arange(points[..., 0].size).reshape(points.shape[:2]))
    return Part(points.reshape(-1, 3), quads, label, colour.reshape(-1, 3), gloss, mottle)
