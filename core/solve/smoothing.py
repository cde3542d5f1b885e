"""Smoothing over frames: least squares on a whole sequence of states, and windows on a stream too long to hold."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, repeat
from typing import TypeVar

import numpy as np
from scipy import sparse

from ..geometry.arrays import Array, dot
from .gauss_newton import SolverOptions, gauss_newton
from .gaussian import Gaussian
from .least_squares import NormalEquations
from .linear import solve_spd
from .robust import cauchy_weight

Item = TypeVar("Item")

NOTHING_SHARED = NormalEquations(np.zeros((0, 0)), np.zeros(0))


@dataclass(frozen=True, eq=False)
class Term:
    """Gaussians, with `means` (m, d) and `precisions` (m, d, d), over `rows @ states` for states (n, d).

    Where the means depend on k parameters that all frames share, `jacobian` (m, d, k) is their derivative.
    """

    rows: sparse.csr_array
    means: Array
    precisions: Array
    jacobian: Array | None = None

    @classmethod
    def of(cls, rows: sparse.csr_array, gaussians: Sequence[Gaussian], size: int) -> "Term":
        means, precisions = [each.mean for each in gaussians], [each.precision for each in gaussians]
        return cls(rows, np.reshape(means, (-1, size)), np.reshape(precisions, (-1, size, size)))

    @classmethod
    def near_zero(cls, rows: sparse.csr_array, deviations: Array) -> "Term":
        """Return the term that holds `rows @ states` to zero, with these standard deviations (m, d)."""
        return cls(rows, np.zeros_like(deviations), np.eye(deviations.shape[1]) / deviations[:, None] ** 2)

    def robust(self, states: Array, scale: float) -> "Term":
        """Return this with Cauchy's weights, for how many standard deviations these states miss by."""
        misses = self.rows @ states - self.means
        distances = np.sqrt(np.maximum(dot(misses, dot(self.precisions, misses[:, None])), 0))
        return replace(self, precisions=self.precisions * cauchy_weight(distances, scale)[:, None, None] ** 2)


class SequenceEquations:
    """The normal equations of some terms at `states`, plus a cost on a step of the `shared` parameters.

    A step holds the flattened states and then the shared parameters. Those would fill the banded Hessian of the
    states, so they are solved for apart, by the Schur complement.
    """

    def __init__(self, terms: Iterable[Term], states: Array, shared: NormalEquations = NOTHING_SHARED) -> None:
        size = states.shape[1]
        self._shared, self._hessian = shared, sparse.csr_array((states.size, states.size))
        self._sides = np.zeros((states.size, 1 + len(shared.gradient)))  # The gradient, then the Hessian's border.
        for term in terms:
            count, rows = len(term.means), sparse.kron(term.rows, sparse.eye_array(size), "csr")
            blocks = sparse.bsr_array((term.precisions, np.arange(count), np.arange(count + 1)), (count * size,) * 2)
            self._hessian += rows.T @ blocks.tocsr() @ rows
            misses = term.rows @ states - term.means
            columns = misses[..., None] if term.jacobian is None else np.dstack([misses, -term.jacobian])
            weighted, width = term.precisions @ columns, columns.shape[2]
            self._sides[:, :width] += rows.T @ weighted.reshape(-1, width)
            if term.jacobian is not None:
                products = np.tensordot(columns, weighted[..., 1:], ((0, 1), (0, 1)))
                self._shared += NormalEquations(products[1:], products[0])

    def solve(self) -> Array:
        solutions = solve_spd(self._hessian, self._sides)
        products = solutions.T @ self._sides[:, 1:]
        marginal = self._shared - NormalEquations(products[1:], products[0])
        shared = -np.linalg.solve(marginal.hessian, marginal.gradient)
        return np.r_[-solutions @ np.r_[1, shared], shared]

    def decrease(self, step: Array) -> float:
        return -float(np.r_[self._sides[:, 0], self._shared.gradient] @ step) / 2


def smooth(states: Array, terms_at: Callable[[Array], Iterable[Term]], rounds: int) -> Array:
    """Return the states (n, d) that best fit some terms, which each round gets afresh for the states so far."""
    return gauss_newton(
        states,
        lambda states, _: SequenceEquations(terms_at(states), states),
        SolverOptions(rounds),
        lambda states, step: states + step.reshape(states.shape),
    )[0]


def windows(items: Iterable[Item | None], reach: int) -> Iterator[list[Item | None]]:
    """Yield each item in the middle of the `reach` items on either side of it, with None beyond the ends."""
    padded = chain(repeat(None, reach), items, repeat(None, reach))
    window = deque(islice(padded, 2 * reach), 2 * reach + 1)
    for item in padded:
        window.append(item)
        yield list(window)
