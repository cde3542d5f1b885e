"""A character's outer skin, as against the inside of its lips and its mouth bag, and what comes through that skin."""

import numpy as np

from ....core.bridge.scene import Array, unit
from .arch import ELLIPSE, Arch
from .surface import Surface, caster_of

_TURN, _LIFT = np.meshgrid(np.radians([-80, -40, 0, 40, 80]), np.radians([-55, -20, 20, 55]))
VIEWS = np.dstack([np.sin(_TURN) * np.cos(_LIFT), -np.cos(_TURN) * np.cos(_LIFT), np.sin(_LIFT)]).reshape(-1, 3)
"""The ways to the viewers. None is behind or below, where a head may be open."""
MIN_VIEWS = 4
"""Skin shows to this many viewers. Even between parted lips, a mouth bag shows to fewer."""
NEAR, REACH = 2.0, 5.0
"""In the arch's widths, how far from the incisors skin matters, and how far the rest of a head may go on."""
LIP = 0.3
"""What has more skin in front of it within this many of the arch's widths is covered."""
FACING = np.cos(np.radians(45))
"""Skin that faces further from outward than this is a lip's edge, from under which teeth may well come out."""
MIN_RADIUS = 0.45
"""A piece with a smaller radius, in the arch's widths, is not skin: it may be a tongue, a stud or a card of hair."""


def flesh_near(surface: Surface, arch: Arch, reach: float = NEAR) -> Array:
    """Return a mask of the triangles of large pieces within this many of the arch's widths."""
    is_large = (surface.spheres(surface.pieces)[1] > MIN_RADIUS * arch.width)[surface.pieces]
    return is_large & (np.abs(arch.local(surface.corners)).min(axis=1).max(axis=1) < reach)


def outer_skin(surface: Surface, arch: Arch) -> Array:
    """Return a mask of the triangles near the mouth that show from outside."""
    caster = caster_of(arch.local(surface.corners[flesh_near(surface, arch, REACH) | arch.inside(surface)]))
    outer = flesh_near(surface, arch)
    hits = caster.cast(arch.local(surface.centres[outer])[:, None] + 1e-3 * VIEWS, VIEWS)
    outer[outer.copy()] = (~hits.found).sum(axis=1) >= MIN_VIEWS
    return outer


def spine_of(points: Array, is_level: bool) -> Array:
    """Return the nearest place on the mouth's long axis to points in an arch's frame, or above or below that place."""
    return np.c_[np.zeros(len(points)), points[:, 1].clip(ELLIPSE[1], 1), points[:, 2] * is_level]


def protrusion(points: Array, skin: Array, is_level: bool) -> Array:
    """Return how far beyond the skin's triangles (m, 3, 3) points are, seen from the spine. All is in an arch's frame.

    It is negative under the skin, and minus infinity between the lips.
    """
    if not len(skin):
        return np.full(len(points), -np.inf)
    from_spine, caster = points - spine_of(points, is_level), caster_of(skin)
    outward = unit(from_spine)
    ahead, behind = caster.cast(points, outward).distance, caster.cast(points, -outward)
    normals = unit(np.cross(skin[:, 1] - skin[:, 0], skin[:, 2] - skin[:, 0]))[behind.triangle]
    is_through = behind.distance < np.linalg.norm(from_spine, axis=1)
    is_through &= np.abs((normals * outward).sum(axis=1)) > FACING
    return np.where(ahead < LIP, -ahead, np.where(is_through, behind.distance, -np.inf))
