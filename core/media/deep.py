"""Reading EXR, DPX, Cineon, TIFF and PNG files of more than 8 bits through OpenImageIO, which loads on first use."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from . import spaces
from .refusals import check_size
from .spaces import CINEON, LINEAR, ColourSpace

FORMATS = ("openexr", "dpx", "cineon", "tiff", "hdr")
"""OpenImageIO's readers for files that Pillow does not open."""
D65 = 0.3127, 0.329
ACES_WHITE = 0.32168, 0.33767
PRIMARIES = {
    LINEAR: (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, *D65),
    "lin_p3d65": (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, *D65),
    "lin_adobergb": (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, *D65),
    "lin_rec2020": (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, *D65),
    "ACEScg": (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, *ACES_WHITE),
    "ACES2065-1": (0.7347, 0.2653, 0, 1, 0.0001, -0.077, *ACES_WHITE),
}
"""An EXR's chromaticities, by the space that they stand for."""
LOGARITHMIC = ("Printing density", "Logarithmic")
"""The transfers that mark a DPX as Cineon log. Any other but "Linear" is taken for sRGB."""
FFMPEG = "Lavc"
"""FFmpeg signs a DPX with this. It calls every one linear, so its transfer is ignored."""
TOO_LARGE = "exceed|header claims"
"""Matches OpenImageIO's errors for a picture that is over its own limits."""
STORAGE = ("chromaticities", "colorInteropID", "oiio:BitsPerSample", "dpx:Transfer", "dpx:Colorimetric")
"""These attributes say what a file's values mean."""
BEAUTY_LAYERS = ("", "rgba", "rgb", "beauty", "composite.combined", "combined", "image", "main")
"""Usual names for the layer of an EXR that holds the picture, likeliest first."""


@dataclass(frozen=True)
class Header:
    """Where a file keeps its picture: in the `channels` (red, green, blue) of one `part`.

    `size` and `pixel_aspect` are the stored frame's, without overscan. `space` is what the file says of its colour, or
    failing that what is usual for its format.
    """

    size: tuple[int, int]
    pixel_aspect: float
    orientation: int
    part: int
    channels: tuple[int, ...]
    space: ColourSpace


def is_plate(path: Path) -> bool:
    """Return whether one of OpenImageIO's readers of FORMATS recognises the file, whatever it is called."""
    import OpenImageIO as oiio

    return any(reader.valid_file(os.fsencode(path)) for reader in filter(None, map(oiio.ImageInput.create, FORMATS)))


def read_header(path: Path, given: ColourSpace) -> Header:
    """Read a file's header, or raise OSError if it is damaged. A named space that is `given` overrides the file's."""
    with _opened(path) as file:
        layers = [(rank, part, channels) for part, spec in _parts(file) for rank, channels in _layers(spec)]
        if not layers:
            raise InputError("it holds no colour, only data such as depth", "give the plate or the beauty pass", path)
        _, part, channels = min(layers)
        spec = file.spec(part, 0)
        size = (spec.full_width, spec.full_height) if file.format_name() == "openexr" else (spec.width, spec.height)
        check_size(path, *size)
        check_size(path, spec.width, spec.height)
        pixel_aspect = spec.get_float_attribute("PixelAspectRatio", 1)
        space = given or _own_space(path, file.format_name(), spec, given)
        return Header(size, pixel_aspect, spec.get_int_attribute("Orientation", 1), part, channels, space)


def read_values(path: Path, header: Header) -> Array:
    """Return the frame (h, w, 3) as uint16 or float32, not turned upright, and black where it is transparent."""
    with _opened(path) as file:
        spec = file.spec(header.part, 0)
        is_exr = file.format_name() == "openexr"
        alpha = [spec.alpha_channel] if spec.alpha_channel > 0 and file.format_name() in ("png", "tiff") else []
        first, last = min(header.channels), max(*header.channels, *alpha)
        values = file.read_image(header.part, 0, first, last + 1, "float" if _is_float(spec) else "uint16")
        if values is None or file.has_error:
            raise OSError(file.geterror())
    if alpha:
        values[values[..., alpha[0] - first] == 0] = 0
    if (order := [channel - first for channel in header.channels]) != list(range(values.shape[2])):
        values = values.take(order, axis=2)
    return to_display_window(values, spec.x - spec.full_x, spec.y - spec.full_y, header.size) if is_exr else values


def read_storage(path: Path) -> tuple[str, bool, dict[str, tuple[str, Any]]]:
    """Return a file's format, whether it holds half floats, and the type and value of each attribute of STORAGE."""
    header = read_header(path, spaces.built_in(LINEAR))
    with _opened(path) as file:
        spec, kind = file.spec(header.part, 0), file.format_name()
        found = {each.name: (str(each.type), each.value) for each in spec.extra_attribs if each.name in STORAGE}
        if kind == "cineon":
            found["dpx:Transfer"] = "string", LOGARITHMIC[0]
        elif spec.get_string_attribute("Software").startswith(FFMPEG):
            found.pop("dpx:Transfer", None)
        if kind not in ("dpx", "cineon"):
            found.pop("oiio:BitsPerSample", None)
        return kind, str(spec.channelformat(header.channels[0])) == "half", found


def read_channels(path: Path) -> tuple[Array, int]:
    """Return the first layer of the frame as 8-bit RGB or RGBA, and its orientation. A lone channel counts as grey."""
    with _opened(path) as file:
        spec = file.spec()
        is_exr = file.format_name() == "openexr"
        check_size(path, spec.width, spec.height)
        check_size(path, *(size := (spec.full_width, spec.full_height)))
        layers = [name.rpartition(".")[0] for name in spec.channelnames[:4]]
        values = file.read_image(0, 0, 0, layers.count(layers[0]), "uint8")
        if values is None or file.has_error:
            raise OSError(file.geterror())
    values = values.take([0, 0, 0, 1][: values.shape[2] + 2], axis=2) if values.shape[2] < 3 else values
    values = to_display_window(values, spec.x - spec.full_x, spec.y - spec.full_y, size) if is_exr else values
    return values, spec.get_int_attribute("Orientation", 1)


def to_display_window(values: Array, x: int, y: int, size: tuple[int, int]) -> Array:
    """Return a data window whose corner is at (x, y), cropped and padded to the display window."""
    if (x, y, *values.shape[1::-1]) == (0, 0, *size):
        return values
    frame = np.zeros((size[1], size[0], values.shape[2]), values.dtype)
    inside = values[max(-y, 0) : max(size[1] - y, 0), max(-x, 0) : max(size[0] - x, 0)]
    frame[max(y, 0) :, max(x, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return frame


def _parts(file: Any) -> Iterator[tuple[int, Any]]:
    """Yield each part of an EXR, or only the first of another file, as a TIFF's further pages are other pictures."""
    yield (part := 0), file.spec()
    while file.format_name() == "openexr" and file.seek_subimage(part := part + 1, 0):
        yield part, file.spec(part, 0)


def _layers(spec: Any) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yield (rank, channels) for each layer that makes a picture. The lowest rank is likeliest to be the beauty."""
    layers: dict[str, dict[str, int]] = {}
    for index, name in enumerate(() if spec.deep else spec.channelnames):
        layer, _, channel = name.lower().rpartition(".")
        short = channel[0] if channel in ("red", "green", "blue") else channel
        layers.setdefault(layer or spec.get_string_attribute("name").lower(), {})[short] = index
    for layer, channels in layers.items():
        ranks = (i for i, name in enumerate(BEAUTY_LAYERS) if name in (layer, layer.rpartition(".")[2]))
        if channels.keys() >= set("rgb"):
            yield next(ranks, len(BEAUTY_LAYERS)), tuple(channels[channel] for channel in "rgb")
        elif not layer and (grey := channels.keys() & set("yir")) and "x" not in channels:
            yield len(BEAUTY_LAYERS) + 1, (channels[min(grey)],) * 3


def _own_space(path: Path, kind: str, spec: Any, given: ColourSpace) -> ColourSpace:
    if not _is_float(spec):
        transfer, writer = map(spec.get_string_attribute, ("dpx:Transfer", "Software"))
        if kind == "cineon" or transfer in LOGARITHMIC:
            return spaces.built_in(CINEON)
        return spaces.built_in(LINEAR) if transfer == "Linear" and not writer.startswith(FFMPEG) else given
    with suppress(InputError):
        if named := spaces.resolve(ColourSpace(spec.get_string_attribute("colorInteropID"), given.config)):
            return named
    for name, primaries in PRIMARIES.items():
        if np.allclose(spec.getattribute("chromaticities") or 0, primaries, atol=0.003):
            return spaces.built_in(name)
    return spaces.default_for_floats(path, given)


def _is_float(spec: Any) -> bool:
    return str(spec.format) in ("half", "float", "double")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import OpenImageIO as oiio

    oiio.attribute("openexr:core", 1)  # Its other reader prints what is wrong with a file.
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    if not (file := oiio.ImageInput.open(os.fsencode(path), config)):
        raise OverflowError if re.search(TOO_LARGE, cause := oiio.geterror()) else OSError(cause)
    try:
        yield file
    finally:
        file.geterror()
        file.close()
