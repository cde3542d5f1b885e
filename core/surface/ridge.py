"""The gum template at rest: a toothless ridge swept along one person's arch, as an upper row with roots towards +Z."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..geometry.arrays import Array, smoothstep, unit
from ..geometry.laplacian import harmonic
from ..model import gum_template as gum
from ..model.gum_template import ACROSS, ALONG, FORNIX, INNER, LENGTH, OUTER, WALL, WALL_RINGS
from ..model.numbers import Row

CLIMB = np.array([0, 0.055, 0.12, 0.195, 0.285, 0.39, 0.51, 0.645, 0.785, 0.91, 1, 1, 1, 1, 1, 1, 1])
BURIED = np.r_[np.zeros(FORNIX), 0, 0.14, 0.38, 0.62, 0.82, 0.95, 1]
"""Each ring of the wall is this share of the way from the crest to the fornix, and from there to the lid."""
ROLL_MM = np.r_[np.zeros(FORNIX - 3), 0.02, 0.15, 0.55, np.full(WALL_RINGS - FORNIX + 1, 1.3)]
"""Each ring stands out this far, as the wall turns onto the cheek or the floor of the mouth."""


@dataclass(frozen=True)
class Profile:
    """A wall's section at the incisors, the canine, the second premolar and the second molar.

    It swells by `shoulder_mm` over the edge of the bone, and then draws away from the roots by `spread` mm per mm.
    Both follow the medians of 18 people's intra-oral scans. `depth_mm` is the fornix's, after published means.
    """

    shoulder_mm: tuple[float, ...]
    spread: tuple[float, ...]
    depth_mm: tuple[float, ...]


STATIONS = (0.5, 2.5, 4.5, 6.5)
"""Those four places are this many teeth from the midline."""
OUTER_WALLS: dict[Row, Profile] = {
    "upper": Profile((0.4, 0.3, 0.5, 0.5), (-0.4, -0.3, 0.2, 0.25), (10.2, 10.2, 8.7, 7.7)),
    "lower": Profile((0.7, 0.6, 0.8, 1.2), (-0.26, -0.24, -0.08, 0.05), (8.2, 8.2, 7.7, 6.7)),
}
LINGUAL_WALL = Profile((1.2, 1.4, 0.5, 0.0), (0.08, 0.15, 0.08, -0.05), (8.2, 8.7, 9.7, 10.2))
SHOULDER_DEPTH_MM = 1.5

TAPER = 0.6
"""The crest loses this share of its width by the lid, as the walls close in on the roots."""
LEAST_BURIED_MM = 3.0
"""The wall has this much height past the fornix in which to close."""

VAULT_MM = (9.5, 13.5)
"""The palate is this high over the gum line where the slope behind the incisors ends, and between the molars."""
SLOPE_MM = 15.0
"""That slope reaches this far back from the incisors."""

PALATE_SHELF_MM = 2.2
"""The palate's gum is thick, and stands out this far from the teeth before it climbs."""

FRENUM_MM: dict[Row, float] = {"upper": 2.6, "lower": 1.2}
"""The frenum stands out from the wall by about this much at the fornix."""

PAD_MM = 5.5
"""A pad of gum of this length lies behind the last molar."""

EMINENCE_MM = np.array([0.6, 0.45, 1.0, 0.5, 0.35, 0.35, 0.15])
"""The outer wall rises this far over each root, from the midline back. The canine's is the boldest."""

FROM_MIDLINE = np.arange(LENGTH + 1) - LENGTH // 2
NEAR_END = smoothstep(np.abs(FROM_MIDLINE), LENGTH / 2 - ALONG, LENGTH / 2 + 3)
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
    _lay_crest(vertices, outer, inner)
    walls = (
        _wall(OUTER_WALLS[row], outer, middle, tips, outward),
        _palate(inner, tips[:, 2].min()) if row == "upper" else _wall(LINGUAL_WALL, inner, middle, tips, -outward),
    )
    rings = np.zeros((*WALL.shape, 3))
    pad = PAD_MM * (1 - np.exp(-CLIMB / 0.13)) * (1 - 0.7 * BURIED**2)
    back = pad[:, None, None] * [0, 1, 0]
    rings[:, OUTER], rings[:, INNER] = (side + 0.5 * back * NEAR_END[:, None] for side in walls)
    rings[:, OUTER] += _eminences()[..., None] * outward
    across = np.linspace(0, 1, ACROSS + 1)[1:-1, None]
    for start, end in ((OUTER[0], INNER[0]), (INNER[-1], OUTER[-1])):
        chord = rings[:, [start]] * (1 - across) + rings[:, [end]] * across
        dome = CREST_DOME_MM * np.exp(-CLIMB / 0.13)[:, None, None] * [0, 0, -1]
        rings[:, start + 1 : start + ACROSS] = chord + (0.55 * back + dome) * 4 * across * (1 - across)
    vertices[WALL[1:]] = rings[1:]
    return harmonic(gum.GUMS[row].quads, vertices, np.arange(WALL.max() + 1, len(vertices)))


def _wall(profile: Profile, foot: Array, middle: Array, tips: Array, outward: Array) -> Array:
    """Return rings (ring, column, 3) that follow the lean of the roots to the fornix, and then close over them."""
    shoulder, spread, depth = (
        gaussian_filter1d(np.interp(np.abs(FROM_MIDLINE) / gum.PITCH, STATIONS, values), SMOOTHING_COLUMNS)
        for values in (profile.shoulder_mm, profile.spread, profile.depth_mm)
    )
    depth += gaussian_filter1d(foot[:, 2], gum.PITCH, mode="nearest") - foot[:, 2]
    height = np.maximum(tips[:, 2] - foot[:, 2], depth + LEAST_BURIED_MM)
    lean, climbed = (tips - middle) * [1, 1, 0], np.outer(CLIMB, depth)
    proud = shoulder * (1 - np.exp(-climbed / SHOULDER_DEPTH_MM)) + spread * climbed
    proud += np.outer(ROLL_MM, 1 - NEAR_END)
    rings = foot + (climbed / height)[..., None] * lean + proud[..., None] * outward
    rings += BURIED[:, None, None] ** 1.6 * (along_arch(foot + lean + TAPER * (middle - foot)) - rings)
    rings[..., 2] = foot[:, 2] + climbed + np.outer(BURIED, height - depth)
    return rings


def _eminences() -> Array:
    """Return heights (ring, column) that make a ridge over each root, and a shallow groove between neighbours."""
    column = np.arange(LENGTH + 1) + 1
    height = np.r_[EMINENCE_MM[::-1], EMINENCE_MM][column // gum.PITCH]
    ridges = gaussian_filter1d(height * np.sin(np.pi * column / gum.PITCH) ** 2 - 0.7 * height, 1.5)
    return np.outer(smoothstep(CLIMB, -0.05, 0.35) * smoothstep(CLIMB, 1.05, 0.55), ridges)


def with_frenum(row: Row, vertices: Array) -> Array:
    """Return a gum with the fold that ties it to the lip: a thread near the papilla, which fans out to the fornix."""
    way = smoothstep(CLIMB, 0.2, 1.25)[:, None] * (1 - BURIED[:, None]) ** 3
    fold = FRENUM_MM[row] * way * np.exp(-((FROM_MIDLINE / (0.8 + 2 * way**2)) ** 2))
    folded = vertices.copy()
    folded[WALL[:, OUTER], 1] -= fold
    return folded


def _lay_crest(vertices: Array, outer: Array, inner: Array) -> None:
    place = gum.LAYOUT[: WALL[1, 0]]
    along, across = place[:, 0], place[:, 1:] / ACROSS
    start, end = (np.transpose([np.interp(along, np.arange(LENGTH + 1), x) for x in c.T]) for c in (outer, inner))
    vertices[: len(place)] = start + (end - start) * across - 4 * across * (1 - across) * [0, 0, CREST_DOME_MM]


def _palate(foot: Array, lid_z: float) -> Array:
    """Return rings from the inner border to the midline: a slope behind the incisors, and a vault between molars."""
    back = np.abs(FROM_MIDLINE) / (LENGTH // 2)
    midline = (foot + foot[::-1]) / 2
    front = midline[LENGTH // 2, 1] + SLOPE_MM
    progress = 0.35 * back + 0.65 * back**2
    height = VAULT_MM[0] + (VAULT_MM[1] - VAULT_MM[0]) * np.sin(np.minimum(progress / 0.6, 1.3) * np.pi / 2)
    raphe = np.c_[
        np.interp(progress, [0, 1], midline[[LENGTH // 2, 0], 0]) + 0.9 * np.tanh(FROM_MIDLINE / 6),
        front + (midline[0, 1] - front) * progress,
        np.minimum(midline[:, 2].mean() + height, lid_z - 1),
    ]
    way = np.linspace(0, 1, len(CLIMB))[:, None] ** 1.2
    vaulted = 0.1 + 0.55 * smoothstep(back, 0.1, 0.7)
    inward = way + vaulted * (1 - np.cos(way * np.pi / 2) - way)
    upward = way + vaulted * (np.sin(way * np.pi / 2) - way) + 0.6 * (1 - vaulted) * way * (1 - way) * (2 * way - 0.6)
    shelf = PALATE_SHELF_MM * (1 - np.exp(-way / 0.08)) * (1 - way) ** 1.5 * unit((raphe - foot) * [1, 1, 0]).T[:, None]
    return foot + (raphe - foot) * np.stack([inward, inward, upward], axis=-1) + np.moveaxis(shelf, 0, -1)
