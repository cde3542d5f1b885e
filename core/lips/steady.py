"""Readings averaged along the picture's own motion, as far ahead as behind, so that they neither flicker nor lag."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import cv2
import numpy as np

from ..detect.box import size_of
from ..geometry.arrays import Array
from ..geometry.cameras import pixel_grid

Tag = TypeVar("Tag")

REACH = 3
"""Frames on each side."""
FADE = 0.85
"""What each counts for, to the one before it."""
CHANGE_LEVELS, CHANGE_GRAINS = 0.03, 2.5
"""A place counts as the same while it changes by less than this share of the face's level, or this many times the
change of most places."""
ROUND_TRIP_PX = 1.0
"""Flow that does not lead back to within this has matched a like colour, not the same place."""
HEAVIEST_GRAIN = 5.0
"""In 8-bit levels. If most places change by more, it is a cut or a flash."""


@dataclass(frozen=True, eq=False)
class Link:
    """Per pixel of one picture: the `place` that it has in another, and the `trust` that both show the same."""

    place: Array
    trust: Array

    def carry(self, values: Array) -> Array:
        moved = cv2.remap(values, self.place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return moved * self.trust[..., None]


Links = tuple[Link, Link]
"""From a frame to the one before it, and back."""


def steadied(readings: Iterable[tuple[Tag, Array, Array]]) -> Iterator[tuple[Tag, Array]]:
    """For each (tag, RGB pixels, values (h, w, c)), the tag and the steadied values."""
    recent: deque[tuple[Tag, Array, Links | None]] = deque(maxlen=2 * REACH + 1)
    before = None
    for tag, pixels, values in readings:
        links = None if before is None else _links(pixels, before)
        recent.append((tag, np.dstack([values, np.ones_like(values[..., 0])]), links))
        before = pixels
        if len(recent) > REACH:
            yield _mean(list(recent), len(recent) - 1 - REACH)
    for i in range(max(len(recent) - REACH, 0), len(recent)):
        yield _mean(list(recent), i)


def places_in(other: Array, grey: Array) -> Array:
    """Where each pixel of `grey` is in `other`, (h, w, 2)."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(int(grey.shape[1] > 200))
    flow.setVariationalRefinementIterations(2)
    return _grid(size_of(grey)) + flow.calc(grey, other, None)


def _mean(recent: Sequence[tuple[Tag, Array, Links | None]], i: int) -> tuple[Tag, Array]:
    """The last channel counts the weights."""
    tags, values, links = zip(*recent, strict=True)
    past = future = np.zeros_like(values[i])
    for j in range(max(i - REACH, 0), i):
        past = links[j + 1][0].carry(values[j] + past)
    for j in range(min(i + REACH, len(recent) - 1), i, -1):
        future = links[j][1].carry(values[j] + future)
    total = values[i] + past + future
    return tags[i], total[..., :-1] / total[..., -1:]


def _links(pixels: Array, other: Array) -> Links:
    grey, others = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (pixels, other))
    there, back = places_in(others, grey), places_in(grey, others)
    return _link(pixels, other, there, back), _link(other, pixels, back, there)


def _link(pixels: Array, other: Array, place: Array, back: Array) -> Link:
    returned = cv2.remap(back, place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    astray = cv2.magnitude(*cv2.split(returned - _grid(size_of(pixels)))) / ROUND_TRIP_PX
    change = cv2.absdiff(pixels, cv2.remap(other, place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    change = cv2.GaussianBlur(cv2.transform(change.astype(np.float32), np.full((1, 3), 1 / 3)), (0, 0), 1.2)
    grain = min(float(np.median(change[::4, ::4])), HEAVIEST_GRAIN)
    allowed = max(CHANGE_LEVELS * cv2.mean(pixels)[1], CHANGE_GRAINS * grain, 1)
    return Link(place, FADE * np.exp(-(np.square(np.square(change / allowed)) + np.square(astray)).clip(max=30)))


@cache
def _grid(size: tuple[int, int]) -> Array:
    return pixel_grid(*size).astype(np.float32)
