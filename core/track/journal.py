"""Each step goes to disk as it is taken, so that a track that was stopped goes on exactly as it would have."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..solve.gaussian import Gaussian
from .face import POINTS
from .flow import Flow
from .follow import Step
from .motion import MATCH, FaceMatches
from .state import SIZE, Bound

STATE, PER_POINT = ("<f8", SIZE), ("<f8", len(POINTS))
GAUSSIAN = np.dtype([("mean", STATE), ("precision", "<f8", (SIZE, SIZE))])
MATCHES = np.dtype([("reference", "<i8"), ("points", MATCH, len(POINTS))])
FLOW = np.dtype([("", kind) for kind in ("<i8", STATE, STATE, STATE, PER_POINT, PER_POINT, "<f8", "?", "?")])
PARTS: dict[str, tuple[Any, Any]] = {
    "frame": (int, "<i8"),
    "previous": (int, "<i8"),
    "belief": (Gaussian, GAUSSIAN),
    "move": (Gaussian, GAUSSIAN),
    "measurement": (Gaussian, GAUSSIAN),
    "confidence": (float, "<f8"),
    "bound": (Bound, [("gradient", STATE), ("least", "<f8")]),
    "flow_matches": (FaceMatches, MATCHES),
    "keyframe_matches": (FaceMatches, MATCHES),
    "is_keyframe": (bool, "?"),
    "flow": (Flow, FLOW),
}
"""Each field of a step, with its class and how it is stored."""
RECORD = np.dtype([("run", "<i8"), *((name, [("present", "?"), ("value", kind)]) for name, (_, kind) in PARTS.items())])


class Journal:
    """The steps of each of the tracker's `runs`, in order, and `notes` of whatever else a resumed track must know."""

    def __init__(self, path: Path) -> None:
        self._path, self._notes_path = path, path.with_suffix(".notes")
        self.runs: dict[int, list[Step]] = {}
        self.notes: set[int | str] = set()
        path.touch()
        records = np.fromfile(path, RECORD)
        # A run cannot go on from a blind step, nor from a record that was cut short.
        count = 1 + np.flatnonzero(records["flow"]["present"]).max(initial=-1)
        with path.open("r+b") as file:
            file.truncate(count * RECORD.itemsize)
        for record in records[:count]:
            self.runs.setdefault(int(record["run"]), []).append(_step(record))
        self._notes_path.touch()
        for line in self._notes_path.read_bytes().splitlines():
            with suppress(ValueError):  # The line was cut short.
                self.notes.update(json.loads(line))

    def add(self, run: int, step: Step) -> None:
        self.runs.setdefault(run, []).append(step)
        record = np.zeros((), RECORD)
        record["run"] = run
        for name, value in vars(step).items():
            if value is not None:
                record[name] = True, tuple(vars(value).values()) if is_dataclass(value) else value
        with self._path.open("ab") as file:
            file.write(record.tobytes())

    def note(self, notes: Iterable[int | str]) -> None:
        if new := set(notes) - self.notes:
            self.notes |= new
            with self._notes_path.open("a") as file:
                file.write(f"\n{json.dumps([*new])}")


def _step(record: np.void) -> Step:
    def part(kind: Any, present: bool, value: Any) -> Any:
        if not is_dataclass(kind):
            return kind(value)
        return kind(*(each.copy() if each.ndim else each.item() for each in value)) if present else None  # type: ignore[operator]

    return Step(**{name: part(kind, *record[name]) for name, (kind, _) in PARTS.items()})
