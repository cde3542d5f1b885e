"""Homogeneous transforms, named `to_from_source` wherever they are held."""

import cv2
import numpy as np

from .arrays import Array


def rotation(vector: Array) -> Array:
    """The 3x3 matrix of a rotation vector in radians."""
    return cv2.Rodrigues(np.asarray(vector, float))[0]


def rigid(turn: Array, shift: Array, pivot: Array | float = 0.0) -> Array:
    """The 4x4 matrix that turns about `pivot` by a rotation vector, then shifts."""
    matrix = np.eye(4)
    matrix[:3, :3] = rotation(turn)
    matrix[:3, 3] = shift + pivot - matrix[:3, :3] @ np.broadcast_to(pivot, 3)
    return matrix


def apply(matrix: Array, points: Array) -> Array:
    """Points (..., d) through an affine matrix of d + 1 columns."""
    d = points.shape[-1]
    return points @ matrix[:d, :d].T + matrix[:d, d]


def skew(vectors: Array) -> Array:
    """The matrices (..., 3, 3) that take the cross product with these vectors from the left."""
    matrices = np.zeros((*vectors.shape, 3))
    matrices[..., [2, 0, 1], [1, 2, 0]] = vectors
    matrices[..., [1, 2, 0], [2, 0, 1]] = -vectors
    return matrices
