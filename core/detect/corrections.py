"""Applying the artist's box, masks and numbers to a detection."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.transforms import apply
from ..media.photo import Photo
from ..model.corrections import FRAME_MM, Pixel, ViewHints
from ..model.hints import Hints
from ..model.numbers import ARCH, TEETH, partner, place_of, row_of
from .box import box_around
from .detector import observe
from .matte import COVER, UNKNOWN, Matte
from .observation import Observation

BY_PINS = "it is to be placed by pins alone, and has none; set some, or let its teeth be detected"
NEAR_MISS = 0.015
"""A number that is put this close beside a tooth, as a share of the matte's width, is meant for that tooth."""
FIRST_BACK_PLACE = 4
SPARED_PX = 6
"""A mask may leave this radius round each pin uncovered."""


def observe_with_hints(photo: Photo, labels: Path | None, hints: Hints) -> Observation:
    """Observe a photo with the artist's marks on it. Once any number is corrected, the fit may change none."""
    marked = hints.view(photo.name)
    for pixel in (*(pin.pixel for pin in marked.pins), *(number.pixel for number in marked.numbers)):
        if not all(-1 <= at <= side for at, side in zip(pixel, photo.size, strict=True)):
            size = "x".join(map(str, photo.size))
            raise InputError(
                f"its mark at {_format_pixel(pixel)} is outside its {size} pixels", "move the mark, or remove it"
            )
    if marked.focal_mm:
        photo = replace(photo, focal_px=marked.focal_mm / FRAME_MM * max(photo.size), may_be_cropped=False)
    if marked.pins_only:
        photo.pixels()  # A damaged file is refused here, as it is when it is searched.
        return Observation(photo, None, BY_PINS)
    box = marked.box and box_around(np.clip(marked.box, 0, photo.size), 0)
    seen = observe(photo, labels, box, both_ways=bool(marked.numbers or marked.pins))
    if not seen.matte:
        return seen
    matte, turned = apply_masks(seen.matte, marked), seen.turned and apply_masks(seen.turned, marked)
    if not marked.numbers:
        return replace(seen, matte=matte, turned=turned)
    is_mirrored = photo.name in hints.mirrored
    if turned and _agreeing(turned, marked, is_mirrored) > _agreeing(matte, marked, is_mirrored):
        matte, seen = turned, replace(seen, face=None)
    seen = replace(seen, turned=None)
    if is_mirrored and not seen.drawn:
        matte = _relabel(matte, {fdi: partner(fdi) for fdi in TEETH})
    return replace(seen, matte=apply_numbers(matte, marked, hints.missing), drawn=any(n.tooth for n in marked.numbers))


def _agreeing(matte: Matte, marked: ViewHints, is_mirrored: bool) -> int:
    """Count the artist's numbers that lie on a tooth of their own quadrant."""
    teeth = matte.labels * (matte.labels > UNKNOWN)
    found = ((mark.tooth, _piece_at(teeth, _matte_pixels(matte, np.array(mark.pixel)))) for mark in marked.numbers)
    return sum(tooth // 10 == (partner(there) if is_mirrored else there) // 10 for tooth, there in found if there)


def apply_masks(matte: Matte, marked: ViewHints, sparing_pins: bool = False) -> Matte:
    cover = np.zeros_like(matte.labels)
    for mask in marked.masks:
        cv2.fillPoly(cover, [_matte_pixels(matte, np.array(mask))], 1)
    for pin in marked.pins if sparing_pins else ():
        cv2.circle(cover, _matte_pixels(matte, np.array(pin.pixel)).tolist(), SPARED_PX, 0, cv2.FILLED)
    return replace(matte, labels=np.where(cover, np.uint8(COVER), matte.labels))


def apply_numbers(matte: Matte, marked: ViewHints, missing: Collection[int]) -> Matte:
    """Give each marked piece its number, and number the rest of its row from the nearest marked piece.

    A piece with several numbers on it is cut between them.
    """
    marks: dict[int, list[tuple[int, Array]]] = {}
    pieces = np.where(matte.labels > UNKNOWN, matte.labels, 0).astype(int)
    unnumbered = ndimage.label(matte.labels == UNKNOWN)[0]
    pieces[unnumbered > 0] = max(TEETH) + unnumbered[unnumbered > 0]
    for number in marked.numbers:
        cell = _matte_pixels(matte, np.array(number.pixel))
        if piece := _piece_at(pieces, cell):
            marks.setdefault(piece, []).append((number.tooth, cell))
        elif not marked.masks:
            cause = f"no tooth was found at {_format_pixel(number.pixel)} to take an FDI number"
            raise InputError(cause, "remove that number, or pin the tooth")
    anchors = [(piece, tooth) for piece, own in marks.items() for tooth, _ in own if tooth and piece in TEETH]
    given = {number.tooth for number in marked.numbers}
    cut_out = {tooth for own in marks.values() if len(own) > 1 for tooth, _ in own} - set(np.unique(pieces))
    counted = {fdi: _count_from_anchors(fdi, anchors, missing, cut_out) for fdi in set(TEETH) - cut_out}
    labels = _relabel(matte, {fdi: UNKNOWN if new in given else new for fdi, new in counted.items()}).labels
    for piece, own in marks.items():
        y, x = np.nonzero(pieces == piece)
        nearest = cdist(np.c_[x, y], [cell for _, cell in own]).argmin(axis=1)
        labels[y, x] = np.array([tooth or UNKNOWN for tooth, _ in own])[nearest]
    return replace(matte, labels=labels)


def _count_from_anchors(
    fdi: int, anchors: list[tuple[int, int]], missing: Collection[int], cut_out: Collection[int]
) -> int:
    """Return a detected tooth's true number, counted from the nearest of the (detected, true) `anchors`.

    A back tooth says nothing of those in front of it. A number that the detector passed over stays a gap, unless that
    tooth has now been `cut_out` of its neighbour.
    """
    detected = [tooth for tooth in ARCH[row_of(fdi)] if tooth not in cut_out]
    steps = [
        (detected.index(fdi) - detected.index(old), new)
        for old, new in anchors
        if row_of(old) == row_of(fdi)
        and (place_of(old) < FIRST_BACK_PLACE or old // 10 != new // 10 or old <= fdi < old - place_of(old) + 8)
    ]
    if not steps:
        taken = {row_of(new) for old, new in anchors if row_of(old) != row_of(new)}
        return UNKNOWN if row_of(fdi) in taken else fdi
    step, new = min(steps, key=lambda pair: (abs(pair[0]), -pair[0] * ARCH[row_of(pair[1])].index(pair[1])))
    there = [tooth for tooth in ARCH[row_of(new)] if tooth not in missing or tooth == new]
    index = there.index(new) + step
    return there[index] if 0 <= index < len(there) else UNKNOWN


def _piece_at(pieces: Array, cell: Array) -> int:
    y, x = np.nonzero(pieces)
    distances = np.hypot(x - cell[0], y - cell[1])
    near = len(distances) and distances.min() <= NEAR_MISS * pieces.shape[1]
    return int(pieces[y, x][distances.argmin()]) if near else 0


def _relabel(matte: Matte, changes: dict[int, int]) -> Matte:
    table = np.arange(256, dtype=np.uint8)
    table[list(changes)] = list(changes.values())
    return replace(matte, labels=table[matte.labels], colours={})


def _format_pixel(pixel: Pixel) -> str:
    return "({:.0f}, {:.0f})".format(*pixel)


def _matte_pixels(matte: Matte, pixels: Array) -> Array:
    return np.rint(apply(np.linalg.inv(matte.photo_from_matte), pixels)).clip(-1e6, 1e6).astype(np.int32)
