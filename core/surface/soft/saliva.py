"""The saliva line: a meniscus in the crease along each gum margin, and in the embrasure between each two teeth."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from ...geometry.arrays import Array, unit
from ...geometry.mesh import Mesh, triangulate
from ...model import gum_template as gum
from ...model.mouth import Mouth
from ...model.numbers import ARCH, Row
from ...model.patches import Patch
from ...model.template import CROWN_QUADS, GUM_LINE, TOP, grid_quads
from ...render.caster import Caster, join_surfaces

WIDTH_MM = 0.9
ACROSS = np.linspace(-0.5, 0.5, 5)
"""Each strip is this wide, and has vertices at these shares of its width."""
FILLED = 0.6
"""The meniscus fills this share of a crease's depth."""
FILM_MM = np.array([-0.03, 0.03, 0.05, 0.03, -0.03])
"""It lies at least this far over the tissue. Its edges are sunk, so that none shows."""
PROBE_MM = 1.6
"""A crease is sounded from this far outside it, and to this far beyond where it is expected."""
ASIDE_MM = 0.01
"""A ray that is aimed at a vertex of the margin may slip between its triangles."""
LEVEL_MM = 0.1
"""Soundings that differ by less than this are equally deep."""
EMBRASURE_ROWS = 7
EMBRASURE_REACH = 0.6
"""Saliva climbs this share of the way from a papilla to the biting edges."""


def lay_saliva(mouth: Mouth, row: Row) -> Mesh | None:
    """Return a row's strips as one mesh, or None if it has no teeth."""
    teeth = {socket: mouth.teeth[fdi].vertices for socket, fdi in enumerate(ARCH[row]) if fdi in mouth.teeth}
    if not teeth:
        return None
    tissue = mouth.gums[row].vertices
    near = gum.GUMS[row].quads[(gum.GUMS[row].quads < gum.WALL[3, 0]).all(axis=1)]
    vertices, quads, _ = join_surfaces([(tissue, near), *((tooth, CROWN_QUADS) for tooth in teeth.values())])
    caster = Caster(vertices, triangulate(quads))
    strips = []
    for socket, tooth in teeth.items():
        margin = tissue[gum.COLLARS[socket, gum.MARGIN]]
        face = np.arange(-1, gum.ALONG + 2)
        for line in (margin[face], margin[face + gum.ALONG + gum.ACROSS]):
            outward = unit((line[len(line) // 2] + line - 2 * margin.mean(axis=0)) * [1, 1, 0])
            strips.append(_meniscus(caster, line, outward))
        if socket + 1 in teeth:
            strips += _embrasures(caster, tissue[gum.PAPILLAE[socket]], tooth, teeth[socket + 1])
    grids = [np.arange(strip[..., 0].size).reshape(strip.shape[:2]) for strip in strips]
    vertices, quads, _ = join_surfaces([(s.reshape(-1, 3), grid_quads(g)) for s, g in zip(strips, grids, strict=True)])
    slot = 1 / len(grids)
    uv = [Patch(grid, (0.01, (i + 0.1) * slot, 0.99, (i + 0.9) * slot)).uv for i, grid in enumerate(grids)]
    return Mesh(vertices, quads, np.vstack(uv))


def _meniscus(caster: Caster, line: Array, outward: Array) -> Array:
    """Return a strip (n, 5, 3) over the crease along a line, as it is seen from `outward`. Its ends taper."""
    sideways = unit(np.cross(outward, np.gradient(line, axis=0)))
    width = WIDTH_MM * np.sin(np.linspace(0.25, np.pi - 0.25, len(line)))[:, None] ** 0.5
    points = line[:, None] + (width * ACROSS + ASIDE_MM)[..., None] * sideways[:, None]
    outward = np.broadcast_to(outward, line.shape)[:, None]
    height = PROBE_MM - caster.cast(points + PROBE_MM * outward, -outward).distance
    height = np.where(height > -PROBE_MM, height, 0).clip(-WIDTH_MM, WIDTH_MM)
    chord = np.linspace(height[:, 0], height[:, -1], len(ACROSS), axis=1)
    sag = (1 - FILLED) * np.maximum(chord - height, 0).max(axis=1, keepdims=True) * (1 - 4 * ACROSS**2)
    return points + (np.maximum(chord - sag, height) + FILM_MM)[..., None] * outward


def _embrasures(caster: Caster, papilla: Array, first: Array, second: Array) -> list[Array]:
    """Return a strip up each side of the contact between two teeth. Across a gap there is none."""
    outward = unit((papilla[0] - papilla[-1]) * [1, 1, 0])
    onward = np.cross(outward, [0, 0, 1])
    rise = np.mean([tooth[TOP].mean(axis=(0, 1)) - tooth[GUM_LINE].mean(axis=0) for tooth in (first, second)], axis=0)
    tip = papilla[len(papilla) // 2]
    edge_z = np.mean([tooth[TOP][..., 2].mean() for tooth in (first, second)])
    ways = np.linspace(-0.2, EMBRASURE_REACH, EMBRASURE_ROWS)[:, None] * (edge_z - tip[2]) / rise[2]
    fan = (tip + ways * rise)[:, None] + np.linspace(-0.9, 0.9, 13)[:, None] * onward
    reach = np.linalg.norm(papilla[0] - papilla[-1]) / 2 + 2 * PROBE_MM
    strips = []
    for side in (outward, -outward):
        depth = caster.cast(fan + reach * side, -side).distance.clip(0, reach + PROBE_MM)
        if (depth == reach + PROBE_MM).sum(axis=1).mean() * 0.15 < WIDTH_MM / 3:
            deepest = softmax(gaussian_filter1d(depth, 1, axis=1, mode="nearest") / LEVEL_MM, axis=1)
            crease = (fan * deepest[..., None]).sum(axis=1)
            banks = np.sort(depth, axis=1)[:, -4:-3]
            line = gaussian_filter1d(crease + (reach - banks) * side, 0.6, axis=0, mode="nearest")
            strips.append(_meniscus(caster, line, side))
    return strips
