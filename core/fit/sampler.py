"""Metropolis-Hastings, with proposals from a Gaussian that is near to the target.

A random walk cannot mix in hundreds of dimensions. Here the parameters are whitened by that Gaussian, and each step
redraws part of one block of them from it (a Crank-Nicolson step). Were the target that Gaussian, all would be accepted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from ..geometry.arrays import Array
from ..geometry.linear import solved
from ..model.uncertainty import Mixing
from ..progress import Progress, silent
from .mixing import effective_size, split_r_hat

CHAINS = 4
BLOCK = 30
"""About one tooth's parameters."""
DISPERSION = 1.5
"""The chains start this many times as far apart as the Gaussian's draws, so that R-hat can tell if they stay apart."""
ACCEPTANCE = 0.45
"""During the warm-up, each block's step is tuned towards this."""
WARM_UP, BATCH = 100, 300
"""In sweeps through all blocks. Batches are drawn until the chains have mixed."""
NO_TAIL = 1e3
"""A Cauchy loss with this scale is a square."""


@dataclass(frozen=True, eq=False)
class Losses:
    """Residuals `offsets + slopes @ x`, each with a Cauchy loss. `weights` and `tails` (2, n) hold 1 / its standard
    deviation and its scale, for a residual below 0 and for one above. A weight of 0 leaves that side free."""

    slopes: sparse.csr_array
    offsets: Array
    weights: Array
    tails: Array

    def reweighted(self) -> Array:
        """The squared weights that Gauss-Newton gives the residuals at x = 0."""
        weights, tails = (np.where(self.offsets > 0, *pair[::-1]) for pair in (self.weights, self.tails))
        return weights**2 / (1 + (self.offsets / tails) ** 2)

    def normal_equations(self, curvatures: Array) -> tuple[Array, Array]:
        weighted = self.slopes.T @ sparse.diags_array(curvatures)
        return (weighted @ self.slopes).toarray(), weighted @ self.offsets


def joined(parts: Sequence[Losses]) -> Losses:
    return Losses(
        sparse.vstack([part.slopes for part in parts], "csr"),
        *(np.hstack([getattr(part, name) for part in parts]) for name in ("offsets", "weights", "tails")),
    )


@dataclass(frozen=True, eq=False)
class Target:
    """The density whose negative log is `x @ hessian @ x / 2 + gradient @ x` plus the `losses`."""

    hessian: Array
    gradient: Array
    losses: Losses

    def gauss_newton(self) -> tuple[Array, Array]:
        """The mean and precision of the Gaussian that the solver would take it for, at x = 0."""
        hessian, gradient = self.losses.normal_equations(self.losses.reweighted())
        precision = self.hessian + hessian
        return -solved(precision, self.gradient + gradient), precision


class _Chains:
    """All chains at once, in the whitened parameters z, where x = mean + root @ z."""

    def __init__(self, target: Target, mean: Array, precision: Array, rng: np.random.Generator) -> None:
        losses, size = target.losses, len(mean)
        self.mean, self.rng = mean, rng
        self.root = solve_triangular(np.linalg.cholesky(precision), np.eye(size), lower=True).T
        self.hessian = self.root.T @ target.hessian @ self.root
        self.blocks = [slice(part[0], part[-1] + 1) for part in np.array_split(np.arange(size), -(-size // BLOCK))]
        self.slopes = np.ascontiguousarray((losses.slopes @ self.root).T, np.float32)
        self.heights = ((losses.weights * losses.tails) ** 2 / 2).astype(np.float32)
        self.narrowness = (losses.tails**-2.0).astype(np.float32)
        self.steps = np.full(len(self.blocks), 0.7)
        self.z = DISPERSION * rng.standard_normal((CHAINS, size))
        self.pull = self.z @ self.hessian + (target.gradient + target.hessian @ mean) @ self.root
        self.residuals = (losses.offsets + losses.slopes @ mean + self.z @ self.slopes).astype(np.float32)
        self.loss = self._loss(self.residuals)

    def _loss(self, residuals: Array) -> Array:
        above = (residuals > 0).astype(np.float32)
        heights, narrowness = (pair[0] * (1 - above) + pair[1] * above for pair in (self.heights, self.narrowness))
        return np.einsum("cn,cn->c", heights, np.log1p(narrowness * residuals * residuals)).astype(float)

    def sweep(self) -> Array:
        """One proposal for each block. Returns the share of the chains that accepted each."""
        accepted = np.zeros(len(self.blocks))
        for i, (block, step) in enumerate(zip(self.blocks, self.steps, strict=True)):
            old, kept = self.z[:, block], np.sqrt(1 - step**2)
            new = kept * old + step * self.rng.standard_normal(old.shape)
            move = new - old
            pulled = move @ self.hessian[block]
            residuals = self.residuals + move.astype(np.float32) @ self.slopes[block]
            loss = self._loss(residuals)
            rise = loss - self.loss + (move * (self.pull[:, block] + pulled[:, block] / 2)).sum(axis=1)
            forward, back = (((b - kept * a) ** 2).sum(axis=1) / (2 * step**2) for a, b in ((old, new), (new, old)))
            take = np.log(self.rng.random(CHAINS)) < forward - back - rise
            self.z[take, block], self.residuals[take], self.loss[take] = new[take], residuals[take], loss[take]
            self.pull[take] += pulled[take]
            accepted[i] = take.mean()
        return accepted

    def warm_up(self) -> None:
        for _ in range(WARM_UP):
            self.steps = np.minimum(self.steps * np.exp(0.15 * (self.sweep() - ACCEPTANCE)), 1)

    def drawn(self, sweeps: int) -> tuple[Array, Array]:
        """The parameters (chains, sweeps, size) after each sweep, and each block's acceptance rate."""
        states, accepted = [], np.zeros(len(self.blocks))
        for _ in range(sweeps):
            accepted += self.sweep()
            states.append(self.z.copy())
        return self.mean + np.stack(states, axis=1) @ self.root.T, accepted / sweeps


def sample(target: Target, most_sweeps: int, seed: int = 0, progress: Progress = silent) -> tuple[Array | None, Mixing]:
    """Samples (n, size), or None if the chains have not mixed after `most_sweeps`; and how the chains fared."""
    rng = np.random.default_rng(seed)
    chains = _Chains(target, *target.gauss_newton(), rng)
    chains.warm_up()
    chains = _Chains(target, *_refitted(target, chains.drawn(WARM_UP)[0]), rng)
    chains.warm_up()
    batches, rates = [], []
    while True:
        progress(len(batches) * BATCH / most_sweeps, "Sampling the posterior")
        batch, accepted = chains.drawn(min(BATCH, most_sweeps))
        batches.append(batch.astype(np.float32))
        rates.append(accepted)
        draws = np.concatenate(batches, axis=1)
        worst = round(float(split_r_hat(draws).max()), 4), round(float(effective_size(draws).min()), 1)
        mixing = Mixing(CHAINS, draws.shape[1], np.mean(rates, axis=0).round(3).tolist(), *worst)
        if mixing.mixed or mixing.draws >= most_sweeps:
            return draws.reshape(-1, draws.shape[2]).astype(float) if mixing.mixed else None, mixing


def _refitted(target: Target, draws: Array) -> tuple[Array, Array]:
    """A better Gaussian: about the draws' mean, with each loss as curved as it is on average over them.

    Gauss-Newton sees no wall that x = 0 does not touch, and takes a heavy tail for steeper than it is.
    """
    losses, points = target.losses, draws[:, ::2].reshape(-1, draws.shape[2])
    residuals = losses.offsets + points @ losses.slopes.T
    forces = replace(losses, offsets=residuals).reweighted() * residuals
    residuals -= residuals.mean(axis=0)
    curvatures = np.maximum((forces * residuals).sum(axis=0) / ((residuals**2).sum(axis=0) + 1e-12), 0)
    return points.mean(axis=0), target.hessian + losses.normal_equations(curvatures)[0]
