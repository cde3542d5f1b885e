"""A template that is being fitted to one scanned tooth, and the residuals between the two."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ..fit.terms import tooth_columns
from ..geometry.arrays import Array, dot, smoothstep, unit
from ..geometry.laplacian import averaging
from ..geometry.mesh import vertex_normals
from ..geometry.transforms import rotation
from ..model import template
from ..model.numbers import template_of
from ..model.prior import INDEX, ROTATION, Prior
from ..model.template import GUM_LINE, GUM_RING, RINGS
from ..solve.gauss_newton import SolverOptions, gauss_newton
from ..solve.least_squares import NormalEquations, Residuals
from ..solve.robust import cauchy_weight
from .surface import Patch

NEAR_CROWN = np.union1d(np.flatnonzero(template.IS_CROWN), RINGS[: GUM_RING + 4])
"""The vertices that a scan may show, even where a gum has receded."""
SCAN_MM = 0.15
"""The error of one mm² of scan against the prior's modes. It is far above a scanner's, as misfits are correlated."""
GUM_LINE_MM = 0.5
"""The error of one mm of gum line."""
POINT_MM = 0.9
"""The error of a cusp or a landmark."""
WRAP_TOLERANCES_MM = 0.6, 0.25

_LAPLACIAN = sparse.eye_array(template.VERTEX_COUNT) - averaging(template.QUADS, template.VERTEX_COUNT)
BENDING = _LAPLACIAN.T @ _LAPLACIAN + 0.004 * _LAPLACIAN + sparse.diags_array(np.where(template.IS_CROWN, 5e-4, 5e-3))
"""The cost of a displacement along the normals, in mm² of scan. It keeps the surface smooth where no scan reaches."""


@dataclass(frozen=True, eq=False)
class Nearest:
    """Each point's nearest `vertex` on the template, and how far `outside_mm` that the point is along `direction`.

    `facing` is the cosine between their normals.
    """

    vertex: Array
    outside_mm: Array
    facing: Array
    direction: Array


@dataclass(frozen=True, eq=False)
class Crown:
    """The tooth `fdi`, with its `own` row of coefficients and the `detail` that those cannot express."""

    prior: Prior
    fdi: int
    own: Array
    detail: Array | float = 0.0

    @property
    def slot(self) -> int:
        return INDEX[template_of(self.fdi)]

    @cached_property
    def vertices(self) -> Array:
        return self.prior.tooth(template_of(self.fdi), self.own) + self.detail

    @cached_property
    def normals(self) -> Array:
        return vertex_normals(self.vertices, template.QUADS)

    @cached_property
    def middle(self) -> Array:
        return self.vertices[template.IS_CROWN].mean(axis=0)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.vertices[NEAR_CROWN], balanced_tree=False)

    @cached_property
    def below_gum_mm(self) -> Array:
        """Each vertex's distance along the surface from the gum line, which is negative on the crown."""
        steps = np.linalg.norm(np.diff(self.vertices[RINGS], axis=0, prepend=self.vertices[RINGS[:1]]), axis=2)
        down = np.cumsum(steps, axis=0)
        below = np.full(template.VERTEX_COUNT, -down[GUM_RING].mean())
        below[RINGS] = down - down[GUM_RING]
        return below

    def nearest(self, patch: Patch) -> Nearest:
        vertex = NEAR_CROWN[self._tree.query(patch.points)[1]]
        offset = patch.points - self.vertices[vertex]
        normals = self.normals[vertex]
        facing = dot(normals, patch.normals)
        # Between two points of one curved surface, the chord is square to the mean of their normals.
        direction = unit(np.where(facing[:, None] > 0.6, normals + patch.normals, normals))
        return Nearest(vertex, dot(offset, direction), facing, direction)

    def error_mm(self, patch: Patch) -> float:
        return float(np.average(np.abs(self.nearest(patch).outside_mm), weights=patch.areas))

    def stepped(self, step: Array) -> "Crown":
        own = self.own + step
        own[ROTATION] = cv2.Rodrigues(rotation(step[ROTATION]) @ rotation(self.own[ROTATION]))[0][:, 0]
        return replace(self, own=own)

    def _residuals(self, vertex: Array, directions: Array, misses: Array, weights: Array) -> Residuals:
        jacobian = self.prior.jacobian(template_of(self.fdi), self.own, vertex, directions)
        return Residuals(tooth_columns(self.slot), weights[:, None] * jacobian, -weights * misses)

    def surface_residuals(self, patch: Patch, tolerance_mm: float, sure: bool) -> Residuals:
        """Return residuals that put the patch on the tooth. If it is not `sure`, only its part on the crown counts."""
        near = self.nearest(patch)
        weights = np.sqrt(patch.areas) / SCAN_MM * cauchy_weight(near.outside_mm, tolerance_mm)
        weights *= smoothstep(near.facing, -0.2, 0.5)
        if not sure:
            weights *= cauchy_weight(near.outside_mm, tolerance_mm) * smoothstep(near.facing, 0.5, 0.85)
            weights *= smoothstep(self.below_gum_mm[near.vertex], 0, -1.5)
        return self._residuals(near.vertex, near.direction, near.outside_mm, weights)

    def gum_line_residuals(self, margin: Patch) -> Residuals:
        """Return residuals that run the gum line through the points of `margin`, whose areas are squared lengths."""
        column = cKDTree(self.vertices[GUM_LINE]).query(margin.points)[1]
        down = unit(self.vertices[RINGS[GUM_RING + 1, column]] - self.vertices[RINGS[GUM_RING - 2, column]])
        misses = dot(margin.points - self.vertices[GUM_LINE[column]], down)
        return self._residuals(
            GUM_LINE[column], down, misses, margin.areas**0.25 / GUM_LINE_MM * cauchy_weight(misses, 1.0)
        )

    def point_residuals(self, vertices: Array, points: Array) -> Iterator[Residuals]:
        """Yield residuals that put these vertices at these points."""
        offsets = points - self.vertices[vertices]
        weights = cauchy_weight(np.linalg.norm(offsets, axis=1), 1.5 * POINT_MM) / POINT_MM
        for axis in np.eye(3):
            yield self._residuals(vertices, np.tile(axis, (len(vertices), 1)), offsets @ axis, weights)

    def warp_onto(self, patch: Patch) -> "Crown":
        """Return the crown moved non-rigidly onto the patch, along its normals."""

        def linearise(crown: Crown, iteration: int) -> NormalEquations:
            near = crown.nearest(patch)
            weights = patch.areas * cauchy_weight(near.outside_mm, WRAP_TOLERANCES_MM[iteration]) ** 2
            weights *= smoothstep(near.facing, 0.1, 0.6)
            hessian = BENDING + sparse.diags_array(np.bincount(near.vertex, weights, template.VERTEX_COUNT))
            return NormalEquations(hessian, -np.bincount(near.vertex, weights * near.outside_mm, template.VERTEX_COUNT))

        def displace(crown: Crown, out_mm: Array) -> Crown:
            return replace(crown, detail=crown.detail + out_mm[:, None] * self.normals)

        return gauss_newton(self, linearise, SolverOptions(len(WRAP_TOLERANCES_MM)), displace)[0]
