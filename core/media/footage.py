"""Movies and image sequences, as a stream of upright frames under the numbers that Blender shows them at."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..errors import InputError
from ..geometry.arrays import Array
from .files import PHOTO_SUFFIXES, find_sequence
from .photo import decoded, open_photo

if TYPE_CHECKING:
    from .movie import Movie

Frame = tuple[int, Array]
"""A frame's number and its 8-bit RGB pixels."""
Item = TypeVar("Item")

SEQUENCE_FPS = 24.0
REWIND_BYTES = 150_000_000
"""A movie decodes only forwards, so it is read backwards in runs of this size."""


@dataclass(frozen=True, eq=False)
class Footage:
    """`path` is the movie, or a sequence's first file. `sources` holds, per frame number, its file or else the time
    in seconds on the movie's clock. `faults` gathers what is wrong with it, a line each.
    """

    path: Path
    size: tuple[int, int]
    fps: float
    sources: dict[int, Path] | dict[int, float]
    faults: set[str] = field(default_factory=set)
    movie: "Movie | None" = None

    @property
    def is_movie(self) -> bool:
        return self.movie is not None

    def file(self, number: int) -> Path:
        return source if isinstance(source := self.sources[number], Path) else self.path

    def frames(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """These frames, which may run backwards, less any that are damaged."""
        if not self.movie:
            yield from self._stills(numbers)
            return
        way = -1 if len(numbers) > 1 and numbers[0] > numbers[1] else 1
        run = max(1, REWIND_BYTES // (2 * self.size[0] * self.size[1]) if way < 0 else len(numbers))
        for start in range(0, len(numbers), run):
            own = numbers[start : start + run]
            pictures = self.movie.pictures([self.movie.times[number - 1] for number in own[::way]], way < 0)
            for number, pixels in zip(own, pictures, strict=False):
                if pixels.shape[1::-1] == self.size:
                    yield number, pixels
                else:
                    self.faults.add("The movie changes its size, and frames of another size are interpolated")

    def _stills(self, numbers: Iterable[int]) -> Iterator[Frame]:
        for number in numbers:
            try:
                pixels = decoded(self.file(number))
            except InputError:
                pixels = None
            if pixels is not None and pixels.shape[1::-1] == self.size:
                yield number, pixels
            else:
                self.faults.add(f"{self.file(number).name} is damaged or of another size, so it is interpolated")


def open_footage(path: Path, fps: float | None = None) -> Footage:
    """A movie, or the sequence that a file belongs to or a folder holds. Raises InputError if it is neither.

    `fps` is the rate at which it is played, if not its own.
    """
    if path.is_dir() or path.suffix.lower() in PHOTO_SUFFIXES:
        files = find_sequence(path)
        first, gaps = files[min(files)], max(files) - min(files) + 1 - len(files)
        faults = {f"The sequence lacks {gaps} of its frames"} if gaps else set()
        return Footage(first, open_photo(first).size, fps or SEQUENCE_FPS, files, faults)
    from .movie import open_movie  # FFmpeg takes a while to load, and photos do without it.

    movie = open_movie(path, fps)
    count = len(movie.times)
    faults = {f"The movie is cut short: it has {count} of {movie.promised} frames"} if count < movie.promised else set()
    return Footage(path, movie.size, movie.fps, dict(enumerate(movie.times, 1)), faults, movie)


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made on another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
