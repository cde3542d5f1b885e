"""The algebra of Gaussians."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.solve.gaussian import Gaussian

SIZE = 5


def random_gaussian(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(SIZE, 3 * SIZE))
    return Gaussian(rng.normal(size=SIZE), root @ root.T)


gaussians = st.integers(0, 10_000).map(random_gaussian)
points = st.lists(st.floats(-3, 3), min_size=SIZE, max_size=SIZE).map(np.array)


@given(gaussians, gaussians, points)
def test_the_cost_of_a_product_is_the_sum_of_the_costs(a, b, point):
    least = a.cost((a * b).mean) + b.cost((a * b).mean)
    assert (a * b).cost(point) + least == pytest.approx(a.cost(point) + b.cost(point))


@given(gaussians, gaussians, points)
def test_one_step_from_anywhere_finds_the_product(a, b, point):
    found = Gaussian.from_equations(a.linearised(point) + b.linearised(point), point)
    assert found.mean == pytest.approx((a * b).mean)
    assert found.precision == pytest.approx((a * b).precision)


@given(gaussians, gaussians)
def test_a_sum_adds_means_and_covariances(a, b):
    assert (a + b).mean == pytest.approx(a.mean + b.mean)
    assert (a + b).covariance == pytest.approx(a.covariance + b.covariance)


@given(gaussians, points)
def test_blurring_adds_independent_noise(a, logs):
    noise = Gaussian.independent(np.zeros(SIZE), np.exp(logs))
    assert a.blurred(np.exp(logs)).covariance == pytest.approx((a + noise).covariance)


@given(gaussians)
def test_a_source_that_knows_nothing_changes_nothing_even_when_blurred(a):
    ignorant = Gaussian.independent(np.ones(SIZE), np.full(SIZE, np.inf))
    assert (a * ignorant.blurred(np.ones(SIZE))).mean == pytest.approx(a.mean)


@given(gaussians, points)
def test_conditioning_is_a_product_with_an_exact_measurement(a, point):
    asked, known = np.array([3, 0]), np.array([1, 4])
    deviations = np.where(np.isin(np.arange(SIZE), known), 1e-5, np.inf)
    measured = Gaussian(np.zeros(SIZE), a.precision) * Gaussian.independent(point, deviations)
    found = Gaussian.conditional(a.covariance, asked, known, point[known])
    assert found.mean == pytest.approx(measured.mean[asked], abs=1e-5)
    assert found.covariance == pytest.approx(measured.covariance[np.ix_(asked, asked)], abs=1e-5)
