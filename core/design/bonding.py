"""Finishing reshaped teeth: clear of the bite and of each other, over all that they must cover, and in their gum."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from ..fit.constraints.collisions import AVERAGING, TRIANGLES
from ..geometry.arrays import Array, smoothstep
from ..geometry.mesh import vertex_normals
from ..model import template
from ..model.mouth import Mouth
from ..model.numbers import ARCH, partner, place_of, row_of, without_wisdom
from ..render.caster import Caster, join_surfaces
from ..surface.bake import bake
from .draft import Draft
from .forms import FROM_NECK
from .measures import OUTWARD, tooth_of
from .seating import RUN_UP_MM, caster_of, meetings_of, trimmed
from .tissue import in_the_old_colours, with_teeth

MOST_LEAN_MM, BITE_GAP_MM = 1.6, 0.1
"""A veneer's edge leans out at most this far to pass the lower teeth, by this gap. The rest is ground away."""
SKIN_MM, DEEPEST_MM = 0.05, 3.0
"""A tooth that is only added to is covered at least this thickly. It is sought this far outside the new surface."""


def bonded(draft: Draft, aligned: Mouth) -> Draft:
    """Return the draft with the teeth that were reshaped since they were `aligned` seated, and the gum laid round."""
    teeth, original = draft.mouth.tooth_vertices, draft.person.mouth
    new = without_wisdom({fdi: each for fdi, each in teeth.items() if each is not aligned.teeth[fdi].vertices})
    if new:
        new = _leaning_clear(new, teeth, draft.fresh)
        new |= {fdi: _covering(new[fdi], old) for fdi, old in draft.covered.items() if fdi in new}
        if draft.covered:
            new |= _clear_of_covered(draft, new)
        kept = {fdi: each for fdi, each in teeth.items() if fdi not in new}
        teeth |= trimmed(new, kept, meetings_of(draft.person.prior, new, without_wisdom(teeth)))
    if not (changed := {fdi: each for fdi, each in teeth.items() if each is not original.teeth[fdi].vertices}):
        return draft
    necks = {
        fdi: each
        for fdi, each in changed.items()
        if np.abs(each - original.teeth[fdi].vertices)[template.GUM_LINE].max() > 0.05
    }
    draft = draft.with_teeth(changed)
    draft = replace(draft, mouth=with_teeth(draft.mouth, necks))
    if not (draft.textures and draft.fresh):
        return draft
    plain = bake(draft.mouth, [], [], [], len(draft.textures.teeth.colour))
    return replace(draft, textures=in_the_old_colours(plain, draft.textures, draft.mouth, draft.fresh))


def _leaning_clear(new: Mapping[int, Array], teeth: Mapping[int, Array], fresh: Collection[int]) -> dict[int, Array]:
    """Return the teeth with the upper front veneers leant out, evenly, until they pass outside the lower teeth."""
    front = {fdi: tooth_of(fdi, new[fdi]) for fdi in ARCH["upper"][4:10] if fdi in fresh and fdi in new}
    lower = [(vertices, TRIANGLES) for fdi, vertices in teeth.items() if row_of(fdi) == "lower" and place_of(fdi) <= 5]
    if not (front and lower):
        return dict(new)
    caster, needed = Caster(*join_surfaces(lower)[:2]), {}
    shares = {fdi: smoothstep(tooth.rise, -0.1, 1) * template.IS_CROWN for fdi, tooth in front.items()}
    for fdi, tooth in front.items():
        own, out = shares[fdi] > 0.5, tooth.axes[OUTWARD]
        depths_mm = RUN_UP_MM + BITE_GAP_MM - caster.cast(tooth.vertices[own] + RUN_UP_MM * out, -out).distance
        needed[fdi] = np.clip((depths_mm / shares[fdi][own]).max(), 0, MOST_LEAN_MM)
    # One smooth push serves them all, so that no contact opens.
    places = [tooth.centre[0] for tooth in front.values()]
    leans_mm = [max(needed[fdi], needed.get(partner(fdi), 0), 0.6 * max(needed.values())) for fdi in front]
    outwards, leant = np.array([tooth.axes[OUTWARD] for tooth in front.values()]) * np.c_[leans_mm], {}
    for fdi, tooth in front.items():
        push = np.transpose([np.interp(tooth.vertices[:, 0], places, each) for each in outwards.T])
        leant[fdi] = tooth.vertices + push * (shares[fdi] * (1 - FROM_NECK**8))[:, None]
    return {**new, **leant}


def _clear_of_covered(draft: Draft, new: Mapping[int, Array]) -> dict[int, Array]:
    """Return new teeth ground back from the real teeth under their neighbours' additive veneers."""
    cleared: dict[int, Array] = {}
    for fdi, vertices in new.items():
        meetings = meetings_of(draft.person.prior, [fdi], without_wisdom(draft.mouth.teeth))
        if meetings := [each for each in meetings if each.adjacent and each.other in draft.covered]:
            cleared |= trimmed({fdi: vertices}, {each.other: draft.covered[each.other] for each in meetings}, meetings)
    return cleared


def _covering(vertices: Array, old: Array) -> Array:
    """Return a crown swollen smoothly until it holds all of the old one."""
    caster, free = caster_of(old), template.IS_CROWN & (FROM_NECK < 1)
    for _ in range(3):
        normals = AVERAGING @ vertex_normals(vertices, template.QUADS)
        depths = DEEPEST_MM + SKIN_MM - caster.cast(vertices + DEEPEST_MM * normals, -normals).distance
        swelling = depths = np.maximum(depths, 0) * free
        for _ in range(8):
            swelling = np.maximum(depths, AVERAGING @ swelling) * free
        vertices = vertices + swelling[:, None] * normals
    return vertices
