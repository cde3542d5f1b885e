"""What a photo's EXIF says about which way is up and about the lens."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = (5, 6, 7, 8)

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}

CAMERA_ASPECTS = (4 / 3, 3 / 2, 16 / 9)
"""The frames that cameras save whole. Any other was cropped, and EXIF then no longer gives its angle of view."""
ASPECT_TOLERANCE = 0.015
"""Relative. Sensors and resized copies miss the round ratio by a few pixels."""
PLAUSIBLE_FOCAL = (0.25, 12.0)
"""In diagonals: from an 11 mm to a 500 mm lens on a full frame."""


def upright(image: Image.Image, tags: Image.Exif) -> Image.Image:
    turn = TURNS.get(tags.get(Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


def upright_size(image: Image.Image, tags: Image.Exif) -> tuple[int, int]:
    """From the header alone. Pillow itself turns a TIFF, and reports its size turned."""
    sideways = image.format != "TIFF" and tags.get(Base.Orientation) in SIDEWAYS
    return (image.height, image.width) if sideways else image.size


def focal_px(tags: Image.Exif, size: tuple[int, int]) -> float | None:
    """The focal length in the pixels of a picture of `size`, or None if the tags lack it or it was cropped."""
    details = tags.get_ifd(IFD.Exif)
    taken = _positive(details, Base.ExifImageWidth), _positive(details, Base.ExifImageHeight)
    whole_frames = (_aspect(taken),) if all(taken) else CAMERA_ASPECTS
    if not (_has_aspect(size, whole_frames) and _has_aspect(size, CAMERA_ASPECTS)):
        return None
    diagonals = _positive(details, Base.FocalLengthIn35mmFilm) / FULL_FRAME_DIAGONAL_MM
    unit_mm = MM_PER_RESOLUTION_UNIT.get(details.get(Base.FocalPlaneResolutionUnit, 2))
    if not diagonals and unit_mm and all(taken):
        px_per_mm = _positive(details, Base.FocalPlaneXResolution) / unit_mm
        diagonals = _positive(details, Base.FocalLength) * px_per_mm / math.hypot(*taken)
    return diagonals * math.hypot(*size) if PLAUSIBLE_FOCAL[0] <= diagonals <= PLAUSIBLE_FOCAL[1] else None


def lens(tags: Image.Exif, size: tuple[int, int]) -> str | None:
    """Words that are equal for photos of one camera, lens, zoom and size; None if the tags name no camera."""
    if not tags.get(Base.Model):
        return None
    details = tags.get_ifd(IFD.Exif)
    names = tags.get(Base.Make), tags[Base.Model], details.get(Base.LensModel)
    zoom = (_positive(details, tag) for tag in (Base.FocalLength, Base.FocalLengthIn35mmFilm, Base.DigitalZoomRatio))
    return " ".join([*(str(name) for name in names if name), *(f"{z:g}" for z in zoom), f"{max(size)}x{min(size)}"])


def _positive(details: Mapping[int, Any], tag: int) -> float:
    """A tag's number, or 0 where it is absent or nonsense, as it is for a manual lens."""
    value = details.get(tag)
    return float(value) if isinstance(value, Real) and 0 < float(value) < math.inf else 0.0


def _aspect(size: tuple[float, float]) -> float:
    return max(size) / min(size)


def _has_aspect(size: tuple[int, int], aspects: tuple[float, ...]) -> bool:
    return any(math.isclose(_aspect(size), aspect, rel_tol=ASPECT_TOLERANCE) for aspect in aspects)
