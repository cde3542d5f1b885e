"""Reading an artist's labels for one photo."""

from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import InputError
from ..geometry.arrays import Array
from ..solve.arch import FDI_AT
from .matte import COVER, GUM

ALLOWED = (0, GUM, COVER, *FDI_AT.ravel())
VALUES_MEAN = "each pixel must be an FDI tooth number, 1 for gum, 2 for lips or 0 for unknown"


def read_labels(path: Path, size: tuple[int, int]) -> Array:
    """Return the 8-bit labels (height, width) in a PNG of the upright photo's `size`, or raise InputError."""
    try:
        with Image.open(path, formats=("PNG",)) as image:
            if image.size != size:
                sizes = "it is {}x{} and the upright photo is {}x{}".format(*image.size, *size)
                raise InputError(sizes, "save the labels at that size", path)
            labels = _values(image, path)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError("cannot be read as a PNG", "check the file or save the labels again", path) from error
    if len(strange := np.setdiff1d(np.flatnonzero(np.bincount(labels.ravel())), ALLOWED)):
        raise InputError(
            f"it holds the value {strange[0]}, but {VALUES_MEAN}", "correct it, and paint without anti-aliasing", path
        )
    return labels.astype(np.uint8)


def _values(image: Image.Image, path: Path) -> Array:
    if image.mode == "I;16":
        # Scripts write the numbers as they are, and paint programs stretch 8 bits to 16.
        values = np.asarray(image)
        return values if (values % 257).any() else values // 257
    red, green, blue, alpha = (np.asarray(band) for band in image.convert("RGBA").split())
    painted = alpha > 0
    if not (painted & ((red != green) | (red != blue))).any():
        return np.where(painted, red, 0)
    if image.mode == "P":
        return np.where(painted, np.asarray(image), 0)
    raise InputError(f"it is in colour, but {VALUES_MEAN}", "save it as grey or indexed", path)
