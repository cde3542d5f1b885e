"""Metropolis-Hastings, with proposals from a Gaussian that is near to the target.

A random walk cannot mix in hundreds of dimensions. Here the parameters are whitened by that Gaussian, and each step
redraws part of one block of them from it (a Crank-Nicolson step). Were the target that Gaussian, all would be accepted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from ..geometry.arrays import Array
from ..model.uncertainty import Mixing
from ..runtime.progress import Progress, silent
from .gaussian import Gaussian
from .least_squares import NormalEquations
from .mixing import effective_size, split_r_hat

CHAINS = 4
BLOCK = 60
"""The most directions in one block."""
BLOCK_MISFIT, MOST_BLOCKS = 0.06, 45
"""Within a block, the log of the target over the Gaussian has about this variance, unless that makes too many."""
MOST_WIDENING = 0.7
"""The largest share by which the Gaussian is widened along a direction in which it fits badly."""
DISPERSION = 1.5
"""The chains start this many times as far apart as the Gaussian's draws, so that R-hat can tell if they stay apart."""
ACCEPTANCE = 0.45
"""During the warm-up, each block's step is tuned towards this."""
WARM_UP, BATCH = 100, 300
"""Both count sweeps through all blocks. Batches are drawn until the chains have mixed."""
NO_TAIL = 1e3
"""A Cauchy loss with this scale is a square."""


@dataclass(frozen=True, eq=False)
class Losses:
    """Residuals `offsets + jacobian @ x`, each under a Cauchy loss that may differ on its two sides.

    `weights` and `tails` (2, n) hold 1 / the standard deviation and the loss's scale, for a residual below 0 and for
    one above. A weight of 0 leaves that side free.
    """

    jacobian: sparse.csr_array
    offsets: Array
    weights: Array
    tails: Array

    @classmethod
    def joined(cls, parts: Sequence["Losses"]) -> "Losses":
        jacobians, *rest = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(sparse.vstack(jacobians, "csr"), *map(np.hstack, rest))

    def reweighted(self) -> Array:
        """Return the squared weights that Gauss-Newton gives the residuals at x = 0."""
        weights, tails = (np.where(self.offsets > 0, pair[1], pair[0]) for pair in (self.weights, self.tails))
        return weights**2 / (1 + (self.offsets / tails) ** 2)

    def equations(self, curvatures: Array) -> NormalEquations:
        """Return the normal equations of squares with these weights, in place of the losses."""
        weighted = self.jacobian.T @ sparse.diags_array(curvatures)
        return NormalEquations((weighted @ self.jacobian).toarray(), weighted @ self.offsets)


@dataclass(frozen=True, eq=False)
class Target:
    """The density whose negative log is a `quadratic` cost plus the `losses`."""

    quadratic: NormalEquations
    losses: Losses

    def linearised(self) -> NormalEquations:
        """Return the cost as Gauss-Newton approximates it at x = 0."""
        return self.quadratic + self.losses.equations(self.losses.reweighted())


class _Chains:
    """All chains at once, in whitened parameters z, where x = mean + root @ z.

    `misfits` say how badly that Gaussian fits the target along each entry of z, and so how they are put into blocks.
    """

    def __init__(self, target: Target, mean: Array, root: Array, misfits: Array, rng: np.random.Generator) -> None:
        quadratic, losses = target.quadratic, target.losses
        self.mean, self.root = mean, root
        self.blocks = _blocks(misfits)
        self.rng = rng
        self.hessian = root.T @ quadratic.hessian @ root
        self.jacobian = np.ascontiguousarray((losses.jacobian @ self.root).T, np.float32)
        self.heights = ((losses.weights * losses.tails) ** 2 / 2).astype(np.float32)
        self.narrowness = (losses.tails**-2.0).astype(np.float32)
        self.steps = np.full(len(self.blocks), 0.7)
        self.z = DISPERSION * rng.standard_normal((CHAINS, len(mean)))
        self.gradient = self.z @ self.hessian + (quadratic.gradient + quadratic.hessian @ mean) @ root
        self.residuals = (losses.offsets + losses.jacobian @ mean + self.z @ self.jacobian).astype(np.float32)
        self.loss = self._loss(self.residuals)

    def _loss(self, residuals: Array) -> Array:
        above = (residuals > 0).astype(np.float32)
        heights, narrowness = (pair[0] * (1 - above) + pair[1] * above for pair in (self.heights, self.narrowness))
        return np.einsum("cn,cn->c", heights, np.log1p(narrowness * residuals * residuals)).astype(float)

    def sweep(self) -> Array:
        """Make one proposal for each block, and return the share of the chains that accepted each."""
        accepted = np.zeros(len(self.blocks))
        for i, (block, step) in enumerate(zip(self.blocks, self.steps, strict=True)):
            old, kept = self.z[:, block], np.sqrt(1 - step**2)
            new = kept * old + step * self.rng.standard_normal(old.shape)
            move = new - old
            pulled = move @ self.hessian[block]
            residuals = self.residuals + move.astype(np.float32) @ self.jacobian[block]
            loss = self._loss(residuals)
            rise = loss - self.loss + (move * (self.gradient[:, block] + pulled[:, block] / 2)).sum(axis=1)
            forward, back = (((b - kept * a) ** 2).sum(axis=1) / (2 * step**2) for a, b in ((old, new), (new, old)))
            take = np.log(self.rng.random(CHAINS)) < forward - back - rise
            self.z[take, block], self.residuals[take], self.loss[take] = new[take], residuals[take], loss[take]
            self.gradient[take] += pulled[take]
            accepted[i] = take.mean()
        return accepted

    def warm_up(self) -> None:
        for _ in range(WARM_UP):
            self.steps = np.minimum(self.steps * np.exp(0.15 * (self.sweep() - ACCEPTANCE)), 1)

    def draw(self, sweeps: int) -> tuple[Array, Array]:
        """Return the parameters (chains, sweeps, size) after each sweep, and each block's acceptance rate."""
        states, accepted = [], np.zeros(len(self.blocks))
        for _ in range(sweeps):
            accepted += self.sweep()
            states.append(self.z.copy())
        return self.mean + np.stack(states, axis=1) @ self.root.T, accepted / sweeps


def sample(target: Target, most_sweeps: int, seed: int = 0, progress: Progress = silent) -> tuple[Array | None, Mixing]:
    """Return samples (n, size), or None if the chains have not mixed after `most_sweeps`; and their diagnostics."""
    rng = np.random.default_rng(seed)
    first = Gaussian.from_equations(target.linearised())
    chains = _Chains(target, first.mean, _root(first.precision), np.full(len(first.mean), BLOCK_MISFIT / 20), rng)
    chains.warm_up()
    chains = _Chains(target, *_refitted(target, chains.draw(WARM_UP)[0]), rng)
    chains.warm_up()
    batches: list[Array] = []
    rates = []
    while True:
        progress(len(batches) * BATCH / most_sweeps, "Sampling the posterior")
        batch, accepted = chains.draw(min(BATCH, most_sweeps))
        batches.append(batch.astype(np.float32))
        rates.append(accepted)
        draws = np.concatenate(batches, axis=1)
        worst = round(float(split_r_hat(draws).max()), 4), round(float(effective_size(draws).min()), 1)
        mixing = Mixing(CHAINS, draws.shape[1], np.mean(rates, axis=0).round(3).tolist(), *worst)
        if mixing.mixed or mixing.draws >= most_sweeps:
            return draws.reshape(-1, draws.shape[2]).astype(float) if mixing.mixed else None, mixing


def _refitted(target: Target, draws: Array) -> tuple[Array, Array, Array]:
    """Return the mean, root and misfits of a better Gaussian, from each loss's mean curvature over the draws.

    Gauss-Newton misses a one-sided loss that is slack at x = 0, and overrates a heavy tail. The directions are sorted
    by misfit, so that the few bad ones get small blocks of their own. The Gaussian is widened along those, since a
    chain sticks wherever the target's tail is the heavier.
    """
    losses, points = target.losses, draws[:, ::2].reshape(-1, draws.shape[2])
    residuals = losses.offsets + points @ losses.jacobian.T
    forces = replace(losses, offsets=residuals).reweighted() * residuals
    residuals -= residuals.mean(axis=0)
    variances = (residuals**2).mean(axis=0) + 1e-12
    curvatures = np.maximum((forces * residuals).mean(axis=0) / variances, 0)
    root = _root(target.quadratic.hessian + losses.equations(curvatures).hessian)
    unexplained = losses.equations((forces - curvatures * residuals).var(axis=0)).hessian
    misfits, directions = np.linalg.eigh(root.T @ unexplained @ root)
    return points.mean(axis=0), root @ directions * (1 + misfits.clip(0, MOST_WIDENING)), misfits.clip(0)


def _root(precision: Array) -> Array:
    return solve_triangular(np.linalg.cholesky(precision), np.eye(len(precision)), lower=True).T


def _blocks(misfits: Array) -> list[slice]:
    shares = np.minimum(misfits / max(BLOCK_MISFIT, misfits.sum() / MOST_BLOCKS), 1) + 1 / BLOCK
    starts = np.unique(np.cumsum(shares).astype(int), return_index=True)[1]
    return [slice(*ends) for ends in pairwise([*starts, len(misfits)])]
