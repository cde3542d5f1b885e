"""Averaging values along optical flow, as far ahead as behind, so that they neither flicker nor lag."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Generic, TypeVar

import cv2
import numpy as np

from ..detect.box import size_of
from ..geometry.arrays import Array
from ..geometry.cameras import pixel_grid
from ..solve.smoothing import windows

Tag = TypeVar("Tag")

REACH = 3
"""This many frames on each side are averaged."""
FADE = 0.85
"""Each frame has this share of the weight of the next nearer one."""
CHANGE_LEVELS, CHANGE_GRAINS = 0.03, 2.5
"""A pixel is unchanged within this share of the face's brightness, or this many times the median change."""
ROUND_TRIP_PX = 1.0
"""Flow that does not lead back to within this has matched a similar colour, and not the same place."""
HEAVIEST_GRAIN = 5.0
"""If most pixels change by more 8-bit levels than this, there was a cut or a flash."""


@dataclass(frozen=True, eq=False)
class Warp:
    """Per pixel of one picture: the `place` that it has in another, and the `trust` that both show the same."""

    place: Array
    trust: Array

    def carry(self, values: Array) -> Array:
        moved = cv2.remap(values, self.place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return moved * self.trust[..., None]


@dataclass(frozen=True, eq=False)
class Reading(Generic[Tag]):
    """A frame's `values`, with a last channel that counts weights, and the warps to the frame before it and back."""

    tag: Tag
    values: Array
    warps: tuple[Warp, ...]


def steadied(readings: Iterable[tuple[Tag, Array, Array]]) -> Iterator[tuple[Tag, Array]]:
    """For each (tag, RGB pixels, values (h, w, c)), yield the tag and the smoothed values."""
    for window in windows(_with_warps(readings), REACH):
        own = window[REACH]
        assert own
        past = future = np.zeros_like(own.values)
        for earlier, later in pairwise(filter(None, window[: REACH + 1])):
            past = later.warps[0].carry(earlier.values + past)
        for later in filter(None, window[:REACH:-1]):
            future = later.warps[1].carry(later.values + future)
        total = own.values + past + future
        yield own.tag, total[..., :-1] / total[..., -1:]


def places_in(other: Array, grey: Array) -> Array:
    """Return where (h, w, 2) each pixel of `grey` is in `other`."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(int(grey.shape[1] > 200))
    flow.setVariationalRefinementIterations(2)
    return _grid(size_of(grey)) + flow.calc(grey, other, None)


def _with_warps(readings: Iterable[tuple[Tag, Array, Array]]) -> Iterator[Reading[Tag]]:
    before = None
    for tag, pixels, values in readings:
        warps = () if before is None else _warps(pixels, before)
        yield Reading(tag, np.dstack([values, np.ones_like(values[..., 0])]), warps)
        before = pixels


def _warps(pixels: Array, other: Array) -> tuple[Warp, Warp]:
    grey, others = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (pixels, other))
    there, back = places_in(others, grey), places_in(grey, others)
    return _warp(pixels, other, there, back), _warp(other, pixels, back, there)


def _warp(pixels: Array, other: Array, place: Array, back: Array) -> Warp:
    returned = cv2.remap(back, place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    astray = cv2.magnitude(*cv2.split(returned - _grid(size_of(pixels)))) / ROUND_TRIP_PX
    change = cv2.absdiff(pixels, cv2.remap(other, place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    change = cv2.GaussianBlur(cv2.transform(change.astype(np.float32), np.full((1, 3), 1 / 3)), (0, 0), 1.2)
    grain = min(float(np.median(change[::4, ::4])), HEAVIEST_GRAIN)
    allowed = max(CHANGE_LEVELS * cv2.mean(pixels)[1], CHANGE_GRAINS * grain, 1)
    return Warp(place, FADE * np.exp(-(np.square(np.square(change / allowed)) + np.square(astray)).clip(max=30)))


@cache
def _grid(size: tuple[int, int]) -> Array:
    return pixel_grid(*size).astype(np.float32)
