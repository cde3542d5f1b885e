"""Where following starts: teeth that a search finds, an artist's pins, and an earlier track's frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..fit.constraints.pins import Pins, pins_of
from ..fit.shape import Shape
from ..fit.terms import usual_distance_mm
from ..geometry.arrays import Array
from ..geometry.cameras import Camera
from ..model.footage import Track, frame_name
from ..model.hints import Hints
from ..runtime.progress import Progress
from .pins import rough_state, state_from_pins
from .plate import Plate
from .search import Detection, Search
from .state import POSITION, SCALE, state_of


@dataclass(frozen=True, eq=False)
class Starts:
    """The `search` found the `anchor` and settled the `camera`, and can find the same person again.

    The rest is by frame: states `held` from an earlier track, all `pins`, and those that suffice for `placing` teeth.
    """

    search: Search
    camera: Camera
    anchor: Detection | None
    held: dict[int, Array]
    pins: dict[int, Pins]
    placing: dict[int, Pins]

    def states(self, shape: Shape) -> dict[int, Array]:
        found = {self.anchor.frame: self.anchor.state} if self.anchor else {}
        return (
            found | self.held | {frame: state_from_pins(own, self.camera, shape) for frame, own in self.placing.items()}
        )


def find_starts(
    plate: Plate,
    numbers: Sequence[int],
    shape: Shape,
    hints: Hints,
    earlier: Track | None,
    progress: Progress,
    *,
    has_mouth: bool,
) -> Starts:
    """Find where to start, or raise InputError. Without a mouth, some frame must show teeth to fit one to."""
    held, chosen = _held(plate, numbers, earlier), hints.footage.person if hints.footage else None
    if chosen is None:
        person = np.r_[max(held), held[max(held)][POSITION]] if held else None
    else:
        person = np.r_[chosen[0], plate.ideal(chosen[1:])]
    search = Search(plate, shape, person)
    anchor = search.anchor(numbers, progress)
    marks = {frame: hints.view(frame_name(frame)) for frame in numbers if frame_name(frame) in hints.views}
    pins = {frame: pins_of(own.pins, plate.ideal, own.pins_only) for frame, own in marks.items() if own.pins}
    placing = {frame: own for frame, own in pins.items() if marks[frame].can_place}
    if placing and not search.camera:
        search.camera = _usual_camera(plate.size, placing[min(placing)], shape)
    if not search.camera or not (anchor or (has_mouth and (held or placing))):
        where = "" if chosen is None else " on the person chosen"
        raise InputError(
            f"no teeth show clearly{where} in these frames", "include a smile or a vowel", plate.footage.path
        )
    return Starts(search, search.camera, anchor, held, pins, placing)


def _held(plate: Plate, numbers: Sequence[int], earlier: Track | None) -> dict[int, Array]:
    """Return an earlier track's states on either side of a range, which the new track must meet."""
    if not (earlier and plate.camera):
        return {}
    frames = sorted({numbers[0] - 1, numbers[-1] + 1} & earlier.moments.keys() & plate.footage.sources.keys())
    return {frame: state_of(plate.camera, earlier.moments[frame].upper, earlier.moments[frame].jaw) for frame in frames}


def _usual_camera(size: tuple[int, int], pins: Pins, shape: Shape) -> Camera:
    px_per_mm = float(np.exp(rough_state(pins, shape)[SCALE]))
    return Camera.pinhole(size, px_per_mm * usual_distance_mm(size, px_per_mm))
