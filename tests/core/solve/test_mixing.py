"""The diagnostics of Markov chains."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from cuspid.solve.mixing import effective_size, split_r_hat


@given(st.floats(0, 0.9), st.integers(0, 1000))
def test_the_effective_size_of_an_autoregressive_chain(correlation, seed):
    draws = lfilter([1], [1, -correlation], np.random.default_rng(seed).standard_normal((4, 3000, 8)), axis=1)
    assert effective_size(draws).mean() == pytest.approx(12000 * (1 - correlation) / (1 + correlation), rel=0.15)
    assert split_r_hat(draws).max() < 1.03


def test_r_hat_sees_chains_that_differ_and_chains_that_drift():
    draws = np.random.default_rng(0).standard_normal((4, 500, 2))
    draws[0, :, 0] += 2
    draws[:, :, 1] += np.linspace(0, 3, 500)
    assert (split_r_hat(draws) > 1.2).all()
