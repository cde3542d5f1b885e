"""Gaps. The teeth at one move apart, and the room is taken in equal parts from their width and their neighbours'."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...geometry.arrays import smoothstep, unit
from ...model.design import Treatment
from ...model.numbers import ROWS, WHOLE_ARCH, is_left
from ..draft import Draft
from ..measures import CROWN, MESIAL, tooth_of
from ..tissue import with_teeth
from .chance import dice_of

WIDEST_MM = 4.0
GIVE = (1, 0.6, 0.25)
"""The contacts from a gap outwards move by these shares of what its own side does."""
NARROWEST = 0.65
"""A tooth keeps this share of its width, though its gaps are then narrower than asked."""


def with_gaps(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with a gap between each two of these teeth that adjoin. A lone one gets a gap on each side."""
    chosen, new = set(draft.teeth_of(treatment)), {}
    for row in ROWS:
        arch = [fdi if fdi in draft.mouth.teeth else 0 for fdi in WHOLE_ARCH[row]]
        pairs = [pair for pair in pairwise(arch) if all(pair)]
        lone = chosen.difference(*(pair for pair in pairs if set(pair) <= chosen))
        gaps = [arch.index(a) for a, b in pairs if {a, b} <= chosen or {a, b} & lone]
        # Each tooth has two sides, which move this far towards the end of the arch.
        sides_mm = np.zeros((len(arch), 2))
        for gap in gaps:
            first = dice_of(treatment, arch[gap]).uniform(0.35, 0.65)
            for way, start, share in ((-1, gap, first), (1, gap + 1, 1 - first)):
                mm = way * share * WIDEST_MM * treatment["amount"]
                for step, i in enumerate(range(start, start + way * len(GIVE), way)):
                    is_last = step == len(GIVE) - 1 or not 0 <= i + way < len(arch) or min(i, i + way) in gaps
                    sides_mm[i, ::way] += mm * GIVE[step], 0 if is_last else mm * GIVE[step + 1]
                    if is_last or not arch[i + way]:
                        break
        for fdi, sides in zip(arch, sides_mm, strict=True):
            if fdi and sides.any():
                tooth = tooth_of(fdi, draft.mouth.teeth[fdi].vertices)
                onward = unit(tooth.axes[MESIAL] * [1, 1, 0]) * (-1 if is_left(fdi) else 1)
                along = tooth.vertices @ onward
                width_mm = np.ptp(along[CROWN])
                scale = min(1, (1 - NARROWEST) * width_mm / max(sides[0] - sides[1], 1e-9))
                moves = scale * (sides[0] + (sides[1] - sides[0]) * (along - along[CROWN].min()) / width_mm)
                new[fdi] = tooth.vertices + np.outer(moves * smoothstep(tooth.rise, -1.5, 0.3), onward)
    if treatment["amount"] and not new:
        return draft.remarking("Gap changes nothing, as its teeth have no neighbours")
    return replace(draft, mouth=with_teeth(draft.mouth, new))
