"""Telling apart what is in a character's mouth: its rows with their gums, its tongue, and the bag round them."""

from dataclasses import dataclass, replace

import numpy as np

from ....core.bridge.scene import Array, unit
from .arch import ELLIPSE, Arch, radii_of
from .surface import Surface, caster_of

MIDDLE, RIM = 0.55, 0.8
"""A tongue fills the arch within the first of these radii, and only teeth and gums reach the second."""
TONGUE_RADIUS = 0.72
"""A tongue that is one piece with the gums is cut from them at this radius of the arch."""
PALATE = 0.2
"""What fills the arch more than this many of its widths above the bite is a palate."""
BOTH_ROWS = 0.5
"""What is taller in front than this many of the arch's widths is both rows, even in one piece that nothing moves."""
BITE_GAP = 0.08
"""Gums end at least this many of the arch's widths from the bite, where a mouth's bag goes on across it."""


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Masks of a surface's triangles. The `upper` and `lower` rows are those of the `dental` ones that lie along the
    arch. If the tongue `is_fused`, it is one piece with the gums.
    """

    dental: Array
    upper: Array
    lower: Array
    tongue: Array
    is_fused: bool


def with_patches(surface: Surface, arch: Arch) -> Arch:
    """Let the parts of the face that have materials of their own count as loose, as gums that are welded to it have."""
    loose = arch.inside(surface)
    units = np.where(loose, arch.units, arch.units.max() + 1 + surface.patches(by_uv=False))
    return replace(arch, units=np.unique(units, return_inverse=True)[1])


def dissect(surface: Surface, arch: Arch, moves: Array, outer: Array) -> Anatomy:
    """Name the mouth's triangles, given masks of those that the jaw moves and of those that show from outside."""
    units, local = arch.units, arch.local(surface.centres)
    radii = radii_of(local)

    def share(mask: Array) -> Array:
        return surface.mean_by(units, mask)[units]

    inside = arch.inside(surface) & (arch.seed | (share(outer) < 0.1))
    moves = moves if moves[arch.on_rows(surface)].any() else _lower_by_shape(surface, arch)
    bite = _bite_height(surface, arch, moves)
    inside &= arch.seed | ~_is_bag(surface, arch, inside, bite)
    in_front = local[:, 1] < 0.8
    is_filling = (share(radii < MIDDLE) > 0.25) & (share(in_front & (radii > RIM)) < 0.05) & ~arch.seed
    is_palate = share(local[:, 2]) > bite + PALATE
    is_near = share(in_front) > 0.2
    tongue = inside & is_filling & ~is_palate & (is_near | (share(local[:, 1] < 1) > 0.2))
    dental = inside & ~tongue & ((share((radii > MIDDLE) & (local[:, 1] < 1.1)) > 0.15) | is_filling & is_near)
    welded = dental & moves & (radii < TONGUE_RADIUS) & (local[:, 2] < bite + PALATE)
    dorsum = welded & (radii < MIDDLE / 2) & in_front & (local[:, 2] > bite - PALATE)
    if is_fused := bool(not tongue.any() and dorsum.any()):
        tongue = welded & (share(dorsum) > 0)
    rows = dental & (radii > MIDDLE) & (local[:, 1] < 0.8) & ~tongue
    heights = local[rows & (local[:, 1] < ELLIPSE[1] / 2), 2]
    if not moves[rows].any() and len(heights) and np.ptp(heights) > BOTH_ROWS:
        moves = local[:, 2] < (heights.min() + heights.max()) / 2
    return Anatomy(dental & ~tongue, rows & ~moves, rows & moves, tongue, is_fused)


def _bite_height(surface: Surface, arch: Arch, moves: Array) -> float:
    """Return roughly where the rows meet, in the arch's widths: at the free edge of those that it was found by."""
    heights = arch.local(surface.corners)[..., 2]
    rows = arch.seed & arch.on_rows(surface)
    edges = [np.quantile(heights[row], q) for row, q in ((rows & ~moves, 0.02), (rows & moves, 0.98)) if row.any()]
    return float(np.mean(edges)) if edges else 0.0


def _is_bag(surface: Surface, arch: Arch, inside: Array, bite: float) -> Array:
    """Return a mask of the units that stand beside the back teeth both above and below the bite."""
    turn = np.radians(np.r_[60:101:10, -100:-59:10])
    outward = np.c_[np.sin(turn), -np.cos(turn), 0 * turn]
    origins = outward * 0.8 * ELLIPSE[0] + [0, ELLIPSE[1], bite] + np.multiply.outer([-1, 0, 1], [[0, 0, BITE_GAP]])
    is_bag = np.zeros(len(inside), bool)
    for number in np.unique(arch.units[inside]):
        own = arch.units == number
        if np.ptp((corners := arch.local(surface.corners[own]))[..., 0]) > 0.8:
            is_bag[own] = caster_of(corners).cast(origins, unit(outward)).found.all(axis=0).mean() > 0.5
    return is_bag


def _lower_by_shape(surface: Surface, arch: Arch) -> Array:
    """Return a mask of the lower row where nothing moves it: the units below the middle, if they match those above."""
    rows, local = arch.on_rows(surface), arch.local(surface.centres)
    if rows.sum() < 2:
        return np.zeros(len(rows), bool)
    slope, middle = np.polyfit(local[rows, 1], local[rows, 2], 1, w=np.sqrt(surface.areas[rows]))
    lower = (surface.mean_by(arch.units, local[:, 2] - slope * local[:, 1] - middle) < 0)[arch.units]
    halves = rows & lower, rows & ~lower
    if not all(half.any() for half in halves):
        return np.zeros(len(rows), bool)
    sizes = np.array([[len(np.unique(arch.units[half])), *np.ptp(local[half, :2], axis=0)] for half in halves])
    heights = [np.average(local[half, 2], weights=surface.areas[half]) for half in halves]
    is_apart = heights[1] - heights[0] > local[rows, 2].std()
    return lower & bool(is_apart and (sizes.min(axis=0) > [0.5, 0.75, 0.6] * sizes.max(axis=0)).all())
