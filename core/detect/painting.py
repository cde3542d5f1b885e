"""Painting a matte from a reading. The logits are enlarged first, so that edges fall between the network's pixels."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage
from scipy.special import expit

from ..geometry.arrays import Array
from .box import crop, crop_labels, scale_of, size_of, zoom
from .matte import COVER, GUM, UNKNOWN, Matte
from .pieces import largest_patch, watershed
from .reader import METAL, SEAM, TOOTH, Reading, region_chances, surroundings

ENLARGEMENT = 2
METAL_DARKNESS = 0.5
RIM_PX = 7
"""Gaps between drawn teeth that are this narrow in the matte are closed. Within twice this of a drawn tooth, what the
network calls tooth is ignored, as it only disagrees about where the edge lies.
"""


def detected_matte(reading: Reading, cores: Array, pixels: Array) -> Matte:
    """Grow `cores` into a matte. They hold, at the reading's size, a number or UNKNOWN inside each tooth."""
    fine, photo_from_matte = _enlarge(reading)
    chances = region_chances(fine)
    is_tooth = chances[..., TOOTH] > 0.5
    seam = expit(fine[..., SEAM])
    seeds = cv2.resize(cores, size_of(fine), interpolation=cv2.INTER_NEAREST_EXACT)
    teeth = _tidy_seams(watershed(np.where(seam < 0.4, seeds, 0), seam, is_tooth, steps=3), is_tooth)
    labels = np.where(is_tooth, np.where(teeth > 0, teeth, UNKNOWN), surroundings(chances))
    matte = _to_matte(labels, photo_from_matte, size_of(pixels))
    kinds = cv2.resize(reading.kinds, size_of(fine), interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(matte, kinds=kinds, colours=_colours(reading, cores, pixels))


def drawn_matte(reading: Reading, drawn: Array) -> Matte:
    """Return the artist's labels as a matte, with the reading's regions where the labels are 0."""
    fine, photo_from_matte = _enlarge(reading)
    labels = crop_labels(drawn, photo_from_matte, size_of(fine), 0)
    # Rounds off the steps of a small photo's pixels.
    labels = cv2.medianBlur(labels, 2 * min(4, round(0.7 / scale_of(photo_from_matte))) + 1)
    chances = region_chances(fine)
    is_tooth = chances[..., TOOTH] > 0.5
    teeth = np.where(labels > UNKNOWN, labels, 0)
    distance, nearest = ndimage.distance_transform_edt(teeth == 0, return_indices=True)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (RIM_PX, RIM_PX))
    between = is_tooth & (cv2.morphologyEx(np.sign(teeth), cv2.MORPH_CLOSE, disc) > 0)
    undrawn = cv2.dilate((is_tooth & (distance > 2 * RIM_PX)).astype(np.uint8), disc, iterations=6) > 0
    seen = np.select([between, is_tooth & undrawn], [teeth[*nearest], np.uint8(UNKNOWN)], surroundings(chances))
    return _to_matte(np.where(labels > 0, labels, seen), photo_from_matte, size_of(drawn))


def apply_drawn_masks(matte: Matte, drawn: Array) -> Matte:
    """Return the matte with the artist's gum and cover painted over it."""
    marks = crop_labels(drawn, matte.photo_from_matte, size_of(matte.labels), 0)
    return replace(matte, labels=np.where(np.isin(marks, (GUM, COVER)), marks, matte.labels))


def _colours(reading: Reading, cores: Array, pixels: Array) -> dict[int, Array]:
    """Metal counts as dark, though it gleams."""
    shown = crop(pixels, reading.photo_from_crop, size_of(cores))[::2, ::2]
    log = np.log(shown + np.float32(4)) - METAL_DARKNESS * (reading.fine[::2, ::2, METAL, None] > 0)
    cores = cores[::2, ::2]
    medians = {int(fdi): np.median(log[cores == fdi], axis=0) for fdi in np.unique(cores[cores > UNKNOWN])}
    return {fdi: np.array([green, red - blue]) for fdi, (red, green, blue) in medians.items()}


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
