"""Which way up a picture's tags say that it is."""

import cv2
from PIL import Image, PngImagePlugin
from PIL.ExifTags import Base

from ..geometry.arrays import Array

FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""By orientation, OpenCV's code for the flip that makes a picture upright, once one that is SIDEWAYS is transposed."""
SIDEWAYS = (5, 6, 7, 8)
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


def upright(values: Array, orientation: int | None) -> Array:
    values = cv2.transpose(values) if orientation in SIDEWAYS else values
    return cv2.flip(values, FLIPS[orientation]) if orientation in FLIPS else values


def upright_size(image: Image.Image, tags: Image.Exif) -> tuple[int, int]:
    """From the header alone. Pillow itself turns a TIFF, and reports its size turned."""
    sideways = image.format != "TIFF" and tags.get(Base.Orientation) in SIDEWAYS
    return (image.height, image.width) if sideways else image.size
