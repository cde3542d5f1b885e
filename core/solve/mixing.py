"""Whether Markov chains have mixed. Draws are (chains, draws, parameters), and each chain is split in two."""

import numpy as np
from scipy import fft

from ..geometry.arrays import Array


def split_r_hat(draws: Array) -> Array:
    """Return for each parameter how much wider all chains are together than each is alone, which falls to 1."""
    within, pooled = _variances(_halves(draws))
    return np.sqrt(pooled / within)


def effective_size(draws: Array) -> Array:
    """Return for each parameter how many independent draws would tell as much, by Geyer's initial sequence."""
    halves = _halves(draws)
    chains, length, _ = halves.shape
    within, pooled = _variances(halves)
    power = np.mean([np.abs(fft.rfft(half - half.mean(axis=0), 2 * length, axis=0)) ** 2 for half in halves], axis=0)
    correlation = 1 - (within - fft.irfft(power, axis=0)[: length // 2 * 2] / (length - 1)) / pooled
    pairs = np.maximum(np.minimum.accumulate(correlation[::2] + correlation[1::2]), 0)
    return chains * length / np.maximum(2 * pairs.sum(axis=0) - 1, 1)


def _halves(draws: Array) -> Array:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _variances(chains: Array) -> tuple[Array, Array]:
    """Return the variance within a chain, which is never quite zero, and the variance overall."""
    within = chains.var(axis=1, ddof=1).mean(axis=0, dtype=float) + 1e-30
    return within, within * (1 - 1 / chains.shape[1]) + chains.mean(axis=1).var(axis=0, ddof=1)
