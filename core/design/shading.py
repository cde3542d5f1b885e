"""The shade treatment: take teeth from the shade that they have to one that is named."""

from dataclasses import replace

import numpy as np

from ..composite.shade import gain_of
from ..geometry.arrays import Array
from ..model.design import Treatment
from ..model.shades import is_bleach
from ..surface.pattern import LUMA
from .draft import Draft
from .present import body_colours, frontmost, maps_of, present_shade, tab_colour
from .tissue import with_shades

EVENED = 0.3
"""A natural tooth loses this share of its difference from the front ones, as bleach does most where there is most."""
MOST_DIFFERENCE = 0.6
"""A tooth's log colour is believed to be at most this far from the others'."""
SAME = 0.02
"""A change of log colour that is smaller than this cannot be seen."""


def shade(draft: Draft, treatment: Treatment) -> Draft:
    """Bring the frontmost of the teeth to the named shade. Natural teeth keep most of their differences from those."""
    person, teeth, name = draft.person, draft.teeth_of(treatment), treatment["name"]
    baked = body_colours(person.mouth, maps_of(person))
    present = present_shade(person, treatment, baked)
    # A veneer hides its tooth, and is drawn in the colour of the front ones.
    apart = dict.fromkeys(teeth, 0 * baked[present.fdi])
    for fdi in (set(teeth) & baked.keys()) - draft.fresh:
        apart[fdi] = np.clip(baked[fdi] - baked[present.fdi], -MOST_DIFFERENCE, MOST_DIFFERENCE)
    front = max((apart[fdi] for fdi in frontmost(teeth, person.seen)), key=np.sum)
    wanted = tab_colour(name) - present.colour
    gains = {fdi: wanted - (0 if fdi in draft.fresh else front + EVENED * (apart[fdi] - front)) for fdi in teeth}
    if is_bleach(name):
        gains = {fdi: _only_lighter(gain) for fdi, gain in gains.items()}

    if present.remark not in draft.remarks:
        draft = draft.remarking(present.remark)
    if all(np.abs(gain).max() < SAME for gain in gains.values()):
        draft = draft.remarking(f"Shade: the teeth are about as light as {name} already")
    elif (wanted - front) @ LUMA < -SAME and not is_bleach(name):
        draft = draft.remarking(f"Shade: {name} is darker than the teeth are now")
    # An earlier treatment of the same teeth is undone.
    steps = {fdi: gain - gain_of(draft.shades.get(fdi, 0)) for fdi, gain in gains.items()}
    shades = {**draft.shades, **{fdi: tuple(np.round(gain.astype(float), 4).tolist()) for fdi, gain in gains.items()}}
    if not draft.textures:
        return replace(draft, shades=shades)
    if veneers := (draft.fresh & steps.keys()) - draft.shades.keys():
        now = body_colours(draft.mouth, draft.textures.teeth)
        steps |= {fdi: steps[fdi] + baked[present.fdi] - now[fdi] for fdi in veneers}
    steps_by_tooth = {fdi: each.tolist() for fdi, each in steps.items()}
    return replace(draft, shades=shades, textures=with_shades(draft.textures, draft.mouth, steps_by_tooth))


def _only_lighter(gain: Array) -> Array:
    """Return a gain that makes nothing darker, redder or yellower."""
    return np.maximum.accumulate(np.maximum(gain, 0))
