"""The all-quad topology of the gums: a crest with a socket per tooth, and rings of wall that close round the roots.

Both rows number their crest and wall alike, and differ in how the last ring is closed. Each is one closed surface,
whatever teeth are missing: a socket without a tooth is drawn flat.
"""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from .numbers import ARCH, Row
from .template import grid_quads

ALONG, ACROSS = 10, 8
"""Quads along a socket's outer and inner sides, and along the sides that face its neighbours."""
PITCH = ALONG + 2
"""Two quads bridge each pair of sockets, with the papilla's ridge between them."""
SOCKET_COUNT = len(ARCH["upper"])
LENGTH = SOCKET_COUNT * PITCH - 2
WALL_RINGS = 16
FORNIX = 10
"""The wall's ring at the bottom of the vestibule and on the floor of the mouth, where the lining takes over.

The rings past it close round the root tips, behind the lining. On the upper row's INNER side all rings are palate.
"""


def border(grid: Array) -> Array:
    """Return a grid's outermost entries as a loop: back along its first column, then round by its first row."""
    return np.concatenate([grid[:0:-1, 0], grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1]])


def _new(first: int, *shape: int) -> Array:
    return first + np.arange(np.prod(shape)).reshape(shape)


def _band(rings: Array) -> Array:
    return grid_quads(np.c_[rings, rings[:, 0]])[:, ::-1]


def _bordered(loop: Array, inside: Array) -> Array:
    """Return the grid that has this `border` and these inner entries."""
    grid = np.pad(inside, 1)
    grid.flat[border(_new(0, *grid.shape))] = loop
    return grid


CREST = _new(0, LENGTH + 1, ACROSS + 1)
"""The crest's grid runs from the person's right to their left, and from the lip or cheek to the tongue."""
CELLS = np.array([CREST[i * PITCH : i * PITCH + ALONG + 1] for i in range(SOCKET_COUNT)])
PAPILLAE = CREST[ALONG + 1 :: PITCH]

_inner_rings = _new(CREST.size, SOCKET_COUNT, 3, 2 * (ALONG + ACROSS))
COLLARS = np.array([[border(cell), *rings] for cell, rings in zip(CELLS, _inner_rings, strict=True)])
"""Vertices by (socket, ring, place). The rings are the shoulder, the roll, the margin and one in the tooth."""
SHOULDER, ROLL, MARGIN, SULCUS = range(4)
FLOORS = CELLS[:, 1:-1, 1:-1]

WALL = np.vstack([border(CREST), _new(COLLARS.max() + 1, WALL_RINGS, 2 * (LENGTH + ACROSS))])
"""The wall's vertices by (ring, place), from the crest's border to beyond the root tips."""
OUTER = np.arange(LENGTH, -1, -1)
INNER = LENGTH + ACROSS + np.arange(LENGTH + 1)
"""The places in a wall ring on the side of the lips, and of the tongue, from the person's right to their left."""


def _layout() -> Array:
    layout = np.zeros((WALL.max() + 1, 2))
    layout[CREST] = np.moveaxis(np.indices(CREST.shape), 0, -1)
    for collar, floor in zip(COLLARS, FLOORS, strict=True):
        middle = layout[floor].mean(axis=(0, 1))
        layout[collar] = middle + (layout[collar[0]] - middle) * np.array([1, 0.88, 0.76, 0.64])[:, None, None]
        layout[floor] = middle + (layout[floor] - middle) * 0.64
    rim = layout[WALL[0]]
    layout[WALL] = rim + np.arange(WALL_RINGS + 1)[:, None, None] * ((rim == [LENGTH, ACROSS]) * 1 - (rim == 0))
    return layout


LAYOUT = _layout()
"""The crest and wall spread flat, in quads along and across the crest. Vertices that close the wall are not in it."""

MIRRORED = np.empty(len(LAYOUT), int)
"""Per vertex of the layout, its twin across the midline."""
MIRRORED[np.lexsort(LAYOUT.T.round(6))] = np.lexsort((LAYOUT * [-1, 1]).T.round(6))


@dataclass(frozen=True, eq=False)
class GumTemplate:
    """`quads` are the sockets' floors, then the surface that a mouth shows, then the `lid` over the root tips."""

    quads: Array
    vertex_count: int
    floors: slice
    lid: slice


def _template(row: Row) -> GumTemplate:
    floors = [grid_quads(_bordered(collar[SULCUS], inside)) for collar, inside in zip(COLLARS, FLOORS, strict=True)]
    shown = [_band(collar[::-1]) for collar in COLLARS] + [_band(WALL)]
    shown += [grid_quads(CREST[j : j + 3]) for j in range(ALONG, LENGTH, PITCH)]
    last, first = WALL[-1], WALL.max() + 1
    if row == "upper":
        middle, raphe = LENGTH // 2, _new(first, LENGTH // 2 - 1)
        palate = np.c_[last[INNER[middle - 1 :: -1]], np.r_[last[INNER[middle]], raphe], last[INNER[middle + 1 :]]]
        shown.append(grid_quads(palate)[:, ::-1])
        loop = np.r_[last[: INNER[0] + 1], raphe[-1], last[INNER[-1] :]]
        loop = np.roll(loop, len(loop) // 2 - 1 - middle)
        lid = _bordered(loop, _new(raphe[-1] + 1, len(loop) // 2 - 3, 1))
    else:
        lid = _bordered(last, _new(first, LENGTH - 1, ACROSS - 1))
    quads = np.vstack([*floors, *shown, grid_quads(lid)[:, ::-1]])
    return GumTemplate(
        quads[:, ::-1] if row == "upper" else quads,
        int(quads.max()) + 1,
        slice(SOCKET_COUNT * ALONG * ACROSS),
        slice(-len(grid_quads(lid)), None),
    )


GUMS: dict[Row, GumTemplate] = {row: _template(row) for row in ARCH}
