"""A whole clip: follow outwards from each frame on which the person is found, then smooth."""

import time
from collections.abc import Mapping, Sequence
from itertools import chain, groupby, takewhile

import numpy as np

from ..geometry.arrays import Array
from ..model.footage import Moment
from ..runtime.progress import Progress
from .bite import separate_rows
from .follow import Step, TrackerInputs, follow, grey_of
from .journal import Journal
from .keyframes import MAX_KEYFRAMES, Keyframes
from .pins import bend_to_pins
from .plate import Plate
from .search import Search
from .smooth import smooth_steps
from .state import JAW, ROTATION, pose_in


class Tracker:
    """Follows the frames `numbers` of a plate, and keeps their `steps`.

    A resumed track makes the same runs in the same order, and takes from the journal whatever steps it has.
    """

    def __init__(
        self, plate: Plate, numbers: Sequence[int], known: TrackerInputs, journal: Journal, progress: Progress
    ) -> None:
        self._plate, self._numbers, self._known = plate, numbers, known
        self._journal, self._progress = journal, progress
        self._keyframes = Keyframes(known.camera)
        self._run = 0
        self._start_time = time.monotonic()
        self._resumed_count = len({step.frame for step in self._history()})
        self.steps: dict[int, Step] = {}

    def cover(self, starts: Mapping[int, Array], search: Search) -> None:
        """Follow from the states in `starts`, and then search whatever frames those runs do not reach."""

        def searching(_: float, message: str) -> None:
            self._journal.note(search.empty_frames)
            self._progress(max(len(self.steps), self._resumed_count) / len(self._numbers), message)

        self._restore(search)
        for frame, state in starts.items():
            self._spread(frame, state)
        gaps = self._gaps(self._numbers)
        while gaps:
            gap = gaps.pop(0)
            if anchor := search.anchor(gap, searching):
                self._spread(anchor.frame, anchor.state)
                gaps[:0] = self._gaps(gap)

    def moments(self, held: Mapping[int, Array]) -> dict[int, Moment]:
        """Return every frame's moment, but for those `held` at given states. Frames never reached are interpolated."""
        steps, numbers, camera, shape = self.steps, self._numbers, self._known.camera, self._known.shape
        reached = sorted(steps)
        states = smooth_steps(camera, [steps[frame] for frame in reached], held)
        states[:, ROTATION] = np.unwrap(states[:, ROTATION], axis=0)
        states = np.stack([np.interp(numbers, reached, values) for values in states.T], axis=1)
        confidence = np.array([steps[frame].confidence if frame in steps else 0.0 for frame in numbers])
        if pins := {numbers.index(frame): own for frame, own in self._known.pins.items()}:
            states = bend_to_pins(states, confidence, np.isin(numbers, [*held]), pins, camera, shape)
            confidence[[*pins]] = 1
        jaws = separate_rows(states[:, JAW], shape.by_tooth(shape.vertices))
        return {
            frame: Moment(
                str(self._plate.footage.file(frame)), pose_in(camera, state).camera_from_rows[0], jaw, float(sure)
            )
            for frame, state, jaw, sure in zip(numbers, states, jaws, confidence, strict=True)
            if frame not in held
        }

    def _history(self) -> list[Step]:
        return list(chain.from_iterable(self._journal.runs.values()))

    def _restore(self, search: Search) -> None:
        """Bring the keyframes, the search and the footage's faults to where they were at the journal's end."""
        search.empty_frames |= {note for note in self._journal.notes if isinstance(note, int)}
        self._plate.footage.faults.update(note for note in self._journal.notes if isinstance(note, str))
        history = self._history()
        for step in [step for step in history if step.is_keyframe][-MAX_KEYFRAMES:]:
            for frame, pixels in self._plate.frames([step.frame]):
                self._keyframes.add(frame, grey_of(pixels), step.state)
        found = (step.keyframe_matches.reference for step in reversed(history) if step.keyframe_matches)
        self._keyframes.last_found = next(found, None)

    def _gaps(self, numbers: Sequence[int]) -> list[list[int]]:
        return [list(run) for reached, run in groupby(numbers, self.steps.__contains__) if not reached]

    def _spread(self, frame: int, state: Array) -> None:
        at = self._numbers.index(frame)
        for onward in (self._numbers[at + 1 :], self._numbers[:at][::-1]):
            numbers = [frame, *takewhile(lambda number: number not in self.steps, onward)]
            if len(numbers) > 1 or frame not in self.steps:
                self._follow(numbers, self.steps[frame].state if frame in self.steps else state)

    def _follow(self, numbers: Sequence[int], state: Array) -> None:
        self._run += 1
        done = self._journal.runs.get(self._run, [])
        for step in done:
            self.steps.setdefault(step.frame, step)
        if self._run < max(self._journal.runs, default=0):
            return
        for step in follow(self._plate, numbers, done[-1] if done else state, self._known, self._keyframes):
            self._journal.note(self._plate.footage.faults)
            self._journal.add(self._run, step)
            if self.steps.setdefault(step.frame, step) is step:
                self._report()

    def _report(self) -> None:
        done, count = len(self.steps), len(self._numbers)
        seconds_each = (time.monotonic() - self._start_time) / max(done - self._resumed_count, 1)
        minutes, seconds = divmod(round(seconds_each * (count - done)), 60)
        self._progress(done / count, f"Frame {done} of {count}, {minutes}:{seconds:02d} left")
