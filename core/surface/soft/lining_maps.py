"""The lining's maps: wet mucosa with its vessels, which takes on the gum's colour where the two meet."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, smoothstep
from ...geometry.mesh import Mesh
from ...model import lining_template as lining
from ...model.numbers import ROWS
from ..pattern import log_colour
from ..texels import enlarged, to_pixels
from ..textures import Maps
from .colours import SoftColours
from .lining import throat_angles
from .strokes import GRID, finished_maps, lines, noise, vessels

PER_MM = 0.007
"""A millimetre of the lining is about this share of the atlas."""
_PLAIN = log_colour(184, 94, 94)
PALE, SOFT_PALATE, ARCH, PHARYNX, VENOUS, ARTERIOLE = (
    log_colour(*rgb) - _PLAIN
    for rgb in ((204, 130, 128), (200, 116, 108), (180, 76, 82), (140, 62, 60), (134, 82, 108), (160, 54, 66))
)
"""Each is a change of log colour from the lining's own."""
BLEND_MM = (0.8, 7.0)
"""Over this range of distances from a seam, the gum's colour gives way to the lining's."""
GUTTER_PX = 2
VESSEL_COUNT = 260


def lining_maps(mesh: Mesh, colours: SoftColours, size: int, deep: bool) -> Maps:
    colour, vascular, lumpy = _regions()
    colour += colours.lining
    seams = np.concatenate([lining.SEAMS[row] for row in ROWS])
    distance, nearest = cKDTree(mesh.vertices[seams]).query(mesh.vertices, 4)
    of_gum = np.vstack([colours.seams[row] for row in ROWS])[nearest].mean(axis=1)
    colour[lining.KEPT] += smoothstep(distance[:, :1], *BLEND_MM[::-1]) * (of_gum - colour[lining.KEPT])
    *channels, vascular, lumpy = cv2.split(_unwrapped(np.c_[colour, vascular, lumpy]))
    clouds, specks = noise(30, GRID, 11), noise(110, GRID, 12)
    colour = np.dstack(channels) + (0.06 * clouds + 0.035 * specks)[..., None] * np.array([0.55, 1.25, 1.1])

    rng = np.random.default_rng(13)
    paths = vessels(rng.random((VESSEL_COUNT, 2)), rng.uniform(0, 2 * np.pi, VESSEL_COUNT), 11 * PER_MM, 14)
    arterioles = lines(paths, 0.14 * PER_MM, size) * enlarged(vascular * (0.4 + 0.18 * clouds).clip(0), size)
    veins = enlarged(lines(paths[: VESSEL_COUNT // 3], 0.8 * PER_MM, GRID) * 0.3 * vascular, size)
    relief = enlarged(0.16 * clouds + specks * (0.035 + 0.05 * lumpy), size, cv2.INTER_CUBIC) + 0.25 * veins
    relief += 0.006 * noise(400, size, 15)
    marks = [(arterioles, ARTERIOLE), (veins, VENOUS)]
    return finished_maps(colour, marks, relief * PER_MM, 0.3 + 0.025 * specks + 0.2 * lumpy, deep)


def _regions() -> tuple[Array, Array, Array]:
    """Return for each vertex of the grids its change of log colour, how plainly vessels show, and how lumpy it is."""
    colour = np.zeros((lining.GRID_VERTEX_COUNT, 3))
    vascular, lumpy = np.full(len(colour), 0.7), np.zeros(len(colour))

    from_bite = np.abs(np.linspace(-1, 1, lining.HIGH + 1))
    linea_alba = 0.25 * smoothstep(from_bite, 0.7, 0) + 0.3 * smoothstep(from_bite, 0.12, 0)
    colour[lining.CHEEKS] = linea_alba[:, None] * PALE
    vascular[lining.CHEEKS] = 0.25 + 0.75 * smoothstep(from_bite, 0.3, 0.8)

    aside, back = np.meshgrid(*map(np.linspace, (-1, 0), (1, 1), lining.FLOOR.shape), indexing="ij")
    folds = np.maximum(np.exp(-(((np.abs(aside) - 0.68) / 0.14) ** 2)), np.exp(-((aside / 0.07) ** 2))) * (1 - back)
    hollows = np.exp(-(((np.abs(aside) - 0.3) / 0.18) ** 2)) * smoothstep(back, 0.05, 0.3)
    colour[lining.FLOOR] = 0.6 * folds[..., None] * PALE + 0.5 * hollows[..., None] * VENOUS
    vascular[lining.FLOOR], lumpy[lining.FLOOR] = 1.2, folds

    angle, ring = np.meshgrid(np.abs(throat_angles()), np.arange(lining.DEEP + 1), indexing="ij")
    roof, deep = smoothstep(angle, 1.0, 0.4), smoothstep(ring, 15, 20)
    arches = np.exp(-(((ring - 9) / 1.6) ** 2)) * (1 - roof) + np.exp(-(((ring - 15) / 2.2) ** 2))
    tonsils = np.exp(-(((ring - 12) / 1.8) ** 2)) * smoothstep(angle, 0.7, 1.1)
    amounts = [roof * smoothstep(ring, 14, 7), 0.8 * arches, deep, 0.3 * np.exp(-((angle / 0.05) ** 2)) * (ring < 13)]
    colour[lining.THROAT[:, 1:]] = (np.dstack(amounts) @ [SOFT_PALATE, ARCH, PHARYNX, PALE])[:, 1:]
    vascular[lining.THROAT[:, 1:]], lumpy[lining.THROAT] = 1.1, tonsils + 0.7 * deep
    colour[lining.BACK], lumpy[lining.BACK] = PHARYNX, 0.7
    colour[lining.UVULA[:, 1:]] = colour[lining.UVULA_TIP] = 0.5 * ARCH
    return colour, vascular, lumpy


def _unwrapped(values: Array) -> Array:
    """Return a picture (GRID, GRID, d) of values per vertex of the grids. Each patch runs on into its gutter."""
    picture = np.empty((GRID, GRID, values.shape[1]), np.float32)
    picture[:] = values.mean(axis=0)
    for patch in lining.PATCHES:
        (left, bottom), (right, top) = to_pixels(np.reshape(patch.box, (2, 2)), GRID)
        x, y = (
            np.arange(round(a) - GUTTER_PX, round(b) + GUTTER_PX + 1).clip(0, GRID - 1)
            for a, b in ((left, right), (top, bottom))
        )
        rows, columns = np.subtract(patch.grid.shape, 1)
        at = np.meshgrid(
            np.interp(y, [top, bottom], [columns, 0]), np.interp(x, [left, right], [0, rows]), indexing="ij"
        )
        source = values[patch.grid].astype(np.float32)
        picture[np.ix_(y, x)] = cv2.remap(source, np.dstack(at).astype(np.float32), np.array([]), cv2.INTER_LINEAR)
    return picture
