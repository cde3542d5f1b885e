"""Raising, lowering and levelling the gum's margins. A gum line slides along its tooth, whose surface stays."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..geometry.arrays import Array, smoothstep
from ..model import template
from ..model.design import Treatment
from ..model.numbers import ARCH, ROWS, partner, place_of
from .arch import arch_of
from .draft import Draft
from .measures import ZENITH, Tooth

SHARES = 0.7 + 0.3 * np.cos(np.arange(template.COLUMNS) * 4 * np.pi / template.COLUMNS)
"""Round a tooth, its margin moves by these shares. A papilla follows only in part."""
ZENITH_ALONE = np.cos(np.arange(template.COLUMNS) * 2 * np.pi / template.COLUMNS).clip(0) ** 6
"""With these in place of SHARES, only the middle of the face's margin moves."""
LEAST_CROWN, LEAST_ROOT = 0.4, 0.4
"""These shares of the crown and of the root are always left."""
LOWER_MM = (0.0, 0.8, 0.0, 1.2, 1.8, 2.2, 2.4)
"""By its place, a level margin is this much nearer to the bite than the centrals'."""
MOST_LEVELLED_MM = (-1.0, 2.0)
"""Gum is more easily taken away than added."""
MOST_DOMED_MM = 1.0
"""A pointed margin is rounded by taking away at most this much gum."""


def with_margin(tooth: Tooth, mm: float, shares: Array = SHARES) -> Tooth:
    """Return the tooth with its gum line this much nearer to the root."""
    if not mm:
        return tooth
    # The surface slopes away from the tooth's length, so a first try falls short.
    gained_mm = _slid(tooth, mm * shares).size.length_mm - tooth.size.length_mm
    return _slid(tooth, mm * shares / np.clip(gained_mm / mm, 0.7, 1))


def domed(tooth: Tooth, dome: float) -> Tooth:
    """Return the tooth with a pointed margin rounded, to an arch `dome` times as high as the tooth is wide."""
    out, across, down = (tooth.local[template.GUM_LINE] - tooth.local[ZENITH].mean(axis=0)).T
    width_mm = tooth.size.width_mm
    wanted_mm = dome * width_mm * (1 - np.sqrt(1 - np.minimum(2 * across / width_mm, 1).clip(-1) ** 2))
    on_face = smoothstep(out, -3.0, -1.5)
    return _slid(tooth, gaussian_filter1d(np.clip(down - wanted_mm, 0, MOST_DOMED_MM) * on_face, 1, mode="wrap"))


def _slid(tooth: Tooth, mm: Array) -> Tooth:
    """Return the tooth with each point of its gum line moved this far towards the root."""
    vertices, lines = tooth.vertices.copy(), tooth.vertices[template.RINGS.T]
    along = np.cumsum(np.linalg.norm(np.diff(lines, axis=1, prepend=lines[:, :1]), axis=2), axis=1)
    neck, end = along[:, [template.GUM_RING]], along[:, -1:]
    slide = np.clip(mm[:, None], (LEAST_CROWN - 1) * neck, (1 - LEAST_ROOT) * (end - neck))
    share = np.minimum((along / neck - 0.3) / 0.7, (end - along) / (end - neck)).clip(0)
    # The columns are laid end to end, so that one interpolation serves them all.
    along += np.arange(template.COLUMNS)[:, None] * (end.max() + 1)
    for axis in range(3):
        vertices[template.RINGS.T, axis] = np.interp(along + slide * share, along.ravel(), lines[..., axis].ravel())
    return Tooth(vertices, tooth.axes)


def with_gum(draft: Draft, treatment: Treatment) -> Draft:
    for row in ROWS:
        teeth = draft.row(row)
        if chosen := [fdi for fdi in treatment.teeth if fdi in teeth]:
            rises = dict.fromkeys(chosen, treatment["mm"])
            if treatment["level"]:
                cant, up = arch_of(row, teeth, draft.person.seen).cant, 1 if row == "upper" else -1
                heights = {fdi: up * (each.zenith[2] - cant * each.zenith[0]) for fdi, each in teeth.items()}
                levels = {fdi: height + LOWER_MM[place_of(fdi) - 1] for fdi, height in heights.items()}
                level = np.quantile(
                    [levels[fdi] for fdi in ARCH[row][4:10] if fdi in levels] or [*levels.values()], 0.7
                )
                for fdi in chosen:
                    wanted = level if place_of(fdi) <= 3 else max(levels[fdi], levels.get(partner(fdi), -np.inf))
                    rises[fdi] += treatment["level"] * np.clip(wanted - levels[fdi], *MOST_LEVELLED_MM)
            draft = draft.with_teeth({fdi: with_margin(teeth[fdi], mm).vertices for fdi, mm in rises.items()})
    return draft
