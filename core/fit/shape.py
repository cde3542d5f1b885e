"""The teeth as they stand at one step of the fit."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from ..geometry.arrays import Array, unit
from ..model import template
from ..model.numbers import TEETH
from ..model.prior import INDEX, ROTATION, Coefficients, Prior

SLOT = np.full(256, -1)
"""A tooth's slot is its index in TEETH. This gives it by FDI number, and -1 for any other label."""
SLOT[list(TEETH)] = np.arange(len(TEETH))
IS_LOWER = np.array(TEETH) > 30

_AROUND = sparse.csr_array(
    (np.ones(template.QUADS.size), (template.QUADS.ravel(), np.arange(len(template.QUADS)).repeat(4)))
)
"""Sums the quads around each vertex."""


@dataclass(frozen=True, eq=False)
class Shape:
    """All TEETH, of which the person has those `present`. `detail` (28, v, 3) is what the prior cannot express."""

    prior: Prior
    coefficients: Coefficients
    present: tuple[int, ...]
    detail: Array | float = 0.0

    @cached_property
    def vertices(self) -> Array:
        return np.array(list(self.prior.instance(self.coefficients).values())) + self.detail

    @cached_property
    def normals(self) -> Array:
        a, b, c, d = np.ascontiguousarray(self.vertices.T.swapaxes(0, 1), np.float32)[template.QUADS.T]
        faces = np.cross(c - a, d - b, axis=1)
        return unit((_AROUND @ faces.reshape(len(faces), -1)).reshape(-1, 3, len(TEETH)).transpose(2, 0, 1))

    def stepped(self, step: Array) -> "Shape":
        """Apply a flat step to the coefficients. Its rotations are composed with the present ones."""
        if not step.any():
            return self
        change = step.reshape(self.coefficients.shape)
        coefficients = self.coefficients + change
        rotations = Rotation.from_rotvec(change[:, ROTATION]) * Rotation.from_rotvec(self.coefficients[:, ROTATION])
        coefficients[:, ROTATION] = rotations.as_rotvec()
        return self.at(coefficients)

    def at(self, coefficients: Array) -> "Shape":
        """Return this with other coefficients, which may be flat."""
        return replace(self, coefficients=coefficients.reshape(self.coefficients.shape))

    def lacking(self, gone: Collection[int]) -> "Shape":
        return replace(self, present=tuple(fdi for fdi in self.present if fdi not in gone))

    def by_tooth(self, values: Array) -> dict[int, Array]:
        return {fdi: values[INDEX[fdi]] for fdi in self.present}
