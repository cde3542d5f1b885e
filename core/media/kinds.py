"""What kind of picture a file holds, by its header and whatever it is called."""

import re
from enum import Enum, auto
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from .files import RAW_SUFFIXES

# Canon's three, Olympus, Panasonic, Phase One, Fujifilm, Sigma and Minolta.
RAW = rb"II\*\0....CR|....ftypcrx |II....HEAPCCDR|IIR[OS]|MMOR|IIU\0|.{8}IIII.waR|FUJIFILMCCD|FOVb|\0MRM"
TIFF, EXR = rb"II[*+]\0|MM\0[*+]", rb"v/1\x01"
FILM = {b"SDPX": (">u4", 16), b"XPDS": ("<u4", 16), b"\x80*_\xd7": (">u4", 20), b"\xd7_*\x80": ("<u4", 20)}
"""DPX and Cineon, by their first bytes: how and where each gives its own length."""

SENSOR_DATA = (32803, 34892)
"""A TIFF's photometric interpretations: a colour filter array, and linear raw."""
FLOATS = 3
"""A TIFF's sample format."""
MOST_PICTURES = 8
"""That are looked at, of those that a TIFF's first points to."""


class Kind(Enum):
    EMPTY = auto()
    RAW = auto()
    PLATE = auto()
    """Only OpenImageIO reads it."""
    OTHER = auto()


def kind_of(path: Path) -> Kind:
    """Raises EOFError for a TIFF or DPX that is cut short, which decoders would print about or fill with noise."""
    with path.open("rb") as file:
        start, length = file.read(24), path.stat().st_size
        if not start:
            return Kind.EMPTY
        if path.suffix.lower() in RAW_SUFFIXES or re.match(RAW, start, re.DOTALL):
            return Kind.RAW
        if re.match(TIFF, start):
            return _kind_of_tiff(file, length)
    if (film := FILM.get(start[:4])) and np.frombuffer(start, film[0], 1, film[1])[0] > length:
        raise EOFError
    return Kind.PLATE if film or re.match(EXR, start) else Kind.OTHER


def _kind_of_tiff(tiff: BinaryIO, length: int) -> Kind:
    """DNG, NEF, ARW and their like are TIFFs, whose first picture is a thumbnail that would open."""
    tiff.seek(0)
    (first := Image.Exif()).load_from_fp(tiff)
    pictures = [first]
    for offset in np.ravel(first.get(Base.SubIFDs, ()))[:MOST_PICTURES].tolist():
        pictures.append(other := Image.Exif())
        other.endian, other.bigtiff = first.endian, first.bigtiff
        other.load_from_fp(tiff, offset)
    if Base.DNGVersion in first or any(tags.get(Base.PhotometricInterpretation) in SENSOR_DATA for tags in pictures):
        return Kind.RAW
    parts = (Base.StripOffsets, Base.StripByteCounts), (Base.TileOffsets, Base.TileByteCounts)
    if not 0 < max(np.add(first.get(at, 0), first.get(count, 0)).max() for at, count in parts) <= length:
        raise EOFError
    formats, bits = (np.ravel(first.get(tag, 1)) for tag in (Base.SampleFormat, Base.BitsPerSample))
    return Kind.PLATE if FLOATS in formats or bits[0] not in (1, 2, 4, 8, 16) else Kind.OTHER
