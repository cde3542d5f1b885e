"""3DTeethLand's measures, for the cusp network and for a baseline of curvature peaks."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from cuspid.geometry.arrays import Array
from cuspid.model.prior import load_prior
from cuspid.render.caster import Caster
from cuspid.scans.chart import fill_holes, grid, heights
from cuspid.scans.cusps import PITCH_MM, SHAPE, bumps, find_cusps, on_surface
from cuspid.scans.locating import locate, mouth_from_chart
from cuspid.scans.surface import Surface

THRESHOLDS_MM = np.arange(30) / 10
BASELINE_MM = (1.2, 1.5)
"""The scale of the baseline's curvature, and the reach within which a peak is the highest."""
MARKED = Path(__file__).with_name("cusps.json")

Finder = Callable[[Caster, Array], tuple[Array, Array]]
Case = tuple[Array, Array, Array]
"""Points found, their scores, and the true points."""


def curvature_peaks(
    caster: Caster, frame: Array, settings_mm: tuple[float, float] = BASELINE_MM
) -> tuple[Array, Array]:
    places, strengths = bumps(fill_holes(heights(caster, frame, grid(SHAPE, PITCH_MM))[0]), *settings_mm)
    return on_surface(caster, frame, places[:100], strengths[:100])


def map_and_mar(cases: Sequence[Case]) -> tuple[float, float]:
    """Return mAP and mAR. In order of score, a point hits if its nearest true point is near and not yet claimed."""
    apart = [cdist(points, truth) for points, _, truth in cases]
    starts = np.cumsum([0, *(len(truth) for _, _, truth in cases)])
    order = np.argsort(-np.concatenate([scores for _, scores, _ in cases]), kind="stable")
    distances = np.concatenate([each.min(axis=1) for each in apart])[order]
    nearest = np.concatenate([each.argmin(axis=1) + start for each, start in zip(apart, starts, strict=False)])[order]
    precisions, recalls = [], []
    for threshold in THRESHOLDS_MM:
        within, hits = np.flatnonzero(distances < threshold), np.zeros(len(order))
        hits[within[np.unique(nearest[within], return_index=True)[1]]] = 1
        precision = np.maximum.accumulate((np.cumsum(hits) / np.arange(1, len(hits) + 1))[::-1])[::-1]
        precisions.append(precision @ hits / starts[-1])
        recalls.append(hits.sum() / starts[-1])
    return float(np.mean(precisions)), float(
        -np.diff(np.exp(-THRESHOLDS_MM)) @ np.convolve(recalls, [0.5, 0.5], "valid")
    )


def measured(scans: Iterable[tuple[Surface, Array]], finders: dict[str, Finder]) -> dict[str, tuple[float, float]]:
    """Score finders on surfaces in any pose with their true cusps. Each gets the pose, and none gets the templates."""
    cases: dict[str, list[Case]] = {name: [] for name in finders}
    for surface, truth in scans:
        location = locate(surface, load_prior())
        frame = location and location.surface_from_mouth @ mouth_from_chart(location.row)
        for name, finder in finders.items():
            found = (np.empty((0, 3)), np.empty(0)) if frame is None else finder(surface.caster, frame)
            cases[name].append((*found, truth))
    return {name: map_and_mar(own) for name, own in cases.items()}


FINDERS: dict[str, Finder] = {"network": find_cusps, "curvature peaks": curvature_peaks}


def marked_cusps() -> dict[str, Array]:
    return {name: np.array(points) for name, points in json.loads(MARKED.read_bytes())["cusps"].items()}
