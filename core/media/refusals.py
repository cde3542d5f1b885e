"""Pictures that a decoder would open but that must be refused: RAW files, files that are cut short, and vast ones."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base

from ..errors import InputError
from .files import RAW_SUFFIXES

MAX_PIXELS = 160_000_000
"""This is more than the largest medium-format sensors have."""
MAX_SIDE_PX = 32_000
"""OpenCV cannot resample a picture with a side of 32,767 pixels or more."""

RAW = rb"II\*\0....CR|....ftypcrx |II....HEAPCCDR|IIR[OS]|MMOR|IIU\0|.{8}IIII.waR|FUJIFILMCCD|FOVb|\0MRM"
"""The first bytes of RAW files from Canon, Olympus, Panasonic, Phase One, Fujifilm, Sigma and Minolta."""
SENSOR_DATA = (32803, 34892)
"""The photometric interpretations that mark a TIFF as RAW: a colour filter array, and linear raw."""
MAX_SUB_IMAGES = 8
LENGTH_FIELDS = {b"SDPX": (">u4", 16), b"XPDS": ("<u4", 16), b"\x80*_\xd7": (">u4", 20), b"\xd7_*\x80": ("<u4", 20)}
"""The type and offset of the length in a DPX or Cineon header, by the file's first bytes."""


def check_file(path: Path) -> None:
    """Raise InputError for an empty or RAW file, and EOFError for a TIFF, DPX or Cineon file that is cut short.

    Decoders would open a RAW file as its thumbnail, and would fill a cut file with noise or print about it.
    """
    with path.open("rb") as file:
        start = file.read(24)
        if not start:
            raise InputError("the file is empty", "copy or export it again", path)
        is_raw = path.suffix.lower() in RAW_SUFFIXES or re.match(RAW, start, re.DOTALL)
        images = _tiff_images(file) if start[:4] in TiffImagePlugin.PREFIXES and not is_raw else []
    if is_raw or any(
        Base.DNGVersion in tags or tags.get(Base.PhotometricInterpretation) in SENSOR_DATA for tags in images
    ):
        raise InputError("this is a camera RAW file", "develop it to JPEG or TIFF first", path)
    length = path.stat().st_size
    if images and not 0 < _end_of_pixels(images[0]) <= length:
        raise EOFError
    if (field := LENGTH_FIELDS.get(start[:4])) and np.frombuffer(start, field[0], 1, field[1])[0] > length:
        raise EOFError


def check_size(path: Path, width: int, height: int) -> None:
    """Raise InputError if a picture or frame of this size is over the limits."""
    if width * height > MAX_PIXELS:
        raise too_many_pixels(path)
    if max(width, height) > MAX_SIDE_PX:
        raise InputError(f"{width}x{height} is over {MAX_SIDE_PX:,} pixels long", "crop it to the face", path)


def too_many_pixels(path: Path) -> InputError:
    return InputError(f"over {MAX_PIXELS // 10**6} megapixels", "crop it or scale it down", path)


def _tiff_images(tiff: BinaryIO) -> list[Image.Exif]:
    """Return the tags of a TIFF's first image, then those of its sub-images, where DNG, NEF and ARW keep their data."""
    tiff.seek(0)
    (first := Image.Exif()).load_from_fp(tiff)
    images = [first]
    for offset in np.ravel(first.get(Base.SubIFDs, ()))[:MAX_SUB_IMAGES].tolist():
        images.append(other := Image.Exif())
        other.endian, other.bigtiff = first.endian, first.bigtiff
        other.load_from_fp(tiff, offset)
    return images


def _end_of_pixels(tags: Image.Exif) -> int:
    parts = (Base.StripOffsets, Base.StripByteCounts), (Base.TileOffsets, Base.TileByteCounts)
    return int(max(np.add(tags.get(offsets, 0), tags.get(counts, 0)).max() for offsets, counts in parts))
