"""Reading photos and frames from disk, as upright sRGB or linear light."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageCms, UnidentifiedImageError
from PIL.ExifTags import Base
from PIL.ImageFile import ImageFile
from pillow_heif import open_heif, register_heif_opener

from ..errors import InputError
from ..geometry.arrays import Array
from . import deep, hdr, icc, lens, spaces, tags
from .colour import to_display, to_linear
from .files import READABLE
from .orientation import SIDEWAYS, upright, upright_aspect
from .refusals import check_file, check_size, too_many_pixels
from .spaces import UNNAMED, ColourSpace

register_heif_opener()
# Pillow warns of odd EXIF and of sizes below our own limit, and the user can do nothing about either.
# Photos are read on several threads, where catch_warnings is not safe.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|\w+ImagePlugin)$")

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF", "AVIF")

CACHED_PHOTOS = 5
"""Detection, baking and overlays each read every photo. A usual set is decoded once; a large one does not pile up."""


@dataclass(frozen=True)
class Photo:
    """A photo's header. Pixels are decoded on demand, so that memory does not grow with the number of photos.

    `size` is the upright (width, height) in square pixels. The file's own pixels were turned by EXIF's `orientation`,
    and stretched by `pixel_aspect`, their upright width over their height.
    `focal_px` comes from EXIF, where that has it. Photos with equal `lens` were taken with one camera and zoom and
    saved at one size, so they share a focal length; None means unknown. It `may_be_cropped` if its EXIF gives no
    size. `space` has no name where the file is sRGB or is converted by its own profile or tags.
    """

    name: str
    path: Path
    size: tuple[int, int]
    focal_px: float | None = None
    lens: str | None = None
    space: ColourSpace = UNNAMED
    may_be_cropped: bool = False
    orientation: int = 1
    pixel_aspect: float = 1.0

    @property
    def unstretched_size(self) -> tuple[int, int]:
        """The upright size in the file's own pixels."""
        across, down = _stretch(self.pixel_aspect)
        return round(self.size[0] / across), round(self.size[1] / down)

    def pixels(self) -> Array:
        """Return the picture at `size` as read-only 8-bit sRGB. Raises InputError for a damaged file."""
        with _explaining_errors(self.path):
            status = self.path.stat()
        size = None if self.pixel_aspect == 1 else self.size
        return _cached_pixels(self.path, self.space, size, (status.st_mtime_ns, status.st_size))


class Tags(NamedTuple):
    """What a file's values mean: the first that it has of a named `space`, H.273's `codes` and an ICC `profile`.

    It `is_plate` if it is of a format that plates come in.
    """

    space: ColourSpace
    codes: tuple[int, int] | None
    profile: bytes | None
    is_plate: bool


def open_photo(path: Path, name: str | None = None, space: ColourSpace = UNNAMED) -> Photo:
    """Read a photo's header, or raise InputError. `name` defaults to the file's stem, and `space` to the file's own."""
    space = spaces.resolve(space)
    with _opened(path) as image:
        if image is None:
            header = deep.read_header(path, space)
            size = header.size[::-1] if header.orientation in SIDEWAYS else header.size
            return _photo(name, path, size, header.orientation, header.pixel_aspect, header.space)
        exif = tags.exif_of(image)
        orientation = exif.get(Base.Orientation, 1)
        # Pillow reports a TIFF's size upright already.
        size = image.size[::-1] if orientation in SIDEWAYS and image.format != "TIFF" else image.size
        photo = _photo(name, path, size, orientation, tags.pixel_aspect(image), space)
        if photo.pixel_aspect != 1 or not lens.is_uncropped(image, exif, size, photo.pixels):
            return photo
        return replace(
            photo,
            focal_px=lens.focal_px(exif, size),
            lens=lens.identity(exif, size),
            may_be_cropped=not lens.taken_size(exif),
        )


def is_deep(path: Path) -> bool:
    """Return whether the file is like a plate: over 8 bits a channel, and no ICC profile. Raises InputError."""
    with _opened(path) as image:
        return image is None or (_has_16_bits(image) and not icc.needs_profile(image))


def read_srgb(path: Path, space: ColourSpace = UNNAMED) -> Array:
    """Return the upright picture as 8-bit sRGB in the file's own pixels. Nothing is cached."""
    return to_display(*_values(path, space, precise=False))


def read_linear(path: Path, space: ColourSpace = UNNAMED) -> Array:
    """Return the upright picture in the file's own pixels, as finite float32 Rec.709 light, which may be above 1."""
    return to_linear(*_values(path, space, precise=True))


def read_stored(path: Path, space: ColourSpace = UNNAMED) -> Array:
    """Return the upright picture's RGB values, in the colour space that `read_tags` tells of."""
    with _opened(path) as image:
        if image is None or _has_16_bits(image):
            header = deep.read_header(path, spaces.resolve(space))
            return upright(deep.read_values(path, header), header.orientation)
        if not space and tags.colour_codes(image, path):
            values = _16_bit_rgb(image, path)
        else:
            values = np.asarray(icc.to_rgb(image, use_profile=not (space or icc.rgb_profile(image))))
        return upright(values, image.getexif().get(Base.Orientation))


def read_tags(path: Path, space: ColourSpace = UNNAMED) -> Tags:
    with _opened(path) as image:
        if image is None:
            return Tags(deep.read_header(path, spaces.resolve(space)).space, None, None, True)
        codes = None if space else tags.colour_codes(image, path)
        return Tags(space or tags.exif_space(image), codes, icc.rgb_profile(image), image.format == "TIFF")


def read_channels(path: Path) -> Array:
    """Return the upright picture's stored values as 8-bit RGB, or as RGBA if it has an alpha channel."""
    with _opened(path) as image:
        if image is None:
            return upright(*deep.read_channels(path))
        values = np.asarray(image.convert("RGBA") if image.has_transparency_data else icc.to_rgb(image, False))
        return upright(values, image.getexif().get(Base.Orientation))


def _photo(
    name: str | None, path: Path, size: tuple[int, int], orientation: int, stored_aspect: float, space: ColourSpace
) -> Photo:
    aspect = upright_aspect(stored_aspect, orientation)
    across, down = _stretch(aspect)
    size = round(size[0] * across), round(size[1] * down)
    check_size(path, *size)
    return Photo(name or path.stem, path, size, space=space, orientation=orientation, pixel_aspect=aspect)


def _stretch(pixel_aspect: float) -> tuple[float, float]:
    """Return the factors in x and y that make pixels square. Neither is below 1, so no detail is lost."""
    return max(pixel_aspect, 1), max(1 / pixel_aspect, 1)


@lru_cache(maxsize=CACHED_PHOTOS)
def _cached_pixels(path: Path, space: ColourSpace, size: tuple[int, int] | None, version: tuple[int, int]) -> Array:
    """`version` only keys the cache, so that a file that is saved again is read again."""
    pixels = read_srgb(path, space)
    if size:
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
    pixels.setflags(write=False)
    return pixels


def _values(path: Path, space: ColourSpace, precise: bool) -> tuple[Array, ColourSpace]:
    """Return upright values (h, w, 3) and their space. Unless `precise`, sRGB may be cut to 8 bits."""
    space = spaces.resolve(space)
    with _opened(path) as image:
        if image is None or (_has_16_bits(image) and (space or (precise and not icc.needs_profile(image)))):
            header = deep.read_header(path, space)
            return upright(deep.read_values(path, header), header.orientation), header.space
        if not space and (codes := tags.colour_codes(image, path)):
            values = (hdr.to_light if precise else hdr.tone_mapped)(_16_bit_rgb(image, path), *codes)
        else:
            values = np.asarray(icc.to_rgb(image, use_profile=not space))
        # Pillow turns a TIFF as it loads it and then drops the tag, so the tag is read only now.
        return upright(values, image.getexif().get(Base.Orientation)), space or tags.exif_space(image)


def _has_16_bits(image: ImageFile) -> bool:
    """Pillow's modes do not say, as it cuts colour to 8 bits."""
    return image.format in ("PNG", "TIFF") and image.mode != "CMYK" and ";16" in str(image.tile[0].args)


def _16_bit_rgb(image: ImageFile, path: Path) -> Array:
    """Return the values of a HEIF or AVIF picture. HDR would show bands if it went through Pillow's 8 bits."""
    if image.mode == "RGB" and image.info.get("bit_depth", 8) > 8:
        return np.asarray(open_heif(path, convert_hdr_to_8bit=False))
    return np.asarray(icc.to_rgb(image, use_profile=False)) * np.uint16(257)


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile | None]:
    """Yield the picture as Pillow opens it, or None if it is one for OpenImageIO."""
    with _explaining_errors(path):
        check_file(path)
        try:
            image = Image.open(path, formats=FORMATS)
        except UnidentifiedImageError:
            if not deep.is_plate(path):
                raise InputError("not a picture that Cuspid reads", f"use {READABLE}", path) from None
            yield None
            return
        with image:
            check_size(path, *image.size)
            # Pillow opens a grey TIFF of floats, or of 12 or 32 bits, but does not scale its values.
            yield None if image.mode in ("F", "I") or ";12" in str([tile.args for tile in image.tile[:1]]) else image


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    """Turn the errors of the decoders into InputErrors."""
    try:
        yield
    except (Image.DecompressionBombError, OverflowError):
        raise too_many_pixels(path) from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{error.strerror}", "check the file", path) from None
    except ImageCms.PyCMSError as error:
        raise InputError("its ICC profile cannot be applied", "convert it to sRGB", path) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, struct.error) as error:
        raise InputError("the file is damaged or cut short", "copy or export it again", path) from error
