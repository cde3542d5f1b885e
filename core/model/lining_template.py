"""The all-quad topology of the lining: one bag, which is open only at the lips and whose faces look into the mouth.

It meets each gum along a seam. Past the seams it goes on inside the gums, round the root tips, so that it has no hole.
"""

import numpy as np

from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from .patches import Patch, Sewing
from .template import grid_quads

ALONG, END, PALATE = 80, 4, 10
"""Quads along an arch, across the pad at each of its ends, and along half of the hard palate's back edge."""
HIGH, ROLL = 20, 4
"""Quads from the upper fornix to the lower, and those of them in which a vestibule rolls over into the lip."""
CORNER = 24
"""Quads from the end of an arch to the lips' opening."""
ACROSS = 20
"""Quads across the floor."""
DEEP = 24
"""Quads from the back of the arches to the back of the throat."""

_sewing = Sewing()
CHEEKS = _sewing.grid(ALONG + 1, HIGH + 1)
"""The cheeks and vestibules, from the person's right to their left and downwards. The lips' opening is cut from it."""
FLOOR = _sewing.grid(ACROSS + 1, (ALONG - ACROSS) // 2 + 1)
"""The floor, from the person's right to their left and backwards."""
FLOOR_RIM = np.r_[FLOOR[0, :0:-1], FLOOR[:, 0], FLOOR[-1, 1:]]

_upper_back, _lower_ends = _sewing.grid(2 * (END + PALATE) - 1), _sewing.grid(2, END - 1)
UPPER_SEAM = np.r_[CHEEKS[::-1, 0], _upper_back]
LOWER_SEAM = np.r_[CHEEKS[::-1, -1], _lower_ends[0], FLOOR_RIM, _lower_ends[1]]
"""Each seam is a loop that runs as the rings of a gum's wall do."""

_right = np.r_[FLOOR[ACROSS // 2 :: -1, -1], _lower_ends[0, ::-1], CHEEKS[0, ::-1]]
_left = np.r_[CHEEKS[-1], _lower_ends[1, ::-1], FLOOR[: ACROSS // 2 : -1, -1]]
THROAT = _sewing.tube(np.r_[_right, _upper_back, _left], DEEP)
"""The soft palate, the arches and the throat by (place, ring). Places run from the floor up the person's right."""
TOP = len(THROAT) // 2
BACK = _sewing.cap(THROAT, ACROSS, -ACROSS // 2)

UVULA_BASE = np.s_[TOP - 2 : TOP + 3, 13:17]
"""The part of the throat's grid from which the uvula hangs."""
_base = THROAT[UVULA_BASE]
UVULA = _sewing.tube(np.r_[_base[:-1, 0], _base[-1, :-1], _base[:0:-1, -1], _base[0, :0:-1]], 6)
UVULA_TIP = _sewing.cap(UVULA, 4)

UPPER_BURIED, LOWER_BURIED = _sewing.tube(UPPER_SEAM[::-1], 2), _sewing.tube(LOWER_SEAM, 2)
_upper_lid = _sewing.cap(UPPER_BURIED, END, END + PALATE - 1 - END // 2)
_lower_lid = _sewing.cap(LOWER_BURIED, END, ALONG)

CAPS = BACK, UVULA_TIP, _upper_lid, _lower_lid
PATCHES = (
    Patch(CHEEKS, (0.01, 0.7, 0.99, 0.99)),
    Patch(FLOOR, (0.01, 0.01, 0.37, 0.33)),
    Patch(THROAT[::-1], (0.01, 0.35, 0.99, 0.68)),
    Patch(BACK[::-1], (0.39, 0.01, 0.59, 0.33)),
    Patch(UVULA[::-1], (0.61, 0.21, 0.79, 0.33)),
    Patch(UVULA_TIP[::-1], (0.81, 0.29, 0.85, 0.33)),
    Patch(UPPER_BURIED[::-1], (0.61, 0.16, 0.99, 0.19)),
    Patch(LOWER_BURIED[::-1], (0.61, 0.11, 0.99, 0.14)),
    Patch(_upper_lid[::-1], (0.61, 0.01, 0.79, 0.09)),
    Patch(_lower_lid[::-1], (0.81, 0.01, 0.99, 0.09)),
)
GRID_VERTEX_COUNT = _sewing.count

_quads = np.vstack([grid_quads(patch.grid) for patch in PATCHES])
_opening = CHEEKS[CORNER + 1 : -CORNER - 1, ROLL + 1 : -ROLL - 1]
_is_kept = ~np.isin(_quads, np.r_[_opening.ravel(), _base[1:-1, 1:-1].ravel()]).any(axis=1)
KEPT = np.unique(_quads[_is_kept])
"""The grids' vertices that the mesh has, in its order. It lacks those in the lips' opening and under the uvula."""
QUADS = np.searchsorted(KEPT, _quads[_is_kept])
UV = np.vstack([patch.uv for patch in PATCHES])[_is_kept]

BURIED = slice(-sum(len(patch.uv) for patch in PATCHES[-4:]), None)
"""The quads that lie inside the gums."""
IS_CHEEK = np.isin(KEPT, CHEEKS[1:-1])
"""Whether each of the mesh's vertices is of a cheek or a vestibule."""
SEAMS = {"upper": np.searchsorted(KEPT, UPPER_SEAM), "lower": np.searchsorted(KEPT, LOWER_SEAM)}
"""The mesh's vertices at which it leaves each gum."""


def lining_mesh(grid_vertices: Array) -> Mesh:
    return Mesh(grid_vertices[KEPT], QUADS, UV)
