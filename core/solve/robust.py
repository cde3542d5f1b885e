"""Cauchy's robust loss, under which a residual far beyond `scale` loses its pull."""

import numpy as np

from ..geometry.arrays import Array


def cauchy_loss(residuals: Array | float, scale: Array | float) -> Array:
    """Return each residual's cost: half its square while it is small, growing only as a logarithm beyond `scale`."""
    return scale**2 / 2 * np.log1p((np.asarray(residuals) / scale) ** 2)


def cauchy_weight(residuals: Array | float, scale: Array | float) -> Array:
    """Return the factor on a residual and its Jacobian that makes least squares descend `cauchy_loss`.

    Where a weight multiplies a squared residual or a precision instead, use the square of this.
    """
    return 1 / np.sqrt(1 + (np.asarray(residuals) / scale) ** 2)
