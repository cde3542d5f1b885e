"""The multivariate normal distribution."""

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from .least_squares import NormalEquations
from .linear import invert_spd, solve_spd


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A `mean` (n,) and a `precision` (n, n), which may be singular where nothing is known of a direction.

    The product of two is what two independent sources say together. Their sum is the sum of their variables.
    """

    mean: Array
    precision: Array

    @classmethod
    def independent(cls, mean: Array, deviations: Array) -> "Gaussian":
        """Return the Gaussian with these standard deviations, which may be infinite, and no correlation."""
        return cls(mean, np.diag(deviations**-2.0))

    @classmethod
    def from_equations(cls, equations: NormalEquations, point: Array | float = 0.0) -> "Gaussian":
        """Return the Gaussian whose cost is that of normal equations linearised at `point` (Laplace's method)."""
        return cls(point + equations.solve(), equations.hessian)

    @classmethod
    def conditional(cls, covariance: Array, asked: Array, known: Array, values: Array) -> "Gaussian":
        """Return the `asked` entries of a vector with zero mean, given that its `known` entries have these `values`."""
        across = covariance[np.ix_(known, asked)]
        gain = solve_spd(covariance[np.ix_(known, known)], across).T
        return cls(gain @ values, invert_spd(covariance[np.ix_(asked, asked)] - gain @ across))

    @property
    def covariance(self) -> Array:
        return invert_spd(self.precision)

    def __mul__(self, other: "Gaussian") -> "Gaussian":
        precision = self.precision + other.precision
        return Gaussian(self.mean + np.linalg.solve(precision, other.precision @ (other.mean - self.mean)), precision)

    def __add__(self, other: "Gaussian") -> "Gaussian":
        covariance = np.linalg.inv(self.precision) + np.linalg.inv(other.precision)
        return Gaussian(self.mean + other.mean, np.linalg.inv(covariance))

    def blurred(self, deviations: Array) -> "Gaussian":
        """Return this with independent noise of these standard deviations added. The precision may be singular."""
        widening = np.eye(len(self.mean)) + self.precision * deviations**2
        return Gaussian(self.mean, np.linalg.solve(widening, self.precision))

    def cost(self, point: Array) -> float:
        """Return the negative log density at a point, less that at the mean."""
        offset = point.ravel() - self.mean
        return float(offset @ self.precision @ offset) / 2

    def linearised(self, point: Array) -> NormalEquations:
        """Return the cost of a step from `point`. It shares this precision, so do not change it in place."""
        return NormalEquations(self.precision, self.precision @ (point.ravel() - self.mean))
