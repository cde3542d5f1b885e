"""The gum template at rest: a toothless ridge swept along one person's arch, as an upper row with roots towards +Z."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.laplacian import harmonic
from ..model import gum_template as gum
from ..model.gum_template import ACROSS, ALONG, INNER, LENGTH, OUTER, WALL
from ..model.numbers import Row

CLIMB = np.array(
    [0, 0.04, 0.085, 0.135, 0.195, 0.265, 0.34, 0.425, 0.515, 0.605, 0.695, 0.78, 0.855, 0.915, 0.96, 0.99, 1]
)
BULGE_MM = np.array([0, 0.25, 0.47, 0.65, 0.8, 0.9, 0.92, 0.86, 0.72, 0.55, 0.42, 0.36, 0.32, 0.2, -0.05, -0.5, -1.2])
"""Each ring of the wall is this fraction of the way to the lid, and stands out this far over the bone."""

TAPER = 0.42
"""The crest loses this share of its width by the lid, as the walls close in on the roots like the bone."""

VAULT_MM = (9.5, 13.5)
"""The palate is this high over the gum line where the slope behind the incisors ends, and between the molars."""
SLOPE_MM = 15.0
"""That slope reaches this far back from the incisors."""

PAD_MM = 5.5
"""A pad of gum of this length lies behind the last molar."""

EMINENCE_MM = np.array([0.4, 0.2, 0.9, 0.45, 0.35, 0.5, 0.25])
"""The outer wall rises this far over each root, from the midline back. The canine's is the boldest."""

FULLNESS_MM = 0.25
"""Smoothing a border draws it in between the teeth; the wall itself is flush with their faces."""

CREST_DOME_MM = 1.7
SMOOTHING_COLUMNS = 7.0
"""Smoothing over half a tooth's width removes the scallop from a curve along the arch."""


def along_arch(curve: Array) -> Array:
    """Return a curve (LENGTH + 1, d) without the ripple of single teeth, and with its ends in place."""
    reach = int(4 * SMOOTHING_COLUMNS)
    padded = np.pad(curve, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, SMOOTHING_COLUMNS, axis=0)[reach:-reach]


def swept_ridge(row: Row, outer: Array, inner: Array, tips: Array) -> Array:
    """Return the template's vertices from three curves (LENGTH + 1, 3): the crest's borders and the lid's middle."""
    vertices = np.zeros((gum.GUMS[row].vertex_count, 3))
    middle = (outer + inner) / 2
    heading = unit(np.gradient(middle, axis=0) * [1, 1, 0])
    outward = np.cross(heading, [0, 0, 1])
    outer = outer + FULLNESS_MM * outward
    _lay_crest(vertices, outer, inner)
    lean = (tips - middle) * [1, 1, 0]

    def wall(foot: Array, side: int) -> Array:
        top = along_arch(foot + lean + TAPER * (middle - foot))
        rise = np.c_[top[:, :2], tips[:, 2]] - foot
        return foot + CLIMB[:, None, None] ** [1.5, 1.5, 1] * rise + side * BULGE_MM[:, None, None] * outward

    walls = wall(outer, 1), _palate(inner, tips[:, 2].min()) if row == "upper" else wall(inner, -1)
    rings = np.zeros((*WALL.shape, 3))
    pad = PAD_MM * (1 - np.exp(-CLIMB / 0.09)) * (1 - 0.6 * CLIMB**3) + np.minimum(BULGE_MM, 0)
    near_end = smoothstep(np.abs(np.arange(LENGTH + 1) - LENGTH / 2), LENGTH / 2 - ALONG, LENGTH / 2 + 3)
    back = pad[:, None, None] * [0, 1, 0]
    rings[:, OUTER], rings[:, INNER] = (side + 0.5 * back * near_end[:, None] for side in walls)
    rings[:, OUTER] += _eminences()[..., None] * outward
    across = np.linspace(0, 1, ACROSS + 1)[1:-1, None]
    for start, end in ((OUTER[0], INNER[0]), (INNER[-1], OUTER[-1])):
        chord = rings[:, [start]] * (1 - across) + rings[:, [end]] * across
        dome = CREST_DOME_MM * np.exp(-CLIMB / 0.09)[:, None, None] * [0, 0, -1]
        rings[:, start + 1 : start + ACROSS] = chord + (0.55 * back + dome) * 4 * across * (1 - across)
    vertices[WALL[1:]] = rings[1:]
    return harmonic(gum.GUMS[row].quads, vertices, np.arange(WALL.max() + 1, len(vertices)))


def _eminences() -> Array:
    """Return heights (ring, column) that make a ridge over each root, and a shallow groove between neighbours."""
    column = np.arange(LENGTH + 1) + 1
    height = np.r_[EMINENCE_MM[::-1], EMINENCE_MM][column // gum.PITCH]
    ridges = gaussian_filter1d(height * np.sin(np.pi * column / gum.PITCH) ** 2 - 0.6 * height, 1.5)
    return np.outer(smoothstep(CLIMB, 0, 0.35) * smoothstep(CLIMB, 1, 0.55), ridges)


def _lay_crest(vertices: Array, outer: Array, inner: Array) -> None:
    place = gum.LAYOUT[: WALL[1, 0]]
    along, across = place[:, 0], place[:, 1:] / ACROSS
    start, end = (np.transpose([np.interp(along, np.arange(LENGTH + 1), x) for x in c.T]) for c in (outer, inner))
    vertices[: len(place)] = start + (end - start) * across - 4 * across * (1 - across) * [0, 0, CREST_DOME_MM]


def _palate(foot: Array, lid_z: float) -> Array:
    """Return rings from the inner border to the midline: a slope behind the incisors, and a vault between molars."""
    column = np.arange(LENGTH + 1) - LENGTH // 2
    back = np.abs(column) / (LENGTH // 2)
    midline = (foot + foot[::-1]) / 2
    front = midline[LENGTH // 2, 1] + SLOPE_MM
    progress = 0.35 * back + 0.65 * back**2
    height = VAULT_MM[0] + (VAULT_MM[1] - VAULT_MM[0]) * np.sin(np.minimum(progress / 0.6, 1.3) * np.pi / 2)
    raphe = np.c_[
        np.interp(progress, [0, 1], midline[[LENGTH // 2, 0], 0]) + 0.9 * np.tanh(column / 6),
        front + (midline[0, 1] - front) * progress,
        np.minimum(midline[:, 2].mean() + height, lid_z - 1),
    ]
    way = np.linspace(0, 1, len(CLIMB))[:, None] ** 1.2
    vaulted = 0.1 + 0.65 * smoothstep(back, 0.1, 0.7)
    inward = way + vaulted * (1 - np.cos(way * np.pi / 2) - way)
    upward = way + vaulted * (np.sin(way * np.pi / 2) - way) + 0.6 * (1 - vaulted) * way * (1 - way) * (2 * way - 0.6)
    return foot + (raphe - foot) * np.stack([inward, inward, upward], axis=-1)
