"""An artist's pins as the solver holds them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from ..geometry.arrays import Array, smoothstep
from ..model.corrections import Pin
from .pose import Pose
from .shape import IS_LOWER, SLOT, Shape

PIN_MM = 0.025
"""A pin among outlines is a correction, and must outweigh its tooth's outline in several photos."""
LONE_PIN_MM = 0.1
"""Pins that stand alone are measurements, and a hand errs by about this much."""
OVERRULED_MM = (2.0, 7.0)
"""A pin overrules the outlines of its row: wholly within the first distance, and not past the second."""
LEAST_TRUST = 1e-3


@dataclass(frozen=True, eq=False)
class Pins:
    """Per pin of one view: its tooth's `slot`, its `vertex`, and where the ideal camera should show it.

    Pins that are `alone` are all that is known of their photo. `doubts` are (slot, vertex, trust): points near which
    this view's outlines keep only so much of their weight, because of a pin in this view or another.
    """

    slot: Array
    vertex: Array
    pixels: Array
    alone: bool = False
    doubts: tuple[tuple[int, int, float], ...] = ()

    @property
    def error_mm(self) -> float:
        return LONE_PIN_MM if self.alone else PIN_MM

    def in_camera(self, shape: Shape, pose: Pose) -> Array:
        return pose.to_camera(shape.vertices[self.slot, self.vertex], IS_LOWER[self.slot])

    def miss_mm(self, shape: Shape, pose: Pose) -> Array:
        """(n, 2): from each pin to where its point is."""
        return (pose.pixels(self.in_camera(shape, pose)) - self.pixels) / pose.px_per_mm

    def trust(self, shape: Shape, slot: Array, vertex: Array) -> Array:
        """What is left of the weight of an outline at these points of the teeth."""
        if self.alone or not self.doubts:
            return np.full(len(slot), LEAST_TRUST if self.alone else 1)
        slots, vertices, least = map(np.array, zip(*self.doubts, strict=True))
        apart_mm = cdist(shape.prior.means[slot, vertex], shape.prior.means[slots, vertices])
        apart_mm[IS_LOWER[slot, None] != IS_LOWER[slots]] = np.inf
        return (least + (1 - least) * smoothstep(apart_mm, *OVERRULED_MM)).min(axis=1)


def pins_of(pins: Sequence[Pin], ideal: Callable[[Array], Array], alone: bool = False) -> Pins:
    """`ideal` takes a photo's pixels (n, 2) to its ideal camera's."""
    slot, vertex = np.array([(SLOT[pin.tooth], pin.vertex) for pin in pins], int).reshape(-1, 2).T
    return Pins(slot, vertex, ideal(np.array([pin.pixel for pin in pins]).reshape(-1, 2)), alone)


def doubting(views: Sequence[Pins], elsewhere: Sequence[Array]) -> list[Pins]:
    """Each view's own pins overrule its outlines. Other views' leave them the trust `elsewhere`, per view and pin."""
    return [
        replace(
            own,
            doubts=tuple(
                (slot, vertex, LEAST_TRUST if pins is own else max(trust, LEAST_TRUST))
                for pins, trusts in zip(views, elsewhere, strict=True)
                if not pins.alone
                for slot, vertex, trust in zip(pins.slot, pins.vertex, trusts, strict=True)
            ),
        )
        for own in views
    ]
