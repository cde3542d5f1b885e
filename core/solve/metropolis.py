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
from ..geometry.linear import solved
from ..model.uncertainty import Mixing
from ..runtime.progress import Progress, silent
from .mixing import effective_size, split_r_hat

CHAINS = 4
BLOCK, BLOCK_MISFIT, MOST_BLOCKS = 60, 0.06, 45
"""A block has at most this many directions, and about this much variance of the target's log density over the
Gaussian's, unless that would make too many blocks."""
MOST_WIDENING = 0.7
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
        weights, tails = (np.where(self.offsets > 0, pair[1], pair[0]) for pair in (self.weights, self.tails))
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


@dataclass(frozen=True, eq=False)
class _Gaussian:
    """x = mean + root @ z for standard normal z, whose entries are redrawn in `blocks`."""

    mean: Array
    root: Array
    blocks: list[slice]


class _Chains:
    """All chains at once, in the whitened parameters z."""

    def __init__(self, target: Target, gaussian: _Gaussian, rng: np.random.Generator) -> None:
        losses, mean, size = target.losses, gaussian.mean, len(gaussian.mean)
        self.mean, self.root, self.blocks, self.rng = mean, gaussian.root, gaussian.blocks, rng
        self.hessian = self.root.T @ target.hessian @ self.root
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
    mean, precision = target.gauss_newton()
    chains = _Chains(target, _Gaussian(mean, _root(precision), _blocks(np.full(len(mean), BLOCK_MISFIT / 20))), rng)
    chains.warm_up()
    chains = _Chains(target, _refitted(target, chains.drawn(WARM_UP)[0]), rng)
    chains.warm_up()
    batches: list[Array] = []
    rates = []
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


def _refitted(target: Target, draws: Array) -> _Gaussian:
    """A better Gaussian: about the draws' mean, with each loss as curved as it is on average over them.

    Gauss-Newton sees no wall that x = 0 does not touch, and takes a heavy tail for steeper than it is.
    Its directions are sorted by how ill they fit, so that the few awkward ones get small blocks of their own.
    It is widened along those, as a chain sticks wherever the target's tail is the heavier.
    """
    losses, points = target.losses, draws[:, ::2].reshape(-1, draws.shape[2])
    residuals = losses.offsets + points @ losses.slopes.T
    forces = replace(losses, offsets=residuals).reweighted() * residuals
    residuals -= residuals.mean(axis=0)
    variances = (residuals**2).mean(axis=0) + 1e-12
    curvatures = np.maximum((forces * residuals).mean(axis=0) / variances, 0)
    root = _root(target.hessian + losses.normal_equations(curvatures)[0])
    misfits, turn = np.linalg.eigh(
        root.T @ losses.normal_equations((forces - curvatures * residuals).var(axis=0))[0] @ root
    )
    return _Gaussian(points.mean(axis=0), root @ turn * (1 + misfits.clip(0, MOST_WIDENING)), _blocks(misfits.clip(0)))


def _root(precision: Array) -> Array:
    return solve_triangular(np.linalg.cholesky(precision), np.eye(len(precision)), lower=True).T


def _blocks(misfits: Array) -> list[slice]:
    shares = np.minimum(misfits / max(BLOCK_MISFIT, misfits.sum() / MOST_BLOCKS), 1) + 1 / BLOCK
    starts = np.unique(np.cumsum(shares).astype(int), return_index=True)[1]
    return [slice(*ends) for ends in pairwise([*starts, len(misfits)])]
