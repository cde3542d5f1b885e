"""Each step, on disk as soon as it is taken, so that a track that is cancelled or killed goes on from there."""

from dataclasses import is_dataclass
from pathlib import Path

import numpy as np

from ..geometry.arrays import Array
from .face import POINTS
from .follow import Step
from .links import MATCH, Link
from .state import SIZE, Bound, Gaussian

GAUSSIAN = [("mean", "<f8", SIZE), ("precision", "<f8", (SIZE, SIZE))]
LINK = [("reference", "<i8"), ("matches", MATCH, len(POINTS))]
RECORD = np.dtype(
    [
        ("frame", "<i8"),
        ("before", "<i8"),
        ("state", "<f8", SIZE),
        ("move", GAUSSIAN),
        ("place", GAUSSIAN),
        ("confidence", "<f8"),
        ("link", LINK),
        ("recall", LINK),
        ("bound", [("slopes", "<f8", SIZE), ("least", "<f8")]),
    ]
)
"""What a step lacks is all zeros."""


class Journal:
    """`steps` by frame."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("a+b") as file:
            file.truncate(path.stat().st_size // RECORD.itemsize * RECORD.itemsize)
        self.steps = {int(record["frame"]): _step(record) for record in np.fromfile(path, RECORD)}

    def add(self, step: Step) -> None:
        self.steps[step.frame] = step
        record = np.zeros((), RECORD)
        for name, value in vars(step).items():
            if value is not None:
                record[name] = tuple(vars(value).values()) if is_dataclass(value) else value
        with self._path.open("ab") as file:
            file.write(record.tobytes())


def _step(record: Array) -> Step:
    frame, before, state, move, place, confidence, *links, (slopes, least) = record
    link, recall = (Link(int(start), matches) if matches["weight"].any() else None for start, matches in links)
    bound = Bound(slopes, least) if slopes.any() else None
    return Step(
        int(frame), int(before), state, Gaussian(*move), Gaussian(*place), float(confidence), link, recall, bound
    )
