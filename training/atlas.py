"""Lay out the texture atlases of the mean teeth and gums: `python -m training.atlas`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from cuspid.geometry.arrays import Array, dot, unit
from cuspid.geometry.laplacian import averaging
from cuspid.geometry.mesh import triangulate
from cuspid.model import gum_template as gum
from cuspid.model import template
from cuspid.model.numbers import ROWS, WISDOM_TEETH, Row, place_of, row_of, template_of
from cuspid.model.prior import load_prior
from cuspid.model.uv import STEPS
from cuspid.surface.gums import gum_vertices

ASSET = Path(__file__).parents[1] / "core" / "assets" / "uv.npz"

CROWN_DENSITY = {"upper": (1, 1, 0.9, 0.72, 0.65, 0.56, 0.5), "lower": (0.8, 0.8, 0.75, 0.65, 0.6, 0.56, 0.5)}
"""These are texels per mm by place, relative to the upper incisors, which a camera sees best."""
HIDDEN_DENSITY = 0.16
"""Roots and the gums' lids get this density."""
FLOOR_DENSITY = 0.55
GUM_FALLOFF_PER_MM = 0.011
"""Gums are flattened in perspective, which gives the front half as many texels per mm again as the back."""
ROOT_ROUNDING = 10

CELLS = 512
GUTTER_CELLS = 2
"""Islands are packed on a grid, and this far apart: 8 texels or more at 2K."""
EMPTY = np.zeros((0, 4, 2))


@dataclass(frozen=True, eq=False)
class Island:
    """The quads `chosen` of the mesh `name`, and their corners (m, 4) as complex numbers."""

    name: int | Row
    chosen: Array
    corners: Array


def flatten(vertices: Array, quads: Array, sides: Array | int = 0) -> Array:
    """Flatten a disc as rigidly as possible, to mm per corner. Corners of a vertex with unlike `sides` part."""
    wedges, local = np.unique(2 * quads + sides, return_inverse=True)
    local = local.reshape(quads.shape)
    triangles = np.vstack([triangulate(local), triangulate(np.roll(local, 1, axis=1))])
    edges = vertices[wedges // 2][triangles]
    edges = np.roll(edges, 1, axis=1) - np.roll(edges, -1, axis=1)
    normal = np.cross(edges[:, 0], edges[:, 1])
    x = unit(edges[:, 0])
    flat = dot(edges, x[:, None]) + 1j * dot(edges, np.cross(unit(normal), x)[:, None])
    area = np.linalg.norm(normal, axis=1) / 2
    at = np.arange(len(triangles)).repeat(3), triangles.ravel()
    shear = sparse.csc_array(((1j * flat / (4 * area[:, None])).ravel(), at))[:, 1:]
    turn = shear.conj()

    weight = area.copy()
    target = np.ones(len(area), complex)
    for round_ in range(25):
        energy = shear.conj().T @ sparse.diags_array(weight) @ shear
        if round_ == 0:
            # The most conformal map is this energy's lowest mode; a little stretch energy keeps it regular.
            stretch = turn.conj().T @ sparse.diags_array(weight) @ turn
            solve = splu((energy + 1e-6 * stretch).tocsc()).solve
            points = solve(turn.conj().T @ (weight * target))
            for _ in range(3):
                points = solve(turn.conj().T @ (weight * _direction(turn @ points)))
        solve = splu((energy + turn.conj().T @ sparse.diags_array(weight) @ turn).tocsc()).solve
        for _ in range(6):
            points = solve(turn.conj().T @ (weight * _direction(turn @ points)))
        squashed = np.abs(turn @ points) - np.abs(shear @ points) < 0.35
        if round_ > 2 and not squashed.any():
            break
        weight[squashed] *= 2
    return np.r_[0, points][local]


def _direction(numbers: Array) -> Array:
    return numbers / np.abs(numbers)


def upright(corners: Array, heights: Array) -> Array:
    """Rotate corners so that `heights`, given at each, rise along v."""
    flat = corners.ravel()
    slope = np.linalg.lstsq(np.c_[flat.real, flat.imag, np.ones(len(flat))], heights.ravel(), rcond=None)[0]
    return corners * 1j / _direction(slope[0] + 1j * slope[1])


def tooth_islands(fdi: int, vertices: Array) -> Iterator[Island]:
    """A crown unfolds over its biting edge and a root over its tip; the seams run between neighbouring teeth."""
    ring = np.zeros(template.VERTEX_COUNT, int)
    ring[template.APEX], ring[template.RINGS] = template.RING_COUNT, np.arange(template.RING_COUNT)[:, None]
    facing = np.zeros(template.VERTEX_COUNT)
    facing[template.RINGS] = np.cos(np.arange(template.COLUMNS) * 2 * np.pi / template.COLUMNS).round(9)
    in_crown = ring[template.QUADS].max(axis=1) <= template.GUM_RING + 1
    crown_density = CROWN_DENSITY[row_of(fdi)][place_of(fdi) - 1]
    # A root's tips and forks are too sharp to flatten without a fold, so it is rounded first.
    rounded, mean = vertices, averaging(template.QUADS, len(vertices))
    for _ in range(ROOT_ROUNDING):
        rounded = mean @ rounded
    for chosen, shape, density in ((in_crown, vertices, crown_density), (~in_crown, rounded, HIDDEN_DENSITY)):
        quads = template.QUADS[chosen]
        cut = (facing[quads] == 0) & (ring[quads] > 0) & (ring[quads] < template.RING_COUNT)
        corners = flatten(shape, quads, cut & (facing[quads].sum(axis=1, keepdims=True) < 0))
        yield Island(fdi, chosen, density * upright(corners, facing[quads] * (1 if row_of(fdi) == "upper" else -1)))


def gum_islands(row: Row, vertices: Array) -> Iterator[Island]:
    """The outer and inner sides part along the crest, where teeth hide the seam."""
    quads, index = gum.GUMS[row].quads, np.arange(len(gum.GUMS[row].quads))
    vertices = vertices / (1 + GUM_FALLOFF_PER_MM * (vertices[:, 1:2] - vertices[:, 1].min()))
    layout = np.tile([gum.LENGTH / 2, gum.ACROSS + 1], (len(vertices), 1))
    layout[: len(gum.LAYOUT)] = gum.LAYOUT
    along, across = layout[quads].mean(axis=1).T
    behind = (np.abs(along - gum.LENGTH / 2) > gum.LENGTH / 2 + 7) & (across > 0) & (across < gum.ACROSS)
    hidden = behind | (index >= index[gum.GUMS[row].lid][0])
    shown = index[~hidden & (index >= gum.GUMS[row].floors.stop)]
    outer = across[shown] < gum.ACROSS / 2
    floors = [(floor, FLOOR_DENSITY) for floor in np.split(index[gum.GUMS[row].floors], gum.SOCKET_COUNT)]
    for chosen, density in (
        (shown[outer], 1),
        (shown[~outer], 1.05),
        (index[hidden], HIDDEN_DENSITY),
        *floors,
    ):
        corners = flatten(vertices, quads[chosen])
        yield Island(row, chosen, density * -1j * upright(corners, vertices[quads[chosen], 0]))


def covered(quads: Array, shape: tuple[int, int]) -> Array:
    """Return 1 in each cell that these quads (m, 4, 2) cover."""
    cells = np.zeros(shape, np.float32)
    for quad in np.round(quads).astype(np.int32):
        cv2.fillConvexPoly(cells, quad, 1)
    return cells


def placed(islands: list[Island], cells_per_mm: float, earlier: Array) -> list[Array] | None:
    """Put each island at the lowest spot that the `earlier` quads leave free. Return None if there is none."""
    taken = covered(earlier * CELLS, (CELLS, CELLS))
    result = []
    for island in islands:
        corners = np.stack([island.corners.real, island.corners.imag], axis=-1) * cells_per_mm
        corners += GUTTER_CELLS - corners.min(axis=(0, 1))
        width, height = np.ceil(corners.max(axis=(0, 1))).astype(int) + GUTTER_CELLS
        if max(width, height) > CELLS:
            return None
        shape = covered(corners, (height, width))
        padded = cv2.dilate(shape, np.ones((2 * GUTTER_CELLS + 1,) * 2))
        free = np.argwhere(cv2.matchTemplate(taken, padded, cv2.TM_CCORR) < 0.5)
        if not len(free):
            return None
        y, x = free[0]
        taken[y : y + height, x : x + width] += shape
        result.append((corners + free[0, ::-1]) / CELLS)
    return result


def packed(islands: list[Island], quad_counts: dict[int | Row, int], earlier: Array = EMPTY) -> dict[int | Row, Array]:
    """Return each mesh's coordinates (m, 4, 2) in the tightest atlas that holds all these islands."""
    islands = sorted(islands, key=lambda island: -np.ptp(island.corners.real) * np.ptp(island.corners.imag))
    cells_per_mm = 9.0
    while (spots := placed(islands, cells_per_mm, earlier)) is None:
        cells_per_mm *= 0.98
    uv = {name: np.zeros((count, 4, 2), np.uint16) for name, count in quad_counts.items()}
    for island, spot in zip(islands, spots, strict=True):
        uv[island.name][island.chosen] = np.round(spot * STEPS)
    return uv


def wisdom_uv(of_others: Array) -> Array:
    """Return the wisdom teeth's coordinates, in the room that the other teeth's leave."""
    prior, numbers = load_prior(), sorted(WISDOM_TEETH)
    molars = prior.instance(prior.mean())
    islands = [
        replace(island, name=fdi)
        for fdi in numbers
        for island in tooth_islands(template_of(fdi), molars[template_of(fdi)])
    ]
    earlier = of_others.reshape(-1, 4, 2) / STEPS
    return np.array(list(packed(islands, dict.fromkeys(numbers, len(template.QUADS)), earlier).values()))


if __name__ == "__main__":
    prior = load_prior()
    teeth = prior.instance(prior.mean())
    of_teeth = [island for fdi in teeth for island in tooth_islands(fdi, teeth[fdi])]
    of_gums = [island for row in ROWS for island in gum_islands(row, gum_vertices(row, teeth))]
    teeth_uv = np.array(list(packed(of_teeth, dict.fromkeys(teeth, len(template.QUADS))).values()))
    np.savez_compressed(
        ASSET,
        teeth=teeth_uv,
        wisdom=wisdom_uv(teeth_uv),
        **packed(of_gums, {row: len(gum.GUMS[row].quads) for row in ROWS}),
    )
