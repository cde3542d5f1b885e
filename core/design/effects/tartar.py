"""Tartar: a crust along the gum line, which climbs between the teeth."""

import numpy as np

from ...geometry.arrays import Array, smoothstep
from ...geometry.mesh import vertex_normals
from ...model import template
from ...model.design import Treatment
from ...model.numbers import place_of, row_of
from ...surface.pattern import mixed
from ..draft import Draft
from ..measures import Tooth, tooth_of
from .chance import blotches, dice_of
from .necks import flanks, from_gum_mm, inflamed
from .painting import teeth_brush, unpainted, with_maps

REACH_MM, THICKNESS_MM = 2.8, 0.6
"""At an amount of 1 it covers this much of a face, and is this thick."""
AWAY_FROM_GLANDS = 0.75
"""It is worst by the salivary ducts, on the lower front teeth and the upper molars. Others have this share."""
YOUNG, OLD = np.array([[0.02, -0.16, -0.6], [-0.7, -1.25, -2.0]], np.float32)
PLAQUE = np.array([-0.06, -0.14, -0.45], np.float32)
"""These are log colours against the enamel's."""
ROUGHNESS, OPACITY = 0.7, 0.4


def with_tartar(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with these teeth's necks crusted, and their gum inflamed."""
    if not (amount := treatment["amount"]):
        return draft
    teeth = {fdi: tooth_of(fdi, draft.mouth.teeth[fdi].vertices) for fdi in draft.teeth_of(treatment)}
    heights_mm = {fdi: from_gum_mm(tooth.vertices) for fdi, tooth in teeth.items()}
    inside_mm = {fdi: _reach_mm(fdi, tooth, treatment) - heights_mm[fdi] for fdi, tooth in teeth.items()}
    crusted = {}
    for fdi, tooth in teeth.items():
        mm = amount * THICKNESS_MM * smoothstep(inside_mm[fdi], 0, 1) * smoothstep(heights_mm[fdi], 0, 0.5)
        # Towards a neighbour there is no room for it.
        mm *= smoothstep(flanks(tooth), 0.7, 0.2)
        crusted[fdi] = tooth.vertices + mm[:, None] * vertex_normals(tooth.vertices, template.QUADS)
    draft = inflamed(draft.with_teeth(crusted), treatment, teeth, amount)
    if not draft.textures:
        return unpainted(draft, treatment)

    brush = teeth_brush(draft, teeth)
    lumps, height = blotches(treatment, brush.position, 1.9), brush.at(heights_mm)
    inside = brush.at(inside_mm) + 0.15 * amount * lumps
    crust, enamel = smoothstep(inside, -0.1, 0.15) * min(5 * amount, 1), brush.usual(inside < -1)
    age = amount * smoothstep(0.25 * blotches(treatment, brush.position, 6) - 0.16 * lumps - 0.3 * height, -0.9, 0.5)
    brush = brush.tinted(np.outer(amount * (0.3 + 0.7 * smoothstep(inside, -2.5, 0)), PLAQUE))
    brush = brush.covered(OPACITY * crust, enamel).tinted(crust[:, None] * mixed(YOUNG, OLD, age))
    brush = brush.covered(crust, roughness=ROUGHNESS, translucency=0, metallic=0)
    return with_maps(draft, teeth=brush.embossed(crust * (0.05 + 0.022 * lumps), crust))


def _reach_mm(fdi: int, tooth: Tooth, treatment: Treatment) -> Array:
    """Return how far from the gum line the crust ends, at each vertex."""
    is_by_gland = place_of(fdi) <= 3 if row_of(fdi) == "lower" else place_of(fdi) >= 6
    own = (1 if is_by_gland else AWAY_FROM_GLANDS) * dice_of(treatment, fdi).uniform(0.7, 1.2)
    shape = 1 + 0.7 * flanks(tooth) + 0.22 * blotches(treatment, tooth.vertices, 5)
    return treatment["amount"] * REACH_MM * own * shape
