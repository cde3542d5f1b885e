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

SPACING_MM = 0.4
TOOTH_MM = 6.8
"""The square root of a typical tooth's area in a photo, which gives the scale before there is a camera."""
SMALLEST_MM2 = 1.5
APART = 0.85


@dataclass(frozen=True, eq=False)
class Contours:
    """`points` (n, 2) in the photo's pixels, their outward `normals`, their `tooth`, and the label `across` the edge.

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
        """Both rows show, and many lower teeth do not meet an upper one."""
        lower = self.tooth > 30
        touching = self.tooth[lower & (self.across > 10) & (self.across < 30)]
        return not lower.all() and len(np.unique(touching)) < APART * len(np.unique(self.tooth[lower]))

    @property
    def hidden(self) -> Array:
        """Per point: the tooth goes on behind something here, so this is no edge of its own."""
        return (self.across == COVER) | (self.across == UNKNOWN)


def labels_at(matte: Matte, pixels: Array) -> Array:
    """The matte's labels at the photo's pixels (..., 2)."""
    return _nearest_labels(matte.labels, apply(np.linalg.inv(matte.photo_from_matte), pixels))


def contours_of(matte: Matte) -> Contours | None:
    """None if no tooth shows."""
    counts = np.bincount(matte.labels.ravel(), minlength=max(TEETH) + 1)
    shown = [fdi for fdi in TEETH if counts[fdi]]
    if not shown:
        return None
    px_per_mm = np.sqrt(np.percentile(counts[shown], 70)) / TOOTH_MM
    smallest = max(SMALLEST_MM2 * px_per_mm**2, 9)
    boxes = find_objects(matte.labels)
    zoom = np.linalg.norm(matte.photo_from_matte[0, :2])
    parts, centres, areas = [], {}, {}
    for fdi in shown:
        rows, columns = boxes[fdi - 1]
        mask, corner = (matte.labels[rows, columns] == fdi).astype(np.uint8), (columns.start, rows.start)
        found = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=corner)[0]
        loop = max(found, key=cv2.contourArea)
        moments = cv2.moments(loop)
        if moments["m00"] < smallest:
            continue
        centres[fdi] = apply(matte.photo_from_matte, np.array([moments["m10"], moments["m01"]]) / moments["m00"])
        areas[fdi] = moments["m00"] * zoom**2
        points, normals = _resampled(loop[:, 0].astype(float), SPACING_MM * px_per_mm)
        parts.append((points, normals, np.full(len(points), fdi)))
    if not parts:
        return None
    points, normals, tooth = map(np.concatenate, zip(*parts, strict=True))
    across = _across(matte.labels, points, normals, px_per_mm)
    normals = unit(normals @ matte.photo_from_matte[:2, :2].T)
    points = apply(matte.photo_from_matte, points)
    return Contours(points, normals, tooth, across, centres, areas, SPACING_MM * px_per_mm * zoom)


def _resampled(loop: Array, spacing: float) -> tuple[Array, Array]:
    """Even, smooth points on the edge of a region, given the centres of its outermost pixels."""
    smooth = gaussian_filter1d(loop, max(1.2, 0.3 * spacing), axis=0, mode="wrap")
    tangents = gaussian_filter1d(loop, max(1.5, 0.6 * spacing), axis=0, order=1, mode="wrap")
    lengths = np.cumsum(np.linalg.norm(smooth - np.roll(smooth, 1, axis=0), axis=1))
    picks = np.searchsorted(lengths, np.arange(0, lengths[-1], spacing))
    normals = unit(tangents[picks, ::-1] * [-1, 1])
    return smooth[picks] + 0.5 * np.abs(normals).max(axis=1, keepdims=True) * normals, normals


def _across(labels: Array, points: Array, normals: Array, px_per_mm: float) -> Array:
    """A sliver of shadow or gum between a tooth and a lip or another tooth is looked past."""
    near, far = (_nearest_labels(labels, points + max(mm * px_per_mm, 1.2) * normals) for mm in (0.1, 0.3))
    return np.where((near < COVER) & (far >= COVER), far, near)


def _nearest_labels(labels: Array, points: Array) -> Array:
    x, y = np.moveaxis(np.rint(points).astype(int), -1, 0)
    inside = (x >= 0) & (y >= 0) & (x < labels.shape[1]) & (y < labels.shape[0])
    return np.where(inside, labels[np.where(inside, y, 0), np.where(inside, x, 0)], UNKNOWN)
