"""Dense linear systems."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from .arrays import Array


def solved(matrix: Array, right: Array) -> Array:
    """`matrix` is symmetric and positive definite."""
    return cho_solve(cho_factor(matrix.T, check_finite=False), right, check_finite=False)


def inverse(matrix: Array) -> Array:
    """Of a symmetric, positive definite matrix, in a third of the time that solving for the identity takes."""
    lower = lapack.dpotri(np.linalg.cholesky(matrix), lower=True)[0]
    return lower + np.tril(lower, -1).T
