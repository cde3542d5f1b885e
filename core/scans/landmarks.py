"""Landmark discovery (Creusot et al. 2012): finding places on registered shapes that local shape identifies.

Every vertex is tried as a landmark, with a Gaussian for each descriptor, combined by linear discriminant analysis. A
vertex is kept if it is salient (unlike its surroundings) and not ubiquitous (unlike most of the rest).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, dot, unit
from ..geometry.mesh import triangulate
from ..model import template
from ..model.numbers import left_of, partner
from ..model.prior import MIRROR
from ..storage.archives import read_asset
from .surface import Patch, Surface, patch_of

DESCRIPTORS = (
    "first curvature",
    "second curvature",
    "Gaussian curvature",
    "mean curvature",
    "shape index",
    "curvedness",
    "local volume",
    "distance to the local plane",
)
RADIUS_SHARE = 0.36
"""A descriptor's radius, over the shape's root-mean-square one. About 1.5 mm on a crown."""
NEAR = 0.4
RING = 1.0, 2.5
"""A landmark should respond within NEAR, and not in this ring round it. Both are in descriptor radii."""
MAX_SHAPES = 48
MAX_VERTICES = 160
"""A candidate is tested on at most this many shapes and vertices."""
MAX_LANDMARKS = 6
MIN_SALIENCY = 0.5
SEEN_TRIANGLES = triangulate(
    template.CROWN_QUADS[~np.isin(template.CROWN_QUADS, template.RINGS[template.GUM_RING - 1 :]).any(axis=1)]
)
"""The part of a template that is searched. Nearer the gum line, a scan's descriptors would take in gum."""


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Detectors for these `vertices` (k,). Each has a Gaussian and a weight for each descriptor (k, 8)."""

    vertices: Array
    radius: float
    means: Array
    spreads: Array
    weights: Array

    def responses(self, described: Array) -> Array:
        """Return each detector's response (n, k), from 0 to 1, to descriptors (n, 8)."""
        return dot(_likeness(described[:, None], self.means, self.spreads), self.weights)


@dataclass(frozen=True, eq=False)
class Discovery:
    """The `mean` shape with its two maps, each from 0 to 1, and the landmarks, best first."""

    mean: Surface
    saliency: Array
    ubiquity: Array
    landmarks: Landmarks


def describe(patch: Patch, radius: float) -> Array:
    """Return DESCRIPTORS (n, 8) at each point, in units of the radius. As moments, they do not depend on meshing."""
    points = (patch.points - patch.points.mean(axis=0)) / radius
    normals = patch.normals
    count = len(points)
    tree = cKDTree(points)
    pairs = tree.sparse_distance_matrix(tree, 1.0, output_type="ndarray")
    weights = (patch.areas[pairs["j"]] + 1e-12) * (1.001 - pairs["v"] ** 2)
    weights /= np.bincount(pairs["i"], weights)[pairs["i"]]
    mean = sparse.coo_array((weights, (pairs["i"], pairs["j"])), shape=(count, count)).tocsr()
    middle, leaning = mean @ points, mean @ normals
    spread, turning = (
        (mean @ (values[:, :, None] * points[:, None]).reshape(count, 9)).reshape(count, 3, 3)
        - own[..., None] * middle[:, None]
        for values, own in ((points, middle), (normals, leaning))
    )
    up = unit(leaning + 1e-6 * normals + 1e-9)
    first = unit(np.cross(up, np.eye(3)[np.abs(up).argmin(axis=1)]))
    plane = np.stack([first, np.cross(up, first)], axis=1)
    flat_spread, flat_turning = (plane @ moments @ plane.swapaxes(1, 2) for moments in (spread, turning))
    operator = flat_turning @ np.linalg.inv(flat_spread + 0.01 * np.eye(2))
    low, high = np.linalg.eigvalsh(operator + operator.swapaxes(1, 2)).T / 2
    volume = -(np.einsum("nii->n", turning) + dot(leaning, middle - points)) / 3
    index = np.arctan2(high + low, high - low) * 2 / np.pi
    return np.c_[
        high, low, high * low, (high + low) / 2, index, np.hypot(high, low) / 2**0.5, volume, dot(up, points - middle)
    ]


def discover(shapes: Array, triangles: Array) -> Discovery:
    """Discover landmarks on shapes (n, v, 3) in any pose whose vertices correspond. Unused vertices are left out."""
    used = np.unique(triangles)
    mean = Surface(_mean_shape(shapes, used), triangles)
    radius = RADIUS_SHARE * float(np.sqrt(mean.vertices[used].var(axis=0).sum()))
    surfaces = (Surface(shape, triangles) for shape in shapes)
    described = np.array([describe(patch_of(surface, used), radius) for surface in surfaces], np.float32)
    means, spreads = described.mean(axis=0), described.std(axis=0) + 0.05 * described.std(axis=(0, 1)) + 1e-6

    rng = np.random.default_rng(0)
    points = mean.vertices[used]
    tested = described[rng.permutation(len(shapes))[:MAX_SHAPES]].swapaxes(0, 1)
    anywhere = tested[rng.choice(len(used), MAX_VERTICES, p=mean.areas[used] / mean.areas.sum())]
    weights = np.zeros_like(means)
    saliency, ubiquity = np.zeros((2, len(mean.vertices)))
    for i, vertex in enumerate(used):
        away = np.linalg.norm(points - points[i], axis=1) / radius
        ring = np.flatnonzero((away > RING[0]) & (away < RING[1]))
        near, far, others = (
            _likeness(values.reshape(-1, len(DESCRIPTORS)), means[i], spreads[i])
            for values in (tested[away < NEAR], tested[rng.permutation(ring)[: MAX_VERTICES // 3]], anywhere)
        )
        if len(far):
            weights[i] = _discriminant(near, far)
            # Saliency is the share of the surroundings that responds less than the landmark's weakest tenth.
            saliency[vertex] = np.mean(far @ weights[i] < np.percentile(near @ weights[i], 10))
        ubiquity[vertex] = np.mean(others @ weights[i]) if len(far) else 1

    rare = ubiquity[used] <= np.median(ubiquity[used])
    merit = np.where(rare & (saliency[used] > MIN_SALIENCY), saliency[used] - ubiquity[used] + 1, 0)
    kept: list[np.intp] = []
    while merit.any() and len(kept) < MAX_LANDMARKS:
        kept.append(merit.argmax())
        merit[np.linalg.norm(points - points[kept[-1]], axis=1) < 2 * radius] = 0
    return Discovery(mean, saliency, ubiquity, Landmarks(used[kept], radius, means[kept], spreads[kept], weights[kept]))


def _likeness(described: Array, means: Array, spreads: Array) -> Array:
    return np.exp(-0.5 * ((described - means) / spreads) ** 2)


def _discriminant(near: Array, far: Array) -> Array:
    """Return Fisher's direction with positive weights that sum to one, so that a response is between 0 and 1."""
    scatter = np.cov(near.T) + np.cov(far.T) + 0.01 * np.eye(near.shape[1])
    weights = np.maximum(np.linalg.solve(scatter, near.mean(axis=0) - far.mean(axis=0)), 1e-6)
    return weights / weights.sum()


def _mean_shape(shapes: Array, used: Array) -> Array:
    centred = shapes - shapes[:, used].mean(axis=1, keepdims=True)
    left, _, right = np.linalg.svd(centred[:, used].swapaxes(1, 2) @ centred[0, used])
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    return (centred @ left @ right).mean(axis=0) + shapes[0, used].mean(axis=0)


def mirror_image(vertices: Array) -> Array:
    """Return a tooth as its partner on the other side, in the template's order of vertices."""
    return vertices[template.MIRRORED] * MIRROR


def discover_on_teeth(mouths: Sequence[Mapping[int, Array]], left: int) -> Discovery:
    """Discover landmarks on one left tooth. Both sides are pooled, so that partners get the same landmarks."""
    shapes = [teeth[left] for teeth in mouths if left in teeth]
    shapes += [mirror_image(teeth[partner(left)]) for teeth in mouths if partner(left) in teeth]
    return discover(np.array(shapes), SEEN_TRIANGLES)


@cache
def shipped_landmarks(fdi: int) -> Landmarks:
    """Return the landmarks that were discovered on the prior's own teeth, as vertices of the template."""
    left = left_of(fdi)
    with read_asset("landmarks") as stored:
        vertices, radius, *rest = (stored[f"{left}.{name}"] for name in Landmarks.__annotations__)
    return Landmarks(vertices if left == fdi else template.MIRRORED[vertices], float(radius), *rest)
