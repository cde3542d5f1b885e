"""The all-quad topology that every tooth shares: a tube of rings, closed by a square grid at each end.

Vertices are the rings, from the biting surface to the root, then the inside of the top grid and of the root's.
Rings run anticlockwise seen from the biting side, and column 0 is the middle of the side that faces the lip or cheek.
"""

import numpy as np

from ..geometry.arrays import Array

GRID = 12
"""Quads along one side of an end grid."""
COLUMNS = 4 * GRID
RING_COUNT = 25
GUM_RING = 16
"""The edge loop that lies on the gum line. Ring 0 borders the top grid."""

RINGS = np.arange(RING_COUNT * COLUMNS).reshape(RING_COUNT, COLUMNS)
GUM_LINE = RINGS[GUM_RING]


def _end_grid(ring: Array, first_inner: int) -> Array:
    """Return the indices of an end grid. Its first axis runs towards column 0, its second towards column GRID."""
    grid = np.empty((GRID + 1, GRID + 1), int)
    grid[1:-1, 1:-1] = first_inner + np.arange((GRID - 1) ** 2).reshape(GRID - 1, GRID - 1)
    sides = np.roll(ring, GRID // 2).reshape(4, GRID)
    grid[-1, :-1], grid[:0:-1, -1], grid[0, :0:-1], grid[:-1, 0] = sides
    return grid


TOP = _end_grid(RINGS[0], RINGS.size)
APEX = _end_grid(RINGS[-1], RINGS.size + (GRID - 1) ** 2)
VERTEX_COUNT = RINGS.size + 2 * (GRID - 1) ** 2


def grid_quads(grid: Array) -> Array:
    """Return the quads (m, 4) between the entries of a 2D array of vertex indices, row by row."""
    return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=-1).reshape(-1, 4)


def quads(stride: int = 1) -> Array:
    """Return the quads of the top grid, the tube and the root's grid. A stride of 2 gives the coarse mesh."""
    tube = np.c_[RINGS, RINGS[:, 0]]
    return np.vstack([grid_quads(grid[::stride, ::stride]) for grid in (TOP, tube, APEX.T)])


QUADS = quads()

IS_CROWN = np.zeros(VERTEX_COUNT, bool)
"""Whether each vertex is on the gum line or on the biting side of it."""
IS_CROWN[RINGS[: GUM_RING + 1]] = IS_CROWN[TOP] = True
CROWN_QUADS = QUADS[IS_CROWN[QUADS].all(axis=1)]

MIRRORED = np.empty(VERTEX_COUNT, int)
"""The order in which a mirrored tooth's vertices fit QUADS again: the columns reversed."""
MIRRORED[RINGS] = RINGS[:, -np.arange(COLUMNS)]
MIRRORED[TOP], MIRRORED[APEX] = TOP[:, ::-1], APEX[:, ::-1]
