"""What kind of picture a file holds, by its first bytes and whatever it is called."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from .files import RAW_SUFFIXES

EMPTY, RAW, PLATE, TIFF, OTHER = "empty", "raw", "plate", "tiff", "other"

SIGNATURES = {
    EMPTY: rb"\Z",
    # Canon's three, Olympus, Panasonic, Phase One, Fujifilm, Sigma and Minolta.
    RAW: rb"II\*\0....CR|....ftypcrx |II....HEAPCCDR|IIR[OS]|MMOR|IIU\0|.{8}IIII.waR|FUJIFILMCCD|FOVb|\0MRM",
    # EXR, DPX and Cineon.
    PLATE: rb"v/1\x01|SDPX|XPDS|\x80\*_\xd7|\xd7_\*\x80",
    TIFF: rb"II[*+]\0|MM\0[*+]",
}
SENSOR_DATA = (32803, 34892)
"""Photometric interpretations: a colour filter array, and linear raw."""
FLOATS = 3
"""A sample format."""


def kind_of(path: Path) -> str:
    """A PLATE is what only OpenImageIO reads."""
    with path.open("rb") as file:
        start = file.read(16)
        kind = next((kind for kind, pattern in SIGNATURES.items() if re.match(pattern, start, re.DOTALL)), OTHER)
        if path.suffix.lower() in RAW_SUFFIXES:
            return RAW
        return _kind_of_tiff(file) if kind == TIFF else kind


def _kind_of_tiff(tiff: BinaryIO) -> str:
    """DNG, NEF, ARW and their like are TIFFs, whose first picture is a thumbnail that would open."""
    tiff.seek(0)
    (first := Image.Exif()).load_from_fp(tiff)
    directories, offsets = [first], first.get(Base.SubIFDs, ())
    for offset in [offsets] if isinstance(offsets, int) else offsets[:8]:
        directories.append(Image.Exif())
        directories[-1].endian, directories[-1].bigtiff = first.endian, first.bigtiff
        directories[-1].load_from_fp(tiff, offset)
    if Base.DNGVersion in first or any(tags.get(Base.PhotometricInterpretation) in SENSOR_DATA for tags in directories):
        return RAW
    if Base.ImageWidth not in first:
        raise EOFError
    formats, bits = (np.ravel(first.get(tag, 1)) for tag in (Base.SampleFormat, Base.BitsPerSample))
    return PLATE if FLOATS in formats or bits[0] not in (1, 2, 4, 8, 16) else TIFF
