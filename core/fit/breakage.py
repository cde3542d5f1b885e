"""Teeth that are broken off or chipped: each crown is cut down to where the photos stop seeing past it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ..detect.matte import OPEN
from ..geometry.arrays import Array, smoothstep
from ..model import template
from ..model.contact import outline_heights
from ..model.numbers import TEETH, place_of
from ..model.prior import INDEX
from .shape import IS_LOWER, Shape
from .vacancy import facing, seen_teeth
from .view import PosedView

LEVELS = 120
"""A crown is compared with the photos at this many heights."""


@dataclass(frozen=True)
class BreakageSettings:
    last_place: int = 4  # Farther back, the dark of the mouth can pass for a break.
    face_on: float = 0.55  # Beyond this cosine a tooth faces the camera, so that no neighbour can hide it.
    columns: int = 15
    side_percent: float = 12.0  # A crown's rounded sides are left out, as the photos see past those of whole teeth.
    broken_mm: float = 1.0  # A crown is cut if the photos see past this much of its height, on average across it,
    deepest_mm: tuple[float, float] = (0.0, 0.1)  # and there where the deepest loss nearby rises through these.
    squeezed_mm: float = 1.0  # What lay above the break is pressed into this much below it, so the mesh never folds.
    seen_past: float = 0.0  # More than this share of the photos must see past a point.


STUMPS = BreakageSettings()
"""So much is gone that the fit takes their outlines for mistakes, and leaves them whole."""
CHIPS = BreakageSettings(3, 0.75, 31, 2.0, 0.0, (0.25, 0.5), 0.8, 0.5)
"""These are too sharp for the smooth detail, and are cut after it."""


def with_breaks(views: Sequence[PosedView], shape: Shape, settings: BreakageSettings) -> Shape:
    """Cut each crown off where the photos that face it see past it into the mouth. A pinned view overrules this."""
    detail = shape.detail + np.zeros_like(shape.vertices)
    face_on = {view: facing(view, shape) > settings.face_on for view in views}
    for fdi in seen_teeth(views) & set(shape.present):
        showing = [view for view in views if fdi in view.contours.teeth and face_on[view][INDEX[fdi]]]
        showing = [view for view in showing if settings.broken_mm or not view.pose.is_occlusal]
        if place_of(fdi) <= settings.last_place and showing and not any(view.evidence.pins for view in showing):
            detail[INDEX[fdi]] += _lowering(showing, shape, INDEX[fdi], settings)
    return replace(shape, detail=detail)


def _lowering(views: Sequence[PosedView], shape: Shape, slot: int, settings: BreakageSettings) -> Array | float:
    """Return the displacement of each vertex that takes one tooth down to its break."""
    axes = shape.prior.axes[slot]
    depth, across, height = (shape.vertices[slot] @ axes.T).T
    first, last = np.percentile(across[template.IS_CROWN], [settings.side_percent, 100 - settings.side_percent])
    columns = np.linspace(first, last, settings.columns)
    tops = outline_heights(across, height, columns)
    heights = np.linspace(height[template.GUM_LINE].min(), tops, LEVELS)
    points = np.stack(np.broadcast_arrays(np.median(depth[template.TOP]), columns, heights), axis=-1) @ axes
    labels = np.array([view.shown_at(view.pose.to_camera(points[None], IS_LOWER[[slot]]))[0][0] for view in views])
    shows = (labels == TEETH[slot]).any(axis=0)
    past_last_shown = np.logical_and.accumulate(~shows[::-1])[::-1] & shows.any(axis=0)
    gone = np.logical_or.accumulate(((labels == OPEN).mean(axis=0) > settings.seen_past) & past_last_shown)
    lost_mm = (tops - heights[0]) * gone.mean(axis=0)
    # A column that passes beside a narrow stump would be left standing as a spike.
    lost_mm = np.where(shows.any(axis=0), lost_mm, np.median(lost_mm))
    lost_mm *= smoothstep(maximum_filter1d(lost_mm, 7), *settings.deepest_mm)
    if lost_mm.mean() <= settings.broken_mm:
        return 0.0
    lost_mm, tops = (np.interp(across, columns, gaussian_filter1d(values, 1.0)) for values in (lost_mm, tops))
    above = np.maximum(height - (tops - lost_mm - settings.squeezed_mm), 0)
    return -np.outer(above * lost_mm / (lost_mm + settings.squeezed_mm), axes[2])
