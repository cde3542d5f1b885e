"""Bringing veneers' sides up to their neighbours, in long contacts that leave no black triangle."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..geometry.arrays import Array, smoothstep, unit
from ..model import template
from ..model.numbers import ARCH, Row, place_of
from .arch import side_of
from .forms import Form
from .measures import CROWN, MESIAL, Tooth

CLOSED_MM = 2.5
"""A gap beside a veneer is closed if it is narrower than this."""
PRESSED_MM = 0.12
"""Neighbours overlap this far until they are seated, which gives them a broad contact."""
MOST_FILLED_MM, BLENDED_MM = 1.2, 3.0
"""A side is filled out at most this far to lie along its contact, and the face follows over this distance."""
EMBRASURES = (0.9, 0.8, 0.7, 0.6)
"""By its place, a contact ends at this height, so that embrasures deepen backwards."""


def in_contact(row: Row, teeth: dict[int, Tooth], chosen: list[int], form: Form) -> dict[int, Tooth]:
    """Return the teeth with the chosen ones in contact. The centrals keep their width, unless there is no other way."""
    teeth = dict(teeth)
    for a, b in pairwise(ARCH[row]):
        if not ({a, b} <= teeth.keys() and (own := [fdi for fdi in (a, b) if fdi in chosen])):
            continue
        way = unit(teeth[a].axes[MESIAL] * -side_of(a) + teeth[b].axes[MESIAL] * -side_of(b))
        ways = {a: way, b: -way}
        gap_mm = PRESSED_MM - _reach(teeth[a], way) - _reach(teeth[b], -way)
        if gap_mm >= CLOSED_MM:
            continue
        free = [fdi for fdi in own if place_of(fdi) > 1] or own
        for fdi in free:
            is_mesial = (fdi == a) == (side_of(fdi) < 0)
            teeth[fdi] = teeth[fdi].stretched(*np.roll([max(gap_mm, -1.0) / len(free), 0], not is_mesial))
        end = EMBRASURES[min(max(place_of(a), place_of(b)), len(EMBRASURES)) - 1]
        teeth |= {fdi: _along_contact(teeth[fdi], ways[fdi], form.contact, end - form.rounding) for fdi in own}
    return teeth


def _reach(tooth: Tooth, way: Array) -> float:
    return float((tooth.vertices[CROWN] @ way).max())


def _along_contact(tooth: Tooth, way: Array, start: float, end: float) -> Tooth:
    """Return the tooth with one side made flat, between these heights, and domed above them. It gets no wider."""
    way = unit(np.r_[np.sign(way @ tooth.axes[MESIAL]) * tooth.axes[MESIAL, :2], way[2]])
    short_mm, rise = _reach(tooth, way) - tooth.vertices @ way, tooth.rise
    rings = template.RINGS[: template.GUM_RING + 4]
    side = rings[np.arange(len(rings)), short_mm[rings].argmin(axis=1)]
    side = side[rise[side].argsort()]
    heights = np.linspace(0, 1, 41)
    gaps_mm = np.interp(heights, rise[side], short_mm[side].clip(0))
    dome_mm = tooth.size.width_mm / 2 * (1 - np.sqrt(1 - (1 - heights / start).clip(0) ** 2))
    fills_mm = np.clip(gaps_mm - dome_mm, 0, MOST_FILLED_MM) * smoothstep(heights, 0, 0.1)
    fills_mm = np.where(heights > end, np.interp(end, heights, fills_mm), fills_mm)
    gap_mm, fill_mm = (np.interp(rise, heights, gaussian_filter1d(each, 1.5)) for each in (gaps_mm, fills_mm))
    push_mm = fill_mm * smoothstep(short_mm - gap_mm, BLENDED_MM, 0) * (rise > 0)
    return Tooth(tooth.vertices + np.outer(push_mm, way), tooth.axes)
