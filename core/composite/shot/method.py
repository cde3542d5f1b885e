"""Turning a tracked clip with its lips into a stream of plates."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from ...errors import InputError
from ...geometry.arrays import Array
from ...geometry.cameras import Camera
from ...media.footage import Footage, Frame
from ...media.matte import MatteClip
from ...model.footage import Track
from ...model.mouth import Mouth
from ...model.numbers import ROWS, Row
from ...runtime.threads import ahead
from ...solve.smoothing import windows
from ..plate import Plate, front_of, px_per_mm_of
from ..surfaces import Surfaces
from .analysis import FrameAnalysis, PlateFrame, analyse_frame
from .mattes import opening_in
from .steady import REACH, steadied

KEYS, KEYS_APART = 4, 8
"""This many of the clip's clearest frames, at least this far apart, lend their light to all the others."""


class TrackedClip:
    """A `track` whose moments have lips, its `footage`, and the `mouth` that it shows.

    On the frames that they have, the artist's `lip_matte` takes the place of those lips, and a `holdout` hides more.
    """

    def __init__(
        self,
        track: Track,
        footage: Footage,
        mouth: Mouth,
        lip_matte: MatteClip | None = None,
        holdout: MatteClip | None = None,
    ) -> None:
        self.track, self.footage = track, footage
        self.lip_matte, self.holdout = lip_matte, holdout
        self.px_per_mm = float(np.median([px_per_mm_of(self.camera(number)) for number in track.moments]))
        self.original = Surfaces(mouth)

    def camera(self, number: int) -> Camera:
        camera = self.track.view(number).camera
        assert camera
        return camera

    def pictures(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """Yield those of these frames that are tracked and can be read, as linear light if the footage is deep."""
        numbers = [number for number in numbers if number in self.track.moments and number in self.footage.sources]
        return (self.footage.light if self.footage.is_deep else self.footage.frames)(numbers)

    def plates(self, numbers: Sequence[int], shut: bool = True) -> Iterator[tuple[PlateFrame, Plate | None]]:
        """Yield each of these rising frames that can be read, with its plate, or with None where it has no mouth.

        Unless plates of `shut` lips are wanted, those frames have None too, and few of them are analysed. A frame's
        plate is the same whichever others are asked for.
        """
        wanted, waiting = set(numbers), deque[PlateFrame | None]()
        span = range(numbers[0] - REACH, numbers[-1] + REACH + 1)
        keys = [each for each in map(self._analyse, self._frames(self._clearest())) if each and each.evidence]

        def has_plate(frame: PlateFrame | None) -> bool:
            return frame is not None and frame.number in wanted and (shut or bool(frame.opening.any()))

        def analyses() -> Iterator[tuple[FrameAnalysis | None]]:
            for around in windows(self._with_gaps(span), REACH):
                waiting.append(frame := around[REACH])
                yield (self._analyse(frame) if any(map(has_plate, around)) else None,)

        def checked() -> Iterator[FrameAnalysis | None]:
            for (analysis,) in ahead(analyses()):
                if analysis and analysis.plate.showing.any() and not keys:
                    cause = "no frame shows enough of the tracked teeth to learn their light from"
                    raise InputError(cause, "include one with a smile", self.footage.path)
                yield analysis

        for found in steadied(checked(), keys):
            if (frame := waiting.popleft()) and frame.number in wanted:
                yield frame, found if has_plate(frame) else None

    def _with_gaps(self, span: range) -> Iterator[PlateFrame | None]:
        """Yield a frame for every number, or None where there is none to read."""
        frames = self._frames(span)
        coming = next(frames, None)
        for number in span:
            if coming and coming.number == number:
                yield coming
                coming = next(frames, None)
            else:
                yield None

    def _analyse(self, frame: PlateFrame | None) -> FrameAnalysis | None:
        return analyse_frame(frame, self.original, self.px_per_mm) if frame else None

    def _clearest(self) -> list[int]:
        """Return a few frames whose teeth were tracked well and whose lips are wide open."""
        moments, chosen = self.track.moments, list[int]()
        worth = {n: each.confidence**4 * cv2.sumElems(self._opening(n)[1])[0] for n, each in moments.items()}
        for number in sorted(worth, key=lambda n: -worth[n]):
            if len(chosen) < KEYS and all(abs(number - other) >= KEYS_APART for other in chosen):
                chosen.append(number)
        return sorted(chosen)

    def _opening(self, number: int) -> tuple[Array, Array]:
        lips = self.track.moments[number].lips
        corner, opening = lips.window(self.track.size) if lips else ((0, 0), np.zeros((1, 1), np.uint8))
        return np.array(corner), opening

    def _frames(self, numbers: Sequence[int]) -> Iterator[PlateFrame]:
        lip_matte, holdout = (_lookup(matte, numbers) for matte in (self.lip_matte, self.holdout))
        for number, pixels in self.pictures(numbers):
            motion = {row: self._motion(number, row) for row in ROWS}
            lips = self.track.moments[number].lips
            line = lips.line if lips else np.zeros((1, 2))
            camera, drawn = self.camera(number), lip_matte(number)
            opening = self._opening(number) if drawn is None else opening_in(drawn, line, px_per_mm_of(camera))
            yield PlateFrame(number, pixels, camera, *opening, line, motion, drawn is not None, holdout(number))

    def _motion(self, number: int, row: Row) -> Array:
        """Return a row's motion in pixels per frame. Of the two steps around a frame, one far longer is a cut."""
        places = [front_of(self.camera(n), row) for n in range(number - 1, number + 2) if n in self.track.moments]
        steps = sorted(np.diff(places, axis=0), key=np.linalg.norm) or [np.zeros(2)]
        is_cut = np.linalg.norm(steps[-1]) > 3 * np.linalg.norm(steps[0]) + 2 * self.px_per_mm
        return steps[0] if is_cut else np.mean(steps, axis=0)


def _lookup(matte: MatteClip | None, numbers: Sequence[int]) -> Callable[[int], Array | None]:
    """Return a function that gives a matte's picture for each of these numbers in turn, or None if it has none."""
    frames = matte.frames(numbers) if matte else iter(())
    return lambda number: next(each for n, each in frames if n == number) if matte and number in matte.numbers else None
