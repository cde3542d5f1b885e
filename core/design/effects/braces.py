"""Steel braces: a twin bracket on each tooth, and a wire that is tied into their slots."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from ...geometry.arrays import Array, unit
from ...geometry.mesh import Mesh
from ...model import template
from ...model.design import Treatment
from ...model.numbers import ROWS, WHOLE_ARCH, row_of
from ...render.caster import Caster, join_surfaces
from ..draft import Draft
from ..measures import BITING, OUTWARD, Tooth, tooth_of
from ..seating import RUN_UP_MM, caster_of
from .chance import dice_of

SIZE_MM, WIDEST = (2.3, 4.0), 0.6
"""A bracket is this large at amounts of 0 and 1, and takes at most this share of its tooth's width."""
RISES = np.linspace(0.54, 0.3, 7)
"""It sits at the first of these heights on the crown at which the other row does not bite on it."""
ASKEW_MM, ASKEW_RADIANS = 0.12, 0.04
"""Brackets are placed by eye, and miss by about this much."""
SLOT_MM, TOP_MM = 0.95, 1.55
"""The wire and the tops of the wings stand this far from the enamel."""
WIRE_MM, TIE_MM, TAIL_MM = 0.27, 0.16, 1.2
"""These are the radii of the wire and of its ties, and how far it runs on past the last bracket."""
ROUNDED_MM = 0.38
WIRE_STEPS = 8
"""The wire has this many rings for each bracket."""
QUAD_UV = np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])

Solid = tuple[Array, Array]
"""The vertices and quads of one closed piece."""


class Bracket(NamedTuple):
    """Its `foot` on the enamel, its `axes` (along the arch, upwards and outwards), and half its width and height."""

    foot: Array
    axes: Array
    half_mm: Array


def with_braces(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with braces on these teeth. A wire spans missing teeth, and ends at one without a bracket."""
    mouth, braces = draft.mouth, dict(draft.braces)
    for row in ROWS:
        opposite = [(tooth.vertices, tooth.triangles) for fdi, tooth in mouth.teeth.items() if row_of(fdi) != row]
        biting = Caster(*join_surfaces(opposite)[:2]) if opposite else None
        present, solids = [fdi for fdi in WHOLE_ARCH[row] if fdi in mouth.teeth], []
        for run in (list(run) for is_chosen, run in groupby(present, treatment.teeth.__contains__) if is_chosen):
            teeth = {fdi: tooth_of(fdi, mouth.teeth[fdi].vertices) for fdi in run}
            brackets = [_placed(tooth, biting, treatment, dice_of(treatment, fdi)) for fdi, tooth in teeth.items()]
            solids += [_wire(brackets), *(solid for each in brackets for solid in _pieces(each))]
        if solids:
            earlier = [(braces[row].vertices, braces[row].quads)] if row in braces else []
            vertices, quads, _ = join_surfaces(earlier + solids)
            braces[row] = Mesh(vertices, quads, np.tile(QUAD_UV, (len(quads), 1, 1)))
    return replace(draft, braces=braces)


def _placed(tooth: Tooth, biting: Caster | None, treatment: Treatment, dice: np.random.Generator) -> Bracket:
    size_mm = np.interp(treatment["amount"], [0, 1], SIZE_MM)
    half_mm = np.minimum(size_mm, WIDEST * np.array(tooth.size)) / 2
    out, up = tooth.axes[OUTWARD], tooth.axes[BITING] * np.sign(tooth.axes[BITING, 2])
    along, caster = np.cross(up, out), caster_of(tooth.vertices)
    crown = tooth.vertices[template.IS_CROWN] @ along
    neck = tooth.zenith + ((crown.min() + crown.max()) / 2 - tooth.zenith @ along) * along
    neck += ASKEW_MM * dice.normal(size=2).clip(-2, 2) @ [along, up]
    # The foot is where the middle and the four sides of the pad meet the enamel.
    pad = 0.7 * half_mm * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]) @ [along, up]
    for rise in RISES:
        starts = neck + rise * tooth.size.length_mm * tooth.axes[BITING] + pad + RUN_UP_MM * out
        reach_mm = caster.cast(starts, -out).distance
        points = starts - np.minimum(reach_mm, min(reach_mm.min(), RUN_UP_MM + 2) + 1.2)[:, None] * out
        if not (biting and (biting.cast(points, out).distance < TOP_MM).any()):
            break
    normal = unit(np.cross(points[1] - points[2], points[3] - points[4]))
    along = unit(np.cross(up + ASKEW_RADIANS * dice.normal() * along, normal))
    return Bracket(points[0], np.array([along, np.cross(normal, along), normal]), half_mm)


def _pieces(bracket: Bracket) -> Iterator[Solid]:
    """Yield a bracket's pad, its body, its four wings, and the tie that runs under them and over the wire."""
    wide, high = half = bracket.half_mm
    pieces = [_block(np.zeros(2), half, -0.7, 0.25), _block(np.zeros(2), half * [0.72, 0.55], 0, SLOT_MM - WIRE_MM)]
    wing = np.array([0.26 * wide, (0.9 * high - WIRE_MM) / 2])
    for sides in ([1, 1], [1, -1], [-1, 1], [-1, -1]):
        pieces.append(_block(np.array([0.48 * wide, WIRE_MM + wing[1]]) * sides, wing, 0.5, TOP_MM))
    loop = _outline(24, 3)
    loop = np.vstack([loop, loop[:1]])
    heights = np.interp(np.abs(loop[:, 1]), [0.3, 0.9], [SLOT_MM + WIRE_MM + TIE_MM / 2, 0.45])
    pieces.append(_tube(np.c_[loop * half * [0.9, 0.8], heights], TIE_MM))
    for vertices, quads in pieces:
        yield bracket.foot + vertices @ bracket.axes, quads


def _wire(brackets: Sequence[Bracket]) -> Solid:
    slots = np.array([each.foot + SLOT_MM * each.axes[2] for each in brackets])
    ways = np.array([each.axes[0] for each in brackets])
    tails = [(brackets[end].half_mm[0] + TAIL_MM) * ways[end] for end in (0, -1)]
    slots, ways = np.vstack([slots[0] - tails[0], slots, slots[-1] + tails[1]]), np.vstack([ways[0], ways, ways[-1]])
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(slots, axis=0), axis=1) + 1e-6)]
    # A wire is stiff, so it follows the slots' directions only in part.
    curve = CubicHermiteSpline(along, slots, unit(ways + np.gradient(slots, along, axis=0)))
    return _tube(curve(np.linspace(0, along[-1], WIRE_STEPS * len(brackets) + 1)), WIRE_MM)


def _outline(count: int, power: float) -> Array:
    """Return points anticlockwise round a unit superellipse."""
    angles = np.arange(count) * 2 * np.pi / count
    circle = np.c_[np.cos(angles), np.sin(angles)]
    return circle / np.linalg.norm(circle, power, axis=1, keepdims=True)


def _block(middle: Array, half_mm: Array, bottom_mm: float, top_mm: float) -> Solid:
    """Return a box with rounded edges, which catch the light."""
    bevel = [(ROUNDED_MM * (1 - np.cos(a)), top_mm - ROUNDED_MM * (1 - np.sin(a))) for a in (0, 0.6, 1.2)]
    profile = [(0, bottom_mm), *bevel]
    rings = [np.c_[middle + _outline(16, 4) * np.maximum(half_mm - inset, 0.05), [z] * 16] for inset, z in profile]
    return _closed(np.array(rings))


def _tube(path: Array, radius_mm: float) -> Solid:
    ahead = unit(np.gradient(path, axis=0))
    side = unit(np.cross([0, 0, 1], ahead))
    return _closed(path[:, None] + radius_mm * _outline(8, 2) @ np.stack([side, np.cross(ahead, side)], axis=1))


def _closed(rings: Array) -> Solid:
    """Return the solid through rings (k, m, 3) that run anticlockwise round their order, with a fan at each end."""
    grid = np.arange(rings[..., 0].size).reshape(rings.shape[:2])
    loops = np.c_[grid, grid[:, 0]]
    fans = [
        np.c_[np.full(len(loop) // 2, grid.size + end), loop[:-1:2], loop[1::2], loop[2::2]]
        for end, loop in enumerate((loops[0, ::-1], loops[-1]))
    ]
    vertices = np.vstack([rings.reshape(-1, 3), rings[[0, -1]].mean(axis=1)])
    return vertices, np.vstack([template.grid_quads(loops.T), *fans])
