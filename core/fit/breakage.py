"""Teeth that are broken off. So much is gone that the fit takes their outlines for mistakes and leaves them whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..detect.matte import OPEN
from ..geometry.arrays import Array
from ..model import template
from ..model.numbers import TEETH, place_of
from ..model.prior import INDEX
from .numbering.absence import is_face_on, seen_teeth
from .shape import IS_LOWER, Shape
from .view import PosedView

COLUMNS, LEVELS = 15, 60
"""The grid on which a crown is compared with the photos."""


@dataclass(frozen=True)
class BreakageSettings:
    last_place: int = 4  # Farther back, the dark of the mouth can pass for a break.
    broken_mm: float = 1.0  # A crown is broken if the photos see past this much of its height, on average across it.
    squeezed_mm: float = 1.0  # What lay above the break is pressed into this much below it, so the mesh never folds.
    side_percent: float = 12.0  # A crown's rounded sides are left out, as the photos see past those of whole teeth.
    column_mm: float = 0.6  # A column's top is the highest vertex this near to it.


SETTINGS = BreakageSettings()


def with_breaks(views: Sequence[PosedView], shape: Shape) -> Shape:
    """Cut each crown off where the photos that face it see past it into the mouth. A pinned view overrules this."""
    detail = shape.detail + np.zeros_like(shape.vertices)
    for fdi in seen_teeth(views) & set(shape.present):
        showing = [view for view in views if fdi in view.contours.teeth and is_face_on(view, shape, fdi)]
        if place_of(fdi) <= SETTINGS.last_place and showing and not any(view.evidence.pins for view in showing):
            detail[INDEX[fdi]] += _lowering(showing, shape, INDEX[fdi])
    return replace(shape, detail=detail)


def _lowering(views: Sequence[PosedView], shape: Shape, slot: int) -> Array | float:
    """Return the displacement of each vertex that takes one tooth down to its break."""
    axes = shape.prior.axes[slot]
    local = shape.vertices[slot] @ axes.T
    depth, across, height = local.T
    crown = local[template.IS_CROWN]
    first, last = np.percentile(crown[:, 1], [SETTINGS.side_percent, 100 - SETTINGS.side_percent])
    columns = np.linspace(first, last, COLUMNS)
    near = np.abs(crown[:, 1] - columns[:, None]) < SETTINGS.column_mm
    tops = np.where(near, crown[:, 2], crown[:, 2].min()).max(axis=1)
    heights = np.linspace(height[template.GUM_LINE].min(), tops, LEVELS)
    points = np.stack(np.broadcast_arrays(np.median(depth[template.TOP]), columns, heights), axis=-1) @ axes
    labels = np.array([view.labels_at(view.pose.to_camera(points[None], IS_LOWER[[slot]]))[0] for view in views])
    shows = (labels == TEETH[slot]).any(axis=0)
    past_last_shown = np.logical_and.accumulate(~shows[::-1])[::-1] & shows.any(axis=0)
    gone = np.logical_or.accumulate((labels == OPEN).any(axis=0) & past_last_shown)
    lost_mm = (tops - heights[0]) * gone.mean(axis=0)
    # A column that passes beside a narrow stump would be left standing as a spike.
    lost_mm = np.where(shows.any(axis=0), lost_mm, np.median(lost_mm))
    if lost_mm.mean() < SETTINGS.broken_mm:
        return 0.0
    lost_mm, tops = (np.interp(across, columns, gaussian_filter1d(values, 1.0)) for values in (lost_mm, tops))
    above = np.maximum(height - (tops - lost_mm - SETTINGS.squeezed_mm), 0)
    return -np.outer(above * lost_mm / (lost_mm + SETTINGS.squeezed_mm), axes[2])
