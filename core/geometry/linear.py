"""Dense linear systems."""

from scipy.linalg import cho_factor, cho_solve

from .arrays import Array


def solved(matrix: Array, right: Array) -> Array:
    """`matrix` is symmetric and positive definite."""
    return cho_solve(cho_factor(matrix.T, check_finite=False), right, check_finite=False)
