"""The tongue's maps: a coated dorsum with its four kinds of papillae, and a smooth underside with its veins."""

import cv2
import numpy as np

from ...geometry.arrays import Array, smoothstep
from ...model.tongue_template import MIDDLES, SCALE, SPINE_LENGTH
from ..pattern import log_colour
from ..texels import enlarged
from ..textures import Maps
from .colours import SoftColours
from .strokes import GRID, bumps, finished_maps, lines, noise, vessels

PER_MM = 0.0105
"""A millimetre of the tongue is about this share of the atlas."""
_PLAIN = log_colour(194, 110, 112)
COATED, MARGIN, UNDERSIDE = (log_colour(*rgb) - _PLAIN for rgb in ((208, 150, 150), (194, 98, 102), (178, 92, 100)))
KERATIN, FUNGIFORM, CREASE, VEIN = (
    log_colour(*rgb) - _PLAIN for rgb in ((222, 160, 162), (190, 80, 86), (160, 74, 82), (112, 74, 112))
)
"""Each is a change of log colour from the tongue's own."""

FILIFORM_MM = 0.48
"""Filiform papillae are this far apart."""
FUNGIFORM_COUNT, FUNGIFORM_MM = 420, 0.55
VALLATE_COUNT, VALLATE_MM = 9, 2.3
TERMINAL = 0.95
"""The V of the vallate papillae has its point this far back in the chart. Behind it lies the lingual tonsil."""
HEIGHTS_MM = {"filiform": 0.022, "fungiform": 0.07, "crease": -0.22, "vein": 0.3}


def tongue_maps(colours: SoftColours, size: int, deep: bool) -> Maps:
    u, v = np.meshgrid(*[(np.arange(GRID, dtype=np.float32) + 0.5) / GRID] * 2)
    x, y = (u % 0.5 - 0.25) / float(SCALE[0]), (0.5 - v) / float(SCALE[1])
    out = np.hypot(x, np.maximum(np.abs(y) - SPINE_LENGTH / 2, 0))
    clouds, specks = noise(22, GRID, 1), noise(70, GRID, 2)
    inside = smoothstep(out + 0.02 * specks, 1.0, 0.72)
    dorsum, under = inside * (u < 0.5), inside * (u > 0.5)
    tonsil = dorsum * smoothstep(y + 0.7 * np.abs(x), TERMINAL + 0.1, TERMINAL + 0.3)
    furred = (dorsum - tonsil) * (0.45 + 0.55 * smoothstep(y, -2.3, -1.2))
    coat = furred * smoothstep(out + 0.06 * clouds, 0.9, 0.25) * smoothstep(y + 0.2 * clouds, -2.4, -0.2)
    coat *= colours.coating * (1 + 0.12 * clouds + 0.12 * specks)
    mottle = (0.04 * clouds + 0.025 * specks)[..., None] * np.array([0.6, 1.2, 1.1])
    colour = (
        colours.tongue
        + mottle
        + np.dstack([0.5 * coat, 1 - inside, under + 0.6 * tonsil]) @ [COATED, MARGIN, UNDERSIDE]
    )

    fungiform = lines(_fungiform(), FUNGIFORM_MM * PER_MM, size)
    filiform = bumps(FILIFORM_MM * PER_MM, size, 3) * (1 - fungiform)
    tips = filiform * enlarged((0.03 + 0.13 * furred + 0.2 * coat) * (1 + 0.3 * specks), size)
    crease = lines(_creases(), 0.45 * PER_MM, size) * enlarged(inside * (0.6 + 0.22 * specks).clip(0), size)
    trunks, twigs = _veins()
    vein = enlarged(lines(trunks, 2.0 * PER_MM, GRID) * (0.36 + 0.1 * clouds), size)
    twig = lines(twigs, 0.25 * PER_MM, size) * enlarged(0.14 * under, size)
    lumps = 0.08 * clouds + specks * (0.012 + 0.16 * tonsil + 0.012 * furred)
    relief = enlarged(lumps, size, cv2.INTER_CUBIC) + filiform * enlarged(
        HEIGHTS_MM["filiform"] * (furred + 0.12), size
    )
    relief += HEIGHTS_MM["fungiform"] * fungiform + HEIGHTS_MM["crease"] * crease + HEIGHTS_MM["vein"] * vein
    marks = [(tips, KERATIN), (fungiform, 0.35 * FUNGIFORM), (crease, 0.6 * CREASE), (vein + twig, VEIN)]
    return finished_maps(colour, marks, relief * PER_MM, 0.2 + 0.08 * furred + 0.14 * coat + 0.02 * specks, deep)


def _in_atlas(chart: Array, island: int = 0) -> Array:
    return MIDDLES[island] + chart * SCALE


def _fungiform() -> list[Array]:
    """Return dots, which crowd towards the tip and the margins."""
    rng = np.random.default_rng(4)
    x = np.sin(rng.uniform(-1.3, 1.3, FUNGIFORM_COUNT)) * 0.92
    y = -2.42 + 3.0 * rng.random(FUNGIFORM_COUNT) ** 1.5
    places = np.c_[x, y][np.hypot(x, np.minimum(y + SPINE_LENGTH / 2, 0)) < 0.93]
    return list(_in_atlas(np.stack([places, places + rng.normal(0, 0.004, places.shape)], axis=1)))


def _creases() -> list[Array]:
    """Return the median sulcus with its side fissures, the vallate papillae's moats, and the foliate folds."""
    rng = np.random.default_rng(5)
    y = np.linspace(-1.75, 0.5, 40)
    median = np.c_[0.012 * np.sin(9 * y) + rng.normal(0, 0.005, len(y)), y]
    paths = [median[:9], median[10:]]
    paths += vessels(median[[5, 11, 14, 19, 25]], np.array([-0.7, 3.8, -0.5, 3.7, -0.6]), 0.14, 6)[:5]
    turn = np.linspace(0, 2 * np.pi, 14)
    ring = np.c_[np.cos(turn), np.sin(turn)] * VALLATE_MM / 2 * PER_MM / SCALE
    paths += [ring + np.array([x, TERMINAL - 0.7 * abs(x)]) for x in np.linspace(-0.56, 0.56, VALLATE_COUNT)]
    paths += [np.array([[0.8 * side, y], [0.98 * side, y - 0.03]]) for side in (-1, 1) for y in np.arange(0, 0.5, 0.09)]
    return [_in_atlas(path) for path in paths]


def _veins() -> tuple[list[Array], list[Array]]:
    """Return the two deep lingual veins, which flank the frenulum, and the small vessels that join them."""
    y = np.linspace(-2.0, 0.6, 24)
    trunks = [np.c_[side * (0.14 + 0.26 * smoothstep(y, -2.3, 0)) + 0.02 * np.sin(8 * y + side), y] for side in (-1, 1)]
    twigs = vessels(np.vstack(trunks), np.repeat([np.pi + 0.5, -0.5], len(y)), 0.45, 7)
    return [_in_atlas(path, 1) for path in trunks], [_in_atlas(path, 1) for path in twigs]
