"""A whole clip: follow outwards from each frame on which the person is found, then smooth."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..model.footage import Moment
from ..runtime.progress import Progress
from .bite import kept_apart
from .follow import RECALL_EVERY, Known, follow
from .journal import Journal
from .memory import Memory
from .pins import corrected
from .plate import Plate
from .search import Search
from .smooth import smoothed
from .state import JAW, TURN


class Tracker:
    """Follows the frames `numbers` of a plate."""

    def __init__(
        self, plate: Plate, numbers: Sequence[int], known: Known, journal: Journal, progress: Progress
    ) -> None:
        self._plate, self._numbers, self._known = plate, numbers, known
        self._journal, self._progress = journal, progress
        self._memory = Memory(known.camera)
        self._unrecalled: dict[int, int] = {}
        self._began, self._had = time.monotonic(), len(journal.steps)

    def cover(self, starts: Mapping[int, Array], search: Search) -> None:
        """Go on from the journal's loose ends and from `starts`, then search whatever those do not reach."""
        steps = self._journal.steps
        for frame, state in ({frame: step.state for frame, step in steps.items()} | {**starts}).items():
            self._spread(frame, state)
        gaps = list(self._gaps(self._numbers))
        while gaps:
            gap = gaps.pop(0)
            if anchor := search.anchor(gap, lambda _, step: self._progress(len(steps) / len(self._numbers), step)):
                self._spread(anchor.frame, anchor.state)
                gaps[:0] = self._gaps(gap)
        self._look_back()

    def moments(self, held: Mapping[int, Array]) -> dict[int, Moment]:
        """Every frame's but those that are `held` at the states given. Frames never reached lie between the others."""
        steps, numbers, camera, shape = self._journal.steps, self._numbers, self._known.camera, self._known.shape
        reached = sorted(steps)
        states = smoothed(camera, [steps[frame] for frame in reached], held)
        states[:, TURN] = np.unwrap(states[:, TURN], axis=0)
        states = np.stack([np.interp(numbers, reached, values) for values in states.T], axis=1)
        confidence = np.array([steps[frame].confidence if frame in steps else 0.0 for frame in numbers])
        if pins := {numbers.index(frame): own for frame, own in self._known.pins.items()}:
            states = corrected(states, confidence, np.isin(numbers, [*held]), pins, camera, shape)
            confidence[[*pins]] = 1
        jaws = kept_apart(states[:, JAW], shape.by_tooth(shape.vertices))
        return {
            frame: Moment(
                str(self._plate.footage.file(frame)), camera.pose(state).camera_from_rows[0], jaw, float(sure)
            )
            for frame, state, jaw, sure in zip(numbers, states, jaws, confidence, strict=True)
            if frame not in held
        }

    def _gaps(self, numbers: Sequence[int]) -> Iterator[list[int]]:
        return (list(run) for reached, run in groupby(numbers, self._journal.steps.__contains__) if not reached)

    def _spread(self, frame: int, state: Array) -> None:
        steps, at = self._journal.steps, self._numbers.index(frame)
        for onward in (self._numbers[at + 1 :], self._numbers[:at][::-1]):
            run = [frame, *takewhile(lambda number: number not in steps, onward)]
            if len(run) > 1 or frame not in steps:
                state = steps[frame].state if frame in steps else state
                for step in follow(self._plate.frames(run), state, self._known, self._memory):
                    if step.frame not in steps:
                        self._journal.add(step)
                        self._report()
                        if not (step.confidence or step.recall or step.frame % RECALL_EVERY):
                            self._unrecalled[step.frame] = self._memory.learnt

    def _look_back(self) -> None:
        """A face that no earlier one was like may be like one from the far side of its stretch without teeth."""
        later = {frame for frame, learnt in self._unrecalled.items() if learnt < self._memory.learnt}
        for frame, pixels in self._plate.frames(sorted(later - self._known.head.keys())):
            self._progress(1, f"Looking again at frame {frame}")
            step = self._journal.steps[frame]
            if recalled := self._memory.recall(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), step.state):
                self._journal.add(replace(step, recall=recalled.link))

    def _report(self) -> None:
        done, count = len(self._journal.steps), len(self._numbers)
        minutes, seconds = divmod(round((time.monotonic() - self._began) / (done - self._had) * (count - done)), 60)
        self._progress(done / count, f"Frame {done} of {count}, {minutes}:{seconds:02d} left")
