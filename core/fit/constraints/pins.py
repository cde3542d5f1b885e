"""An artist's pins as the solver holds them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from ...geometry.arrays import Array, smoothstep
from ...model.corrections import Pin
from ..pose import Pose
from ..shape import IS_LOWER, SLOT, Shape


@dataclass(frozen=True)
class PinSettings:
    error_mm: float = 0.025  # A pin among outlines is a correction, and must outweigh them in several photos.
    lone_error_mm: float = 0.1  # Pins that stand alone are measurements, and a hand errs by about this much.
    overruled_mm: tuple[float, float] = (2.0, 7.0)  # A pin overrules its row's outlines, fading over these distances.
    least_weight: float = 1e-3  # What an overruled outline keeps.


SETTINGS = PinSettings()


@dataclass(frozen=True, eq=False)
class Pins:
    """For each pin of one view: its tooth's `slot`, its `vertex`, and where the ideal camera should show it.

    Pins that are `alone` are all that is known of their photo. `overruled` lists (slot, vertex, weight): points near
    which this view's outlines keep only that weight, because of a pin in this view or another.
    """

    slot: Array
    vertex: Array
    pixels: Array
    alone: bool = False
    overruled: tuple[tuple[int, int, float], ...] = ()

    @property
    def error_mm(self) -> float:
        return SETTINGS.lone_error_mm if self.alone else SETTINGS.error_mm

    def in_camera(self, shape: Shape, pose: Pose) -> Array:
        return pose.to_camera(shape.vertices[self.slot, self.vertex], IS_LOWER[self.slot])

    def miss_mm(self, shape: Shape, pose: Pose) -> Array:
        """Return the offset (n, 2) in the picture from each pin to its point."""
        return (pose.pixels(self.in_camera(shape, pose)) - self.pixels) / pose.px_per_mm

    def outline_weights(self, shape: Shape, slot: Array, vertex: Array) -> Array:
        """Return the share of its weight that an outline keeps at these points of the teeth."""
        if self.alone or not self.overruled:
            return np.full(len(slot), SETTINGS.least_weight if self.alone else 1)
        slots, vertices, least = map(np.array, zip(*self.overruled, strict=True))
        apart_mm = cdist(shape.prior.means[slot, vertex], shape.prior.means[slots, vertices])
        apart_mm[IS_LOWER[slot, None] != IS_LOWER[slots]] = np.inf
        return (least + (1 - least) * smoothstep(apart_mm, *SETTINGS.overruled_mm)).min(axis=1)


def pins_of(pins: Sequence[Pin], ideal: Callable[[Array], Array], alone: bool = False) -> Pins:
    """Convert the artist's pins. `ideal` takes a photo's pixels (n, 2) to its ideal camera's."""
    slot, vertex = np.array([(SLOT[pin.tooth], pin.vertex) for pin in pins], int).reshape(-1, 2).T
    return Pins(slot, vertex, ideal(np.array([pin.pixel for pin in pins]).reshape(-1, 2)), alone)


def overruling(views: Sequence[Pins], elsewhere: Sequence[Array]) -> list[Pins]:
    """Let each pin overrule its own view's outlines, and leave other views' the weight `elsewhere[view][pin]`."""

    def overruled(own: Pins) -> tuple[tuple[int, int, float], ...]:
        return tuple(
            (slot, vertex, max(0 if pins is own else weight, SETTINGS.least_weight))
            for pins, weights in zip(views, elsewhere, strict=True)
            if not pins.alone
            for slot, vertex, weight in zip(pins.slot, pins.vertex, weights, strict=True)
        )

    return [replace(own, overruled=overruled(own)) for own in views]
