"""Which point of a surface each texel of its atlas stands for."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..geometry.arrays import Array
from ..geometry.surface import Surface, inverse_sides
from ..surface.texels import to_pixels

LARGEST = 2048
"""A quad spans several texels of a raster this large, so what is smooth on the mesh can be enlarged from it."""
FRACTION_BITS = 8


@dataclass(frozen=True, eq=False)
class Raster:
    """For each texel, top row first: its `triangle` of the `surface`, and the `weights` (3, n, n) of the corners.

    A texel that is not `inside` an island takes the nearest one's triangle, so that no filter finds a seam.
    """

    surface: Surface
    triangle: Array
    weights: Array
    inside: Array

    def of_corners(self, values: Array) -> Array:
        """Interpolate values per corner (m, 3, ...) into float32 pictures (..., n, n)."""
        columns = values.reshape(len(values), 3, -1).T.astype(np.float32)
        pictures = np.zeros((len(columns), *self.triangle.shape), np.float32)
        for picture, corners in zip(pictures, columns, strict=True):
            for corner, weight in zip(corners, self.weights, strict=True):
                cv2.accumulateProduct(corner.take(self.triangle), weight, picture)
        return pictures.reshape(*values.shape[2:], *self.triangle.shape)

    def of_vertices(self, values: Array) -> Array:
        return self.of_corners(values[self.surface.triangles])

    @cached_property
    def frames(self) -> Array:
        """The tangent, the bitangent and the normal (3, 3, n, n), as a shader has them: not made unit again."""
        tangents = self.of_corners(self.surface.tangents)
        normals = self.of_vertices(self.surface.normals)
        return np.array([tangents[:3], np.sign(tangents[3]) * cross(normals, tangents[:3]), normals])


def rasterise(surface: Surface, size: int) -> Raster:
    """Return the raster for maps of this size. It is no larger than LARGEST."""
    size = min(size, LARGEST)
    pixels, drawn = _pixels(surface.uv, size), triangles_at(surface.uv, size)
    inside = drawn >= 0
    outside = (~inside).view(np.uint8)
    nearest = cv2.distanceTransformWithLabels(outside, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    triangle = np.r_[0, drawn[inside]].take(nearest)

    steps = np.arange(size, dtype=np.float32)
    x, y = (
        along - pixels[:, 0, k].astype(np.float32).take(triangle) for k, along in enumerate((steps, steps[:, None]))
    )
    inverse = inverse_sides(pixels).T.astype(np.float32)
    second, third = (x * per_x.take(triangle) + y * per_y.take(triangle) for per_x, per_y in inverse)
    weights = np.maximum(np.array([1 - second - third, second, third]), 0)
    return Raster(surface, triangle, weights / weights.sum(axis=0), inside)


def triangles_at(uv: Array, size: int) -> Array:
    """Return for each texel the index of a triangle (m, 3, 2) that touches it, or -1."""
    drawn = np.full((size, size), -1, np.int32)
    for index, corners in enumerate(np.rint(_pixels(uv, size) * 2**FRACTION_BITS).astype(np.int32)):
        cv2.fillConvexPoly(drawn, corners, index, shift=FRACTION_BITS)
    return drawn


def _pixels(uv: Array, size: int) -> Array:
    """Return where triangles (m, 3, 2) lie in a map that repeats, whichever tile they are in."""
    return to_pixels(uv - np.floor(uv.mean(axis=1, keepdims=True)), size)


def inner(a: Array, b: Array) -> Array:
    """Return the dot products of vectors that lie along the first axis."""
    return np.einsum("k...,k...->...", a, b)


def cross(a: Array, b: Array) -> Array:
    """Return the cross products of vectors that lie along the first axis."""
    return np.array([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def resized(picture: Array, size: int) -> Array:
    how = cv2.INTER_AREA if size < len(picture) else cv2.INTER_LINEAR
    return picture if size == len(picture) else cv2.resize(picture, (size, size), interpolation=how)


def fractions(codes: Array) -> Array:
    """Return an 8-bit or 16-bit picture as floats from 0 to 1."""
    return codes * np.float32(1 / np.iinfo(codes.dtype).max)


def as_8_bits(values: Array) -> Array:
    """Return 16-bit codes, or floats from 0 to 1, as the nearest 8-bit codes."""
    return cv2.convertScaleAbs(values, alpha=1 / 257 if values.dtype == np.uint16 else 255)


def as_16_bits(values: Array) -> Array:
    """Return floats from 0 to 1 as the nearest 16-bit codes, clipping any beyond."""
    return cv2.multiply(values, (65535,) * 4, dtype=cv2.CV_16U)
