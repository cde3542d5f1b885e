"""Teeth that a person does not have. A tooth that is merely out of sight is never taken for one."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from ..detect.matte import GUM, OPEN, UNKNOWN
from ..geometry.arrays import Array, unit
from ..model import template
from ..model.numbers import ARCH, ROWS, place_of
from ..model.prior import INDEX
from .shape import IS_LOWER, Shape
from .shot import Evidence, Shot

FACE_ON = 0.55
"""The cosine beyond which a tooth faces the camera, or its biting surface does, so that no neighbour can hide it."""
VACANT = 0.85
ALIKE = {1: 2, 2: 1, 4: 5, 5: 4, 6: 7, 7: 6}
"""Places whose teeth pass for each other once one of the two is gone."""


def seen_teeth(shots: Sequence[Shot]) -> frozenset[int]:
    return frozenset(fdi for shot in shots for fdi in shot.contours.teeth)


def without(evidence: Evidence, missing: Collection[int]) -> Evidence:
    """A tooth detected under a missing one's number is its like, if that was not detected too; or else is set aside."""
    shown = evidence.contours.teeth

    def instead(fdi: int) -> int:
        like = fdi - place_of(fdi) + ALIKE.get(place_of(fdi), 0)
        return UNKNOWN if like in shown or like in missing or evidence.observation.drawn else like

    return evidence.renumbered({fdi: instead(fdi) for fdi in missing})


def skipped(shots: Sequence[Shot], shape: Shape) -> set[int]:
    """Teeth that no photo shows, though one looks straight at their place and shows a tooth on either side of it."""
    gone = set()
    for shot in shots:
        for row in ROWS:
            for a, b in pairwise(fdi for fdi in ARCH[row] if fdi in shot.contours.teeth):
                between = ARCH[row][ARCH[row].index(a) + 1 : ARCH[row].index(b)]
                closed = np.count_nonzero(shot.contours.across[shot.contours.tooth == a] == b) > 3
                for fdi in between:
                    shown = _shown_at(shot, shape, fdi)
                    hidden = ~np.isin(shown, (GUM, OPEN, *ARCH[row]))
                    gap = hidden.mean() < 0.5 and np.isin(shown, (GUM, OPEN)).mean() > 0.25
                    if _facing(shot, shape, fdi) > FACE_ON and (gap or (closed and len(between) == 1)):
                        gone.add(fdi)
    return gone - seen_teeth(shots)


def vacant(shots: Sequence[Shot], shape: Shape) -> set[int]:
    """Teeth that no photo shows, though the fit puts them in plain view of one. Shadow may hide a back tooth."""
    gone = set()
    for fdi in set(shape.present) - seen_teeth(shots):
        slot = INDEX[fdi]
        for shot in shots:
            if sum(IS_LOWER[INDEX[other]] == IS_LOWER[slot] for other in shot.contours.teeth) < 3:
                continue
            empty = np.isin(_shown_at(shot, shape, fdi), (GUM, OPEN) if place_of(fdi) <= 3 else (GUM,))
            if _facing(shot, shape, fdi) > FACE_ON and empty.mean() > VACANT:
                gone.add(fdi)
    return gone


def _shown_at(shot: Shot, shape: Shape, fdi: int) -> Array:
    """What the photo shows at points spread over where this crown would be."""
    slot = INDEX[fdi]
    return shot.labels_at(shot.pose.to_camera(shape.vertices[slot, template.IS_CROWN][None, ::7], IS_LOWER[[slot]]))


def _facing(shot: Shot, shape: Shape, fdi: int) -> float:
    slot = INDEX[fdi]
    outward, _, biting = shape.prior.axes[slot] @ unit(shot.pose.eyes[int(IS_LOWER[slot])] - shape.prior.centres[slot])
    return float(np.hypot(max(outward, 0), max(biting, 0)))
