"""Teeth that a person does not have. A tooth that is merely out of sight is never taken for one."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ..detect.matte import GUM, OPEN
from ..geometry.arrays import Array, unit
from ..model import template
from ..model.contact import neighbours
from ..model.numbers import ARCH, place_of, row_of
from ..model.prior import INDEX
from .shape import IS_LOWER, Shape
from .shot import Shot

FACE_ON = 0.55
"""The cosine beyond which a tooth faces the camera, or its biting surface does, so that no neighbour can hide it."""
VACANT = 0.85
SAMPLES = np.flatnonzero(template.IS_CROWN)[::7]


def seen_teeth(shots: Sequence[Shot]) -> frozenset[int]:
    return frozenset(fdi for shot in shots for fdi in shot.contours.teeth)


def skipped(shots: Sequence[Shot], shape: Shape) -> set[int]:
    """Teeth that a photo lacks, though it looks straight at their place and shows a tooth on either side of it."""
    gone = set()
    for shot in shots:
        for a, b in neighbours(shot.contours.teeth):
            closed = np.count_nonzero(shot.contours.across[shot.contours.tooth == a] == b) > 3
            for fdi in (between := _between(a, b)):
                shown = _shown_at(shot, shape, fdi)
                hidden = ~np.isin(shown, (GUM, OPEN, *ARCH[row_of(fdi)]))
                gap = hidden.mean() < 0.5 and np.isin(shown, (GUM, OPEN)).mean() > 0.25
                if facing(shot, shape, fdi) > FACE_ON and (gap or (closed and len(between) == 1)):
                    gone.add(fdi)
    return gone


def closed_spaces(shots: Sequence[Shot], shape: Shape) -> dict[int, float]:
    """For absent teeth, by how many mm the gap is narrower than they were, in the photo that faces it best."""
    closed = {}
    for a, b in neighbours(shape.present):
        between = _between(a, b)
        witnesses = [shot for shot in shots if {a, b} <= set(shot.contours.teeth)]
        if between and witnesses:
            shot = max(witnesses, key=lambda shot: facing(shot, shape, between[0]))
            usual_mm = cdist(*(shape.vertices[INDEX[fdi], template.IS_CROWN][::5] for fdi in (a, b))).min()
            closed[max(between, key=place_of)] = max(0, usual_mm - gap_mm(shot, a, b))
    return closed


def vacant(shots: Sequence[Shot], shape: Shape) -> set[int]:
    """Teeth that no photo shows, though the fit puts them in plain view of one. Shadow may hide a back tooth."""
    gone = set()
    for fdi in set(shape.present) - seen_teeth(shots):
        slot = INDEX[fdi]
        for shot in shots:
            if sum(IS_LOWER[INDEX[other]] == IS_LOWER[slot] for other in shot.contours.teeth) < 3:
                continue
            if facing(shot, shape, fdi) > FACE_ON and _is_empty(shot, shape, fdi):
                gone.add(fdi)
    return gone


def _is_empty(shot: Shot, shape: Shape, fdi: int) -> bool:
    shown = _shown_at(shot, shape, fdi)
    if place_of(fdi) == 7 and shot.pose.is_occlusal:
        # The ridge ends behind the last tooth, so gum is asked for only beside the one before.
        crown = shape.vertices[INDEX[fdi], SAMPLES]
        mesial = (crown - crown.mean(axis=0)) @ shape.prior.axes[INDEX[fdi], 1] > 0
        return bool(np.isin(shown, (GUM, OPEN)).mean() > 0.75 and np.mean(shown[mesial] == GUM) > 0.5)
    return bool(np.isin(shown, (GUM, OPEN) if place_of(fdi) <= 3 else (GUM,)).mean() > VACANT)


def gap_mm(shot: Shot, a: int, b: int) -> float:
    """How far apart two teeth are in a photo."""
    points, tooth = shot.contours.points / shot.pose.px_per_mm, shot.contours.tooth
    return float(cdist(points[tooth == a], points[tooth == b]).min())


def _between(a: int, b: int) -> tuple[int, ...]:
    arch = ARCH[row_of(a)]
    return arch[arch.index(a) + 1 : arch.index(b)]


def _shown_at(shot: Shot, shape: Shape, fdi: int) -> Array:
    """What the photo shows at points spread over where this crown would be."""
    slot = INDEX[fdi]
    return shot.labels_at(shot.pose.to_camera(shape.vertices[slot, SAMPLES][None], IS_LOWER[[slot]]))[0]


def facing(shot: Shot, shape: Shape, fdi: int) -> float:
    """The cosine between the camera and the nearest direction from the tooth's outer face to its biting surface."""
    slot = INDEX[fdi]
    outward, _, biting = shape.prior.axes[slot] @ unit(shot.pose.eyes[int(IS_LOWER[slot])] - shape.prior.centres[slot])
    return float(np.hypot(max(outward, 0), max(biting, 0)))
