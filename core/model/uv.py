"""The texture coordinates of teeth and gums, which are the same for every person.

All teeth share one atlas and both gums another. `training/atlas.py` lays them out.
"""

from functools import cache

import numpy as np

from ..geometry.arrays import Array
from ..storage.archives import read_asset
from .numbers import TEETH, WISDOM_TEETH, Row

STEPS = np.iinfo(np.uint16).max
"""Coordinates are stored as whole numbers up to this."""


@cache
def _stored() -> dict[str, Array]:
    with read_asset("uv") as stored:
        return dict(stored)


def tooth_uv(fdi: int) -> Array:
    """Return (quads, 4, 2) for the tooth template's QUADS."""
    if fdi in WISDOM_TEETH:
        return _stored()["wisdom"][sorted(WISDOM_TEETH).index(fdi)] / STEPS
    return _stored()["teeth"][TEETH.index(fdi)] / STEPS


def gum_uv(row: Row) -> Array:
    """Return (quads, 4, 2) for the quads of a row's gum template."""
    return _stored()[row] / STEPS
