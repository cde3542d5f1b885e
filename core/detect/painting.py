"""Painting a matte from a reading. The logits are enlarged first, so that edges fall between the network's pixels."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.special import expit

from ..geometry.arrays import Array
from .box import crop_labels, scale_of, size_of, zoom
from .matte import COVER, GUM, UNKNOWN, Matte
from .pieces import largest_patch, watershed
from .reader import SEAM, TOOTH, Reading, tooth_chance

ENLARGEMENT = 2
RIM_PX = 7
"""Gaps between drawn teeth that are this narrow in the matte are closed. Within twice this of a drawn tooth, what the
network calls tooth is ignored, as it only disagrees about where the edge lies.
"""


def detected_matte(reading: Reading, cores: Array, photo_size: tuple[int, int]) -> Matte:
    """Grow `cores` into a matte. They hold, at the reading's size, a number or UNKNOWN inside each tooth."""
    fine, photo_from_matte = _enlarge(reading)
    is_tooth = tooth_chance(fine) > 0.5
    seam = expit(fine[..., SEAM])
    seeds = cv2.resize(cores, size_of(fine), interpolation=cv2.INTER_NEAREST_EXACT)
    teeth = _tidy_seams(watershed(np.where(seam < 0.4, seeds, 0), seam, is_tooth, steps=3), is_tooth)
    labels = np.where(is_tooth, np.where(teeth > 0, teeth, UNKNOWN), fine[..., :TOOTH].argmax(axis=2))
    return _to_matte(labels, photo_from_matte, photo_size)


def drawn_matte(reading: Reading, drawn: Array) -> Matte:
    """Return the artist's labels as a matte, with the reading's regions where the labels are 0."""
    fine, photo_from_matte = _enlarge(reading)
    labels = crop_labels(drawn, photo_from_matte, size_of(fine), 0)
    # Rounds off the steps of a small photo's pixels.
    labels = cv2.medianBlur(labels, 2 * min(4, round(0.7 / scale_of(photo_from_matte))) + 1)
    is_tooth = tooth_chance(fine) > 0.5
    teeth = np.where(labels > UNKNOWN, labels, 0)
    distance, nearest = ndimage.distance_transform_edt(teeth == 0, return_indices=True)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (RIM_PX, RIM_PX))
    between = is_tooth & (cv2.morphologyEx(np.sign(teeth), cv2.MORPH_CLOSE, disc) > 0)
    undrawn = cv2.dilate((is_tooth & (distance > 2 * RIM_PX)).astype(np.uint8), disc, iterations=6) > 0
    seen = np.select([between, is_tooth & undrawn], [teeth[*nearest], UNKNOWN], fine[..., :TOOTH].argmax(axis=2))
    return _to_matte(np.where(labels > 0, labels, seen), photo_from_matte, size_of(drawn))


def apply_drawn_masks(matte: Matte, drawn: Array) -> Matte:
    """Return the matte with the artist's gum and cover painted over it."""
    marks = crop_labels(drawn, matte.photo_from_matte, size_of(matte.labels), 0)
    return Matte(np.where(np.isin(marks, (GUM, COVER)), marks, matte.labels), matte.photo_from_matte)


def _enlarge(reading: Reading) -> tuple[Array, Array]:
    fine = cv2.resize(reading.fine, None, fx=ENLARGEMENT, fy=ENLARGEMENT, interpolation=cv2.INTER_CUBIC)
    return fine, reading.photo_from_crop @ zoom(1 / ENLARGEMENT)


def _tidy_seams(teeth: Array, is_tooth: Array) -> Array:
    """Smooth the seams, and keep only the largest patch of each number."""
    smooth = cv2.medianBlur(teeth, 5)
    teeth = np.where(is_tooth, np.where(smooth > 0, smooth, teeth), 0)
    for number, window in enumerate(ndimage.find_objects(teeth), 1):
        if window and number != UNKNOWN:
            own = teeth[window] == number
            teeth[window][own & ~largest_patch(own)] = 0
    return teeth


def _to_matte(labels: Array, photo_from_matte: Array, photo_size: tuple[int, int]) -> Matte:
    """Make a matte in which wisdom teeth, and all that lies beyond the photo's edge, are UNKNOWN."""
    in_photo = crop_labels(np.ones(photo_size[::-1], np.uint8), photo_from_matte, size_of(labels), 0) > 0
    return Matte(np.where(in_photo & (labels % 10 != 8), labels, UNKNOWN).astype(np.uint8), photo_from_matte)
