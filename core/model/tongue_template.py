"""The all-quad topology of the tongue: a closed box, rounded into a capsule about a spine from its tip to its root."""

import numpy as np

from ..geometry.arrays import Array, unit
from ..geometry.mesh import Mesh
from .template import grid_quads

WIDE, LONG, THICK = 24, 56, 12
"""Quads along each side of the box."""
CAP = 9
"""This many of the quads along the box round off each of its ends."""
SPINE_LENGTH = 3.0
"""In the atlas the spine is this long, where the tongue is 2 wide."""
MIDDLES = np.array([[0.25, 0.5], [0.75, 0.5]])
SCALE = np.array([0.235, 0.194])
"""The atlas has an island for the dorsum and one for the underside, with these centres and this size of a unit."""


def _box() -> tuple[Array, Array]:
    lattice = np.arange((WIDE + 1) * (LONG + 1) * (THICK + 1)).reshape(WIDE + 1, LONG + 1, THICK + 1)
    sides = lattice[..., -1], lattice[..., 0].T, lattice[-1], lattice[0].T, lattice[:, 0], lattice[:, -1].T
    quads = np.vstack([grid_quads(side) for side in sides])
    used = np.unique(quads)
    return np.transpose(np.unravel_index(used, lattice.shape)), np.searchsorted(used, quads)


_cells, QUADS = _box()
_on_spine = _cells[:, 1].clip(CAP, LONG - CAP)
_cube = np.c_[2 * _cells[:, 0] / WIDE - 1, (_cells[:, 1] - _on_spine) / CAP, 2 * _cells[:, 2] / THICK - 1]

STATION = (_on_spine - CAP) / (LONG - 2 * CAP)
"""Each vertex's place on the spine, from 0 near the tip to 1 at the root."""
DIRECTION = unit(_cube * [1, 1, 0.75])
"""The way from there to the vertex: to the person's left, back along the spine, and towards the dorsum."""


def _chart() -> Array:
    from_pole = np.arccos(np.abs(DIRECTION[:, 2:]))
    outward = unit(DIRECTION[:, :2]) * (from_pole / np.pi + np.sin(from_pole) / 2)
    return outward + np.outer(STATION - 0.5, [0, SPINE_LENGTH])


CHART = _chart()
"""Each vertex's place in its island: to the left and backwards. The tongue's margin is 1 from the spine."""

_is_under = (DIRECTION[QUADS, 2].sum(axis=1) < 0).astype(int)
UV = MIDDLES[_is_under, None] + CHART[QUADS] * (SCALE * np.array([[1, 1], [-1, 1]]))[_is_under, None]


def tongue_mesh(vertices: Array) -> Mesh:
    return Mesh(vertices, QUADS, UV)
