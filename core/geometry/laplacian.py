"""Graph Laplacians of quad meshes."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from .arrays import Array


def averaging(quads: Array, count: int) -> sparse.csr_array:
    """Return the (count, count) matrix that takes each vertex to the mean of its neighbours along edges."""
    ends = quads.ravel(), np.roll(quads, 1, axis=1).ravel()
    edges = sparse.csr_array((np.ones(quads.size), ends), shape=(count, count))
    edges = ((edges + edges.T) > 0).astype(float)
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(edges.sum(axis=1), 1)) @ edges)


def harmonic(quads: Array, values: Array, free: Array) -> Array:
    """Replace the `values` (n, d) at the `free` vertices by the smoothest fill from the rest."""
    laplacian = (sparse.eye_array(len(values)) - averaging(quads, len(values))).tocsr()[free]
    filled = values.copy()
    filled[free] = 0
    filled[free] = splu(laplacian[:, free].tocsc()).solve(-(laplacian @ filled))
    return filled
