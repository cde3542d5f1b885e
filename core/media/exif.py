"""What a photo's EXIF says about which way is up and about the lens."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import cv2
from PIL import Image, PngImagePlugin
from PIL.ExifTags import IFD, Base

from ..geometry.arrays import Array

PNG_SIGNATURE_BYTES = 8
FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""By orientation, OpenCV's code for the flip that makes a picture upright, once one that is SIDEWAYS is transposed."""
SIDEWAYS = (5, 6, 7, 8)

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}

CAMERA_ASPECTS = (4 / 3, 3 / 2, 16 / 9)
"""The frames that cameras save whole. Any other was cropped, and EXIF then no longer gives its angle of view."""
ASPECT_TOLERANCE = 0.015
"""Relative. Sensors and resized copies miss the round ratio by a few pixels."""
PLAUSIBLE_FOCAL = (0.25, 12.0)
"""In diagonals: from an 11 mm to a 500 mm lens on a full frame."""


def tags_of(image: Image.Image) -> Image.Exif:
    """A PNG may keep them after its pixels, and Pillow would decode those to look."""
    if image.format == "PNG" and "exif" not in image.info and image.fp:
        image.fp.seek(PNG_SIGNATURE_BYTES)
        chunks = PngImagePlugin.ChunkStream(image.fp)
        while (chunk := chunks.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in (b"eXIf", b"tEXt", b"zTXt", b"iTXt") and start > image.tile[0].offset:
                return image.getexif()
            image.fp.seek(start + length + 4)
    return Image.Image.getexif(image) if image.format == "PNG" else image.getexif()


def upright(values: Array, orientation: int | None) -> Array:
    values = cv2.transpose(values) if orientation in SIDEWAYS else values
    return cv2.flip(values, FLIPS[orientation]) if orientation in FLIPS else values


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
