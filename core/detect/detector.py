"""Finding the mouth in a photo: propose boxes, confirm one, cut its teeth apart, number them and paint a matte."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..media.photo import Photo
from .box import Box, box_of_teeth, size_of
from .finder import estimate_roll, proposals
from .labels_file import read_labels
from .likeness import face_of
from .matte import UNKNOWN, Matte
from .numbering import number_pieces
from .observation import Observation
from .painting import apply_drawn_masks, detected_matte, drawn_matte
from .pieces import CORE_SEAM, Pieces, cut_pieces
from .reader import OCCLUSAL, UPRIGHT, UPSIDE_DOWN, Reading, read, refine_box

MIN_EVIDENCE, AMPLE_EVIDENCE = 1.2, 6.0
"""Evidence is roughly the count of confidently found and numbered teeth. Between these, the two means below decide."""
MIN_MEAN_CONFIDENCE, MIN_MEAN_CHANCE = 0.9, 0.55
"""Mouths score above 0.93 and 0.7. Rows of other pale things seldom reach both."""
SPECK_SHARE = 0.08
"""A piece smaller than this share of the largest is not evidence, and without a number it joins its neighbour."""
CHIP_SHARE = 0.3
"""An unnumbered piece up to this share also joins its neighbour, if no seam parts them."""
SLIVER_SHARE = 0.03
MIN_CONFIDENCE = 0.82
"""A tooth has no outline to trust if it is under SLIVER_SHARE of the largest, or its mean confidence is below this."""
MIN_TOOTH_PX = 5.0
"""Teeth that are smaller than this in the photo have no outline to fit."""
TOOTH_MM = 8.5
"""The usual square root of the largest tooth's area."""
NEAREST_MM = 120
"""An ordinary lens focuses no nearer than this."""

NO_TEETH = "no teeth are visible; use a sharp picture of a wide smile"
TOO_SMALL = "the teeth are too small to outline; move closer or use the full-size picture"


def observe(photo: Photo, labels: Path | None = None, within: Box | None = None) -> Observation:
    """Find the largest mouth that shows teeth, or the reason why there is none.

    Teeth in the artist's `labels` are taken as they are. If those mark only gum and lips, the teeth are detected.
    `within` is where the artist says that the mouth is: whatever looks like teeth there is taken for them.
    """
    drawn = None if labels is None else read_labels(labels, photo.size)
    pixels = photo.pixels()
    if drawn is not None and drawn.max() > UNKNOWN:
        around = _drawn_box(drawn)
        return Observation(_with_credible_lens(photo, around), drawn_matte(read(pixels, around), drawn), drawn=True)
    reason = NO_TEETH
    for proposal in [estimate_roll(pixels, within)] if within else proposals(pixels):
        if (box := refine_box(pixels, proposal)) and (matte := _matte_either_way_up(pixels, box, bool(within))):
            if box.tooth_px >= MIN_TOOTH_PX:
                photo = _with_credible_lens(photo, box)
                face = face_of(pixels, matte)
                return Observation(photo, matte if drawn is None else apply_drawn_masks(matte, drawn), face=face)
            reason = TOO_SMALL
    return Observation(photo, None, reason)


def _with_credible_lens(photo: Photo, box: Box) -> Photo:
    """Drop a focal length that would put the camera almost in the mouth, as the photo must then be a crop."""
    too_near = photo.may_be_cropped and photo.focal_px and photo.focal_px * TOOTH_MM / box.tooth_px < NEAREST_MM
    return replace(photo, focal_px=None, lens=None) if too_near else photo


def matte_in(pixels: Array, box: Box) -> Matte | None:
    """Return the matte of the mouth in a box that fits its teeth, or None if it holds no row of teeth."""
    return _matte(read(pixels, box), size_of(pixels), boxed_by_artist=False)


def _matte_either_way_up(pixels: Array, box: Box, boxed_by_artist: bool) -> Matte | None:
    """Try the box turned over if it fails, as the full reading can see what the quick ones missed."""
    matte = _matte(reading := read(pixels, box), size_of(pixels), boxed_by_artist)
    if matte or not reading.is_tooth.any() or reading.pose != UPSIDE_DOWN:
        return matte
    reading = read(pixels, box.turned_over())
    return (
        _matte(reading, size_of(pixels), boxed_by_artist)
        if reading.is_tooth.any() and reading.pose == UPRIGHT
        else None
    )


def _matte(reading: Reading, photo_size: tuple[int, int], boxed_by_artist: bool) -> Matte | None:
    cores, pieces = cut_pieces(reading)
    if len(pieces.area) < 2:
        return None
    numbers, chance = number_pieces(pieces, reading.pose == OCCLUSAL)
    sizeable = pieces.area > SPECK_SHARE * pieces.area.max()
    if not (boxed_by_artist or _is_mouth(pieces, numbers, np.where(sizeable, chance, 0))):
        return None
    return detected_matte(reading, np.r_[0, _labels(pieces, numbers, sizeable)].astype(np.uint8)[cores], photo_size)


def _labels(pieces: Pieces, numbers: Array, sizeable: Array) -> Array:
    """Return each piece's number, UNKNOWN where that would be a guess, or 0 to merge it with its neighbours."""
    seamless = (pieces.seam[:, numbers > 0] < CORE_SEAM).any(axis=1)
    small = pieces.area < CHIP_SHARE * pieces.area.max()
    labels = np.where(numbers > 0, numbers, np.where(sizeable & ~(seamless & small), UNKNOWN, 0))
    for number in np.unique(numbers[numbers > 0]):
        own = numbers == number
        area = pieces.area[own]
        if (
            area.sum() < SLIVER_SHARE * pieces.area.max()
            or np.average(pieces.confidence[own], weights=area) < MIN_CONFIDENCE
        ):
            labels[own] = UNKNOWN
    return labels


def _is_mouth(pieces: Pieces, numbers: Array, chance: Array) -> bool:
    evidence = np.zeros(256)
    np.maximum.at(evidence, numbers, chance * pieces.confidence**4)
    means = np.average([pieces.confidence, chance], axis=1, weights=pieces.area)
    clear = (means >= (MIN_MEAN_CONFIDENCE, MIN_MEAN_CHANCE)).all()
    return bool(evidence.sum() >= (MIN_EVIDENCE if clear else AMPLE_EVIDENCE))


def _drawn_box(drawn: Array) -> Box:
    outlines = {}
    for fdi in np.flatnonzero(np.bincount(drawn.ravel())):
        if fdi > UNKNOWN:
            contours = cv2.findContours((drawn == fdi).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            outlines[int(fdi)] = np.vstack(contours)[:, 0].astype(np.float32)
    return box_of_teeth(outlines)
