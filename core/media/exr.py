"""Writing OpenEXR files. OpenImageIO loads only when one is written."""

import errno
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..geometry.arrays import Array
from .colour import BRIGHTEST
from .deep import PRIMARIES, to_display_window
from .spaces import LINEAR


def write_depth(path: Path, depth: Array) -> None:
    """Write depth (height, width) as one 32-bit channel, Z."""
    spec = exr_spec(depth.shape[1::-1], "Z", "float")
    spec.attribute("compression", "rle")  # It is mostly 0, and zip takes over twice as long.
    _write(path, spec, np.asarray(depth, np.float32)[..., None])


def write_rgb(path: Path, light: Array) -> None:
    """Write linear Rec.709 (height, width, 3) without loss, as half floats only if they hold every value."""
    light = np.asarray(light, np.float32)
    halves = cv2.convertFp16(cv2.convertFp16(light))
    _write(path, exr_spec(light.shape[1::-1], "RGB", "half" if np.array_equal(halves, light) else "float"), light)


def write_rgba(
    path: Path, rgba: Array, size: tuple[int, int] | None = None, corner: tuple[int, int] = (0, 0), whole: bool = False
) -> None:
    """Write premultiplied linear Rec.709 (h, w, 4), which may be empty, as half floats.

    Its top left pixel is at `corner` (x, y) of a frame of `size` (width, height). Only that part is stored, as the data
    window, unless the `whole` frame is asked for: Blender 4.5 shows a data window as if it were the frame.
    """
    size = size or (rgba.shape[1], rgba.shape[0])
    if not rgba.size:
        rgba, corner = np.zeros((1, 1, 4)), (0, 0)
    rgba = np.clip(rgba, -BRIGHTEST, BRIGHTEST, dtype=np.float32)
    if whole:
        rgba, corner = to_display_window(rgba.astype(np.float16), *corner, size), (0, 0)
    spec = exr_spec(rgba.shape[1::-1], "RGBA", "half")
    (spec.x, spec.y), (spec.full_width, spec.full_height) = map(int, corner), map(int, size)
    _write(path, spec, rgba)


def exr_spec(size: tuple[int, ...], channels: str, kind: str) -> Any:
    import OpenImageIO as oiio

    spec = oiio.ImageSpec(*size, len(channels), kind)
    spec.channelnames = tuple(channels)
    if "R" in channels:
        spec.attribute("chromaticities", oiio.TypeDesc("float[8]"), PRIMARIES[LINEAR])
    spec.attribute("compression", "zip:1")
    spec.attribute("DateTime", "")  # With a time stamp, no two runs would give the same file.
    return spec


def _write(path: Path, spec: Any, values: Array) -> None:
    import OpenImageIO as oiio

    file = oiio.ImageOutput.create("openexr")
    if not (file.open(str(path), spec) and file.write_image(np.ascontiguousarray(values)) and file.close()):
        raise OSError(errno.EIO, " ".join(file.geterror().split()), str(path))
