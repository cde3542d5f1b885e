"""A least-squares problem, linearised at one point: blocks of residuals, and their normal equations."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..geometry.arrays import Array
from .linear import solve_spd


@dataclass(frozen=True, eq=False)
class Residuals:
    """The `values` (n,) of some residuals, and their `jacobian` (n, k) along `columns` (k,) of the parameter vector.

    Both are whitened: divided by the residuals' standard deviations.
    """

    columns: Array
    jacobian: Array
    values: Array


@dataclass(frozen=True, eq=False)
class NormalEquations:
    """The cost of a step x, as `x @ hessian @ x / 2 + gradient @ x`.

    The Hessian is dense, sparse, or a stack (k, n, n) of independent problems. `add`, `damp`, `hold` and `marginal`
    need a dense one. The first three work in place, because a fit's Hessian takes too long to copy.
    """

    hessian: Array
    gradient: Array

    @classmethod
    def of(cls, blocks: Iterable[Residuals], size: int, first: int = 0) -> "NormalEquations":
        """Sum the blocks' squares over `size` parameters, the first of which is their column `first`."""
        hessian, gradient = np.zeros((size, size)), np.zeros(size)
        for block in blocks:
            columns = block.columns - first
            hessian[columns[:, None], columns] += block.jacobian.T @ block.jacobian
            gradient[columns] += block.values @ block.jacobian
        return cls(hessian, gradient)

    def __add__(self, other: "NormalEquations") -> "NormalEquations":
        return NormalEquations(self.hessian + other.hessian, self.gradient + other.gradient)

    def __sub__(self, other: "NormalEquations") -> "NormalEquations":
        return NormalEquations(self.hessian - other.hessian, self.gradient - other.gradient)

    def add(self, other: "NormalEquations", weight: float = 1.0) -> None:
        """Add `weight` times another cost. If that has fewer parameters, they are the leading ones."""
        own = slice(len(other.gradient))
        self.hessian[own, own] += other.hessian if weight == 1 else weight * other.hessian
        self.gradient[own] += weight * other.gradient

    def damp(self, precisions: Array | float) -> None:
        """Shorten the step, by a prior on it with these precisions. The point of convergence does not move."""
        self.hessian[np.diag_indices(len(self.gradient))] += precisions

    def hold(self, columns: Array | list[int] | slice) -> None:
        """Keep these parameters constant."""
        held = np.arange(len(self.gradient))[columns]
        self.hessian[held] = self.hessian[:, held] = self.gradient[held] = 0
        self.hessian[held, held] = 1

    def marginal(self, size: int) -> "NormalEquations":
        """Return the cost of the leading `size` parameters while the rest follow them freely (the Schur complement)."""
        if size == len(self.gradient):
            return self
        kept, rest = slice(size), slice(size, None)
        follow = solve_spd(self.hessian[rest, rest], self.hessian[rest, kept])
        hessian = self.hessian[kept, kept] - self.hessian[kept, rest] @ follow
        return NormalEquations(hessian, self.gradient[kept] - self.gradient[rest] @ follow)

    def solve(self) -> Array:
        """Return the step of least cost."""
        return -solve_spd(self.hessian, self.gradient)

    def decrease(self, step: Array) -> float:
        """Return how much cost the step that `solve` gave removes."""
        return -float(np.vdot(self.gradient, step)) / 2


@dataclass(frozen=True, eq=False)
class DualEquations:
    """A few whitened residuals on many parameters, solved as in a Kalman filter without inverting their prior.

    That prior has this `covariance`, which may be singular, and the parameters now stand at `offset` from its mean.
    """

    jacobian: Array
    values: Array
    covariance: Array
    offset: Array

    def solve(self) -> Array:
        used = self.jacobian.any(axis=0)
        gain = self.jacobian[:, used] @ self.covariance[used]
        innovation: Array = self.jacobian @ self.offset - self.values
        return solve_spd(gain @ self.jacobian.T + np.eye(len(gain)), innovation) @ gain - self.offset

    def decrease(self, step: Array) -> float:
        """Return how much of the residuals' cost a step removes."""
        after = self.values + self.jacobian @ step
        return float(self.values @ self.values - after @ after) / 2


def stack(blocks: Iterable[Residuals], size: int) -> tuple[sparse.csr_array, Array]:
    """Return the sparse Jacobian (n, size) and the values (n,) of all these residuals."""
    jacobians, values = [sparse.csr_array((0, size))], [np.zeros(0)]
    for block in blocks:
        count, width = block.jacobian.shape
        entries = block.jacobian.ravel(), np.tile(block.columns, count), width * np.arange(count + 1)
        jacobians.append(sparse.csr_array(entries, (count, size)))
        values.append(block.values)
    return sparse.vstack(jacobians, "csr"), np.concatenate(values)
