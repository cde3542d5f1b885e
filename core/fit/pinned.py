"""An artist's pins as the solver holds them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
OVERRULED_MM, LEAST_TRUST = (2.0, 7.0), 0.03
"""A pin says that its photo's outline is wrong there: wholly within the first distance, and not past the second."""
NO_TRUST = 1e-3


@dataclass(frozen=True, eq=False)
class Pins:
    """Per pin: its tooth's `slot`, its `vertex`, and where the ideal camera should show it.

    Pins that are `alone` are all that is known of their photo.
    """

    slot: Array
    vertex: Array
    pixels: Array
    alone: bool = False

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
        if self.alone:
            return np.full(len(slot), NO_TRUST)
        means = shape.prior.means
        apart_mm = cdist(means[slot, vertex], means[self.slot, self.vertex])
        apart_mm[IS_LOWER[slot, None] != IS_LOWER[self.slot]] = np.inf
        return LEAST_TRUST + (1 - LEAST_TRUST) * smoothstep(apart_mm.min(axis=1), *OVERRULED_MM)


def pins_of(pins: Sequence[Pin], ideal: Callable[[Array], Array], alone: bool = False) -> Pins:
    """`ideal` takes a photo's pixels (n, 2) to its ideal camera's."""
    slot, vertex = SLOT[[pin.tooth for pin in pins]], np.array([pin.vertex for pin in pins])
    return Pins(slot, vertex, ideal(np.array([pin.pixel for pin in pins])), alone)
