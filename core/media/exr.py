"""Writing OpenEXR files. OpenImageIO loads only when one is written."""

import errno
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..geometry.arrays import Array
from .colour import BRIGHTEST
from .deep import PRIMARIES, to_display_window
from .spaces import LINEAR

BAND_ROWS = 16
"""Many channels are written in bands of the height that EXR's zip compresses, so that no frame holds them all."""


@dataclass(frozen=True, eq=False)
class Channels:
    """Channels of these `names`: a whole picture or one value as the `ground`, with any `patch` (h, w, n) laid on it.

    They are stored as half floats, unless they are to be precise.
    """

    names: Sequence[str]
    ground: Array | float
    patch: Array | None = None
    is_precise: bool = False


def write_channels(
    path: Path,
    size: tuple[int, ...],
    groups: Sequence[Channels],
    corner: Array | tuple[int, int],
    attributes: Mapping[str, object],
) -> None:
    """Write a whole frame in one part, as Blender 4.5 reads no other. The patches' top left pixel is at `corner`."""
    import OpenImageIO as oiio

    spec = exr_spec(size, [name for group in groups for name in group.names], "float")
    spec.channelformats = [oiio.TypeFloat if g.is_precise else oiio.TypeHalf for g in groups for _ in g.names]
    for name, value in attributes.items():
        spec.attribute(name, value)
    x, y = corner
    with _created(path, spec) as file:
        for top in range(0, size[1], BAND_ROWS):
            band = np.empty((min(BAND_ROWS, size[1] - top), size[0], spec.nchannels), np.float32)
            for group, own in zip(groups, np.split(band, np.cumsum([len(g.names) for g in groups]), 2), strict=False):
                own[:] = group.ground[top : top + BAND_ROWS] if isinstance(group.ground, np.ndarray) else group.ground
                if group.patch is not None:
                    part = group.patch[max(top - y, 0) : max(top + BAND_ROWS - y, 0)]
                    own[max(y - top, 0) :, x:][: len(part), : part.shape[1]] = (
                        part if group.is_precise else part.clip(-BRIGHTEST, BRIGHTEST)
                    )
            file.write_scanlines(top, top + len(band), 0, band)


def write_depth(path: Path, depth: Array) -> None:
    """Write depth (height, width) as one 32-bit channel, Z."""
    spec = exr_spec(depth.shape[1::-1], "Z", "float")
    spec.attribute("compression", "rle")  # It is mostly 0, and zip takes over twice as long.
    write_image(path, spec, np.asarray(depth, np.float32)[..., None])


def write_rgb(path: Path, light: Array) -> None:
    """Write linear Rec.709 (height, width, 3) without loss, as half floats only if they hold every value."""
    light = np.asarray(light, np.float32)
    write_image(path, exr_spec(light.shape[1::-1], "RGB", "half" if fits_half(light) else "float"), light)


def fits_half(light: Array) -> bool:
    """Return whether half floats hold every one of these float32 values."""
    return all(np.array_equal(cv2.convertFp16(cv2.convertFp16(part)), part) for part in (light[::64], light))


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
    write_image(path, spec, rgba)


def exr_spec(size: tuple[int, ...], channels: Sequence[str], kind: str) -> Any:
    import OpenImageIO as oiio

    spec = oiio.ImageSpec(*size, len(channels), kind)
    spec.channelnames = tuple(channels)
    if "R" in channels:
        spec.attribute("chromaticities", oiio.TypeDesc("float[8]"), PRIMARIES[LINEAR])
    spec.attribute("compression", "zip:1")
    spec.attribute("DateTime", "")  # With a time stamp, no two runs would give the same file.
    return spec


def write_image(path: Path, spec: Any, values: Array) -> None:
    """Write a picture in the format that its suffix names."""
    with _created(path, spec) as file:
        file.write_image(np.ascontiguousarray(values))


@contextmanager
def _created(path: Path, spec: Any) -> Iterator[Any]:
    import OpenImageIO as oiio

    file = oiio.ImageOutput.create(path.suffix[1:])
    if is_open := file.open(str(path), spec):
        try:
            yield file
        finally:
            is_open = file.close()
    if file.has_error or not is_open:
        raise OSError(errno.EIO, " ".join(file.geterror().split()), str(path))
