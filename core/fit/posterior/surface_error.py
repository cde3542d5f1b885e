"""From a covariance of the teeth's parameters to errors on their surfaces, in mm.

Errors are along the normal, once each row has been turned, shifted and scaled onto the truth: photos give neither
its place nor its size, and a comparison with a scan sets both aside too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from ...geometry.arrays import Array, dot
from ...model import template
from ...model.numbers import ARCH, ROWS
from ...model.prior import INDEX, PER_TOOTH
from ..shape import Shape
from ..terms import tooth_columns

SAMPLES = np.flatnonzero(template.IS_CROWN)[::41]

WIDENING = 1.58
"""Real errors are this many times the posterior's. `benchmarks.restore --only intervals --tuning` measures both."""
UNMODELLED_MM = 0.135
"""The relief of a real crown that no outline shows and no mode holds."""


@dataclass(frozen=True, eq=False)
class RowSurface:
    """The Jacobians of each vertex's movement along its normal, for the teeth of one row.

    `by_tooth` is by the tooth's own parameters, and `by_row` by the shift, rotation and scale of the whole row.
    """

    teeth: list[int]
    by_tooth: Array
    by_row: Array

    @cached_property
    def columns(self) -> Array:
        return tooth_columns(*(INDEX[fdi] for fdi in self.teeth))

    @cached_property
    def alignment(self) -> Array:
        """The movement of the whole row that each parameter amounts to, as (7, columns)."""
        return np.linalg.pinv(self.by_row[:, SAMPLES].reshape(-1, 7)) @ block_diag(*self.by_tooth[:, SAMPLES])

    @cached_property
    def sampled(self) -> Array:
        """The errors that each parameter causes at the SAMPLES of every crown, as (samples, columns)."""
        return block_diag(*self.by_tooth[:, SAMPLES]) - self.by_row[:, SAMPLES].reshape(-1, 7) @ self.alignment

    def variances(self, covariance: Array) -> dict[int, Array]:
        """Return the variance at every vertex, given the covariance of all teeth's parameters."""
        own = covariance[np.ix_(self.columns, self.columns)]
        across, found = self.alignment @ own, {}
        of_row = across @ self.alignment.T
        for i, fdi in enumerate(self.teeth):
            part = slice(i * PER_TOOTH, (i + 1) * PER_TOOTH)
            joint = np.block([[own[part, part], across[:, part].T], [across[:, part], of_row]])
            jacobian = np.hstack([self.by_tooth[i], -self.by_row[i]])
            found[fdi] = dot(jacobian @ joint, jacobian)
        return found


def row_surfaces(shape: Shape) -> list[RowSurface]:
    rows, every = [], np.arange(template.VERTEX_COUNT)
    for teeth in filter(None, ([fdi for fdi in ARCH[row] if fdi in shape.present] for row in ROWS)):
        slots = [INDEX[fdi] for fdi in teeth]
        points, normals = shape.vertices[slots], shape.normals[slots]
        by_tooth = [
            shape.prior.jacobian(fdi, shape.coefficients[slot], every, own)
            for fdi, slot, own in zip(teeth, slots, normals, strict=True)
        ]
        by_row = np.dstack([normals, np.cross(points, normals), dot(points, normals)])
        rows.append(RowSurface(teeth, np.array(by_tooth), by_row))
    return rows


def expected_mm(variances: Array) -> Array:
    """Return the mean absolute error that goes with the posterior's variances."""
    return np.sqrt(2 / np.pi * (WIDENING**2 * variances + UNMODELLED_MM**2))
