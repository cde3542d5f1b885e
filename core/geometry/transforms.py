"""Homogeneous transforms, named `to_from_source` wherever they are held."""

import cv2
import numpy as np

from .arrays import Array


def rotation(vector: Array) -> Array:
    """Return the 3x3 matrix of a rotation vector in radians."""
    return cv2.Rodrigues(np.asarray(vector, float))[0]


def rigid(rotation_vector: Array, shift: Array, pivot: Array | float = 0.0) -> Array:
    """Return the 4x4 matrix that rotates about `pivot` by a rotation vector, and then shifts."""
    matrix = np.eye(4)
    matrix[:3, :3] = rotation(rotation_vector)
    matrix[:3, 3] = shift + pivot - matrix[:3, :3] @ np.broadcast_to(pivot, 3)
    return matrix


def with_scaled_shift(matrix: Array, factor: float) -> Array:
    """Return a 4x4 transform with its translation multiplied, as when the unit of length changes."""
    scaled = matrix.copy()
    scaled[:3, 3] *= factor
    return scaled


def apply(matrix: Array, points: Array) -> Array:
    """Transform points (..., d) by an affine matrix of d + 1 columns."""
    d = points.shape[-1]
    return points @ matrix[:d, :d].T + matrix[:d, d]


def skew(vectors: Array) -> Array:
    """Return the matrices (..., 3, 3) that take the cross product with these vectors from the left."""
    matrices = np.zeros((*vectors.shape, 3))
    matrices[..., [2, 0, 1], [1, 2, 0]] = vectors
    matrices[..., [1, 2, 0], [2, 0, 1]] = -vectors
    return matrices
