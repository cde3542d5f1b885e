"""Label maps from outlines of teeth and lips. What the outlines leave open stays a set of regions."""

from collections.abc import Collection, Sequence

import cv2
import numpy as np
from scipy import ndimage

from cuspid.detect.box import Box, crop, crop_labels, scale_of
from cuspid.geometry.arrays import Array, unit
from cuspid.geometry.transforms import apply

from .examples import (
    ANYTHING,
    MAPS_SIZE,
    MAPS_SPAN_PX,
    MAY_BACKDROP,
    MAY_BEHIND,
    MAY_COVER,
    MAY_DARK,
    MAY_GUM,
    MAY_OUTSIDE,
    MAY_TOOTH,
    NO,
    NO_TOOTH,
    OFF_PICTURE,
    UNPLACED,
    UNSURE,
    Example,
    gaps_between,
    is_upper,
)

NOTED_DOUBT_PX, TAUGHT_DOUBT_PX = 5, 22
"""How far, in the maps, the true edge of the lips may be from a noted one, and from the landmark teacher's."""
DRAWN_GAP_PX = 5
"""The gap, in the maps, that the set's polygons leave between teeth that touch."""
CLICK_PX = 9
"""A click on a tooth labels this radius of it, in the maps."""


def outlined(
    pixels: Array,
    box: Box,
    polygons: dict[int, Array],
    occlusal: bool | None,
    opening: Array | None,
    undrawn: Sequence[Sequence[float]],
    missing: Collection[int] | None,
) -> Example:
    """Label a picture whose teeth are outlined, but for those in the `undrawn` circles and at the rows' ends.

    `missing` is None if it is not known which teeth are.
    """
    to_maps, upright = _framed(pixels, box)
    polygons = {label: apply(to_maps, polygon) for label, polygon in polygons.items()}
    teeth = drawn(polygons, DRAWN_GAP_PX)
    if max(polygons) >= UNPLACED:
        near = cv2.dilate(teeth, np.ones((15, 15))) > 0
        regions = np.where(near, NO_TOOTH, ANYTHING).astype(np.uint8)
    else:
        regions = _beside_teeth(upright, teeth, bool(occlusal))
        if not occlusal:
            regions[_row_ends(polygons) & (teeth == 0)] = ANYTHING
    for x, y, radius in undrawn:
        centre = apply(to_maps, np.array([x, y])).astype(int)
        cv2.circle(regions, centre.tolist(), int(radius * scale_of(to_maps)), (ANYTHING,), cv2.FILLED)
    if opening is not None:
        _add_lips(regions, teeth, drawn({1: apply(to_maps, opening)}) > 0, upright, NOTED_DOUBT_PX, backdrop=False)
    regions[teeth > 0] = MAY_TOOTH
    gaps = np.full_like(teeth, UNSURE) if missing is None else gaps_between(teeth, regions, missing)
    maps = np.dstack([teeth, regions, np.where(teeth > 0, UNSURE, NO), gaps])
    return Example(pixels, _within_picture(maps, pixels, to_maps), to_maps, box, occlusal, opening)


def lips_only(pixels: Array, box: Box, opening: Array, clicks: dict[int, Array] | None = None) -> Example:
    """Label a portrait by its lips' inner edge. With noted `clicks` on its teeth, it is one of the studio's."""
    to_maps, upright = _framed(pixels, box)
    teeth = np.zeros(MAPS_SIZE[::-1], np.uint8)
    regions = teeth + np.uint8(ANYTHING)
    inside, in_studio = drawn({1: apply(to_maps, opening)}) > 0, clicks is not None
    _add_lips(regions, teeth, inside, upright, 2 * NOTED_DOUBT_PX if in_studio else TAUGHT_DOUBT_PX, in_studio)
    for fdi, click in (clicks or {}).items():
        cv2.circle(teeth, apply(to_maps, click).astype(int).tolist(), CLICK_PX, (fdi,), cv2.FILLED)
    regions[teeth > 0] |= MAY_TOOTH
    maps = np.dstack([teeth, regions, 0 * teeth, 0 * teeth])
    return Example(pixels, _within_picture(maps, pixels, to_maps), to_maps, box, False, opening)


def unlabelled(pixels: Array, box: Box, occlusal: bool) -> Example:
    to_maps = np.linalg.inv(box.picture_from_crop(MAPS_SPAN_PX, MAPS_SIZE))
    maps = np.full((*MAPS_SIZE[::-1], 4), (0, ANYTHING, UNSURE, UNSURE), np.uint8)
    return Example(pixels, _within_picture(maps, pixels, to_maps), to_maps, box, occlusal)


def _framed(pixels: Array, box: Box) -> tuple[Array, Array]:
    picture_from_maps = box.picture_from_crop(MAPS_SPAN_PX, MAPS_SIZE)
    return np.linalg.inv(picture_from_maps), crop(pixels, picture_from_maps, MAPS_SIZE)


def _within_picture(maps: Array, pixels: Array, to_maps: Array) -> Array:
    maps = maps.astype(np.uint8)
    maps[crop_labels(np.ones(pixels.shape[:2], np.uint8), np.linalg.inv(to_maps), MAPS_SIZE, 0) == 0] = OFF_PICTURE
    return maps


def drawn(polygons: dict[int, Array], gap_px: int = 0) -> Array:
    """Return a label map in which neighbours meet. Overlaps and thin gaps go to the nearest tooth."""
    teeth, count = np.zeros((2, *MAPS_SIZE[::-1]), np.uint8)
    for label, polygon in polygons.items():
        inside = cv2.fillPoly(np.zeros_like(teeth), [np.round(polygon * 16).astype(np.int32)], (1,), shift=4)
        teeth[inside > 0] = label
        count += inside
    if not gap_px:
        return teeth
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (gap_px, gap_px))
    nearest = ndimage.distance_transform_edt(count != 1, return_distances=False, return_indices=True)
    return teeth[*nearest] * (cv2.morphologyEx(count, cv2.MORPH_CLOSE, disc) > 0)


def _beside_teeth(upright: Array, teeth: Array, occlusal: bool) -> Array:
    """Mark gum towards each tooth's root and the open mouth towards its edge, by position and darkness."""
    regions = np.full(teeth.shape, NO_TOOTH, np.uint8)
    distance, nearest = ndimage.distance_transform_edt(teeth == 0, return_indices=True)
    owner, near = teeth[*nearest], distance < 0.045 * MAPS_SPAN_PX
    red = cv2.blur(upright[..., 0], (3, 3))
    brightness = red / np.maximum(cv2.blur(cv2.dilate(red, np.ones((15, 15))), (15, 15))[*nearest], 1)
    if occlusal:
        within = cv2.fillConvexPoly(np.zeros_like(teeth), cv2.convexHull(cv2.findNonZero(teeth)), (1,)) > 0
        regions[near | within] = MAY_GUM | MAY_BEHIND
        is_palate = np.median(teeth[teeth > 0]) < 30
        rows = np.abs(np.arange(len(teeth)) - len(teeth) / 2)[:, None] < 0.27 * MAPS_SPAN_PX
        regions[within & ((is_palate & rows) | ((distance < 0.02 * MAPS_SPAN_PX) & (brightness > 0.5)))] = MAY_GUM
        return regions
    top, height = np.zeros(256), np.ones(256)
    for label, found in enumerate(ndimage.find_objects(teeth), 1):
        if found:
            top[label], height[label] = found[0].start, found[0].stop - found[0].start
    down = (np.arange(len(teeth))[:, None] - top[owner]) / height[owner]
    from_root = np.where(is_upper(owner), down, 1 - down)
    columns = teeth.any(axis=0)
    regions[near & columns & (from_root > 0.85)] = MAY_BEHIND | MAY_OUTSIDE
    rootward = (distance < 0.065 * MAPS_SPAN_PX) & columns & (from_root < 0.5)
    regions[rootward] = np.where(brightness[rootward] > 0.4, MAY_GUM, MAY_GUM | MAY_BEHIND)
    regions[near & (from_root > 0.6) & (brightness < 0.2)] = MAY_DARK | MAY_BACKDROP
    return regions


def _row_ends(polygons: dict[int, Array]) -> Array:
    """Mark where each row would go on. Back teeth are often left undrawn, so nothing is learnt there."""
    ends = np.zeros(MAPS_SIZE[::-1], np.uint8)
    for upper in (True, False):
        row = sorted((p for label, p in polygons.items() if is_upper(label) == upper), key=lambda p: p[:, 0].mean())
        for last, inner in ((row[0], row[2]), (row[-1], row[-3])) if len(row) > 2 else ():
            start, height = last.mean(axis=0), max(np.ptp(last[:, 1]), np.ptp(inner[:, 1]))
            heading = unit(unit(start - inner.mean(axis=0)) * [2, 1])
            stop = start + heading * 0.3 * MAPS_SPAN_PX
            start = start + heading * 0.4 * height
            cv2.line(ends, start.astype(int).tolist(), stop.astype(int).tolist(), (1,), int(1.25 * height))
    return ends > 0


def _add_lips(regions: Array, teeth: Array, inside: Array, upright: Array, doubt_px: float, backdrop: bool) -> None:
    depth, beyond = ndimage.distance_transform_edt(inside), ndimage.distance_transform_edt(~inside)
    from_teeth = ndimage.distance_transform_edt(teeth == 0)
    unsure = regions == ANYTHING
    regions[depth < doubt_px] |= MAY_COVER
    regions[depth >= doubt_px] &= ~np.uint8(MAY_OUTSIDE)
    regions[(depth + from_teeth < doubt_px) & ~unsure] = MAY_COVER
    regions[beyond > np.where(unsure, doubt_px, 0)] = MAY_COVER
    regions[beyond > 0.12 * MAPS_SPAN_PX] = MAY_OUTSIDE
    if backdrop:
        regions[~inside & is_backdrop(upright)] = MAY_BACKDROP


def is_backdrop(pixels: Array) -> Array:
    """Find the portraits' pale grey wall, which no skin resembles."""
    wall = (pixels.min(axis=2) > 165) & (pixels[..., 0].astype(int) - pixels[..., 1] < 4)
    return cv2.morphologyEx(wall.astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7))) > 0
