"""Photos on disk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ..geometry.arrays import Array


@dataclass(frozen=True)
class Photo:
    """A photo's header. Pixels are decoded on demand, so that memory does not grow with the number of photos.

    `size` is the upright (width, height). `focal_px` comes from EXIF, where that has it.
    """

    name: str
    path: Path
    size: tuple[int, int]
    focal_px: float | None = None

    def pixels(self) -> Array:
        """The upright picture as 8-bit sRGB, (height, width, 3)."""
        with Image.open(self.path) as image:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))


def open_photo(path: Path) -> Photo:
    with Image.open(path) as image:
        return Photo(path.stem, path, ImageOps.exif_transpose(image).size)
