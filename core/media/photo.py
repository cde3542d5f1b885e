"""Photos and frames on disk, as upright sRGB or linear light whatever saved them."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base
from PIL.ImageFile import ImageFile
from pillow_heif import register_heif_opener

from ..errors import InputError
from ..geometry.arrays import Array
from . import deep, icc, lens, spaces
from .colour import shown, to_linear
from .files import READABLE
from .kinds import Kind, kind_of
from .orientation import SIDEWAYS, tags_of, upright, upright_size
from .spaces import UNNAMED, ColourSpace

register_heif_opener()
# Pillow warns of odd EXIF and of sizes below our own limit, and the user can do nothing about either.
# Photos are read on several threads, where catch_warnings is not safe.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|\w+ImagePlugin)$")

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
    `space` has no name where the file is sRGB or has an ICC profile. It `may_be_cropped` if its EXIF gives no size.
    """

    name: str
    path: Path
    size: tuple[int, int]
    focal_px: float | None = None
    lens: str | None = None
    space: ColourSpace = UNNAMED
    may_be_cropped: bool = False

    def pixels(self) -> Array:
        """The upright picture as read-only 8-bit sRGB, (height, width, 3). Raises InputError for a damaged file."""
        with _explained(self.path):
            status = self.path.stat()
        return _kept(self.path, self.space, (status.st_mtime_ns, status.st_size))


def open_photo(path: Path, name: str | None = None, space: ColourSpace = UNNAMED) -> Photo:
    """Read a photo's header, or raise InputError. `name` defaults to the file's stem, and `space` to the file's own."""
    space = spaces.found(space)
    with _opened(path) as image:
        if image is None:
            header = _deep_header(path, space)
            size = header.size[::-1] if header.orientation in SIDEWAYS else header.size
            return Photo(name or path.stem, path, size, space=header.space)
        tags = tags_of(image)
        photo = Photo(name or path.stem, path, size := upright_size(image, tags), space=space)
        if not lens.is_whole(image, tags, size, photo.pixels):
            return photo
        focal_px, camera = lens.focal_px(tags, size), lens.identity(tags, size)
        return replace(photo, focal_px=focal_px, lens=camera, may_be_cropped=not lens.taken_size(tags))


def is_deep(path: Path) -> bool:
    """It has more than 8 bits a channel and no ICC profile to say what they mean, as a plate has. Raises InputError."""
    with _opened(path) as image:
        return image is None or (_has_16_bits(image) and not icc.profile_of(image))


def decoded(path: Path, space: ColourSpace = UNNAMED) -> Array:
    """As `Photo.pixels`, for a file that is read once and so not worth keeping."""
    return shown(*_values(path, space, precise=False))


def linear(path: Path, space: ColourSpace = UNNAMED) -> Array:
    """The upright picture as finite float32 light (height, width, 3) in Rec.709's primaries, which may be above 1."""
    return to_linear(*_values(path, space, precise=True))


@lru_cache(maxsize=KEPT_DECODED)
def _kept(path: Path, space: ColourSpace, version: tuple[int, int]) -> Array:
    """`version` only keys the cache, so that a file saved anew is read anew."""
    (pixels := decoded(path, space)).setflags(write=False)
    return pixels


def _values(path: Path, space: ColourSpace, precise: bool) -> tuple[Array, ColourSpace]:
    """Upright values (h, w, 3), and their space. Unless `precise`, sRGB may be cut to 8 bits."""
    space = spaces.found(space)
    with _opened(path) as image:
        if image is None or (_has_16_bits(image) and (space or (precise and not icc.profile_of(image)))):
            header = _deep_header(path, space)
            return upright(deep.read_values(path, header), header.orientation), header.space
        values = np.asarray(icc.in_srgb(image, use_profile=not space))
        # Only now, as Pillow turns a TIFF when it loads it, and then drops the tag.
        return upright(values, image.getexif().get(Base.Orientation)), space


def _has_16_bits(image: ImageFile) -> bool:
    """Pillow's modes do not tell, as it cuts colour to 8."""
    return image.format in ("PNG", "TIFF") and image.mode != "CMYK" and ";16" in str(image.tile[0].args)


def _deep_header(path: Path, space: ColourSpace) -> deep.Header:
    header = deep.read_header(path, space)
    if max(header.size[0] * header.size[1], header.stored_pixels) > MAX_PIXELS:
        raise OverflowError
    return header


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile | None]:
    """None for a picture that is beyond Pillow."""
    with _explained(path):
        kind = kind_of(path)
        if kind is Kind.EMPTY:
            raise InputError("the file is empty", "copy or export it again", path)
        if kind is Kind.RAW:
            raise InputError("this is a camera RAW file", "develop it to JPEG or TIFF first", path)
        if kind is Kind.PLATE:
            yield None
            return
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise OverflowError
            yield image


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (Image.DecompressionBombError, OverflowError):
        raise InputError(f"over {MAX_PIXELS // 10**6} megapixels", "crop it or scale it down", path) from None
    except UnidentifiedImageError:
        raise InputError("not a picture that Cuspid reads", f"use {READABLE}", path) from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{error.strerror}", "check the file", path) from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, struct.error) as error:  # By the decoder.
        raise InputError("the file is damaged or cut short", "copy or export it again", path) from error
