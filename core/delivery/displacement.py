"""Displacement whose slopes are the normal map's, by least squares.

Broad relief is solved on the mesh, so that it runs on across the atlas's seams. What is finer than the mesh is solved
in the atlas, as a screened Poisson equation, by the cosine transform.
"""

import cv2
import numpy as np
from scipy import fft, sparse
from scipy.sparse.linalg import splu

from ..geometry.arrays import Array
from ..geometry.surface import Surface, area_vectors, signed_areas, sum_by
from .raster import Raster, fractions, inner, resized

BROAD_MM = 4.0
"""Relief that is wider than about this returns to the mesh, which already has the broad shape."""
FINE = 0.012
"""In UV, the width beyond which the atlas leaves relief to the mesh: about that of three quads."""
ALIAS_BLUR = 0.003
"""In UV. The mesh is given slopes that are blurred by this, or it would take a fine ripple for a broad swell."""
LEAST_UPRIGHT = 0.25
"""It bounds the slope of a normal that lies on its side."""
SEAM_TEXELS = 5
"""Differences are not taken within a square of this side of an island's edge, on the raster."""


def displacement_mm(raster: Raster, normal_map: Array) -> Array:
    """Return heights along the normal (n, n), at the map's size, with 0 on the mesh."""
    size, grid = len(normal_map), len(raster.triangle)
    derivatives = raster.of_corners(raster.surface.uv_derivatives[:, None].repeat(3, axis=1))
    # Rows run down the picture, against v. Each entry is mm along a tangent for a step across the whole atlas.
    metric = [
        [sign * inner(step, way) for way in raster.frames[:2]] for step, sign in zip(derivatives, (1, -1), strict=True)
    ]
    coarse = cv2.GaussianBlur(resized(normal_map, grid), (0, 0), ALIAS_BLUR * grid)
    slopes = np.dstack([_slope(coarse, each)[raster.inside] for each in metric])[0] * [1, -1]
    heights = resized(raster.of_vertices(_on_mesh(raster.surface, raster.triangle[raster.inside], slopes)), size)

    interior = cv2.erode(raster.inside.view(np.uint8), np.ones((SEAM_TEXELS, SEAM_TEXELS), np.uint8))
    interior = cv2.resize(interior, (size, size), interpolation=cv2.INTER_NEAREST)
    sources = np.zeros((size, size), np.float32)
    for each, axis in zip(metric, (1, 0), strict=True):
        slope, known, sums = (np.moveaxis(a, axis, 0) for a in (_slope(normal_map, each), heights, sources))
        rise = slope[1:] + slope[:-1]
        rise *= 0.5 / size
        rise -= np.diff(known, axis=0)
        rise *= np.moveaxis(interior, axis, 0)[1:]
        sums[1:] += rise
        sums[:-1] -= rise
    spectrum = fft.dctn(sources, overwrite_x=True)
    stiffness = (2 - 2 * np.cos(np.pi * np.arange(size) / size) + 0.5 / (FINE * size) ** 2).astype(np.float32)
    spectrum /= stiffness + stiffness[:, None]
    heights += fft.idctn(spectrum, overwrite_x=True)
    return heights


def _slope(normal_map: Array, metric: list[Array]) -> Array:
    """Return the rise in mm, at each texel's slope, for a step across the whole atlas."""
    slope = np.zeros(normal_map.shape[:2], np.float32)
    for channel, length in enumerate(metric):
        cv2.accumulateProduct(0.5 - fractions(normal_map[..., channel]), resized(length, len(slope)), slope)
    slope /= np.maximum(fractions(normal_map[..., 2]) - 0.5, LEAST_UPRIGHT / 2)
    return slope


def _on_mesh(surface: Surface, triangle: Array, slopes: Array) -> Array:
    """Return the height of each vertex, from the `slopes` (k, 2) along u and v of texels on each `triangle`."""
    count = len(surface.triangles)
    texels = np.bincount(triangle, minlength=count)
    mean = sum_by(triangle, slopes, count) / np.maximum(texels, 1)[:, None]
    rises = np.einsum("mkd,md->mk", np.roll(surface.uv, -1, axis=1) - surface.uv, mean).ravel()
    ends = np.stack([surface.triangles, np.roll(surface.triangles, -1, axis=1)], axis=-1).ravel()
    layout = np.tile([-1.0, 1], len(rises)), ends, np.arange(0, len(ends) + 1, 2)
    differences = sparse.csr_array(layout, (len(rises), len(surface.vertices)))
    # A triangle that the atlas all but leaves out says little, and only carries its neighbours' heights on.
    trust = np.minimum(np.abs(signed_areas(surface.uv)) / np.median(np.abs(signed_areas(surface.uv))), 1) + 1e-3
    weighted = differences.T @ sparse.diags_array(trust.repeat(3) / 3)
    area = trust * np.linalg.norm(area_vectors(surface.corners), axis=1) / 3
    screening = np.bincount(surface.triangles.ravel(), area.repeat(3), len(surface.vertices)) / BROAD_MM**2 + 1e-9
    system = weighted @ differences + sparse.diags_array(screening)
    return splu(system.tocsc(), "MMD_AT_PLUS_A", options={"SymmetricMode": True}).solve(weighted @ rises)
