"""Meshes that are sewn from grids of vertices, each of which is one rectangle of the atlas."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from .gum_template import border
from .template import grid_quads


@dataclass(frozen=True, eq=False)
class Patch:
    """A `grid` of vertex indices. Its first axis runs along u and its second along v, within a `box` of the atlas."""

    grid: Array
    box: tuple[float, float, float, float]
    """This is the left, bottom, right and top."""

    @property
    def uv(self) -> Array:
        """The coordinates (quads, 4, 2) of `grid_quads(grid)`."""
        axes = (np.linspace(self.box[axis], self.box[axis + 2], count) for axis, count in enumerate(self.grid.shape))
        corners = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
        return corners[grid_quads(np.arange(self.grid.size).reshape(self.grid.shape))]


class Sewing:
    """It numbers the vertices of new grids, which may share their borders with earlier ones."""

    def __init__(self) -> None:
        self.count = 0

    def grid(self, *shape: int) -> Array:
        self.count += int(np.prod(shape))
        return np.arange(self.count - np.prod(shape), self.count).reshape(shape)

    def tube(self, loop: Sequence[int] | Array, rings: int) -> Array:
        """Return vertices by (place, ring), in which the first ring is `loop` and the last place repeats the first."""
        grid = np.c_[loop, self.grid(len(loop), rings)]
        return np.vstack([grid, grid[0]])

    def cap(self, tube: Array, width: int, start: int = 0) -> Array:
        """Return the grid that closes a tube's last ring. Its first column has `width` quads from `start`."""
        loop = np.roll(tube[:-1, -1], -start - width - 1)[::-1]
        grid = np.pad(self.grid(width - 1, len(loop) // 2 - width - 1), 1)
        grid.flat[border(np.arange(grid.size).reshape(grid.shape))] = loop
        return grid
