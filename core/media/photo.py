"""Photos on disk, as upright sRGB whatever saved them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from ..errors import InputError
from ..geometry.arrays import Array
from . import exif
from .colour import to_srgb
from .files import RAW_SUFFIXES

register_heif_opener()

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF", "AVIF")

MAX_PIXELS = 160_000_000
"""Above the largest medium-format sensors."""

KEPT_DECODED = 5
"""Detection, baking and overlays each read every photo. A usual set is decoded once; a large one does not pile up."""


@dataclass(frozen=True)
class Photo:
    """A photo's header. Pixels are decoded on demand, so that memory does not grow with the number of photos.

    `size` is the upright (width, height). `focal_px` comes from EXIF, where that has it. Photos with equal `lens`
    were taken with one camera and zoom and saved at one size, so they share a focal length; None means unknown.
    """

    name: str
    path: Path
    size: tuple[int, int]
    focal_px: float | None = None
    lens: str | None = None

    def pixels(self) -> Array:
        """The upright picture as read-only 8-bit sRGB, (height, width, 3). Raises InputError for a damaged file."""
        return _decoded(self.path)[0]


def open_photo(path: Path, name: str | None = None) -> Photo:
    """Read a photo's header, or raise InputError. `name` defaults to the file's stem."""
    if path.suffix.lower() in RAW_SUFFIXES:
        raise InputError(f"{path}: this is a camera RAW file; develop it to JPEG or TIFF first")
    with _opened(path) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if image.mode == "F":
            raise InputError(f"{path}: its pixels are floating-point; export it with 8 or 16 bits a channel")
        # A PNG may keep its EXIF after its pixels, so the decode that finds it had better be the one that is kept.
        tags = _decoded(path)[1] if image.format == "PNG" else image.getexif()
        size = exif.upright_size(image, tags)
        return Photo(name or path.stem, path, size, exif.focal_px(tags, size), exif.lens(tags, size))


def decoded(path: Path) -> Array:
    """As `Photo.pixels`, for a file that is read once and so not worth keeping."""
    return _decoded_version.__wrapped__(path, (0, 0))[0]


def _decoded(path: Path) -> tuple[Array, Image.Exif]:
    with _explained(path):
        status = path.stat()
    return _decoded_version(path, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=KEPT_DECODED)
def _decoded_version(path: Path, version: tuple[int, int]) -> tuple[Array, Image.Exif]:
    """`version` only keys the cache, so that a file saved anew is read anew."""
    with _opened(path) as image:
        return np.asarray(exif.upright(to_srgb(image), image.getexif())), image.getexif()


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    # Pillow warns of odd EXIF and of sizes below our own limit, and the user can do nothing about either.
    with _explained(path), warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
        yield image


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise InputError(f"{path}: over {MAX_PIXELS // 10**6} megapixels; crop it or scale it down") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: not a picture that Cuspid reads; use JPEG, HEIC, PNG, TIFF or WebP") from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}; check the file") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:  # Each decoder has its own choice.
        raise InputError(f"{path}: the file is damaged or cut short; copy or export it again") from error
