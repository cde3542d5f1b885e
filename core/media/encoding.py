"""Writing pictures as a plate is stored: in its colour space, at its depth, and in its format if that is lossless."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..geometry.arrays import Array
from . import hdr, icc
from .colour import BRIGHTEST, from_linear, to_linear, to_srgb
from .deep import read_storage
from .exr import write_image
from .footage import Footage
from .photo import read_tags
from .spaces import SRGB, ColourSpace, built_in

SUFFIX_OF = {"openexr": ".exr", "dpx": ".dpx", "cineon": ".dpx", "tiff": ".tif"}
"""By OpenImageIO's name for the plate's format. Any other becomes a PNG."""
SUFFIXES = sorted({".png", *SUFFIX_OF.values()})
SETTINGS: dict[str, dict[str, str | int]] = {
    ".exr": {"compression": "zip:1"},
    ".tif": {"compression": "zip:1", "tiff:write_exif": 0},
    ".png": {"png:compressionLevel": 1, "compression": "rle", "png:filter": 16},
}
"""These are the quickest settings that compress without loss. OpenImageIO fails on a TIFF's EXIF if there is none."""


@dataclass(frozen=True, eq=False)
class Encoding:
    """A plate's values are in a named `space`, or have H.273's `codes`, or an ICC `profile`, or else are sRGB.

    Its files have a `suffix`, and OpenImageIO's `attributes`. Floats are stored as halves if it `is_half`.
    """

    space: ColourSpace
    codes: tuple[int, int] | None = None
    profile: bytes | None = None
    suffix: str = ".png"
    attributes: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    is_half: bool = False

    def encoded(self, pixels: Array, kind: np.dtype[Any]) -> Array:
        """Return pixels (n, 3) of 8-bit sRGB or linear light as the plate's values, of this type."""
        if not (self.space or self.codes) and kind == np.uint8:
            pixels = pixels if pixels.dtype == np.uint8 else to_srgb(pixels)
            return icc.from_srgb(pixels, self.profile)
        light = to_linear(pixels)
        if self.space:
            values = from_linear(light, self.space)
        elif self.codes:
            values = hdr.from_light(light, *self.codes)
        elif self.profile:
            values = icc.from_srgb(to_srgb(light), self.profile) / 255
        else:
            values = light if kind.kind == "f" else from_linear(light, built_in(SRGB))
        if kind.kind == "f":
            return values.clip(-BRIGHTEST, BRIGHTEST)
        return np.rint(values.clip(0, 1) * np.iinfo(kind).max).astype(kind)

    def write(self, stem: Path, values: Array) -> None:
        import OpenImageIO as oiio

        kind = "half" if self.is_half else "float" if values.dtype.kind == "f" else values.dtype.name
        spec = oiio.ImageSpec(*values.shape[1::-1], 3, kind)
        for name, setting in {"DateTime": "", **SETTINGS.get(self.suffix, {})}.items():
            spec.attribute(name, setting)
        for name, (its_type, value) in self.attributes.items():
            spec.attribute(name, oiio.TypeDesc(its_type), value)
        if self.profile:
            spec.attribute(
                "ICCProfile", oiio.TypeDesc(f"uint8[{len(self.profile)}]"), np.frombuffer(self.profile, "u1")
            )
        write_image(stem.with_suffix(self.suffix), spec, values)


def encoding_of(footage: Footage) -> Encoding:
    aspect = {} if footage.pixel_aspect == 1 else {"PixelAspectRatio": ("float", footage.pixel_aspect)}
    if footage.movie:
        return Encoding(footage.space, footage.movie.colour_codes if footage.is_hdr else None, attributes=aspect)
    space, codes, profile, is_plate = read_tags(footage.path, footage.space)
    if not is_plate:
        return Encoding(space, codes, profile, attributes=aspect)
    format_name, is_half, attributes = read_storage(footage.path)
    return Encoding(space, codes, profile, SUFFIX_OF.get(format_name, ".png"), attributes | aspect, is_half)
