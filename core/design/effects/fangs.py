"""Fangs. Each vertex goes straight to its place on the grown fang, so that growth is one shape key."""

import numpy as np

from ...fit.constraints.collisions import AVERAGING
from ...geometry.arrays import Array, dot, smoothstep, unit
from ...geometry.surface import area_vectors
from ...model import template
from ...model.design import Treatment
from ...model.mouth import Mouth
from ...model.numbers import Row, row_of
from ...render.caster import Caster, join_surfaces
from ..draft import Draft
from ..measures import BITING, MESIAL, OUTWARD, Tooth, tooth_of
from .chance import dice_of

BASE_RING, BLENDED_RINGS = 11, 4
"""A fang rises from this ring of its tooth, and leaves the old surface over so many more."""
HOOK = 0.25
"""At a curve of 1, the tip turns in by this share of the fang's length."""
STRAY = 0.025
"""The seed moves the tip by about this share of the fang's length."""
CLEAR_MM, MOST_LEAN_MM = 0.15, 7.0
"""A fang leans out, by at most the second, until it passes the other row by the first."""
BLUNT, NEEDLE = (1.8, 0.9, 0.45), (1.35, 2.0, 0.06)
"""A profile is (1 - x^a)^b, mixed with an ellipse by the share c, which rounds the tip."""
FORWARD = np.array([0, -0.6, 0])
"""A front tooth leans partly towards the lips, as fangs that splay sideways look like tusks."""
RUN_UP_MM = 15.0


def _polar() -> tuple[Array, Array]:
    """Return each vertex's way from the base ring (0) to the middle of the top grid (1), and its column."""
    half, steps, column = template.GRID // 2, *np.zeros((2, template.VERTEX_COUNT))
    steps[template.RINGS] = np.maximum(BASE_RING - np.arange(template.RING_COUNT), 0)[:, None]
    column[template.RINGS] = np.arange(template.COLUMNS)
    x, y = np.indices(template.TOP.shape)[:, 1:-1, 1:-1] - half
    square, inner = np.maximum(np.abs(x), np.abs(y)), template.TOP[1:-1, 1:-1]
    side = np.rint(np.arctan2(y, x) / (np.pi / 2))
    along = ((x + 1j * y) * np.exp(-0.5j * np.pi * side)).imag / np.maximum(square, 1)
    steps[inner], column[inner] = BASE_RING + half - square, template.GRID * side + half * along
    return steps / steps.max(), column


WAY, COLUMN = _polar()
FREE = smoothstep(WAY, 0, BLENDED_RINGS / (BASE_RING + template.GRID // 2))
ALONG = 1 - (1 - WAY) ** 1.25
"""Rings crowd towards the tip, to round it."""


class Obstacle:
    """A row's teeth and gum, as rays meet them."""

    def __init__(self, mouth: Mouth, row: Row) -> None:
        meshes = [*(tooth for fdi, tooth in mouth.teeth.items() if row_of(fdi) == row), mouth.gums[row]]
        vertices, triangles, _ = join_surfaces([(mesh.vertices, mesh.triangles) for mesh in meshes])
        self.caster, self._faces = Caster(vertices, triangles), area_vectors(vertices[triangles])

    def blocked(self, vertices: Array, moves: Array) -> Array:
        """Return the share of each move that lies beyond its first meeting with the row."""
        mm, lost = np.linalg.norm(moves, axis=1), np.zeros(len(moves))
        moving = mm > 1e-6
        hits = self.caster.cast(vertices[moving], unit(moves[moving]))
        # A vertex that the fit left just inside another tooth goes no deeper.
        is_inside = hits.found & (dot(self._faces[hits.triangle], moves[moving]) > 0)
        lost[moving] = np.clip(1 - np.where(is_inside, 0, hits.distance - CLEAR_MM) / mm[moving], 0, 1)
        return lost


def fanged(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with these teeth drawn out to points. Upper ones pass outside the lower row as they grow.

    A lower tooth bites inside the upper ones, and would have to be bent double to pass them, so it stays upright.
    """
    mouth, chosen, grown, crossing = draft.mouth, draft.teeth_of(treatment), {}, []
    opposite = {row: Obstacle(mouth, "lower" if row == "upper" else "upper") for row in set(map(row_of, chosen))}
    for fdi in chosen:
        tooth, other = tooth_of(fdi, mouth.teeth[fdi].vertices), opposite[row_of(fdi)]
        fang = _fang(tooth, treatment, dice_of(treatment, fdi))
        moves = _clear_of(other, tooth, fang) if row_of(fdi) == "upper" else fang - tooth.vertices
        grown[fdi] = tooth.vertices + treatment["amount"] * moves
        if row_of(fdi) == "lower" and other.blocked(tooth.vertices, treatment["amount"] * moves).any():
            crossing.append(str(fdi))
    remarks = [f"With the bite closed, lower fangs enter the upper row: {', '.join(crossing)}"] if crossing else []
    return draft.with_teeth(grown).remarking(*remarks)


def _fang(tooth: Tooth, treatment: Treatment, dice: np.random.Generator) -> Array:
    """Return the vertices of a horn that stands on the tooth's base ring."""
    ring = tooth.vertices[template.RINGS[BASE_RING]]
    down = unit(tooth.axes[BITING] + 2 * np.sign(tooth.axes[BITING, 2]) * np.array([0, 0, 1]))
    middle = ring.mean(axis=0)
    tip = tooth.edge + treatment["length"] * down
    tip -= 0.5 * ((tooth.edge - tooth.centre) @ tooth.axes[MESIAL]) * tooth.axes[MESIAL]
    length_mm = np.linalg.norm(tip - middle)
    bend = (STRAY * dice.normal(size=2).clip(-2, 2) - [HOOK * treatment["curve"], 0]) @ tooth.axes[:BITING]
    bend = length_mm * (bend - (bend @ down) * down)
    spine = middle + np.outer(ALONG, tip - middle) + np.outer(ALONG**2 - ALONG / 2, bend)

    columns = np.arange(template.COLUMNS)
    spokes = np.transpose([np.interp(COLUMN, columns, each, period=len(columns)) for each in (ring - middle).T])
    # It is as wide as the old tooth as far as the contacts, and tapers from there.
    old_mm = (tooth.edge - middle) @ down
    shoulder = 0.2 * old_mm / length_mm
    taper = np.clip((ALONG - shoulder) / (1 - shoulder), 0, 1)
    fullness, point, rounded = np.array(BLUNT) + treatment["sharpness"] * np.subtract(NEEDLE, BLUNT)
    girth = (1 - rounded) * (1 - taper**fullness) ** point + rounded * np.sqrt(1 - taper**2)
    return tooth.vertices + FREE[:, None] * (spine + girth[:, None] * spokes - tooth.vertices)


def _clear_of(lower: Obstacle, tooth: Tooth, fang: Array) -> Array:
    """Return the moves to a fang that leans out past the lower row, and is worn flat where it still meets that."""
    out, share = unit(tooth.axes[OUTWARD] * [1, 1, 0]), FREE * ALONG
    out, leading = unit(out + FORWARD * smoothstep(-out[1], 0.2, 0.5)), share > 0.5
    depths_mm = RUN_UP_MM + CLEAR_MM - lower.caster.cast(fang[leading] + RUN_UP_MM * out, -out).distance
    moves = fang - tooth.vertices + np.outer(np.clip((depths_mm / share[leading]).max(), 0, MOST_LEAN_MM) * share, out)
    facet = blocked = lower.blocked(tooth.vertices, moves)
    for _ in range(2):
        facet = np.maximum(blocked, 0.7 * (AVERAGING @ facet))
    return moves * (1 - facet[:, None])
