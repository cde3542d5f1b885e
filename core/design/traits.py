"""Words for what a tooth's modes of shape do, which differ from one tooth and one prior to the next."""

import numpy as np

from ..geometry.arrays import Array
from ..model.prior import INDEX, Prior
from .measures import CROWN, MESIAL, OUTWARD, Tooth

WORDS = (
    ("narrower", "wider"),
    ("shorter", "longer"),
    ("thinner", "thicker"),
    ("slimmer neck", "fuller neck"),
    ("more pointed", "squarer"),
)
"""For each trait, the words for less and for more of it."""
NECK, EDGE = 0.35, 0.85
"""The neck is below the first share of a crown's height, and its edge above the second."""


def mode_names(prior: Prior, fdi: int, count: int) -> list[str]:
    """Name each of a tooth's first modes by the two traits that it changes most, as "Longer, narrower"."""
    i = INDEX[fdi]
    mean = Tooth(prior.means[i], prior.axes[i])
    names = []
    for mode in np.moveaxis(prior.modes[i], -1, 0)[:count]:
        less, more = (_traits_mm(Tooth(mean.vertices + step, mean.axes), mean.rise[CROWN]) for step in (-mode, mode))
        largest = np.argsort(-np.abs(more - less))[:2]
        names.append(", ".join(WORDS[trait][int(more[trait] > less[trait])] for trait in largest).capitalize())
    return names


def _traits_mm(tooth: Tooth, rise: Array) -> Array:
    local, (width, length) = tooth.local[CROWN], tooth.size
    neck, edge = (np.ptp(local[band, MESIAL]) - width for band in (rise < NECK, rise > EDGE))
    return np.array([width, length, np.ptp(local[:, OUTWARD]), neck, edge])
