"""The array type of every signature, and the smallest operations on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def unit(vectors: Array) -> Array:
    """Scale vectors (..., d) to length one. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def dot(a: Array, b: Array) -> Array:
    """Return dot products along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def smoothstep(value: Array, start: float, end: float) -> Array:
    """Return 0 at `start`, rising smoothly to 1 at `end`."""
    t = np.clip((value - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)
