"""How a new tooth meets others. Gaps are measured along rays, which stay true however deeply two teeth overlap."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from ..fit.constraints.collisions import AVERAGING, CLEARANCE_MM, TRIANGLES, resolve_collisions
from ..geometry.arrays import Array, unit
from ..model import template
from ..model.contact import neighbours
from ..model.numbers import ARCH, place_of, row_of
from ..model.prior import INDEX, Prior
from ..render.caster import Caster
from .measures import BITING, CROWN, OUTWARD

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
        """Return the gap at each vertex of CROWN, which is below 0 in an overlap and infinite beside the other."""
        return other.cast(vertices[CROWN] - RUN_UP_MM * self.direction, self.direction).distance - RUN_UP_MM


def caster_of(vertices: Array) -> Caster:
    return Caster(vertices, TRIANGLES)


def meetings_of(prior: Prior, chosen: Collection[int], present: Collection[int]) -> list[Meeting]:
    """Return the chosen teeth's meetings with their neighbours and opposites. Two new teeth meet only once."""
    centres, found = dict(zip(INDEX, prior.centres, strict=True)), []
    for pair in neighbours({*chosen, *present}):
        a, b = sorted(pair, key=lambda fdi: fdi not in chosen)
        if a in chosen:
            apart = abs(ARCH[row_of(a)].index(a) - ARCH[row_of(a)].index(b))
            if apart <= 2:
                found.append(Meeting(a, b, unit((centres[b] - centres[a]) * [1, 1, 0]), apart == 1))
    for fdi in chosen:
        axes, upper = prior.axes[INDEX[fdi]], row_of(fdi) == "upper"
        # Front teeth pass each other like scissors, the upper ones outside.
        sideways = -axes[OUTWARD] if upper else axes[OUTWARD]
        bite = unit(axes[BITING] + sideways if place_of(fdi) <= 3 else axes[BITING])
        for other in sorted({*chosen, *present}):
            near = np.linalg.norm((centres[other] - centres[fdi])[:2]) < OPPOSITE_MM
            if row_of(other) != row_of(fdi) and near and (other not in chosen or not upper):
                found.append(Meeting(fdi, other, bite, False))
    return found


def trimmed(new: Mapping[int, Array], kept: Mapping[int, Array], meetings: list[Meeting]) -> dict[int, Array]:
    """Grind the new teeth back wherever they would pass through another."""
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
    return {fdi: vertices for fdi, vertices in resolve_collisions(near, held=kept).items() if fdi in new}
