"""The sampler, on densities that are known in closed form."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import ortho_group

from cuspid.solve.least_squares import NormalEquations
from cuspid.solve.metropolis import NO_TAIL, Losses, Target, sample


def split_normal(seed, size=40, walls=8):
    """Independent along turned axes; the first few have one spread below 0 and a narrower one above."""
    rng = np.random.default_rng(seed)
    axes, below = ortho_group.rvs(size, random_state=rng), rng.uniform(0.5, 3, size)
    weights = np.array([np.zeros(walls), rng.uniform(2, 8, walls)])
    above = (below**-2 + np.pad(weights[1], (0, size - walls)) ** 2) ** -0.5
    losses = Losses(sparse.csr_array(axes[:walls]), np.zeros(walls), weights, np.full((2, walls), NO_TAIL))
    mean = np.sqrt(2 / np.pi) * (above - below)
    deviation = np.sqrt((1 - 2 / np.pi) * (above - below) ** 2 + above * below)
    return Target(NormalEquations(axes.T / below**2 @ axes, np.zeros(size)), losses), axes, mean, deviation


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_the_sampler_recovers_a_posterior_known_in_closed_form(seed):
    target, axes, mean, deviation = split_normal(seed)
    samples, mixing = sample(target, 3000, seed)
    assert mixing.mixed and all(0.2 < rate <= 1 for rate in mixing.acceptance)
    along = samples @ axes.T
    assert np.abs((along.mean(axis=0) - mean) / deviation).max() < 0.2
    assert along.std(axis=0) == pytest.approx(deviation, rel=0.15)
    assert np.abs((axes @ target.linearised().solve() - mean) / deviation).max() > 0.7, "the Gaussian alone is wrong"


def test_the_sampler_recovers_heavy_tails():
    """A Cauchy loss of this height is Student's t with 9 degrees of freedom, whose variance is 9 / 7."""
    losses = Losses(
        sparse.eye_array(6, format="csr"), np.zeros(6), np.full((2, 6), np.sqrt(10 / 9)), np.full((2, 6), 3.0)
    )
    target = Target(NormalEquations(np.zeros((6, 6)), np.zeros(6)), losses)
    samples = np.vstack([sample(target, 3000, seed)[0] for seed in range(4)])
    assert samples.var() == pytest.approx(9 / 7, rel=0.07)


def test_chains_that_have_not_mixed_give_no_samples():
    samples, mixing = sample(split_normal(0)[0], 20)
    assert samples is None and not mixing.mixed
