"""A tooth that is knocked out: a socket full of clot, which closes and pales to a ridge."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ...errors import InputError
from ...geometry.arrays import Array, smoothstep
from ...model import gum_template, template
from ...model.design import Treatment
from ...model.mouth import Mouth
from ...model.numbers import ARCH, ROWS, row_of
from ...surface.pattern import mixed
from ..draft import Draft
from ..tissue import relaid
from .chance import blotches
from .painting import gum_brush, unpainted, with_maps

CLOT = np.array([-1.25, -2.9, -2.7], np.float32)
BRUISE = np.array([-0.2, -0.85, -0.7], np.float32)
"""These are log colours against the gum's own."""
BRUISE_MM, WET = 2.5, 0.1


def knocked_out(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft without these teeth. At an amount of 1 their sockets are fresh, and at 0 healed."""
    mouth, gone, fresh = draft.mouth, draft.teeth_of(treatment), treatment["amount"]
    teeth = {fdi: tooth for fdi, tooth in mouth.teeth.items() if fdi not in gone}
    if not teeth:
        raise InputError("Knock Out: no tooth would be left", "leave at least one")
    gums = dict(mouth.gums)
    if closed := 1 - smoothstep(fresh, 0, 0.8):
        for row, healed in relaid(Mouth(teeth, gums), {fdi: mouth.teeth[fdi].vertices for fdi in gone}).items():
            gums[row] = replace(healed, vertices=gums[row].vertices + closed * (healed.vertices - gums[row].vertices))
    draft = replace(draft, mouth=Mouth(teeth, gums))
    if not draft.textures:
        return unpainted(draft, treatment)

    inside_mm = {row: _inside_mm(mouth, own) for row in ROWS if (own := [fdi for fdi in gone if row_of(fdi) == row])}
    brush = gum_brush(draft, inside_mm)
    inside, lumps = brush.at(inside_mm), blotches(treatment, brush.position, 2.5)
    gum = brush.usual((inside < -0.5) & (inside > -3))
    floor = smoothstep(inside, -0.3, 0.2)
    bruised = fresh * smoothstep(inside + 0.5 * lumps, -BRUISE_MM, 0.3)
    clotted = smoothstep(fresh, 0.3, 1) * smoothstep(inside + 0.25 * lumps, -0.5 - 2 * (1 - fresh), 0.9)
    clotted *= smoothstep(inside, -1, -0.3)
    brush = brush.covered(floor, gum + 0.03 * lumps[:, None])
    brush = brush.tinted(mixed(np.outer(bruised, BRUISE), np.outer(1 + 0.15 * lumps, CLOT), clotted))
    return with_maps(draft, gums=brush.covered(clotted, roughness=WET).embossed(0.08 * lumps * clotted))


def _inside_mm(mouth: Mouth, gone: list[int]) -> Array:
    """Return how far each vertex of a row's gum lies inside the gum lines of these teeth. Outside, it is below 0."""
    row = row_of(gone[0])
    gum = mouth.gums[row].vertices
    lines = np.vstack([mouth.teeth[fdi].vertices[template.GUM_LINE] for fdi in gone])
    sockets = [ARCH[row].index(fdi) for fdi in gone if fdi in ARCH[row]]
    sign = np.full(len(gum), -1)
    sign[gum_template.FLOORS[sockets]] = sign[gum_template.COLLARS[sockets, gum_template.MARGIN :]] = 1
    return sign * cKDTree(lines).query(gum)[0]
