"""Teeth that a person does not have. A tooth that is merely out of sight is never taken for one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ...detect.matte import GUM, OPEN
from ...geometry.arrays import Array, unit
from ...model import template
from ...model.contact import neighbours
from ...model.numbers import ARCH, place_of, row_of
from ...model.prior import INDEX
from ..shape import IS_LOWER, Shape
from ..view import PosedView

SAMPLES = np.flatnonzero(template.IS_CROWN)[::7]


@dataclass(frozen=True)
class AbsenceSettings:
    """Shares are of the points of a crown, as a photo shows the place where it would be."""

    face_on: float = 0.55  # Beyond this cosine a tooth faces the camera, so that no neighbour can hide it.
    touching_points: int = 3  # Two teeth that share more outline points than this have no room between them.
    gap_hidden: float = 0.5  # A gap between two teeth is hidden by less than this share,
    gap_empty: float = 0.25  # and shows gum or the open mouth in more than this.
    vacant_empty: float = 0.85  # With no tooth on one side, nearly all of the place must be seen to be empty,
    vacant_teeth: int = 3  # in a photo that has this many teeth of its row to place it by.
    last_empty: float = 0.75  # The ridge ends behind the last tooth, so less is asked of its place,
    last_gum: float = 0.5  # and gum only in this share of its front half.


SETTINGS = AbsenceSettings()


def seen_teeth(views: Sequence[PosedView]) -> frozenset[int]:
    return frozenset(fdi for view in views for fdi in view.contours.teeth)


def skipped_teeth(views: Sequence[PosedView], shape: Shape) -> set[int]:
    """Return teeth that a photo lacks, though it looks straight at their place and shows a tooth on either side."""
    gone = set()
    for view in views:
        for a, b in neighbours(view.contours.teeth):
            closed = np.count_nonzero(view.contours.across[view.contours.tooth == a] == b) > SETTINGS.touching_points
            for fdi in (between := _between(a, b)):
                shown = _shown_at(view, shape, fdi)
                hidden = ~np.isin(shown, (GUM, OPEN, *ARCH[row_of(fdi)]))
                gap = hidden.mean() < SETTINGS.gap_hidden and np.isin(shown, (GUM, OPEN)).mean() > SETTINGS.gap_empty
                if is_face_on(view, shape, fdi) and (gap or (closed and len(between) == 1)):
                    gone.add(fdi)
    return gone


def closed_spaces(views: Sequence[PosedView], shape: Shape) -> dict[int, float]:
    """Return by how many mm each gap is narrower than its absent teeth, in the photo that faces it best."""
    closed = {}
    for a, b in neighbours(shape.present):
        between = _between(a, b)
        showing = [view for view in views if {a, b} <= set(view.contours.teeth)]
        if between and showing:
            view = max(showing, key=lambda view: _facing(view, shape, between[0]))
            usual_mm = cdist(*(shape.vertices[INDEX[fdi], template.IS_CROWN][::5] for fdi in (a, b))).min()
            closed[max(between, key=place_of)] = max(0, usual_mm - gap_mm(view, a, b))
    return closed


def vacant_teeth(views: Sequence[PosedView], shape: Shape) -> set[int]:
    """Return teeth that no photo shows, though the fit puts them in plain view of one."""
    gone = set()
    for fdi in set(shape.present) - seen_teeth(views):
        slot = INDEX[fdi]
        for view in views:
            if sum(IS_LOWER[INDEX[other]] == IS_LOWER[slot] for other in view.contours.teeth) < SETTINGS.vacant_teeth:
                continue
            if is_face_on(view, shape, fdi) and _is_empty(view, shape, fdi):
                gone.add(fdi)
    return gone


def _is_empty(view: PosedView, shape: Shape, fdi: int) -> bool:
    shown = _shown_at(view, shape, fdi)
    if place_of(fdi) == 7 and view.pose.is_occlusal:
        crown = shape.vertices[INDEX[fdi], SAMPLES]
        mesial = (crown - crown.mean(axis=0)) @ shape.prior.axes[INDEX[fdi], 1] > 0
        empty = np.isin(shown, (GUM, OPEN)).mean()
        return bool(empty > SETTINGS.last_empty and np.mean(shown[mesial] == GUM) > SETTINGS.last_gum)
    # A back tooth in shadow looks like the open mouth, so only gum shows that it is gone.
    return bool(np.isin(shown, (GUM, OPEN) if place_of(fdi) <= 3 else (GUM,)).mean() > SETTINGS.vacant_empty)


def gap_mm(view: PosedView, a: int, b: int) -> float:
    """Return how far apart two teeth are in a photo."""
    points, tooth = view.contours.points / view.pose.px_per_mm, view.contours.tooth
    return float(cdist(points[tooth == a], points[tooth == b]).min())


def _between(a: int, b: int) -> tuple[int, ...]:
    arch = ARCH[row_of(a)]
    return arch[arch.index(a) + 1 : arch.index(b)]


def _shown_at(view: PosedView, shape: Shape, fdi: int) -> Array:
    """Return the labels that the photo shows at points spread over where this crown would be."""
    slot = INDEX[fdi]
    return view.labels_at(view.pose.to_camera(shape.vertices[slot, SAMPLES][None], IS_LOWER[[slot]]))[0]


def is_face_on(view: PosedView, shape: Shape, fdi: int) -> bool:
    return _facing(view, shape, fdi) > SETTINGS.face_on


def _facing(view: PosedView, shape: Shape, fdi: int) -> float:
    """Return the cosine from the camera to the nearest normal between a tooth's outer face and its biting surface."""
    slot = INDEX[fdi]
    outward, _, biting = shape.prior.axes[slot] @ unit(view.pose.eyes_of(IS_LOWER[slot]) - shape.prior.centres[slot])
    return float(np.hypot(max(outward, 0), max(biting, 0)))
