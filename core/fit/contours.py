"""The outlines of the teeth in a matte, as points to fit."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import find_objects, gaussian_filter1d

from ..detect.matte import COVER, UNKNOWN, Matte
from ..geometry.arrays import Array, unit
from ..geometry.transforms import apply
from ..model.numbers import TEETH

TOOTH_MM = 6.8
"""The square root of a typical tooth's area in a photo, which gives the scale before there is a camera."""


@dataclass(frozen=True)
class ContourSettings:
    spacing_mm: float = 0.4  # Between points. Closer ones would only repeat each other's errors.
    smallest_mm2: float = 1.5  # A smaller patch has no outline to trust,
    smallest_px: int = 9  # and nor has one of fewer pixels.
    near_mm: float = 0.1  # The label across an edge is read this far out,
    far_mm: float = 0.3  # or this far, past a sliver of shadow or gum before a lip or another tooth.
    meeting_share: float = 0.85  # The rows are apart if fewer of the lower teeth meet an upper one.


SETTINGS = ContourSettings()


@dataclass(frozen=True, eq=False)
class Contours:
    """Outline `points` (n, 2) in the photo's pixels, with their outward `normals`, `tooth`, and the label `across`.

    `centres` and `areas` are those of what shows of each tooth, and `spacing_px` is the step between points.
    """

    points: Array
    normals: Array
    tooth: Array
    across: Array
    centres: dict[int, Array]
    areas: dict[int, float]
    spacing_px: float

    @property
    def teeth(self) -> list[int]:
        return list(self.centres)

    @cached_property
    def rows_apart(self) -> bool:
        """Whether both rows show, and many lower teeth do not meet an upper one."""
        lower = self.tooth > 30
        touching = self.tooth[lower & (self.across > 10) & (self.across < 30)]
        return not lower.all() and len(np.unique(touching)) < SETTINGS.meeting_share * len(np.unique(self.tooth[lower]))

    @property
    def hidden(self) -> Array:
        """Whether the tooth goes on behind something at each point, which is then not on its own edge."""
        return (self.across == COVER) | (self.across == UNKNOWN)


def labels_at(matte: Matte, pixels: Array) -> Array:
    """Return the matte's labels at the photo's pixels (..., 2)."""
    return _nearest_labels(matte.labels, apply(np.linalg.inv(matte.photo_from_matte), pixels))


def rough_px_per_mm(areas: Array) -> float:
    """Return a picture's scale from its teeth's areas in pixels. The smaller ones are partly hidden."""
    return float(np.sqrt(np.percentile(areas, 70)) / TOOTH_MM)


def contours_of(matte: Matte) -> Contours | None:
    """Trace the largest patch of each tooth. Return None if no tooth shows."""
    counts = np.bincount(matte.labels.ravel(), minlength=max(TEETH) + 1)
    shown = [fdi for fdi in TEETH if counts[fdi]]
    if not shown:
        return None
    px_per_mm = rough_px_per_mm(counts[shown])
    smallest = max(SETTINGS.smallest_mm2 * px_per_mm**2, SETTINGS.smallest_px)
    boxes = find_objects(matte.labels)
    zoom = float(np.linalg.norm(matte.photo_from_matte[0, :2]))
    parts, centres, areas = [], {}, {}
    for fdi in shown:
        rows, columns = boxes[fdi - 1]
        mask = (matte.labels[rows, columns] == fdi).astype(np.uint8)
        found = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=(columns.start, rows.start))[0]
        loop = max(found, key=cv2.contourArea)
        moments = cv2.moments(loop)
        if moments["m00"] < smallest:
            continue
        centres[fdi] = apply(matte.photo_from_matte, np.array([moments["m10"], moments["m01"]]) / moments["m00"])
        areas[fdi] = moments["m00"] * zoom**2
        points, normals = _resampled(loop[:, 0].astype(float), SETTINGS.spacing_mm * px_per_mm)
        parts.append((points, normals, np.full(len(points), fdi)))
    if not parts:
        return None
    points, normals, tooth = map(np.concatenate, zip(*parts, strict=True))
    across = _across(matte.labels, points, normals, px_per_mm)
    normals = unit(normals @ matte.photo_from_matte[:2, :2].T)
    points = apply(matte.photo_from_matte, points)
    return Contours(points, normals, tooth, across, centres, areas, SETTINGS.spacing_mm * px_per_mm * zoom)


def _resampled(loop: Array, spacing: float) -> tuple[Array, Array]:
    """Return evenly spaced points on a region's smoothed edge, and their normals, given its outermost pixels."""
    smooth = gaussian_filter1d(loop, max(1.2, 0.3 * spacing), axis=0, mode="wrap")
    tangents = gaussian_filter1d(loop, max(1.5, 0.6 * spacing), axis=0, order=1, mode="wrap")
    lengths = np.cumsum(np.linalg.norm(smooth - np.roll(smooth, 1, axis=0), axis=1))
    picks = np.searchsorted(lengths, np.arange(0, lengths[-1], spacing))
    normals = unit(tangents[picks, ::-1] * [-1, 1])
    return smooth[picks] + 0.5 * np.abs(normals).max(axis=1, keepdims=True) * normals, normals


def _across(labels: Array, points: Array, normals: Array, px_per_mm: float) -> Array:
    """Return the label just outside each point, at least a pixel away."""
    reaches_px = np.maximum(np.multiply([SETTINGS.near_mm, SETTINGS.far_mm], px_per_mm), 1.2)
    near, far = (_nearest_labels(labels, points + reach * normals) for reach in reaches_px)
    return np.where((near < COVER) & (far >= COVER), far, near)


def _nearest_labels(labels: Array, points: Array) -> Array:
    x, y = np.moveaxis(np.rint(points).astype(int), -1, 0)
    inside = (x >= 0) & (y >= 0) & (x < labels.shape[1]) & (y < labels.shape[0])
    return np.where(inside, labels[np.where(inside, y, 0), np.where(inside, x, 0)], UNKNOWN)
