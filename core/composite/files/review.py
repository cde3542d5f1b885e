"""A movie of the composites, for review."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from ...geometry.arrays import Array
from ...media.colour import skin_level, to_srgb
from ...media.footage import Footage, Frame
from ...media.hdr import to_sdr
from ...media.movie import read_sound, write_movie
from ...model.footage import frame_name

REVIEW = "review"


def review_name(numbers: list[int] | None) -> str:
    """Return the name of a whole shot's movie, or of a range's, as ranges may be run side by side."""
    return "-".join([REVIEW, *(map(frame_name, (numbers[0], numbers[-1])) if numbers else ())]) + ".mp4"


def reviews_of(folder: Path, numbers: list[int]) -> Iterator[Path]:
    """Yield the folder's movies that show any of these frames."""
    for path in sorted(folder.glob(f"{REVIEW}*.mp4")):
        named = re.fullmatch(rf"{REVIEW}(?:-(\d+)-(\d+))?", path.stem)
        if named and (not named[1] or any(int(named[1]) <= number <= int(named[2]) for number in numbers)):
            yield path


def write_review(path: Path, frames: Iterable[Frame], footage: Footage) -> None:
    """Write these rising frames of 8-bit sRGB or linear light, with the sound that the footage has on them."""
    frames = iter(frames)
    if first := next(frames, None):
        sound = read_sound(footage.path, footage.movie.times[first[0] - 1]) if footage.movie else ()
        write_movie(path, _shown(first, frames, footage.is_hdr), footage.fps, sound, footage.pixel_aspect)


def _shown(first: Frame, others: Iterable[Frame], is_hdr: bool) -> Iterator[Array]:
    """Yield a picture of even size for every number. One is held over a gap, so that the sound stays in sync."""
    last, picture = first
    level = None if picture.dtype == np.uint8 or is_hdr else skin_level(picture)
    for number, pixels in chain([first], others):
        yield from [picture] * (number - last - 1)
        if pixels.dtype != np.uint8:
            pixels = to_sdr(pixels) if level is None else to_srgb(pixels / level)
        last = number
        picture = cv2.copyMakeBorder(pixels, 0, len(pixels) % 2, 0, pixels.shape[1] % 2, cv2.BORDER_REPLICATE)
        yield picture
