"""From a covariance of the teeth's parameters to errors on their surfaces, in mm.

Errors are along the normal, once each row has been turned, shifted and scaled onto the truth: photos give neither
its place nor its size, and a comparison with a scan sets both aside too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from ..geometry.arrays import Array, dot
from ..model import template
from ..model.numbers import ARCH, ROWS
from ..model.prior import INDEX, PER_TOOTH
from .shape import Shape
from .terms import tooth_columns

SAMPLES = np.flatnonzero(template.IS_CROWN)[::41]

WIDENING = 1.58
"""Real errors against the posterior's. `python -m benchmarks.restore OUT --only intervals --tuning` measures both."""
UNMODELLED_MM = 0.135
"""The relief of a real crown that no outline shows and no mode holds."""


@dataclass(frozen=True, eq=False)
class RowSurface:
    """Per tooth and vertex, its movement along the normal: `by_tooth` per parameter of its own, and `by_row` per
    turn, shift and growth of its row."""

    teeth: list[int]
    by_tooth: Array
    by_row: Array

    @cached_property
    def columns(self) -> Array:
        return np.concatenate([tooth_columns(INDEX[fdi]) for fdi in self.teeth])

    @cached_property
    def alignment(self) -> Array:
        """(7, columns): the movement of the whole row that each parameter amounts to."""
        return np.linalg.pinv(self.by_row[:, SAMPLES].reshape(-1, 7)) @ block_diag(*self.by_tooth[:, SAMPLES])

    @cached_property
    def sampled(self) -> Array:
        """(samples, columns): the errors that each parameter causes at SAMPLES of every crown."""
        return block_diag(*self.by_tooth[:, SAMPLES]) - self.by_row[:, SAMPLES].reshape(-1, 7) @ self.alignment

    def variances(self, covariance: Array) -> dict[int, Array]:
        """At every vertex, given the covariance of all teeth's parameters."""
        own = covariance[np.ix_(self.columns, self.columns)]
        across, found = self.alignment @ own, {}
        of_row = across @ self.alignment.T
        for i, fdi in enumerate(self.teeth):
            part = slice(i * PER_TOOTH, (i + 1) * PER_TOOTH)
            joint = np.block([[own[part, part], across[:, part].T], [across[:, part], of_row]])
            slopes = np.hstack([self.by_tooth[i], -self.by_row[i]])
            found[fdi] = dot(slopes @ joint, slopes)
        return found


def row_surfaces(shape: Shape) -> list[RowSurface]:
    rows, every = [], np.arange(template.VERTEX_COUNT)
    for teeth in filter(None, ([fdi for fdi in ARCH[row] if fdi in shape.present] for row in ROWS)):
        slots = [INDEX[fdi] for fdi in teeth]
        points, normals = shape.vertices[slots], shape.normals[slots]
        by_tooth = [
            shape.prior.slopes(fdi, shape.coefficients[slot], every, own)
            for fdi, slot, own in zip(teeth, slots, normals, strict=True)
        ]
        by_row = np.dstack([normals, np.cross(points, normals), dot(points, normals)])
        rows.append(RowSurface(teeth, np.array(by_tooth), by_row))
    return rows


def expected_mm(variances: Array) -> Array:
    """The mean absolute error that goes with the posterior's variances."""
    return np.sqrt(2 / np.pi * (WIDENING**2 * variances + UNMODELLED_MM**2))
