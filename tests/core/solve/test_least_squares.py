"""Normal equations, against plain least squares on the stacked residuals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from cuspid.solve.least_squares import DualEquations, NormalEquations, Residuals, stack
from cuspid.solve.linear import invert_spd

SIZE = 7
problems = (
    st.integers(0, 10_000)
    .map(np.random.default_rng)
    .map(
        lambda rng: [
            Residuals(rng.permutation(SIZE)[:width], rng.normal(size=(12, width)), rng.normal(size=12))
            for width in (SIZE, 3, 1)
        ]
    )
)


def least_squares(blocks, free=slice(None)):
    jacobian, values = stack(blocks, SIZE)
    return np.linalg.lstsq(jacobian.toarray()[:, free], -values, rcond=None)[0]


@given(problems)
def test_dense_sparse_and_stacked_equations_give_the_least_squares_step(blocks):
    dense, step = NormalEquations.of(blocks, SIZE), least_squares(blocks)
    assert dense.solve() == pytest.approx(step)
    assert NormalEquations(sparse.csr_array(dense.hessian), dense.gradient).solve() == pytest.approx(step)
    stacked = NormalEquations(np.array([dense.hessian, 2 * dense.hessian]), np.array([dense.gradient] * 2))
    assert stacked.solve() == pytest.approx(np.array([step, step / 2]))
    assert invert_spd(dense.hessian) @ dense.gradient == pytest.approx(-step)


@given(problems)
def test_the_decrease_is_the_cost_that_the_step_removes(blocks):
    equations, (jacobian, values) = NormalEquations.of(blocks, SIZE), stack(blocks, SIZE)
    after = values + jacobian @ equations.solve()
    assert equations.decrease(equations.solve()) == pytest.approx((values @ values - after @ after) / 2)


@given(problems, st.integers(1, SIZE))
def test_a_marginal_gives_its_parameters_the_same_step(blocks, size):
    assert NormalEquations.of(blocks, SIZE).marginal(size).solve() == pytest.approx(least_squares(blocks)[:size])


@given(problems, st.integers(0, SIZE - 1))
def test_held_parameters_stay_and_the_rest_do_their_best(blocks, held):
    equations = NormalEquations.of(blocks, SIZE)
    equations.hold(slice(held))
    assert equations.solve() == pytest.approx(np.r_[np.zeros(held), least_squares(blocks, slice(held, None))])


@given(problems, st.floats(0.1, 10))
def test_damping_and_adding_are_further_residuals(blocks, weight):
    leading = Residuals(np.arange(3), blocks[1].jacobian, blocks[1].values)
    equations = NormalEquations.of(blocks, SIZE) - NormalEquations.of(blocks[2:], SIZE)
    equations.add(NormalEquations.of([leading], 3), weight**2)
    equations.damp(weight**2)
    further = [
        Residuals(leading.columns, weight * leading.jacobian, weight * leading.values),
        Residuals(np.arange(SIZE), weight * np.eye(SIZE), np.zeros(SIZE)),
    ]
    assert equations.solve() == pytest.approx(least_squares(blocks[:2] + further))


@given(problems, st.integers(0, 10_000))
def test_the_dual_form_gives_the_same_step_without_inverting_the_prior(blocks, seed):
    prior, offset = NormalEquations.of(blocks[:1], SIZE).hessian, np.random.default_rng(seed).normal(size=SIZE)
    jacobian, values = stack(blocks[1:], SIZE)
    primal = NormalEquations.of(blocks[1:], SIZE) + NormalEquations(prior, prior @ offset)
    assert DualEquations(jacobian.toarray(), values, invert_spd(prior), offset).solve() == pytest.approx(primal.solve())
