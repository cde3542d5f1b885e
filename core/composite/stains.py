"""Taking stains and decay out of a tooth's detail, so that a new tooth keeps only its light and its fine texture."""

from collections.abc import Collection

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..model.numbers import WHOLE_ARCH, place_of
from ..surface.pattern import LUMA
from .images import blurred, filled

STAIN = (0.1, 0.25)
"""A pixel counts as a stain as it gets this much darker or browner than its tooth."""
BROAD_MM = 1.0
MOTTLING, SHADING = (0.035, 0.015), (0.22, 0.035)
"""At most this much log brightness and hue is kept in fine variations, and in those broader than BROAD_MM."""
BODY_MM2, NEIGHBOURS = 4.0, 2
"""A tooth's colour is judged from at least this much of it, against this many teeth on either side."""
SOUND_SHARE, ODD = (0.2, 0.45), (0.7, 1.2)
"""A tooth is worth copying as this share of it is sound, and unless its whole log colour is this odd."""
EVENED, MOST_EVENED, WHITER = 0.75, 0.3, 12.0
"""New teeth lose this share of their differences, gain at most this log brightness, and favour the whiter thus."""
LIGHTER, OWN_DARKNESS = 12.0, ((1, 2, 3, 5), (1.0, 0.65, 0.5, 0.3))
"""The lighter ones count thus. By a tooth's place, this share of what it lacks against them is its own."""
IN_SHADOW = np.array([0.14, -0.03, -0.11], np.float32)
"""Light that has bounced round the mouth gains this log colour as it loses log brightness. Else it looks grey."""


def without_stains(detail: Array, weights: Array, px_per_mm: float) -> tuple[Array, float]:
    """Return a tooth's detail (h, w, 3), cleaned and spread, and from 0 to 1 how much of it was sound."""
    smooth, own = blurred(filled(detail, weights), 0.12 * px_per_mm), weights > weights.max() / 2
    body = _body(smooth[own])
    odd = smooth - body
    sound = smoothstep(np.maximum(-0.45 * odd @ LUMA, 0.9 * (odd[..., 1] - odd[..., 2])), *STAIN[::-1])
    rest = filled(detail - body, weights * np.maximum(sound, 1e-3))
    broad = blurred(rest, BROAD_MM * px_per_mm)
    oddness = max(-0.5 * float(body @ LUMA), float(np.ptp(body)))
    worth = smoothstep(np.array(np.average(sound, weights=weights)), *SOUND_SHARE) * smoothstep(
        np.array(oddness), *ODD[::-1]
    )
    return body + faint(broad, *SHADING) + faint(rest - broad, *MOTTLING), float(worth)


def discolouring(log: Array, labels: Array, px_per_mm: float) -> Array:
    """Return the log colour (256, 3) that each tooth lacks against lighter ones on both of its sides.

    `log` is what the light does not explain. A shadow has an edge, but a tooth that dips below both sides is stained.
    """
    areas_mm2, lacks = np.bincount(labels.ravel(), minlength=256) / px_per_mm**2, np.zeros((256, 3), np.float32)
    for arch in WHOLE_ARCH.values():
        bodies = {fdi: _body(log[labels == fdi]) for fdi in arch if areas_mm2[fdi] > BODY_MM2}
        colours = np.array(list(bodies.values()))
        for i, fdi in list(enumerate(bodies))[1:-1]:
            sides = colours[max(i - NEIGHBOURS, 0) : i].max(axis=0), colours[i + 1 : i + 1 + NEIGHBOURS].max(axis=0)
            lacks[fdi] = np.maximum(np.minimum(*sides) - colours[i], 0)
    return lacks


def evened(log: Array, labels: Array, shows: Array, teeth: Collection[int], px_per_mm: float) -> Array:
    """Return the log colour of new teeth as if those of a row were of one ceramic. None gets darker."""
    areas_mm2, gains = np.bincount(labels[shows], minlength=256) / px_per_mm**2, np.zeros((256, 3), np.float32)
    for arch in WHOLE_ARCH.values():
        if len(own := [fdi for fdi in arch if fdi in teeth and areas_mm2[fdi] > 0.5]) < 3:
            continue
        bodies, weights = np.array([_body(log[(labels == fdi) & shows]) for fdi in own]), areas_mm2[own]
        greys, places = bodies @ LUMA, np.array([arch.index(fdi) for fdi in own])
        hues = bodies - greys[:, None]
        # The whiter teeth give the hue. The light may fall off smoothly along the arch.
        hue = np.average(hues, 0, weights * np.exp(WHITER * (hues[:, 2] - hues[:, 0])))
        smooth = np.polyval(np.polyfit(places, greys, 2, w=np.sqrt(weights)), places)
        shares = EVENED * smoothstep(weights, 0, BODY_MM2)[:, None] * smoothstep(np.sort(weights)[-3], 0.5, BODY_MM2)
        short = np.average(greys, weights=weights * np.exp(LIGHTER * greys)) - greys
        lifts = np.maximum(smooth - greys, short * np.interp([*map(place_of, own)], *OWN_DARKNESS)).clip(0, MOST_EVENED)
        tinges = np.outer((short - lifts).clip(0), IN_SHADOW)
        gains[own] = shares * (hue - hue @ LUMA + tinges - hues + lifts[:, None])
    return log + gains[labels] if gains.any() else log


def lacking(log: Array, shows: Array, was: Array, showed: Array, px_per_mm: float) -> Array:
    """Return the log colour (3,) that makes new teeth no darker, redder or yellower than those that they cover."""
    if (area_mm2 := min(shows.sum(), showed.sum()) / px_per_mm**2) < 0.5:
        return np.zeros(3, np.float32)
    short = np.clip(_body(was[showed]) - _body(log[shows]), 0, MOST_EVENED)
    return np.maximum.accumulate(short) * np.float32(smoothstep(np.array(area_mm2), 0.5, 3 * BODY_MM2))


def _body(colours: Array) -> Array:
    """Return the mean of the lighter of these log colours (n, 3)."""
    brightness = colours @ LUMA
    return colours[brightness >= np.quantile(brightness, 0.4)].mean(axis=0)


def faint(log: Array, brightness: float, hue: float) -> Array:
    """Return log colours (..., 3) eased to within these limits."""
    grey = (log @ LUMA)[..., None]
    return brightness * np.tanh(grey / brightness) + hue * np.tanh((log - grey) / hue)
