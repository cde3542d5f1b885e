"""What a photo's EXIF says about the lens, and whether the photo has been cropped since."""

import math
import re
from collections.abc import Callable, Mapping
from io import BytesIO
from numbers import Real
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import IFD, Base

from ..geometry.arrays import Array
from .orientation import upright

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
PLAUSIBLE_FOCAL = (0.25, 12.0)
"""The range of believable focal lengths, in frame diagonals: 11 mm to 500 mm on a full frame."""

CAMERA_ASPECTS = (4 / 3, 3 / 2, 16 / 9)
"""The aspect ratios of uncropped photos."""
ASPECT_TOLERANCE = 0.015
"""Sensors and resized copies miss the round ratio by a few pixels, or up to this share."""
ROUND_SIDES = (8, 10)
"""The longer side of a sensor or an export is a multiple of one of these, and that of a crop by hand seldom is."""
DEVELOPED_CROP = re.compile(rb"HasCrop(=.|>)True")
"""Lightroom and Camera Raw put this in the XMP of a cropped photo."""
COMPARED_PX = 24
SAME_FRAME = 0.97
"""At COMPARED_PX, an uncropped picture correlates with its thumbnail above this. A crop to 90% does not."""


def is_uncropped(image: Image.Image, tags: Image.Exif, size: tuple[int, int], pixels: Callable[[], Array]) -> bool:
    """Return whether nothing shows that the photo was cropped, which would leave EXIF with too wide a view.

    A photo that is smaller than it was taken may have been cropped or resized, and only its thumbnail can tell.
    """
    taken = taken_size(tags)
    if not _has_aspect(size, CAMERA_ASPECTS) or DEVELOPED_CROP.search(image.info.get("xmp") or b""):
        return False
    if taken and sorted(taken) != sorted(size):
        return _has_aspect(size, (_aspect(taken),)) and _is_like_thumbnail(image, tags, pixels)
    return any(max(size) % step == 0 for step in ROUND_SIDES)


def taken_size(tags: Image.Exif) -> tuple[float, float] | None:
    details = tags.get_ifd(IFD.Exif)
    taken = _positive(details, Base.ExifImageWidth), _positive(details, Base.ExifImageHeight)
    return taken if all(taken) else None


def focal_px(tags: Image.Exif, size: tuple[int, int]) -> float | None:
    """Return the focal length in the pixels of an uncropped frame of `size`, or None if the tags do not settle it."""
    details = tags.get_ifd(IFD.Exif)
    # Some cameras count a digital zoom in the 35 mm equivalent, and others do not.
    if _positive(details, Base.DigitalZoomRatio) > 1:
        return None
    taken = taken_size(tags)
    diagonals = _positive(details, Base.FocalLengthIn35mmFilm) / FULL_FRAME_DIAGONAL_MM
    unit_mm = MM_PER_RESOLUTION_UNIT.get(details.get(Base.FocalPlaneResolutionUnit, 2))
    if not diagonals and unit_mm and taken:
        px_per_mm = _positive(details, Base.FocalPlaneXResolution) / unit_mm
        diagonals = _positive(details, Base.FocalLength) * px_per_mm / math.hypot(*taken)
    return diagonals * math.hypot(*size) if PLAUSIBLE_FOCAL[0] <= diagonals <= PLAUSIBLE_FOCAL[1] else None


def identity(tags: Image.Exif, size: tuple[int, int]) -> str | None:
    """Return text that is equal for photos of one camera, lens, zoom and size, or None if the tags name no camera."""
    if not tags.get(Base.Model):
        return None
    details = tags.get_ifd(IFD.Exif)
    names = tags.get(Base.Make), tags[Base.Model], details.get(Base.LensModel)
    zoom = (_positive(details, tag) for tag in (Base.FocalLength, Base.FocalLengthIn35mmFilm, Base.DigitalZoomRatio))
    return " ".join([*(str(name) for name in names if name), *(f"{z:g}" for z in zoom), f"{max(size)}x{min(size)}"])


def _is_like_thumbnail(image: Image.Image, tags: Image.Exif, pixels: Callable[[], Array]) -> bool:
    where = tags.get_ifd(IFD.IFD1)
    block = (image.info.get("exif") or b"").removeprefix(b"Exif\0\0")
    try:
        with Image.open(BytesIO(block[where[Base.JpegIFOffset] :]), formats=("JPEG",)) as stored:
            thumbnail = upright(np.asarray(stored.convert("RGB")), tags.get(Base.Orientation))
    except (KeyError, TypeError, OSError):
        return False
    small = cv2.resize(pixels(), None, fx=(scale := 256 / max(image.size)), fy=scale, interpolation=cv2.INTER_AREA)
    framed = np.asarray(ImageOps.fit(Image.fromarray(thumbnail), small.shape[1::-1]))  # Drops its black bars.
    pair = (cv2.resize(each, (COMPARED_PX, COMPARED_PX), interpolation=cv2.INTER_AREA) for each in (small, framed))
    return bool(cv2.matchTemplate(*pair, cv2.TM_CCOEFF_NORMED)[0, 0] > SAME_FRAME)


def _positive(details: Mapping[int, Any], tag: int) -> float:
    """Return a tag's number, or 0 where it is absent or nonsense, as it is for a manual lens."""
    value = details.get(tag)
    return float(value) if isinstance(value, Real) and 0 < float(value) < math.inf else 0.0


def _aspect(size: tuple[float, float]) -> float:
    return max(size) / min(size)


def _has_aspect(size: tuple[int, int], aspects: tuple[float, ...]) -> bool:
    return any(math.isclose(_aspect(size), aspect, rel_tol=ASPECT_TOLERANCE) for aspect in aspects)
