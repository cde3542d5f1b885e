"""EXIF's eight orientations: the turns and flips that make stored pixels upright."""

import cv2
import numpy as np
from PIL import Image, PngImagePlugin
from PIL.ExifTags import Base

from ..geometry.arrays import Array

UPRIGHT_FROM_STORED = {
    1: ((1, 0), (0, 1)),
    2: ((-1, 0), (0, 1)),
    3: ((-1, 0), (0, -1)),
    4: ((1, 0), (0, -1)),
    5: ((0, 1), (1, 0)),
    6: ((0, -1), (1, 0)),
    7: ((0, -1), (-1, 0)),
    8: ((0, 1), (-1, 0)),
}
"""Each orientation as a matrix on (x, y), with y pointing down."""
FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""By orientation, OpenCV's code for the flip that makes a picture upright, once one that is SIDEWAYS is transposed."""
SIDEWAYS = (5, 6, 7, 8)
MAX_PIXEL_ASPECT = 4.0
"""Anamorphic lenses and video formats stay well below this."""
PNG_SIGNATURE_BYTES = 8


def tags_of(image: Image.Image) -> Image.Exif:
    """A PNG may keep them after its pixels, and Pillow would decode those to look."""
    if not isinstance(image, PngImagePlugin.PngImageFile):
        return image.getexif()
    if "exif" not in image.info and image.fp:
        image.fp.seek(PNG_SIGNATURE_BYTES)
        chunks = PngImagePlugin.ChunkStream(image.fp)
        while (chunk := chunks.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in (b"eXIf", b"tEXt", b"zTXt", b"iTXt") and start > image.tile[0].offset:
                return image.getexif()
            image.fp.seek(start + length + 4)
    return Image.Image.getexif(image)


def orientation_of(matrix: Array) -> int:
    """Return the orientation that has this 2x2 matrix at any scale, or 1 if it is not a turn by right angles."""
    signs = np.sign(matrix) * (np.abs(matrix) > 0.01 * np.abs(matrix).max())
    return next((code for code, each in UPRIGHT_FROM_STORED.items() if np.array_equal(signs, each)), 1)


def upright_aspect(stored_aspect: float, orientation: int) -> float:
    """Return a pixel's width over its height in the upright picture. An absent or absurd value counts as 1."""
    if not 1 / MAX_PIXEL_ASPECT <= stored_aspect <= MAX_PIXEL_ASPECT:
        return 1.0
    return 1 / stored_aspect if orientation in SIDEWAYS else stored_aspect


def upright(values: Array, orientation: int | None) -> Array:
    values = cv2.transpose(values) if orientation in SIDEWAYS else values
    return cv2.flip(values, FLIPS[orientation]) if orientation in FLIPS else values


def upright_size(image: Image.Image, tags: Image.Exif) -> tuple[int, int]:
    """From the header alone. Pillow itself turns a TIFF, and reports its size turned."""
    sideways = image.format != "TIFF" and tags.get(Base.Orientation) in SIDEWAYS
    return (image.height, image.width) if sideways else image.size
