"""Decay. A lesion starts as a chalky spot at a neck, a contact or a fissure, turns brown, and caves in."""

import numpy as np

from ...geometry.arrays import Array, smoothstep
from ...geometry.mesh import vertex_normals
from ...model import template
from ...model.design import Treatment
from ...surface.pattern import mixed
from ..draft import Draft
from ..measures import Tooth, tooth_of
from .chance import blotches, dice_of
from .necks import flanks, from_gum_mm, hollows_mm, inflamed
from .painting import Brush, teeth_brush, unpainted, with_maps

STAIN = np.array([-0.17, -0.35, -0.78], np.float32)
"""At worst, all of the enamel gains this log colour."""
STAGES = (-0.55, -0.32, -0.05, 0.02, 0.16, 0.5)
COLOURS = (
    (0, 0, 0),
    (0.04, 0.05, 0.06),
    (-0.13, -0.36, -0.8),
    (-0.65, -1.35, -2.1),
    (-1.3, -2.2, -2.9),
    (-2.4, -3, -3.2),
)
"""At these stages a lesion adds these log colours: none, chalk, ochre, brown, and two darker."""
ONSET = (1.4, 0.42)
"""At amounts of 0 and 1, enamel turns brown where its risk is above this."""
CAVITY, CAVITY_MM = (0.15, 0.8), 0.7
"""Over these stages the surface caves in this far."""
ROUGHNESS = 0.55


def decayed(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with these teeth stained and carious, each in its own degree, and their gum inflamed."""
    if not (amount := treatment["amount"]):
        return draft
    teeth = {fdi: tooth_of(fdi, draft.mouth.teeth[fdi].vertices) for fdi in draft.teeth_of(treatment)}
    stages = {fdi: _stages(tooth, treatment, dice_of(treatment, fdi)) for fdi, tooth in teeth.items()}
    if draft.textures:
        draft = with_maps(draft, teeth=_painted(teeth_brush(draft, teeth), treatment, stages))
    else:
        draft = unpainted(draft, treatment)
    draft = draft.with_teeth({fdi: _caved_in(tooth, stages[fdi]) for fdi, tooth in teeth.items()})
    return inflamed(draft, treatment, teeth, 0.8 * amount)


def _stages(tooth: Tooth, treatment: Treatment, dice: np.random.Generator) -> Array:
    """Return the stage of decay at each vertex."""
    vertices = tooth.vertices
    neck = np.exp(-(((from_gum_mm(vertices) - 0.6) / 2.4) ** 2))
    contacts = flanks(tooth) * smoothstep(tooth.rise, 1.15, 0.7)
    at_neck, at_contacts = dice.uniform(0.6, 1.1, 2)
    risk = np.linalg.norm([at_neck * neck, at_contacts * contacts, smoothstep(hollows_mm(vertices), 0, 0.15)], 4, 0)
    risk += 0.2 * blotches(treatment, vertices, 10) + dice.uniform(-0.25, 0.2)
    return risk - np.interp(treatment["amount"] ** 0.7, [0, 1], ONSET)


def _caved_in(tooth: Tooth, stages: Array) -> Array:
    """Return the vertices with cavities. They are shallow towards the edge, where the tooth is thin."""
    depths_mm = CAVITY_MM * smoothstep(stages, *CAVITY) * smoothstep(from_gum_mm(tooth.vertices), 0, 1)
    depths_mm *= 1 - 0.6 * smoothstep(tooth.rise, 0.6, 1)
    return tooth.vertices - depths_mm[:, None] * vertex_normals(tooth.vertices, template.QUADS)


def _painted(brush: Brush, treatment: Treatment, stages: dict[int, Array]) -> Brush:
    amount, ragged = treatment["amount"], blotches(treatment, brush.position, 1.6)
    stage = brush.at(stages) + 0.035 * ragged
    lesion = np.transpose([np.interp(stage, STAGES, each) for each in np.transpose(COLOURS)])
    streaks = blotches(treatment, brush.position * [1, 1, 0.25], 3)
    stain = np.outer(amount * (0.75 + 0.2 * streaks + 0.4 * smoothstep(stage, -0.8, 0)), STAIN)
    soft = smoothstep(stage, -0.2, 0.2)
    brush = brush.tinted(mixed(stain, 0.4 * stain, soft) + lesion * min(5 * amount, 1))
    return brush.covered(soft, roughness=ROUGHNESS, translucency=0).embossed(soft * (0.012 * ragged - 0.05))
