"""Keeping teeth that move whole out of each other."""

from collections.abc import Mapping

import numpy as np

from ..fit.constraints.collisions import CLEARANCE_MM, resolve_collisions
from ..geometry.arrays import Array
from ..model import template
from ..model.numbers import without_wisdom
from ..model.prior import Prior
from .measures import CROWN
from .seating import RUN_UP_MM, caster_of, meetings_of

ANCHORS = template.RINGS[[0, 8, 8, 20], [0, 12, 36, 24]]
"""These four vertices tell where a tooth has been moved to."""
ROUNDS, MOST_STEP_MM = 12, 0.6
FACET_MM = 0.05
"""An overlap less deep than this is flattened."""


class RigidTooth:
    """A tooth that is prepared for rays once, and can then be met wherever it is moved."""

    def __init__(self, vertices: Array) -> None:
        self._anchors, self._caster = vertices[ANCHORS], caster_of(vertices)

    def gap_mm(self, points: Array, way: Array, vertices: Array) -> float:
        """Return how far points can go this way before one meets the tooth, which now has these vertices."""
        back = np.linalg.solve(np.c_[vertices[ANCHORS], np.ones(4)], self._anchors)
        origins = (points - RUN_UP_MM * way) @ back[:3] + back[3]
        return float(self._caster.cast(origins, way @ back[:3]).distance.min()) - RUN_UP_MM


def parted(moved: Mapping[int, Array], others: Mapping[int, Array], prior: Prior) -> dict[int, Array]:
    """Return the teeth that have `moved`, each shifted until it passes through no other."""
    teeth = {**others, **moved}
    meetings = meetings_of(prior, moved, without_wisdom(teeth))
    solids = {fdi: RigidTooth(teeth[fdi]) for fdi in {each.other for each in meetings}}
    shifted = set(moved)
    for _ in range(ROUNDS):
        troubled, shifted = [each for each in meetings if {each.tooth, each.other} & shifted], set()
        for each in troubled:
            a, b = each.tooth, each.other
            depth_mm = CLEARANCE_MM - solids[b].gap_mm(teeth[a][CROWN], each.direction, teeth[b])
            if depth_mm > FACET_MM:
                step = min(depth_mm, MOST_STEP_MM) * each.direction / (1 + (b in moved))
                teeth |= {fdi: teeth[fdi] + sign * step for fdi, sign in ((a, -1), (b, 1)) if fdi in moved}
                shifted |= {a, b} & moved.keys()
    teeth = resolve_collisions(teeth, teeth.keys() - moved.keys(), bend_roots=False)
    return {fdi: teeth[fdi] for fdi in moved}
