"""One template on its way onto one scanned tooth, and the scan's terms for the solver."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import cKDTree

from ..fit.terms import Rows, cauchy, tooth_columns
from ..geometry.arrays import Array, dot, smoothstep, unit
from ..geometry.laplacian import averaging
from ..geometry.mesh import vertex_normals
from ..geometry.transforms import rotation
from ..model import template
from ..model.prior import INDEX, TURN, Prior
from ..model.template import GUM_LINE, GUM_RING, RINGS
from .locating import template_of

NEAR_CROWN = np.union1d(np.flatnonzero(template.IS_CROWN), RINGS[: GUM_RING + 4])
"""The vertices that a scan may show, even where a gum has receded."""
SCAN_MM = 0.15
"""The error of one mm² of scan against the prior's modes. It is far above a scanner's, as it errs in patches."""
GUM_LINE_MM = 0.5
"""The error of one mm of gum line."""
POINT_MM = 0.9
"""The error of a cusp or a landmark."""

_LAPLACIAN = sparse.eye_array(template.VERTEX_COUNT) - averaging(template.QUADS, template.VERTEX_COUNT)
BENDING = (
    1.0 * (_LAPLACIAN.T @ _LAPLACIAN) + 0.004 * _LAPLACIAN + sparse.diags_array(np.where(template.IS_CROWN, 5e-4, 5e-3))
)
"""The cost of a displacement along the normals, in mm² of scan. It carries on smoothly where no scan reaches."""


@dataclass(frozen=True, eq=False)
class Patch:
    """Points of a scan (n, 3), their normals, and the area in mm² that each stands for."""

    points: Array
    normals: Array
    areas: Array

    def __getitem__(self, some: Array | slice) -> "Patch":
        return Patch(self.points[some], self.normals[some], self.areas[some])

    def thinned(self, most: int) -> "Patch":
        if len(self.points) <= most:
            return self
        some = self[np.random.default_rng(0).permutation(len(self.points))[:most]]
        return replace(some, areas=some.areas * len(self.points) / most)


@dataclass(frozen=True, eq=False)
class Nearest:
    """Per point: the template's nearest `vertex`, how far `outside` it is, and the cosine between their normals."""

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
        """Per vertex, how far along the surface it is from the gum line. Below 0 on the crown."""
        steps = np.linalg.norm(np.diff(self.vertices[RINGS], axis=0, prepend=self.vertices[RINGS[:1]]), axis=2)
        down = np.cumsum(steps, axis=0)
        below = np.full(template.VERTEX_COUNT, -down[GUM_RING].mean())
        below[RINGS] = down - down[GUM_RING]
        return below

    def nearest(self, patch: Patch) -> Nearest:
        vertex = NEAR_CROWN[self._tree.query(patch.points)[1]]
        offset, normals = patch.points - self.vertices[vertex], self.normals[vertex]
        facing = dot(normals, patch.normals)
        # Between two points of one curved surface, the chord is square to the mean of their normals.
        direction = unit(normals + patch.normals * (facing[:, None] > 0.6))
        return Nearest(vertex, dot(offset, direction), facing, direction)

    def error_mm(self, patch: Patch) -> float:
        return float(np.average(np.abs(self.nearest(patch).outside_mm), weights=patch.areas))

    def stepped(self, step: Array) -> "Crown":
        own = self.own + step
        own[TURN] = cv2.Rodrigues(rotation(step[TURN]) @ rotation(self.own[TURN]))[0][:, 0]
        return replace(self, own=own)

    def _rows(self, vertex: Array, directions: Array, misses: Array, weights: Array) -> Rows:
        slopes = self.prior.slopes(template_of(self.fdi), self.own, vertex, directions)
        return Rows(tooth_columns(self.slot), weights[:, None] * slopes, -weights * misses)

    def surface_rows(self, patch: Patch, tolerance_mm: float, sure: bool) -> Rows:
        """The patch lies on the tooth. If it is not `sure` to be this tooth's, only what is on the crown counts."""
        near = self.nearest(patch)
        weights = np.sqrt(patch.areas) / SCAN_MM * cauchy(near.outside_mm, tolerance_mm)
        weights *= smoothstep(near.facing, -0.2, 0.5)
        if not sure:
            weights *= cauchy(near.outside_mm, tolerance_mm) * smoothstep(near.facing, 0.5, 0.85)
            weights *= smoothstep(self.below_gum_mm[near.vertex], 0, -1.5)
        return self._rows(near.vertex, near.direction, near.outside_mm, weights)

    def gum_line_rows(self, margin: Patch) -> Rows:
        """The gum line runs through these points, each of which stands for the root of its area in mm."""
        column = cKDTree(self.vertices[GUM_LINE]).query(margin.points)[1]
        down = unit(self.vertices[RINGS[GUM_RING + 1, column]] - self.vertices[RINGS[GUM_RING - 2, column]])
        misses = dot(margin.points - self.vertices[GUM_LINE[column]], down)
        return self._rows(GUM_LINE[column], down, misses, margin.areas**0.25 / GUM_LINE_MM * cauchy(misses, 1.0))

    def point_rows(self, vertices: Array, points: Array) -> Iterator[Rows]:
        """These vertices lie at these points."""
        offsets = points - self.vertices[vertices]
        weights = cauchy(np.linalg.norm(offsets, axis=1), 1.5 * POINT_MM) / POINT_MM
        for axis in np.eye(3):
            yield self._rows(vertices, np.tile(axis, (len(vertices), 1)), offsets @ axis, weights)

    def wrapped(self, patch: Patch, tolerances_mm: tuple[float, ...] = (0.6, 0.25)) -> "Crown":
        """Moved non-rigidly onto the patch, along its normals."""
        crown = self
        for tolerance_mm in tolerances_mm:
            near, count = crown.nearest(patch), template.VERTEX_COUNT
            weights = patch.areas * cauchy(near.outside_mm, tolerance_mm) ** 2 * smoothstep(near.facing, 0.1, 0.6)
            system = BENDING + sparse.diags_array(np.bincount(near.vertex, weights, count))
            out_mm = splu(system.tocsc(), "MMD_AT_PLUS_A").solve(
                np.bincount(near.vertex, weights * near.outside_mm, count)
            )
            crown = replace(crown, detail=crown.detail + out_mm[:, None] * self.normals)
        return crown
