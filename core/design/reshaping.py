"""Changes to single teeth: a chip mended, and a width, an edge or a margin moved."""

from dataclasses import replace

import numpy as np

from ..geometry.arrays import smoothstep
from ..model.design import Treatment
from ..model.numbers import WHOLE_ARCH, is_left, partner, row_of
from .draft import Draft
from .forms import FORMS, formed, on_neck, own_form
from .margins import with_margin
from .measures import BITING, Size, tooth_of

MOST_MENDED_MM = 4.0
SHORTEST_MM, NARROWEST_MM = 2.0, 2.5


def mended(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with each tooth filled out to a whole form, as long as its partner. Nothing is taken away."""
    for fdi in draft.teeth_of(treatment):
        tooth, other = tooth_of(fdi, draft.mouth.teeth[fdi].vertices), draft.row(row_of(fdi)).get(partner(fdi))
        longer_mm = (other.edge[2] - tooth.edge[2]) / tooth.axes[BITING, 2] if other else 0.0
        size = Size(tooth.size.width_mm, tooth.size.length_mm + np.clip(longer_mm, 0, MOST_MENDED_MM))
        crown = formed(fdi, own_form(fdi, {partner(fdi): other} if other else {}), FORMS["natural"], 0.3, size)
        crown = crown.placed(tooth.centre, tooth.axes)
        crown = crown.shifted((tooth.zenith - crown.zenith) @ tooth.axes[BITING] * tooth.axes[BITING])
        share = smoothstep(tooth.rise, 0.35, 0.8)[:, None]
        whole = tooth.vertices + share * (on_neck(crown, tooth).vertices - tooth.vertices)
        draft = replace(
            draft.with_teeth({fdi: whole}),
            mended=draft.mended | {fdi},
            covered={fdi: tooth.vertices, **draft.covered},
        )
    return draft


def reshaped(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with these teeth changed. A veneer beside one follows its width."""
    for fdi in draft.teeth_of(treatment):
        tooth, arch = tooth_of(fdi, draft.mouth.teeth[fdi].vertices), WHOLE_ARCH[row_of(fdi)]
        side_mm = max(treatment["width"], NARROWEST_MM - tooth.size.width_mm) / 2
        longer_mm = max(treatment["length"], SHORTEST_MM - tooth.size.length_mm)
        new = {fdi: with_margin(tooth.stretched(side_mm, side_mm, longer_mm), treatment["gum"]).vertices}
        for other in draft.fresh if side_mm else ():
            if other in arch and abs(way := arch.index(fdi) - arch.index(other)) == 1:
                sides = (-side_mm, 0.0) if (way < 0) == is_left(other) else (0.0, -side_mm)
                new[other] = tooth_of(other, draft.mouth.teeth[other].vertices).stretched(*sides).vertices
        draft = draft.with_teeth(new)
    return draft
