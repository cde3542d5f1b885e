"""Linear systems whose matrix is symmetric and positive definite (SPD)."""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.sparse.linalg import splu

from ..geometry.arrays import Array


def solve_spd(matrix: Array | sparse.sparray, right: Array) -> Array:
    """Solve `matrix @ x = right` for a dense or sparse matrix, or for a stack (k, n, n) with one vector (k, n) each."""
    if sparse.issparse(matrix):
        return splu(sparse.csc_array(matrix), "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(right)
    if matrix.ndim > 2:
        return np.linalg.solve(matrix, right[..., None])[..., 0]
    return cho_solve(cho_factor(matrix.T, check_finite=False), right, check_finite=False)


def invert_spd(matrix: Array) -> Array:
    """Invert a dense matrix, in a third of the time that solving for the identity takes."""
    lower = lapack.dpotri(np.linalg.cholesky(matrix), lower=True)[0]
    return lower + np.tril(lower, -1).T
