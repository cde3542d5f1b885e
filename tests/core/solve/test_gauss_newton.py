"""The Gauss-Newton iteration and its robust loss."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.geometry.transforms import rotation, skew
from cuspid.solve.gauss_newton import SolverOptions, gauss_newton
from cuspid.solve.least_squares import NormalEquations
from cuspid.solve.robust import cauchy_loss, cauchy_weight

generators = st.integers(0, 10_000).map(np.random.default_rng)


def equations_of(jacobian, values):
    return NormalEquations(jacobian.T @ jacobian, values @ jacobian)


@given(generators)
def test_a_rotation_is_recovered_and_the_summary_tells_when(rng):
    points, true = rng.normal(size=(10, 3)), rotation(rng.uniform(-0.7, 0.7, 3))

    def solve(steps):
        return gauss_newton(
            np.eye(3),
            lambda R, _: equations_of(-skew(points @ R.T).reshape(-1, 3), (points @ (R - true).T).ravel()),
            SolverOptions(steps, tolerance=1e-14),
            lambda R, step: rotation(step) @ R,
        )

    found, summary = solve(30)
    assert found == pytest.approx(true, abs=1e-7)
    assert summary.converged and 2 < len(summary.decreases) < 10
    assert summary.decreases == sorted(summary.decreases, reverse=True)
    assert not solve(2)[1].converged


@given(st.lists(st.floats(0.1, 1.9), min_size=1, max_size=5))
def test_each_step_goes_its_stride_of_the_way(strides):
    options = SolverOptions(len(strides), strides)
    found, summary = gauss_newton(np.ones(1), lambda x, _: equations_of(np.eye(1), x), options)
    assert found == pytest.approx(np.prod(1 - np.array(strides)), abs=1e-12)
    assert len(summary.decreases) == len(strides)


@given(generators)
def test_reweighting_by_a_schedule_ignores_outliers(rng):
    samples, scales = np.r_[rng.normal(3, 0.1, 30), rng.uniform(20, 50, 10)], (10, 3, 1, 0.3, 0.3)

    def linearise(centre, iteration):
        weights = cauchy_weight(centre - samples, scales[iteration])
        return equations_of(weights[:, None], weights * (centre - samples))

    found, _ = gauss_newton(samples.mean(keepdims=True), linearise, SolverOptions(len(scales)))
    assert found == pytest.approx(3, abs=0.1)


@given(st.floats(-20, 20), st.floats(0.1, 5))
def test_the_weighted_square_has_the_gradient_of_the_loss(residual, scale):
    slope = (cauchy_loss(residual + 1e-6, scale) - cauchy_loss(residual - 1e-6, scale)) / 2e-6
    assert cauchy_weight(residual, scale) ** 2 * residual == pytest.approx(slope, abs=1e-6)


def test_a_problem_may_say_itself_when_it_is_done():
    halving = SolverOptions(20, stride=0.5)
    found, summary = gauss_newton(
        np.ones(1), lambda x, _: equations_of(np.eye(1), x), halving, is_done=lambda x: x < 0.2
    )
    assert found == 0.125 and summary.converged
