"""Crowns of gold and of silver."""

import numpy as np

from ...errors import InputError
from ...geometry.arrays import smoothstep
from ...model.design import Treatment
from ...model.treatments import KINDS
from ...surface.metal import GOLD, POLISH
from ..draft import Draft
from ..measures import tooth_of
from .chance import blotches
from .necks import flanks
from .painting import NEEDS_MAPS, teeth_brush, with_maps

METALS = {"gold": GOLD, "silver": np.log([0.8, 0.8, 0.78])}
UNDER_GUM_MM, ARCH_MM = 1.5, 1.2
"""A whole crown ends this far beyond the top of the gum line. A half cap's margin is arched by the second."""
SCUFFS, WAVES_MM = 0.025, 0.004
"""Wear varies the roughness this much, and polishing by hand leaves waves of this height."""


def crowned(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with these teeth capped in metal, from the biting edge towards the gum."""
    if not draft.textures:
        raise InputError(f"{KINDS[treatment.kind].label} is painted on textures, and there are none", NEEDS_MAPS)
    if not (amount := treatment["amount"]):
        return draft
    inside_mm = {}
    for fdi in draft.teeth_of(treatment):
        tooth = tooth_of(fdi, draft.mouth.teeth[fdi].vertices)
        length_mm = tooth.size.length_mm
        reach_mm = amount * (length_mm + UNDER_GUM_MM - 4 * (1 - amount) * ARCH_MM * (1 - flanks(tooth)))
        inside_mm[fdi] = reach_mm - (1 - tooth.rise) * length_mm
    brush = teeth_brush(draft, inside_mm)
    share, wear = smoothstep(brush.at(inside_mm), -0.08, 0.08), blotches(treatment, brush.position, 5)
    brush = brush.embossed(WAVES_MM * wear * share, share)
    brush = brush.covered(share, METALS[treatment.kind], metallic=1, translucency=0, roughness=POLISH + SCUFFS * wear)
    return with_maps(draft, teeth=brush)
