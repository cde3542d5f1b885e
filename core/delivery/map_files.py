"""Maps as 16-bit PNG or half-float EXR files, each tagged with its colour space and with what its values mean."""

import errno
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..media.colour import to_linear
from ..media.exr import exr_spec
from .probing import THICKEST_MM
from .raster import as_16_bits, fractions

BAND_ROWS = 256
"""A map is converted this many rows at a time, as a whole 8K one in floats would take 800 MB."""
PNG_FILTER_UP = 0x20
"""With run lengths alone, it packs such fine detail as well as zlib's search does, in a quarter of the time."""
COLOUR_SPACES = {"png": "srgb_rec709_scene", "exr": "lin_rec709_scene"}
DATA = "data"
"""These are the Color Interop Forum's names, which OpenColorIO's configurations know."""


@dataclass(frozen=True)
class Kind:
    """A kind of map. An EXR holds its values in their `unit`, and a PNG holds value / `scale` + `mid_level`."""

    about: str
    unit: str = ""
    scale: float = 1.0
    mid_level: float = 0.0


KINDS = {
    "colour": Kind("Base colour"),
    "normal": Kind("Normals in MikkTSpace, with +Y up as in OpenGL, from 0 to 1"),
    "roughness": Kind("Roughness"),
    "metallic": Kind("Metalness"),
    "translucency": Kind("How much light passes through the enamel"),
    "displacement": Kind("Height along the normal, to use in place of the normal map", "mm", 4.0, 0.5),
    "thickness": Kind("Distance through the mesh", "mm", THICKEST_MM),
    "occlusion": Kind("The share of ambient light that arrives, with the jaw open"),
    "id": Kind("The tooth's number, or 0; do not filter it", "FDI", 255.0),
}


def meaning(kind: str, file_format: str) -> dict[str, Any]:
    """Return how to read such a file: a value is (pixel - mid_level) * scale, in the unit."""
    known = KINDS[kind] if file_format == "png" else Kind(KINDS[kind].about, KINDS[kind].unit)
    return {"colour_space": COLOUR_SPACES[file_format] if kind == "colour" else DATA, **vars(known)}


def write_map(path: Path, kind: str, values: Array) -> None:
    """Write a picture of 8-bit or 16-bit codes, or of floats in the kind's unit, in the suffix's format."""
    import OpenImageIO as oiio

    file_format, values = path.suffix[1:], np.atleast_3d(values)
    height, width, depth = values.shape
    read_as = meaning(kind, file_format)
    if file_format == "exr":
        spec = exr_spec((width, height), "RGB" if depth == 3 else "Y", "half")
        spec.attribute("colorInteropID", read_as["colour_space"])
        if kind != "colour":
            spec.erase_attribute("chromaticities")
    else:
        spec = oiio.ImageSpec(width, height, depth, "uint16")
        spec.attribute("oiio:ColorSpace", "sRGB" if kind == "colour" else "linear")
        spec.attribute("png:filter", PNG_FILTER_UP)
        spec.attribute("compression", "rle")
        spec.attribute("DateTime", "")
    formula = "; {unit} = (pixel - {mid_level:g}) * {scale:g}" if read_as["unit"] else ""
    spec.attribute("comments", f"{{about}}{formula}".format(**read_as))
    file = oiio.ImageOutput.create(file_format)
    bands = ((top, _encoded(values[top : top + BAND_ROWS], kind, file_format)) for top in range(0, height, BAND_ROWS))
    is_written = file.open(str(path), spec) and all(file.write_scanlines(y, y + len(b), 0, b) for y, b in bands)
    if not (is_written and file.close()):
        raise OSError(errno.EIO, " ".join(file.geterror().split()), str(path))


def read_map(path: Path, largest: int) -> Array:
    """Return a picture of data as a square of 16-bit codes (n, n, 3), with no more than `largest` along a side."""
    import OpenImageIO as oiio

    if not (file := oiio.ImageInput.open(str(path))):
        raise InputError(f"cannot be read: {' '.join(oiio.geterror().split())}", "save it as a PNG", path)
    codes = file.read_image(0, 0, 0, 3, "uint16")
    file.close()
    size = min(max(codes.shape[:2]), largest)
    return cv2.resize(
        np.broadcast_to(codes[..., :3], (*codes.shape[:2], 3)), (size, size), interpolation=cv2.INTER_AREA
    )


def tinted(colour: Array, gain: tuple[float, float, float]) -> Array:
    """Return 8-bit or 16-bit sRGB with its light multiplied by `gain`, in the same depth."""
    codes = np.arange(np.iinfo(colour.dtype).max + 1, dtype=colour.dtype)
    light = to_linear(codes).ravel()
    tables = (np.rint(np.interp(light * each, light, codes)).astype(colour.dtype) for each in gain)
    return np.dstack([table[colour[..., channel]] for channel, table in enumerate(tables)])


def _encoded(band: Array, kind: str, file_format: str) -> Array:
    are_codes = band.dtype.kind == "u"
    if file_format == "exr":
        return to_linear(band) if kind == "colour" else fractions(band) if are_codes else np.ascontiguousarray(band)
    if are_codes:
        return band * np.uint16(65535 // np.iinfo(band.dtype).max)
    return as_16_bits(band / KINDS[kind].scale + KINDS[kind].mid_level).reshape(band.shape)
