"""Movies and image sequences, as a stream of upright frames under the numbers that Blender shows them at."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..geometry.arrays import Array
from .colour import to_display, to_linear
from .files import PHOTO_SUFFIXES, find_sequence
from .hdr import HDR_DISPLAYS
from .photo import is_deep, open_photo, read_linear, read_srgb, read_stored, read_tags
from .spaces import UNNAMED, ColourSpace, resolve

if TYPE_CHECKING:
    from .movie import Movie
    from .movie_rgb import Coding

Frame = tuple[int, Array]
"""A frame's number and its RGB pixels, as 8-bit sRGB unless it says otherwise."""

SEQUENCE_FPS = 24.0
REWIND_BYTES = 150_000_000
"""A movie decodes only forwards, so it is read backwards in runs of this size."""


@dataclass(frozen=True, eq=False)
class Footage:
    """A movie or an image sequence. `path` is the movie, or the sequence's first file.

    `sources` holds each frame's file, or else its time in seconds on the movie's clock. `faults` collects a line for
    each thing that is found to be wrong.
    """

    path: Path
    size: tuple[int, int]
    fps: float
    sources: dict[int, Path] | dict[int, float]
    faults: set[str] = field(default_factory=set)
    space: ColourSpace = UNNAMED
    movie: "Movie | None" = None
    pixel_aspect: float = 1.0
    """A pixel's width over its height in the upright frame. Frames are not resampled to square pixels."""

    @property
    def blender_flips(self) -> tuple[bool, bool]:
        """Whether Blender's picture must be flipped in x, and in y, to match these frames.

        Blender turns a movie by its display matrix, but ignores a mirroring in it.
        """
        orientation = self.movie.orientation if self.movie else 1
        return orientation in (5, 7), orientation in (2, 4)

    @property
    def is_movie(self) -> bool:
        return self.movie is not None

    @cached_property
    def is_hdr(self) -> bool:
        """Whether it says that it is PQ or HLG, and no space is named."""
        codes = self.movie.colour_codes if self.movie else read_tags(self.path, self.space).codes
        return not self.space and codes is not None and codes[0] in HDR_DISPLAYS

    @cached_property
    def is_deep(self) -> bool:
        """Whether 8-bit sRGB would lose any of it."""
        return bool(self.space) or self.is_hdr or (self.movie.bits > 8 if self.movie else is_deep(self.path))

    def file(self, number: int) -> Path:
        return source if isinstance(source := self.sources[number], Path) else self.path

    def frames(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """Yield these frames, which may run backwards, leaving out any that are damaged."""
        return self._read(numbers, read_srgb, to_display, "sRGB")

    def light(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """Yield the same frames as float32 linear light, with all the precision that they have."""
        return self._read(numbers, read_linear, to_linear, "light")

    def stored(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """Yield the same frames as the RGB values that they have in their own colour space."""
        return self._read(numbers, read_stored, lambda values, _: values, "as stored")

    def _read(
        self,
        numbers: Sequence[int],
        of_file: Callable[[Path, ColourSpace], Array],
        of_values: Callable[[Array, ColourSpace], Array],
        coding: "Coding",
    ) -> Iterator[Frame]:
        if self.movie:
            pictures = self._pictures(self.movie, numbers, "as stored" if self.space else coding)
            frames: Iterator[Frame] = ((number, of_values(values, self.space)) for number, values in pictures)
        else:
            frames = self._stills(numbers, of_file)
        for number, pixels in frames:
            if pixels.shape[1::-1] == self.size:
                yield number, pixels
            else:
                self.faults.add(
                    f"{self.file(number).name} has another size than the first frame, so it is interpolated"
                )

    def _stills(self, numbers: Sequence[int], read: Callable[[Path, ColourSpace], Array]) -> Iterator[Frame]:
        for number in numbers:
            try:
                yield number, read(self.file(number), self.space)
            except InputError:
                self.faults.add(f"{self.file(number).name} is damaged, so it is interpolated")

    def _pictures(self, movie: "Movie", numbers: Sequence[int], coding: "Coding") -> Iterator[Frame]:
        way = -1 if len(numbers) > 1 and numbers[0] > numbers[1] else 1
        run = max(1, REWIND_BYTES // (2 * self.size[0] * self.size[1]) if way < 0 else len(numbers))
        for start in range(0, len(numbers), run):
            own = numbers[start : start + run]
            times = [movie.times[number - 1] for number in own[::way]]
            yield from zip(own, movie.pictures(times, way < 0, coding), strict=False)


def open_footage(path: Path, fps: float | None = None, space: ColourSpace = UNNAMED) -> Footage:
    """Open a movie, or the sequence that a file belongs to or a folder holds. Raises InputError if it is neither.

    `fps` is the rate at which it is played and `space` its colour space, if not its own.
    """
    if path.is_dir() or path.suffix.lower() in PHOTO_SUFFIXES:
        files = find_sequence(path)
        first = files[min(files)]
        gaps = max(files) - min(files) + 1 - len(files)
        faults = {f"The sequence lacks {gaps} of its frames"} if gaps else set()
        header = open_photo(first, space=space)
        return Footage(
            first, header.unstretched_size, fps or SEQUENCE_FPS, files, faults, header.space, None, header.pixel_aspect
        )
    from .movie import open_movie  # FFmpeg takes a while to load, and photos do without it.

    movie = open_movie(path, fps)
    count = len(movie.times)
    faults = {f"The movie is cut short: it has {count} of {movie.promised} frames"} if count < movie.promised else set()
    return Footage(
        path, movie.size, movie.fps, dict(enumerate(movie.times, 1)), faults, resolve(space), movie, movie.pixel_aspect
    )
