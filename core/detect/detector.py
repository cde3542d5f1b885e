"""Finding the mouth in a photo: propose boxes, confirm one, cut its teeth apart, number them and paint a matte."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..media.photo import Photo
from .box import Box, box_of_teeth
from .face import face_of, has_face
from .finder import estimate_roll, proposals
from .labels_file import read_labels
from .matte import UNKNOWN, Matte
from .numbering import number_pieces
from .observation import Observation
from .painting import apply_drawn_masks, detected_matte, drawn_matte
from .pieces import CORE_SEAM, Pieces, cut_pieces
from .reader import OCCLUSAL, read, refine_box, upright_box

MIN_EVIDENCE, AMPLE_EVIDENCE = 1.2, 6.0
"""Evidence is roughly the count of sure, numbered teeth. Between these, a face or the two means below decide."""
MIN_MEAN_CONFIDENCE, MIN_MEAN_CHANCE = 0.9, 0.55
"""Mouths score above 0.93 and 0.7. Rows of other pale things seldom reach both."""
SPECK_SHARE = 0.08
"""A piece smaller than this share of the largest is not evidence, and without a number it joins its neighbour."""
CHIP_SHARE = 0.3
"""An unnumbered piece up to this share also joins its neighbour, if no seam parts them."""
SLIVER_SHARE = 0.02
MIN_CONFIDENCE = 0.72
"""A tooth has no outline to trust if it is under SLIVER_SHARE of the largest, or its mean confidence is below this."""
MIN_TOOTH_PX = 4.0
"""Teeth that are smaller than this in the photo have no outline to fit."""
TOOTH_MM = 8.5
"""The usual square root of the largest tooth's area."""
NEAREST_MM = 120
"""An ordinary lens focuses no nearer than this."""
DOUBTFUL = 5.0
"""Below these log odds the way up is in doubt, and the fit decides."""
FACE_SPANS = 1.5
"""Two people's mouths are at least this many times the span of their teeth apart."""

NO_TEETH = "no teeth are visible; use a sharp picture of a wide smile"
TOO_SMALL = "the teeth are too small to outline; move closer or use the full-size picture"


def observe(
    photo: Photo, labels: Path | None = None, within: Box | None = None, both_ways: bool = False
) -> Observation:
    """Find the largest mouth that shows teeth, or the reason why there is none.

    Teeth in the artist's `labels` are taken as they are. If those mark only gum and lips, the teeth are detected.
    `within` is where the artist says that the mouth is: whatever looks like teeth there is taken for them.
    The mouth is also read upside down if the way up is in doubt, or if `both_ways` are asked for.
    """
    drawn = None if labels is None else read_labels(labels, photo.size)
    pixels = photo.pixels()
    if drawn is not None and drawn.max() > UNKNOWN:
        around = _drawn_box(drawn)
        return Observation(_with_credible_lens(photo, around), drawn_matte(read(pixels, around), drawn), drawn=True)

    def read_matte(box: Box, vouched: bool = bool(within)) -> tuple[Matte | None, float]:
        matte, certainty = _matte(pixels, box, vouched)
        return (apply_drawn_masks(matte, drawn) if matte and drawn is not None else matte), certainty

    reason = NO_TEETH
    for proposal in [estimate_roll(pixels, within)] if within else proposals(pixels):
        if not (found := upright_box(pixels, proposal)):
            continue
        box, odds = found
        matte, certainty = read_matte(box)
        may_turn = odds < DOUBTFUL or (matte and both_ways and odds < np.inf)
        turned, other = read_matte(box.turned_over(), bool(within or (matte and both_ways))) if may_turn else (None, 0)
        if not matte and odds < DOUBTFUL:
            box, matte, certainty, turned = box.turned_over(), turned, other, None
        if matte and box.tooth_px >= MIN_TOOTH_PX:
            if (face := face_of(pixels, box)) and not within:
                face = replace(face, others=_other_faces(pixels, box))
            return Observation(_with_credible_lens(photo, box), matte, None, False, face, certainty, turned, odds)
        reason = TOO_SMALL if matte else reason
    return Observation(photo, None, reason)


def _other_faces(pixels: Array, taken: Box) -> int:
    faces = [taken]
    for rough in proposals(pixels, taken.span_px / 2):
        apart = all(np.linalg.norm(rough.centre - each.centre) > FACE_SPANS * each.span_px for each in faces)
        if apart and has_face(pixels, rough) and (box := refine_box(pixels, rough)) and matte_in(pixels, box):
            faces.append(box)
    return len(faces) - 1


def _with_credible_lens(photo: Photo, box: Box) -> Photo:
    """Drop a focal length that would put the camera almost in the mouth, as the photo must then be a crop."""
    too_near = photo.may_be_cropped and photo.focal_px and photo.focal_px * TOOTH_MM / box.tooth_px < NEAREST_MM
    return replace(photo, focal_px=None, lens=None) if too_near else photo


def matte_in(pixels: Array, box: Box) -> Matte | None:
    """Return the matte of the mouth in a box that fits its teeth, or None if it holds no row of teeth."""
    return _matte(pixels, box, boxed_by_artist=False)[0]


def _matte(pixels: Array, box: Box, boxed_by_artist: bool) -> tuple[Matte | None, float]:
    """Return the matte, and the mean chance that its teeth are teeth and have these numbers."""
    cores, pieces = cut_pieces(reading := read(pixels, box))
    if len(pieces.area) < 2:
        return None, 0.0
    numbers, chance = number_pieces(pieces, reading.pose == OCCLUSAL)
    sizeable = pieces.area > SPECK_SHARE * pieces.area.max()
    evidence, clear = _evidence(pieces, numbers, np.where(sizeable, chance, 0))
    if not (
        boxed_by_artist or evidence >= AMPLE_EVIDENCE or (evidence >= MIN_EVIDENCE and (clear or has_face(pixels, box)))
    ):
        return None, 0.0
    labels = np.r_[0, _labels(pieces, numbers, sizeable)].astype(np.uint8)
    return detected_matte(reading, labels[cores], pixels), float(
        np.average(chance * pieces.confidence, weights=pieces.area)
    )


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


def _evidence(pieces: Pieces, numbers: Array, chance: Array) -> tuple[float, bool]:
    """Return the evidence for a mouth, and whether its teeth are clear on the whole."""
    evidence = np.zeros(256)
    np.maximum.at(evidence, numbers, chance * pieces.confidence**4)
    means = np.average([pieces.confidence, chance], axis=1, weights=pieces.area)
    return float(evidence.sum()), bool((means >= (MIN_MEAN_CONFIDENCE, MIN_MEAN_CHANCE)).all())


def _drawn_box(drawn: Array) -> Box:
    outlines = {}
    for fdi in np.flatnonzero(np.bincount(drawn.ravel())):
        if fdi > UNKNOWN:
            contours = cv2.findContours((drawn == fdi).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            outlines[int(fdi)] = np.vstack(contours)[:, 0].astype(np.float32)
    return box_of_teeth(outlines)
