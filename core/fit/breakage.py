"""Teeth that are broken off. So much is gone that the fit takes their outlines for mistakes and leaves them whole."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..detect.matte import OPEN
from ..geometry.arrays import Array
from ..model import template
from ..model.numbers import TEETH, place_of
from ..model.prior import INDEX
from .absence import FACE_ON, facing, seen_teeth
from .shape import IS_LOWER, Shape
from .shot import Shot

LAST_PLACE = 4
"""Further back, the dark of the mouth can pass for a break."""
COLUMNS, LEVELS = 15, 60
BROKEN_MM = 1.0
"""A crown is broken if, on average across it, this much of its height stands where the photos see past it."""
SQUEEZED_MM = 1.0
"""All that lay above the break is pressed into this much below it, so that the mesh never folds."""


def with_breaks(shots: Sequence[Shot], shape: Shape) -> Shape:
    """Each crown ends where every photo that faces it looks on into the mouth."""
    detail = shape.detail + np.zeros_like(shape.vertices)
    for fdi in seen_teeth(shots) & set(shape.present):
        witnesses = [shot for shot in shots if fdi in shot.contours.teeth and facing(shot, shape, fdi) > FACE_ON]
        if place_of(fdi) <= LAST_PLACE and witnesses and not any(shot.evidence.pins for shot in witnesses):
            detail[INDEX[fdi]] += _lowering(witnesses, shape, INDEX[fdi])
    return replace(shape, detail=detail)


def _lowering(shots: Sequence[Shot], shape: Shape, slot: int) -> Array | float:
    axes = shape.prior.axes[slot]
    local = shape.vertices[slot] @ axes.T
    depth, across, height = local.T
    crown = local[template.IS_CROWN]
    first, last = np.percentile(crown[:, 1], [12, 88])
    columns = np.linspace(first, last, COLUMNS)
    tops = np.array([crown[np.abs(crown[:, 1] - column) < 0.6, 2].max(initial=crown[:, 2].min()) for column in columns])
    heights = np.linspace(height[template.GUM_LINE].min(), tops, LEVELS)
    points = np.stack(np.broadcast_arrays(np.median(depth[template.TOP]), columns, heights), axis=-1) @ axes
    labels = np.array([shot.labels_at(shot.pose.to_camera(points[None], IS_LOWER[[slot]]))[0] for shot in shots])
    shows = (labels == TEETH[slot]).any(axis=0)
    past_last_shown = np.logical_and.accumulate(~shows[::-1])[::-1] & shows.any(axis=0)
    gone = np.logical_or.accumulate((labels == OPEN).any(axis=0) & past_last_shown)
    lost_mm = (tops - heights[0]) * gone.mean(axis=0)
    # A column that passes beside a narrow stump would be left standing as a spike.
    lost_mm = np.where(shows.any(axis=0), lost_mm, np.median(lost_mm))
    if lost_mm.mean() < BROKEN_MM:
        return 0.0
    lost_mm, tops = (np.interp(across, columns, gaussian_filter1d(values, 1.0)) for values in (lost_mm, tops))
    above = np.maximum(height - (tops - lost_mm - SQUEEZED_MM), 0)
    return -np.outer(above * lost_mm / (lost_mm + SQUEEZED_MM), axes[2])
