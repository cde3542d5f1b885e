"""How a new tooth meets others. Gaps are measured along rays, which stay true however deeply two teeth overlap."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ..fit.clearance import AVERAGING, CLEARANCE_MM, TRIANGLES, cleared
from ..geometry.arrays import Array, unit
from ..model import template
from ..model.contact import neighbours
from ..model.numbers import ARCH, place_of, row_of
from ..model.prior import INDEX, Prior
from ..render.caster import Caster
from .crown import BITING, CROWN, OUTWARD

RUN_UP_MM = 12.0
"""Rays start this far back, so as to start outside any tooth that the crown is sunk in."""
OPPOSITE_MM = 13.0
"""Teeth of the two rows whose middles are farther apart than this along the arch never meet."""


@dataclass(frozen=True, eq=False)
class Meeting:
    """A new `tooth` comes up to an `other` along `direction`. Those that are `adjacent` in the arch should touch."""

    tooth: int
    other: int
    direction: Array
    adjacent: bool

    def gaps_mm(self, vertices: Array, other: Caster) -> Array:
        """Per vertex of CROWN: below 0 if it has gone too far, and infinite if it passes the other by."""
        return other.cast(vertices[CROWN] - RUN_UP_MM * self.direction, self.direction).distance - RUN_UP_MM


def caster_of(vertices: Array) -> Caster:
    return Caster(vertices, TRIANGLES)


def meetings_of(prior: Prior, chosen: Collection[int], present: Collection[int]) -> list[Meeting]:
    """With each neighbour and opposite. Two new teeth meet once."""
    centres, found = dict(zip(INDEX, prior.centres, strict=True)), []
    for pair in neighbours({*chosen, *present}):
        a, b = sorted(pair, key=lambda fdi: fdi not in chosen)
        if a in chosen:
            apart = abs(ARCH[row_of(a)].index(a) - ARCH[row_of(a)].index(b))
            found += [Meeting(a, b, unit((centres[b] - centres[a]) * [1, 1, 0]), apart == 1)] * (apart <= 2)
    for fdi in chosen:
        axes, upper = prior.axes[INDEX[fdi]], row_of(fdi) == "upper"
        # Front teeth pass each other like scissors, the upper ones outside.
        bite = unit(axes[BITING] + (place_of(fdi) <= 3) * (-1 if upper else 1) * axes[OUTWARD])
        for other in sorted({*chosen, *present}):
            near = np.linalg.norm((centres[other] - centres[fdi])[:2]) < OPPOSITE_MM
            if row_of(other) != row_of(fdi) and near and (other not in chosen or not upper):
                found.append(Meeting(fdi, other, bite, False))
    return found


def trimmed(new: Mapping[int, Array], kept: Mapping[int, Array], meetings: list[Meeting]) -> dict[int, Array]:
    """The new teeth, ground back wherever they would pass through another."""
    teeth = {**kept, **{fdi: vertices.copy() for fdi, vertices in new.items()}}
    shared = [Meeting(m.other, m.tooth, -m.direction, m.adjacent) for m in meetings if m.other in new]
    casters = {fdi: caster_of(teeth[fdi]) for fdi in {meeting.other for meeting in meetings + shared}}
    for meeting in meetings + shared:
        depth = np.zeros(template.VERTEX_COUNT)
        depth[CROWN] = np.maximum(CLEARANCE_MM - meeting.gaps_mm(new[meeting.tooth], casters[meeting.other]), 0)
        if meeting.adjacent and meeting.other in new:
            depth /= 2
        facet = depth
        for _ in range(6):
            facet = np.maximum(depth, 0.9 * (AVERAGING @ facet))
        teeth[meeting.tooth] -= np.outer(facet, meeting.direction)
    near = {fdi: teeth[fdi] for fdi in {*new, *casters}}
    return {fdi: vertices for fdi, vertices in cleared(near, held=kept).items() if fdi in new}
