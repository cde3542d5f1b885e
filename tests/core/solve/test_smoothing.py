"""Smoothing over frames."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from cuspid.solve.least_squares import NormalEquations
from cuspid.solve.smoothing import SequenceEquations, Term, smooth, windows


@given(st.integers(0, 99), st.integers(1, 6), st.integers(1, 3), st.integers(1, 3))
def test_a_step_with_shared_parameters_is_the_dense_least_squares_solution(seed, count, size, shared):
    rng, length = np.random.default_rng(seed), 2 * count + 3
    rows, roots = rng.normal(size=(length, count)), rng.normal(size=(length, size, size)) + 3 * np.eye(size)
    means, jacobian = rng.normal(size=(length, size)), rng.normal(size=(length, size, shared))
    states, gradient = rng.normal(size=(count, size)), rng.normal(size=shared)
    term = Term(sparse.csr_array(rows), means, roots.swapaxes(1, 2) @ roots, jacobian)
    equations = SequenceEquations([term], states, NormalEquations(np.eye(shared), gradient))

    design = roots @ np.dstack([np.kron(rows, np.eye(size)).reshape(length, size, -1), -jacobian])
    design = np.vstack([*design, np.eye(shared, count * size + shared, count * size)])
    residuals = np.r_[(roots @ (rows @ states - means)[..., None]).ravel(), gradient]
    step = np.linalg.lstsq(design, -residuals, rcond=None)[0]
    assert equations.solve() == pytest.approx(step, abs=1e-7)
    assert equations.decrease(step) == pytest.approx(np.sum(np.square(design @ step)) / 2)


def test_a_ramp_is_recovered_from_noise_and_an_outlier_without_lag():
    true, at = np.arange(40.0)[:, None], sparse.eye_array(40, format="csr")
    seen = true + np.random.default_rng(0).normal(0, 0.3, true.shape)
    seen[20] += 30
    measured = Term(at, seen, np.full((40, 1, 1), 0.3**-2))
    straight = Term.near_zero(at[:-2] - 2 * at[1:-1] + at[2:], np.full((38, 1), 0.01))
    assert np.abs(smooth(seen, lambda states: [measured.robust(states, 3), straight], 4) - true).max() < 0.2


@given(st.integers(0, 8), st.integers(0, 4))
def test_each_item_is_in_the_middle_of_its_neighbours(count, reach):
    expected = [[j if 0 <= j < count else None for j in range(i - reach, i + reach + 1)] for i in range(count)]
    assert list(windows(range(count), reach)) == expected
