"""The places on a crown that a brush misses, and the inflamed gum round teeth that are neglected."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ...fit.constraints.collisions import AVERAGING
from ...geometry.arrays import Array, dot, smoothstep
from ...geometry.mesh import vertex_normals
from ...model import template
from ...model.design import Treatment
from ...model.mouth import Mouth
from ...model.numbers import row_of
from ..draft import Draft
from ..measures import CROWN, MESIAL, Tooth
from .chance import blotches
from .painting import gum_brush, with_maps

INFLAMED = np.array([-0.16, -0.8, -0.62], np.float32)
"""At its worst, the gum's margin gains this log colour."""
REDDENED_MM, SWELLING_MM, SHINY = (1.5, 4.5), 0.45, 0.12
"""The redness reaches this far at its mildest and worst. Swollen gum loses its stipple, and has this roughness."""


def from_gum_mm(vertices: Array) -> Array:
    """Return each vertex's distance from the gum line, along its column. It is below 0 on the root."""
    steps = np.linalg.norm(np.diff(vertices[template.RINGS], axis=0), axis=2)
    along = np.vstack([np.zeros(template.COLUMNS), np.cumsum(steps, axis=0)])
    mm = np.full(template.VERTEX_COUNT, -along[-1].mean())
    mm[template.TOP] = along[template.GUM_RING].mean() + 1
    mm[template.RINGS] = along[template.GUM_RING] - along
    return mm


def flanks(tooth: Tooth) -> Array:
    """Return from 0 on the middle of a tooth's faces to 1 on the sides that face its neighbours."""
    across = tooth.local[:, MESIAL]
    return (2 * (across - across[CROWN].min()) / tooth.size.width_mm - 1).clip(-1, 1) ** 2


def hollows_mm(vertices: Array) -> Array:
    """Return how far each vertex lies below the smoothed surface, as in a fissure."""
    smooth = vertices
    for _ in range(6):
        smooth = AVERAGING @ smooth
    return np.maximum(dot(smooth - vertices, vertex_normals(vertices, template.QUADS)), 0)


def inflamed(draft: Draft, treatment: Treatment, teeth: Collection[int], severity: float) -> Draft:
    """Return the draft with the gum round these teeth swollen, red and shiny, by a severity from 0 to 1."""
    mouth, gums, away_mm = draft.mouth, dict(draft.mouth.gums), {}
    for row in set(map(row_of, teeth)):
        lines = np.vstack([mouth.teeth[fdi].vertices[template.GUM_LINE] for fdi in teeth if row_of(fdi) == row])
        gum = gums[row]
        away = away_mm[row] = cKDTree(lines).query(gum.vertices)[0]
        swelling = severity * SWELLING_MM * smoothstep(away, 0.3, 1.2) * smoothstep(away, 4, 1.2)
        gums[row] = replace(gum, vertices=gum.vertices + swelling[:, None] * vertex_normals(gum.vertices, gum.quads))
    draft = replace(draft, mouth=Mouth(mouth.teeth, gums))
    if not draft.textures:
        return draft
    brush = gum_brush(draft, away_mm)
    patches, reach_mm = blotches(treatment, brush.position, 9), float(np.interp(severity, [0, 1], REDDENED_MM))
    share = np.sqrt(severity) * smoothstep(brush.at(away_mm) * np.exp(0.25 * patches), reach_mm, 0)
    brush = brush.tinted(np.outer(share, INFLAMED)).covered(share, roughness=SHINY).embossed(0 * share, share)
    return with_maps(draft, gums=brush)
