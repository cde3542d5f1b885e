"""Each step, on disk as soon as it is taken, so that a track that is cancelled or killed goes on from there."""

from pathlib import Path

import numpy as np

from .follow import Step
from .state import SIZE, Gaussian

GAUSSIAN = [("mean", "<f8", SIZE), ("precision", "<f8", (SIZE, SIZE))]
RECORD = np.dtype(
    [
        ("frame", "<i8"),
        ("before", "<i8"),
        ("state", "<f8", SIZE),
        ("move", GAUSSIAN),
        ("place", GAUSSIAN),
        ("confidence", "<f8"),
    ]
)


class Journal:
    """`steps` by frame."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("a+b") as file:
            file.truncate(path.stat().st_size // RECORD.itemsize * RECORD.itemsize)
        self.steps = {
            int(frame): Step(int(frame), int(before), state, Gaussian(*move), Gaussian(*place), float(confidence))
            for frame, before, state, move, place, confidence in np.fromfile(path, RECORD)
        }

    def add(self, step: Step) -> None:
        self.steps[step.frame] = step
        fields = tuple((f.mean, f.precision) if isinstance(f, Gaussian) else f for f in vars(step).values())
        with self._path.open("ab") as file:
            file.write(np.array(fields, RECORD).tobytes())
