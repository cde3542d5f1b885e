"""Movies and image sequences, as a stream of upright frames under the numbers that Blender shows them at."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from .files import PHOTO_SUFFIXES, find_sequence
from .photo import decoded, open_photo

# FFmpeg and OpenCV would print their own account of a damaged file.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
cv2.setLogLevel(0)

Frame = tuple[int, Array]
"""A frame's number and its 8-bit RGB pixels."""
Item = TypeVar("Item")

USUAL_RATES = np.r_[np.arange(1, 361) / 12, 31:61, 80, 120, 240, np.array([24, 30, 60, 12, 15, 48]) / 1.001]
RATE_FROM_PICTURES = np.array([99, 21])
"""FFmpeg tries this many pictures in turn, less those that their reordering holds back."""
FASTEST_BEAT, FASTEST_RATE = 500, 210
"""FFmpeg looks for no faster beat, and takes none above the second for the rate of a much slower movie."""
QUICKTIME_CLOCK, MATROSKA_CLOCK, FINE_CLOCK = 600, 1000, 360_000
"""Ticks a second. The last is a multiple of all the usual ones."""
SEQUENCE_FPS = 24.0
REWIND_BYTES = 150_000_000
"""A movie decodes only forwards, so it is read backwards in runs of this size."""
SEEK_FRAMES = 60
"""For a frame less far ahead than this, decoding up to it is quicker than seeking."""


@dataclass(frozen=True, eq=False)
class Footage:
    """`path` is the movie, or a sequence's first file. `sources` holds, per frame number, its file or else the time
    in seconds of the movie's picture that shows then. `faults` gathers what is wrong with it, a line each.
    """

    path: Path
    size: tuple[int, int]
    fps: float
    sources: dict[int, Path] | dict[int, float]
    faults: set[str] = field(default_factory=set)

    @property
    def is_movie(self) -> bool:
        return not isinstance(next(iter(self.sources.values())), Path)

    def file(self, number: int) -> Path:
        return source if isinstance(source := self.sources[number], Path) else self.path

    def frames(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """These frames, which may run backwards, less any that are damaged."""
        if not self.is_movie:
            yield from self._stills(numbers)
        elif len(numbers) > 1 and numbers[0] > numbers[1]:
            run = max(1, REWIND_BYTES // (3 * self.size[0] * self.size[1]))
            for start in range(0, len(numbers), run):
                yield from reversed(list(self._pictures(numbers[start : start + run][::-1])))
        else:
            yield from self._pictures(numbers)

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

    def _pictures(self, numbers: Iterable[int]) -> Iterator[Frame]:
        movie, now = _capture(self.path), -np.inf
        for time, shown in groupby(numbers, self.sources.__getitem__):
            assert isinstance(time, float)
            # A seek goes by the mean rate, so at a varying one it can land late.
            lead = 0.0
            while now > time + 1e-4 or (not lead and time - max(now, 0) > SEEK_FRAMES / self.fps):
                if (lead := 4 * lead + 2 / self.fps) > time:
                    movie, now = _capture(self.path), -np.inf
                    break
                movie.set(cv2.CAP_PROP_POS_MSEC, 1000 * (time - lead))
                now = _next_time(movie)
            while now < time - 1e-4:
                now = _next_time(movie)
            if now == np.inf:
                return
            pixels = cv2.cvtColor(movie.retrieve()[1], cv2.COLOR_BGR2RGB)
            yield from ((number, pixels) for number in shown)


def open_footage(path: Path, fps: float | None = None) -> Footage:
    """A movie, or the sequence that a file belongs to or a folder holds. Raises InputError if it is neither.

    `fps` is the rate at which it is played, if not its own.
    """
    if path.is_dir() or path.suffix.lower() in PHOTO_SUFFIXES:
        files = find_sequence(path)
        first, gaps = files[min(files)], max(files) - min(files) + 1 - len(files)
        faults = {f"The sequence lacks {gaps} of its frames"} if gaps else set()
        return Footage(first, open_photo(first).size, fps or SEQUENCE_FPS, files, faults)
    if not path.is_file():
        raise InputError(f"{path}: no such file; give a movie, or a folder or any file of an image sequence")
    found, picture = _capture(path).read()
    if not found:
        raise InputError(
            f"{path}: not a movie that Cuspid reads, or cut short before its index; "
            "export it as H.264, HEVC, ProRes or a PNG, JPEG or TIFF sequence"
        )
    packets, faults = _capture(path, cv2.CAP_PROP_FORMAT, -1), set()
    promised, mean_fps = packets.get(cv2.CAP_PROP_FRAME_COUNT), packets.get(cv2.CAP_PROP_FPS)
    # Matroska promises only a duration, which a movie with dropped frames fills with fewer.
    if max(len(times := _times(packets)), np.ptp(times) * mean_fps + 1) < 0.99 * promised - 1:
        times = _times(_capture(path))
        faults.add(f"The movie is cut short: it has {len(times)} of {promised:.0f} frames")
    held_back = (np.arange(len(times)) - times.argsort().argsort()).max()
    times = np.sort(times[times >= 0])
    fps = fps or _rate(times - times[0], RATE_FROM_PICTURES - held_back.clip(max=16), mean_fps)
    # Blender shows the last picture that is due, to the nearest tick of the movie's clock.
    ticks = next((rate for rate in (QUICKTIME_CLOCK, MATROSKA_CLOCK) if _on_clock(times, rate)), 90_000)
    clock = times[0] + np.arange(round((times[-1] - times[0]) * fps) + 1) / fps
    shown = times[np.searchsorted(times, clock + 0.501 / ticks) - 1]
    return Footage(path, picture.shape[1::-1], fps, dict(enumerate(shown.tolist(), 1)), faults)


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made on another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _capture(path: Path, *settings: int) -> cv2.VideoCapture:
    # An absolute path cannot be taken for one of FFmpeg's network protocols.
    movie = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, settings)
    movie.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return movie


def _next_time(movie: cv2.VideoCapture) -> float:
    return movie.get(cv2.CAP_PROP_POS_MSEC) / 1000 if movie.grab() else np.inf


def _times(movie: cv2.VideoCapture) -> Array:
    return np.array(list(iter(lambda: _next_time(movie), np.inf)))


def _on_clock(times: Array, ticks: float) -> bool:
    return np.allclose(times * ticks, np.rint(times * ticks), 0, 1e-3)


def _rate(times: Array, counts: Array, mean_fps: float) -> float:
    """Where the rate varies, FFmpeg and so Blender take the beat that the first pictures keep: exactly if they can,
    and else the usual one that they keep best."""
    steps = np.diff(times)
    if len(steps) < 2 or np.ptp(steps) < 1e-6:
        return mean_fps
    if _on_clock(times, MATROSKA_CLOCK) and np.abs(times - np.arange(len(times)) / mean_fps).max() < 1 / MATROSKA_CLOCK:
        return mean_fps
    first = times[: counts[0]]
    rate = FINE_CLOCK / np.gcd.reduce(np.rint(first * FINE_CLOCK).astype(int))
    if rate >= FASTEST_BEAT or not _on_clock(first, FINE_CLOCK):
        rate = next(filter(None, (_usual_rate(times[:count]) for count in counts)), mean_fps)
    return mean_fps if rate > FASTEST_RATE and mean_fps < FASTEST_RATE / 3 else float(rate)


def _usual_rate(times: Array) -> float | None:
    rates = USUAL_RATES[0.8 / np.diff(times).mean() <= USUAL_RATES]
    beats = rates[:, None] * times[1:] + np.array([0, 0.5])[:, None, None]
    errors = np.maximum((beats - np.rint(beats)).var(axis=2).min(axis=0), 1e-9)
    return float(rates[errors.argmin()]) if errors.min(initial=1) < 0.01 else None
