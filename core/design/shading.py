"""The shade treatment: take teeth from the shade that they have to one that is named."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..composite.shade import gain_of
from ..geometry.arrays import Array
from ..model.design import Treatment
from ..model.shades import is_bleach
from ..model.treatments import SIX
from ..surface.pattern import LUMA
from .draft import Draft
from .present import Present, body_colours, frontmost, maps_of, present_shade, tab_colour
from .tissue import with_shades

EVENED = 0.3
"""A natural tooth loses this share of its difference from the front ones, as bleach does most where there is most."""
BELIEVED = (0.6, 0.2)
"""A log colour is believed this far from the centrals' on an upper front tooth, and on another, which is in shadow."""
SAME = 0.02
"""A change of log brightness that is smaller than this cannot be seen."""


def shade(draft: Draft, treatment: Treatment) -> Draft:
    """Bring the frontmost of the teeth to the named shade. Natural teeth keep most of their differences from those."""
    baked = body_colours(draft.person.mouth, maps_of(draft.person))
    present = present_shade(draft.person, treatment, baked)
    gains, name = _gains(draft, treatment, present, baked), treatment["name"]
    lighter = max(gains[fdi] @ LUMA for fdi in frontmost(list(gains), draft.person.seen))
    remarks = [present.remark]
    if lighter < -SAME:
        remarks.append(f"{name} is darker than the teeth are now")
    elif lighter < SAME:
        remarks.append(f"The teeth are as light as {name} already")
    draft = draft.remarking(*(each for each in remarks if each not in draft.remarks))
    return _with_gains(draft, gains, baked[present.fdi])


def _gains(draft: Draft, treatment: Treatment, present: Present, baked: Mapping[int, Array]) -> dict[int, Array]:
    """Return the log colour that each tooth is to gain. A veneer hides its tooth, and starts as the centrals are."""
    teeth, wanted = draft.teeth_of(treatment), tab_colour(treatment["name"]) - present.colour
    apart: dict[int, Array] = dict.fromkeys(teeth, np.zeros(3))
    for fdi in (set(teeth) & baked.keys()) - draft.fresh:
        difference = baked[fdi] - baked[present.fdi]
        apart[fdi] = difference / max(np.abs(difference).max() / BELIEVED[fdi not in SIX], 1)
    front = max((apart[fdi] for fdi in frontmost(teeth, draft.person.seen)), key=np.sum)
    gains = {fdi: wanted - (0 if fdi in draft.fresh else front + EVENED * (apart[fdi] - front)) for fdi in teeth}
    if is_bleach(treatment["name"]):  # No tooth gets darker, redder or yellower.
        return {fdi: np.maximum.accumulate(np.maximum(gain, 0)) for fdi, gain in gains.items()}
    if (wanted - front) @ LUMA >= 0:  # A tooth that is lighter still stays so.
        return {fdi: gain - min(gain @ LUMA, 0) for fdi, gain in gains.items()}
    return gains


def _with_gains(draft: Draft, gains: Mapping[int, Array], centrals: Array) -> Draft:
    """The gains take the place of any earlier ones. In the maps, veneers first get the colour of the `centrals`."""
    shades = {**draft.shades, **{fdi: tuple(np.round(gain.astype(float), 4).tolist()) for fdi, gain in gains.items()}}
    if not draft.textures:
        return replace(draft, shades=shades)
    further = {fdi: (gain - gain_of(draft.shades.get(fdi, 0))).tolist() for fdi, gain in gains.items()}
    veneers = (draft.fresh & gains.keys()) - draft.shades.keys()
    now = body_colours(draft.mouth, draft.textures.teeth) if veneers else {}
    tints = {fdi: (centrals - now[fdi]).tolist() for fdi in veneers}
    return replace(draft, shades=shades, textures=with_shades(draft.textures, draft.mouth, further, tints))
