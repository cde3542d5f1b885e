"""Veneers: the crowns that a dentist would propose, on the person's own necks."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from ..model.design import Treatment
from ..model.numbers import ARCH, ROWS, Row, partner, place_of
from .arch import Arch, arch_of
from .contacts import CLOSED_MM, PRESSED_MM, in_contact
from .draft import Draft, Person
from .forms import FORMS, formed, on_neck, own_form
from .margins import ZENITH_ALONE, domed, with_margin
from .measures import BITING, Size, Tooth, mean_tooth, teeth_in_row, tooth_of
from .smile import CANINE, Smile, above_lip_mm, best_facing, gum_shown_mm, smile_of

RATIOS = (0.785, 0.832)
"""The centrals' width over their length is brought within this range."""
LOW_LIP_MM = 2.2
"""Where less gum shows, only the centrals' margins rise, up behind the lip, and the papillae stay."""
SQUAT = 0.87
"""If the centrals' width over their length stays above this, the result says so."""
LACKING_MM, LONGER_MM = (0, 0.7, 2.0, 3.5, 4.5), (0, 0.7, 1.0, 1.6, 1.8)
"""Of the length that the centrals lack for RATIOS, this much is added at the edge, and the rest by raising the gum."""
HIDDEN_LONGER_MM, MOST_GUM_MM, MOST_WIDER_MM = 0.5, 2.7, 0.9
"""Where the lip hides the gum, no more than the first goes to the edge. Slender centrals are widened."""
MOST_EVENED_MM, HIDDEN_GUM_MM = 1.5, 5.0
"""The shorter central's gum is raised at most this far towards the other's. Gum that the lip hides may go further."""
LIP_CLEAR_MM, UNDER_LIP_MM = 0.6, 1.6
"""An edge is lengthened, and a margin that shows is raised, only until it is this near to a lip."""
THICKNESS_MM, SEATING_MM = 0.25, 0.25
"""A veneer stands this far proud of its tooth, and is about this much wider once it clears the bite."""
MOST_MIDLINE_MM, MOST_CANT = 1.0, 0.05
"""The midline moves at most this far towards the face's, and the edges tilt this much towards the eyes' level."""
LIP_FOLLOWED, RISES_MM = 0.45, (0.0, 2.0)
"""The canines' tips are higher than the centrals' edges by this share of the lower lip's rise, within this range."""
FACED = 0.5
"""A picture faces a tooth if the cosine is above this."""
STEP_MM = (0.9, 0.1)
"""A lateral's edge is this far above the smile curve, when young and when worn."""


def veneered(draft: Draft, treatment: Treatment) -> Draft:
    """Return the draft with the veneers in place, but not yet seated among the other teeth."""
    for row in ROWS:
        if chosen := [fdi for fdi in draft.teeth_of(treatment) if fdi in ARCH[row]]:
            draft = _veneered_row(draft, treatment, row, chosen)
    return draft


def drawn_afresh(draft: Draft) -> frozenset[int]:
    """Return the veneers to draw afresh. A back one that no picture faces looks truer with its tooth's own pixels."""
    return frozenset(
        fdi
        for fdi in draft.fresh & draft.mouth.teeth.keys()
        if place_of(fdi) <= 3 or best_facing(draft.person, fdi, tooth_of(fdi, draft.mouth.teeth[fdi].vertices)) > FACED
    )


def _veneered_row(draft: Draft, treatment: Treatment, row: Row, chosen: list[int]) -> Draft:
    teeth, centrals = draft.row(row), ARCH[row][6:8]
    arch = arch_of(row, teeth, draft.person.seen)
    is_whole = {*ARCH[row][5:9]} <= {*chosen}
    smile = smile_of(draft.person, arch) if row == "upper" and is_whole else Smile()
    midline_mm = np.clip(0.7 * (smile.midline_mm or 0), -MOST_MIDLINE_MM, MOST_MIDLINE_MM) + treatment["midline"]
    slots = _slots(arch, teeth, chosen, midline_mm)
    longer_mm = 0.0
    if row == "upper" and {*centrals} <= {*chosen}:
        width_mm = np.ptp(slots[centrals[0]])
        teeth, longer_mm, raised_mm = _in_proportion(draft.person, teeth, chosen, width_mm, treatment)
        if raised_mm > 0.2:
            draft = draft.remarking(
                f"The gum is raised {raised_mm:.1f} mm, as the front teeth are short for their width"
            )
    arch = _with_smile(arch, teeth, chosen, smile, treatment, longer_mm)
    like = teeth_in_row(draft.person.references[treatment["like"]], row) if treatment["like"] else None
    new, form = {}, FORMS[treatment["form"]]
    for fdi in chosen:
        (start, end), tooth = slots[fdi], teeth[fdi]
        local = own_form(fdi, like, 1.0) if like else own_form(fdi, teeth)
        pair = [teeth[f] for f in (fdi, partner(fdi)) if f in teeth]
        length_mm = np.mean(
            [(arch.edges[ARCH[row].index(fdi)] - each.zenith[2]) / each.axes[BITING, 2] for each in pair]
        )
        crown = formed(fdi, local, form, treatment["wear"], Size(end - start, max(length_mm, 3)))
        crown = arch.placed(fdi, crown, (start + end) / 2, THICKNESS_MM)
        stays = treatment["additive"] or (row == "upper" and gum_shown_mm(draft.person, tooth) < UNDER_LIP_MM / 2)
        crown = on_neck(crown, tooth if stays else domed(tooth, form.contact))
        lost_mm = max(end - start - crown.size.width_mm, 0)  # A narrow neck draws the crown in.
        new[fdi] = crown.stretched(lost_mm / 2, lost_mm / 2)
    new = in_contact(row, teeth | new, chosen, form)
    draft = draft.with_teeth({fdi: new[fdi].vertices for fdi in chosen})
    if {11, 21} <= {*chosen} and not treatment["length"] and (ratio := np.divide(*new[11].size)) > SQUAT:
        draft = draft.remarking(f"The centrals stay {ratio:.0%} as wide as long, as there is no room for more length")
    covered = {fdi: old for fdi, old in draft.covered.items() if fdi not in chosen}
    if treatment["additive"]:
        covered = {fdi: teeth[fdi].vertices for fdi in chosen} | dict(draft.covered)
    return replace(draft, fresh=draft.fresh | set(chosen), covered=covered)


def _slots(
    arch: Arch, teeth: Mapping[int, Tooth], chosen: list[int], midline_mm: float
) -> dict[int, tuple[float, float]]:
    """Return where each veneer starts and ends along the arch. They fill the space of each run of chosen teeth."""
    order = ARCH[arch.row]
    middles = {fdi: arch.along(fdi, tooth.centre) for fdi, tooth in teeth.items()}
    spans = {fdi: middles[fdi] + np.array([-0.5, 0.5]) * teeth[fdi].size.width_mm for fdi in teeth}
    widths = _widths(teeth, chosen)
    slots: dict[int, tuple[float, float]] = {}

    def end(fdi: int, way: int) -> float:
        own, beyond = spans[fdi][int(way > 0)], order[np.clip(order.index(fdi) + way, 0, len(order) - 1)]
        other = spans[beyond][int(way < 0)] if beyond in spans and beyond != fdi else own
        return float(other if 0 < way * (other - own) < CLOSED_MM else own)

    for run in (list(each) for is_chosen, each in groupby(order, chosen.__contains__) if is_chosen):
        start, stop, own = end(run[0], -1), end(run[-1], 1), np.array([widths[fdi] for fdi in run])
        own *= np.where([place_of(fdi) == 1 for fdi in run], 1, (stop - start) / own.sum()) if len(run) > 2 else 1
        places = np.r_[start, start + np.cumsum(own) * (stop - start) / own.sum()]
        if {*order[6:8]} <= {*run}:
            # The centrals are a pair about the midline. The teeth beyond them take up what is left on each side.
            i = run.index(order[7])
            middle = (places[i] + (spans[order[6]][1] + spans[order[7]][0]) / 2) / 2 + midline_mm
            half = max(places[i + 1] - places[i], own[i]) if len(run) > 2 else 0
            knots = {0: start, i: middle, len(run): stop}
            knots = {i - 1: middle - half, i + 1: middle + half} | knots
            places = np.interp(places, places[sorted(knots)], [knots[k] for k in sorted(knots)])
        slots |= {fdi: (a, max(b, a + 2)) for fdi, (a, b) in zip(run, pairwise(places), strict=True)}
    return slots


def _widths(teeth: Mapping[int, Tooth], chosen: list[int]) -> dict[int, float]:
    """Return the widths to aim for: alike on both sides, and nearer to the usual proportions. No central narrows."""
    scale = np.median(
        [tooth.size.width_mm / mean_tooth(fdi).size.width_mm for fdi, tooth in teeth.items() if place_of(fdi) <= 4]
        or [1]
    )
    widths = {}
    for fdi in chosen:
        pair = [teeth[f].size for f in (fdi, partner(fdi)) if f in teeth]
        widths[fdi] = (np.mean(pair, axis=0)[0] + scale * mean_tooth(fdi).size.width_mm) / 2
        if place_of(fdi) == 1:
            widths[fdi] = max(size.width_mm for size in pair) + PRESSED_MM
    if {11, 21} <= widths.keys():
        slender_mm = RATIOS[0] * max(_lengths(teeth).values()) - SEATING_MM
        widths |= dict.fromkeys((11, 21), float(np.clip(slender_mm, widths[11], widths[11] + MOST_WIDER_MM)))
    return widths


def _lengths(teeth: Mapping[int, Tooth]) -> dict[int, float]:
    """Return the upper centrals' lengths once both reach as far as the longer does."""
    edge_mm = min(teeth[fdi].edge[2] for fdi in (11, 21))
    return {fdi: teeth[fdi].size.length_mm + teeth[fdi].edge[2] - edge_mm for fdi in (11, 21)}


def _in_proportion(
    person: Person, teeth: dict[int, Tooth], chosen: list[int], width_mm: float, treatment: Treatment
) -> tuple[dict[int, Tooth], float, float]:
    """Return the teeth with their gum raised if need be, how much longer the centrals get, and that rise."""
    lengths = _lengths(teeth)
    lacking_mm = max((width_mm + SEATING_MM) / RATIOS[1] - max(lengths.values()), 0)
    room_mm = max(min(above_lip_mm(person, teeth[fdi]) for fdi in lengths) - LIP_CLEAR_MM, 0)
    if treatment["additive"]:
        return teeth, min(lacking_mm, LONGER_MM[-1], room_mm), 0.0
    shown_mm = {fdi: gum_shown_mm(person, teeth[fdi]) for fdi in chosen}
    is_seen = max(shown_mm[fdi] for fdi in lengths) > LOW_LIP_MM
    longer_mm = float(np.interp(lacking_mm, LACKING_MM, LONGER_MM))
    longer_mm = min(longer_mm, room_mm, np.inf if is_seen else HIDDEN_LONGER_MM)
    evening = {fdi: max(lengths.values()) - own for fdi, own in lengths.items()}
    if not is_seen:
        rises = {fdi: min(lacking_mm - longer_mm + mm, HIDDEN_GUM_MM) for fdi, mm in evening.items()}
        raised = {fdi: with_margin(teeth[fdi], mm, ZENITH_ALONE) for fdi, mm in rises.items()}
        return teeth | raised, longer_mm, max(mm * (shown_mm[fdi] > 0) for fdi, mm in rises.items())
    spare_mm = {fdi: max(mm - UNDER_LIP_MM, 0) for fdi, mm in shown_mm.items()}
    raised_mm = min(lacking_mm - longer_mm, MOST_GUM_MM, *(spare_mm[fdi] for fdi in lengths))
    rises = {fdi: raised_mm * _share(fdi) + min(evening.get(fdi, 0), MOST_EVENED_MM) for fdi in chosen}
    rises = {fdi: min(mm, spare_mm[fdi]) for fdi, mm in rises.items()}
    return teeth | {fdi: with_margin(teeth[fdi], mm) for fdi, mm in rises.items()}, longer_mm, max(rises.values())


def _with_smile(
    arch: Arch, teeth: Mapping[int, Tooth], chosen: list[int], smile: Smile, treatment: Treatment, longer_mm: float
) -> Arch:
    """Return the arch with the height of each veneer's edge."""
    order, down = ARCH[arch.row], -1 if arch.row == "upper" else 1
    x, cant = arch.centres[:, 0] - arch.centres[6:8, 0].mean(), arch.cant
    if smile.cant is not None:
        cant += np.clip(0.8 * (smile.cant - cant), -MOST_CANT, MOST_CANT)
    edges = arch.edges - arch.cant * x
    if arch.row == "upper":
        own_mm = edges[CANINE] - edges[7]
        wanted_mm = own_mm if smile.lip_rise_mm is None else (own_mm + 2 * LIP_FOLLOWED * smile.lip_rise_mm) / 3
        out = (arch.lengths / arch.lengths[CANINE]) ** 2
        out = (out - out[7]) / (1 - out[7])
        rise_mm = np.clip(wanted_mm, *RISES_MM)
        if smile.lip_mm is not None and smile.lip_rise_mm is not None:
            # Canines that are clear of the lip stay so.
            clear_mm = smile.lip_mm + smile.lip_rise_mm + LIP_CLEAR_MM - (arch.edges[6:8].mean() - longer_mm)
            rise_mm = max(rise_mm, min(clear_mm, own_mm + longer_mm, 1.5 * RISES_MM[1]))
        rise_mm += treatment["curve"]
        edges = np.where(out <= 1.001, edges[7] + rise_mm * out, edges + (rise_mm - own_mm) / np.maximum(out, 1))
        edges[[5, 8]] += np.interp(treatment["wear"], [0, 1], STEP_MM)
    edges += cant * x
    # The centrals end no higher than the longer of them did.
    reach_mm = max((down * (teeth[f].edge[2] - edges[order.index(f)]) for f in order[6:8] if f in teeth), default=0)
    shares = np.array([_share(fdi) for fdi in order])
    edges += down * ((max(reach_mm, 0) + longer_mm) * shares + treatment["length"] * shares)
    for fdi in chosen:
        if partner(fdi) in teeth and partner(fdi) not in chosen:
            i = order.index(fdi)
            edges[i] = teeth[partner(fdi)].edge[2] + 2 * cant * x[i] + down * treatment["length"]
    return replace(arch, edges=edges, cant=cant)


def _share(fdi: int) -> float:
    """Return the share that a tooth takes of a change of the centrals' length."""
    return float(np.interp(place_of(fdi), [1, 3, 6], [1, 0.8, 0]))
