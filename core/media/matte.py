"""An artist's matte: a movie or an image sequence whose picture, or whose alpha, is white over what it covers."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..errors import InputError
from .files import PHOTO_SUFFIXES, find_sequence
from .footage import Footage, Frame
from .photo import read_channels

if TYPE_CHECKING:
    from .movie import Movie

CODEC_NOISE = 4
"""A movie's black and white are up to this many levels out."""
CLEANED = np.interp(np.arange(256), [CODEC_NOISE, 255 - CODEC_NOISE], [0, 255]).round().astype(np.uint8)
PHOTO_LEVELS = 2.0
"""A matte is grey, or lies in one channel. In a photo, the middle channel is this far from both others on average."""


class MatteClip:
    """A matte for a `plate`. A sequence has the plate's numbers, and a movie starts on the plate's first frame.

    Raises InputError unless it has the plate's size and the `needed` frames.
    """

    def __init__(self, path: Path, plate: Footage, needed: Sequence[int]) -> None:
        self.path, self.size, self.first = path, plate.size, min(plate.sources)
        self.movie: Movie | None = None
        if path.is_dir() or path.suffix.lower() in PHOTO_SUFFIXES:
            self.files = find_sequence(path)
            self.numbers = set(self.files)
        else:
            from .movie import open_movie

            self.movie = open_movie(path)
            self.numbers = set(range(self.first, self.first + len(self.movie.times)))
        if missing := sorted(set(needed) - self.numbers):
            more = f" and {len(missing) - 1} more" if missing[1:] else ""
            cause = f"the matte has frames {min(self.numbers)}-{max(self.numbers)}, and lacks {missing[0]}{more}"
            raise InputError(cause, f"give one for each of the plate's frames {min(needed)}-{max(needed)}", path)
        self.in_alpha = self._is_in_alpha()

    def frames(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """Yield those of these rising frames that it has, as 8-bit pictures (h, w)."""
        for number, values in self._channels([number for number in numbers if number in self.numbers]):
            red, green, blue, *alpha = cv2.split(values)
            matte = alpha[0] if self.in_alpha and alpha else np.maximum(np.maximum(red, green), blue)
            yield number, cv2.LUT(matte, CLEANED) if self.movie else matte

    def _is_in_alpha(self) -> bool:
        """Go by the first frame that shows a shape, as one that is all black or all white could be read either way."""
        is_photo = False
        for _, values in self._channels(sorted(self.numbers)):
            low, middle, high = np.sort(values[::8, ::8, :3].reshape(-1, 3)).T
            is_photo = np.minimum(middle - low, high - middle).mean() > PHOTO_LEVELS
            if values.shape[2] == 3:
                break
            if np.ptp(values[..., 3]) > 2 * CODEC_NOISE:
                return True
            if np.ptp(high) > 2 * CODEC_NOISE and not is_photo:
                break
        if is_photo:
            raise InputError("is a colour picture with no matte in its alpha", "give a black and white one", self.path)
        return False

    def _channels(self, numbers: Sequence[int]) -> Iterator[Frame]:
        if self.movie:
            pictures = self.movie.pictures([self.movie.times[n - self.first] for n in numbers], False, "matte")
        else:
            pictures = (read_channels(self.files[number]) for number in numbers)
        for number in numbers:
            path = self.path if self.movie else self.files[number]
            if (values := next(pictures, None)) is None:
                raise InputError(f"frame {number} of the matte is damaged", "export it again", path)
            if (size := values.shape[1::-1]) != self.size:
                cause = f"the matte is {size[0]}x{size[1]}, but the plate is {self.size[0]}x{self.size[1]}"
                raise InputError(cause, "export it at the plate's size", path)
            yield number, values
