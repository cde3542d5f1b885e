"""Labelled pictures. Real ones are labelled only in part, so each pixel holds the set of regions that it may be."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from cuspid.detect.box import Box, box_around, box_of_teeth, crop, crop_labels, scale_of
from cuspid.detect.matte import COVER, GUM, OPEN
from cuspid.geometry.arrays import Array, unit
from cuspid.geometry.transforms import apply

MAY_OPEN, MAY_GUM, MAY_COVER, MAY_TOOTH = 1 << OPEN, 1 << GUM, 1 << COVER, 1 << 3
NO_TOOTH = MAY_OPEN | MAY_GUM | MAY_COVER
ANYTHING = NO_TOOTH | MAY_TOOTH

UNNUMBERED = {10: 100, 30: 150}
"""The notes give 10 or 30 for an upper or lower tooth of unclear number. Its label counts up from here."""

MAPS_SPAN_PX, MAPS_SIZE = 560, (896, 704)
LIP_DOUBT_PX = 5
"""How far, in the maps, the noted edge of the lips may be from the true one."""
DRAWN_GAP_PX, TAUGHT_GAP_PX = 5, 11
"""The gap, in the maps, that the set's polygons and the teacher's leave between teeth that touch."""
PORTRAIT_MOUTH_PX = np.array([170.0, 40.0])

NOTES = Path(__file__).parent


@dataclass(frozen=True, eq=False)
class Example:
    """RGB `pixels` and two label maps: `teeth` (an FDI number, or 0) and `regions` (MAY_ bits).

    The box's roll puts the person's left on the right. `opening` is the lips' inner edge in the picture, if noted.
    """

    pixels: Array
    teeth: Array
    regions: Array
    maps_from_picture: Array
    box: Box
    occlusal: bool = False
    opening: Array | None = None
    shut: bool = False


def read_notes(name: str) -> dict[str, dict]:
    return json.loads((NOTES / f"{name}.json").read_text())


def photo_examples(folder: Path) -> list[Example]:
    """Load the close-ups: the set's own polygons, with our model-labelled numbers, lips and undrawn teeth."""
    examples = []
    for name, note in read_notes("photos").items():
        pixels = cv2.imread(str(folder / f"{name}.jpg"), cv2.IMREAD_COLOR_RGB)
        drawn = zip(note["numbers"], json.loads((folder / f"{name}.json").read_text())["teeth"], strict=True)
        polygons = {
            UNNUMBERED[fdi] + i if fdi in UNNUMBERED else fdi: np.array(polygon, np.float32)
            for i, (fdi, polygon) in enumerate(drawn)
        }
        box = box_of_teeth(polygons)
        examples.append(_example(pixels, polygons, box, note, name.startswith("occlusal"), complete=True))
    return examples


def portrait_examples(folder: Path, outlines: Path) -> list[Example]:
    """Load the portraits, with model-labelled lips and the teacher's outlines of the upper front teeth."""
    examples, outlined = [], json.loads(outlines.read_text())
    for name, note in read_notes("portraits").items():
        pixels = cv2.imread(str(folder / name), cv2.IMREAD_COLOR_RGB)
        if not note["opening"]:
            examples.append(toothless(pixels, Box(np.array(note["centre"], float), PORTRAIT_MOUTH_PX, 0.0)))
            continue
        polygons = {}
        for fdi, outline in outlined.get(name, {}).items():
            ragged = np.array(outline, np.float32)
            hull = cv2.convexHull(ragged)[:, 0]
            if cv2.contourArea(ragged) > 0.86 * cv2.contourArea(hull):
                polygons[int(fdi)] = hull
        box = box_around(
            np.array(note["opening"]), 0.0, max([16, *(cv2.contourArea(p) ** 0.5 for p in polygons.values())])
        )
        examples.append(_example(pixels, polygons, box, note, occlusal=False, complete=False))
    return examples


def toothless(pixels: Array, box: Box) -> Example:
    blank = np.zeros((1, 1), np.uint8)
    return Example(pixels, blank, blank + NO_TOOTH, np.eye(3), box, shut=True)


def is_upper(label: Array | int) -> Array:
    return np.asarray((label < 30) | ((label >= UNNUMBERED[10]) & (label < UNNUMBERED[30])))


def _example(
    pixels: Array, polygons: dict[int, Array], box: Box, note: dict, occlusal: bool, complete: bool
) -> Example:
    picture_from_maps = box.picture_from_crop(MAPS_SPAN_PX, MAPS_SIZE)
    maps_from_picture = np.linalg.inv(picture_from_maps)
    polygons = {label: apply(maps_from_picture, polygon) for label, polygon in polygons.items()}
    teeth = _drawn(polygons, DRAWN_GAP_PX if complete else TAUGHT_GAP_PX)
    opening = np.array(note["opening"], float) if "opening" in note else None
    upright = crop(pixels, picture_from_maps, MAPS_SIZE)

    regions = _beside_teeth(upright, teeth, occlusal, complete)
    if complete and not occlusal:
        regions[_row_ends(polygons) & (teeth == 0)] = ANYTHING
    for x, y, radius in note.get("undrawn", []):
        centre = apply(maps_from_picture, np.array([x, y])).astype(int)
        cv2.circle(regions, centre.tolist(), int(radius * scale_of(maps_from_picture)), (ANYTHING,), cv2.FILLED)
    if opening is not None:
        _add_lips(regions, teeth, _drawn({1: apply(maps_from_picture, opening)}) > 0, upright, backdrop=not complete)
    regions[teeth > 0] = MAY_TOOTH
    regions[crop_labels(np.ones(pixels.shape[:2], np.uint8), picture_from_maps, MAPS_SIZE, 0) == 0] = NO_TOOTH
    return Example(pixels, teeth, regions, maps_from_picture, box, occlusal, opening)


def _drawn(polygons: dict[int, Array], gap_px: int = 0) -> Array:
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


def _beside_teeth(upright: Array, teeth: Array, occlusal: bool, complete: bool) -> Array:
    """Mark gum towards each tooth's root and the open mouth towards its edge, by position and darkness."""
    regions = np.full(teeth.shape, NO_TOOTH if complete else ANYTHING, np.uint8)
    if not teeth.any():
        return regions
    distance, nearest = ndimage.distance_transform_edt(teeth == 0, return_indices=True)
    owner, near = teeth[*nearest], distance < 0.045 * MAPS_SPAN_PX
    red = cv2.blur(upright[..., 0], (3, 3))
    brightness = red / np.maximum(cv2.blur(cv2.dilate(red, np.ones((15, 15))), (15, 15))[*nearest], 1)
    if occlusal:
        within = cv2.fillConvexPoly(np.zeros_like(teeth), cv2.convexHull(cv2.findNonZero(teeth)), (1,)) > 0
        regions[near | within] = MAY_GUM | MAY_OPEN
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
    if complete:
        regions[near] = MAY_GUM | MAY_OPEN
        regions[near & columns & (from_root > 0.85)] = MAY_OPEN
    rootward = (distance < 0.065 * MAPS_SPAN_PX) & columns & (from_root < (0.5 if complete else 0.25))
    regions[rootward] = np.where(brightness[rootward] > 0.4, MAY_GUM, MAY_GUM | MAY_OPEN)
    regions[near & (from_root > 0.6) & (brightness < 0.25)] = MAY_OPEN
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


def _add_lips(regions: Array, teeth: Array, inside: Array, upright: Array, backdrop: bool) -> None:
    depth, beyond = ndimage.distance_transform_edt(inside), ndimage.distance_transform_edt(~inside)
    from_teeth = ndimage.distance_transform_edt(teeth == 0)
    unsure = regions == ANYTHING
    regions[depth < LIP_DOUBT_PX] |= MAY_COVER
    regions[(depth + from_teeth < LIP_DOUBT_PX) & ~unsure] = MAY_COVER
    regions[beyond > np.where(unsure, LIP_DOUBT_PX, 0)] = MAY_COVER
    regions[beyond > 0.12 * MAPS_SPAN_PX] = MAY_COVER | MAY_OPEN
    if backdrop:
        regions[~inside & is_backdrop(upright)] = MAY_OPEN


def is_backdrop(pixels: Array) -> Array:
    """Find the portraits' pale grey wall, which no skin resembles."""
    wall = (pixels.min(axis=2) > 165) & (pixels[..., 0].astype(int) - pixels[..., 1] < 4)
    return cv2.morphologyEx(wall.astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7))) > 0
