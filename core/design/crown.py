"""A new tooth's parameters: the prior's, and one more for its width, since real gaps narrow and widen."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array, smoothstep
from ..geometry.transforms import rotation
from ..model import template
from ..model.prior import INDEX, PER_TOOTH, ROTATION, SHIFT, Prior
from .measures import BITING, CROWN, MESIAL, OUTWARD, ZENITH

STRETCH, PER_CROWN = PER_TOOTH, PER_TOOTH + 1
"""The stretch is the log of a tooth's width over the width that the other parameters give it."""
EDGE_VERTICES = 25


@dataclass(frozen=True, eq=False)
class Crown:
    """`detail` (v, 3) is relief that the prior cannot express, before the tooth is turned."""

    prior: Prior
    fdi: int
    parameters: Array
    detail: Array | float = 0.0

    @cached_property
    def axes(self) -> Array:
        return self.prior.axes[INDEX[self.fdi]] @ rotation(self.parameters[ROTATION]).T

    @cached_property
    def centre(self) -> Array:
        return self.prior.centres[INDEX[self.fdi]] + self.parameters[SHIFT]

    @cached_property
    def vertices(self) -> Array:
        relief = np.broadcast_to(self.detail, (template.VERTEX_COUNT, 3)) @ rotation(self.parameters[ROTATION]).T
        plain = self.prior.tooth(self.fdi, self.parameters[:PER_TOOTH]) + relief
        return plain + np.expm1(self.parameters[STRETCH]) * self._sideways(plain)

    @cached_property
    def edge(self) -> Array:
        """The vertices of the biting edge, or of the outer cusps."""
        mean = self.prior.means[INDEX[self.fdi], CROWN] @ self.prior.axes[INDEX[self.fdi]].T
        return CROWN[np.argsort(-mean[:, BITING] - 0.3 * mean[:, OUTWARD])[:EDGE_VERTICES]]

    def jacobian(self, vertices: Array, directions: Array) -> Array:
        """Return how far vertices move along `directions` (n, 3) or (3,) per parameter, (n, PER_CROWN)."""
        directions = np.broadcast_to(directions, (len(vertices), 3))
        own = self.prior.jacobian(self.fdi, self.parameters[:PER_TOOTH], vertices, directions)
        return np.c_[own, (self._sideways(self.vertices[vertices]) * directions).sum(axis=1)]

    def stepped(self, step: Array) -> "Crown":
        return replace(self, parameters=self.parameters + step)

    def width_mm(self, vertices: Array) -> float:
        return float(np.ptp(vertices[CROWN] @ self.axes[MESIAL]))

    def adjusted(self, width_mm: float, length_mm: float) -> Array:
        """Return the vertices, made this much wider and this much longer at the edge. The gum line keeps its height."""
        height = self.vertices @ self.axes[BITING]
        rise = (height - height[ZENITH].mean()) / (height[self.edge].mean() - height[ZENITH].mean())
        longer = length_mm * np.maximum(rise, 0) * smoothstep(rise, 0, 0.8)
        wider = width_mm / self.width_mm(self.vertices) * self._sideways(self.vertices)
        return self.vertices + wider + longer[:, None] * self.axes[BITING]

    def _sideways(self, points: Array) -> Array:
        return np.outer((points - self.centre) @ self.axes[MESIAL], self.axes[MESIAL])
