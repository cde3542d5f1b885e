"""From one frame to the next: a Kalman filter whose only job is to know where to look."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ..fit.pinned import Pins
from ..fit.shape import Shape
from ..geometry.arrays import Array
from ..media.footage import Frame
from ..model.jaw import MOVEMENT_LIMITS
from .flow import Flow
from .links import Link
from .memory import Memory
from .pins import on_pins
from .state import HEAD, JAW, SIZE, UNSAID, Bound, Gaussian, Pinhole, about, spreads
from .teeth import Sight, sight

START = (8.0, 1.0, 0.05, (3.0, 1.0, 1.0))
UNSEEN_MOVE = (3.0, 4.0, 0.02, (3.0, 0.3, 0.5))
"""How far a first guess may be out, and how far a head and jaw may move in a frame, as `spreads`."""
RECALL_EVERY, DRIFT = 4, (3.0, 3.0, 0.02, 0.0)
"""Frames without teeth between two looks at a remembered face, and the drift that such a look may undo."""
SURE = 0.6
"""The confidence at which a face is remembered."""
BLIND_FRAMES = 16
"""After this many with neither teeth nor face, the person is lost."""
CUT, SURE_CUT = 0.75, 0.5
"""A frame less like the one before than this starts another shot: if flow fails on it, and even if it does not."""
THUMBNAIL = (24, 24)


@dataclass(frozen=True, eq=False)
class Known:
    """All that is given. By frame: the artist's `pins`, and their own track of the `head`, as `camera_from_head`.

    Where that has frames, it stands in for the face.
    """

    camera: Pinhole
    shape: Shape
    head: Mapping[int, Array]
    pins: Mapping[int, Pins]


@dataclass(frozen=True, eq=False)
class Step:
    """What was measured on a `frame`: its `place`, and the face's `link` to a frame nearby and `recall` of an old one.

    The `move` from the frame `before` is the artist's, or a mere guess where no link spans it. The `bound` keeps lower
    teeth that do not show behind their lip. `state` is the filter's answer. A run starts with a step that has itself
    `before` it. Without teeth, the `confidence` is 0.
    """

    frame: int
    before: int
    state: Array
    move: Gaussian
    place: Gaussian
    confidence: float
    link: Link | None = None
    recall: Link | None = None
    bound: Bound | None = None


def resting_jaw(state: Array) -> Gaussian:
    """A jaw is seldom far forward or to one side, which a picture from the front hardly shows."""
    return about(np.r_[state[HEAD], 0, 0, 0], spreads(state, np.inf, np.inf, np.inf, (np.inf, 1.5, 2.5)))


def follow(frames: Iterator[Frame], start: Array, known: Known, memory: Memory) -> Iterator[Step]:
    """A step for each frame, from the first, whose state is about `start`, until the person is lost."""
    camera, head = known.camera, known.head
    if (first := next(frames, None)) is None:
        return
    before, pixels = first
    seen = _seen(known, before, pixels, about(start, spreads(start, *START)))
    belief, grey = _limited(seen.belief), cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    flow, blind = Flow(camera, before, grey, belief.mean), list[Step]()
    memory.add(before, grey, belief.mean)
    yield Step(before, before, belief.mean, UNSAID, seen.said, seen.confidence, bound=seen.bound)
    link: Link | None = None
    for frame, pixels in frames:
        last_grey, grey, was_linked = grey, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), bool(link)
        move, link = flow.move(grey) or (None, None)
        by_artist, given = frame in head and before in head, about(np.zeros(SIZE), spreads(belief.mean, *UNSEEN_MOVE))
        if by_artist:
            given = _artists_move(camera, belief.mean, head[frame] @ np.linalg.inv(head[before]), move)
            move, link = given, None
        elif _likeness(last_grey, grey) < (SURE_CUT if move else CUT):
            return
        belief += move or given
        due = not move or (not (seen.confidence or by_artist) and (flow.stale or not frame % RECALL_EVERY))
        if recalled := memory.recall(grey, belief.mean, flow.lost) if due else None:
            belief, flow.familiar = belief.blurred(spreads(belief.mean, *DRIFT)) * recalled.place, recalled.familiar
        seen = _seen(known, frame, pixels, belief)
        belief, placed = _limited(seen.belief), bool(seen.confidence or recalled or frame in known.pins)
        flow.settle(frame, grey, belief.mean, placed)
        if seen.confidence > SURE:
            memory.add(frame, grey, belief.mean)
        recall = recalled.link if recalled else None
        given = UNSAID if link and (was_linked or link.reference == before) else given
        blind.append(Step(frame, before, belief.mean, given, seen.said, seen.confidence, link, recall, seen.bound))
        # Blind steps count only if the person is found again after them.
        if placed or move:
            yield from blind
            blind.clear()
        elif len(blind) > BLIND_FRAMES:
            return
        before = frame


def _seen(known: Known, frame: int, pixels: Array, expected: Gaussian) -> Sight:
    """On a frame with pins, the teeth are sought where those put them."""
    if pins := known.pins.get(frame):
        expected = on_pins(pins, known.camera, known.shape, expected.blurred(spreads(expected.mean, *UNSEEN_MOVE)))
        if pins.alone:
            return Sight(UNSAID, expected, 0.0)
    return sight(pixels, known.camera, known.shape, expected)


def _limited(belief: Gaussian) -> Gaussian:
    belief *= resting_jaw(belief.mean)
    belief.mean[JAW] = np.clip(belief.mean[JAW], *MOVEMENT_LIMITS)
    return belief


def _artists_move(camera: Pinhole, state: Array, motion: Array, by_flow: Gaussian | None) -> Gaussian:
    """The head moves by `motion`, in the camera's frame, and the jaw still by the chin."""
    change = camera.state(motion @ camera.pose(state).camera_from_rows[0], state[JAW]) - state
    change[2] = (change[2] + np.pi) % (2 * np.pi) - np.pi
    deviations = spreads(state, 0.02, 0.02, 2e-4, UNSEEN_MOVE[-1])
    if by_flow:
        change[JAW], deviations[JAW] = by_flow.mean[JAW], np.sqrt(np.linalg.inv(by_flow.precision).diagonal()[JAW])
    return about(change, deviations)


def _likeness(before: Array, after: Array) -> float:
    small = (cv2.resize(grey[::8, ::8], THUMBNAIL, interpolation=cv2.INTER_AREA) for grey in (before, after))
    return float(cv2.matchTemplate(*small, cv2.TM_CCOEFF_NORMED)[0, 0])
