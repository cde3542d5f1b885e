"""The sampler, its diagnostics, and the uncertainty that a result carries."""

import json

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.signal import lfilter
from scipy.stats import ortho_group

from cuspid import api, cli
from cuspid.fit import fit_mouth
from cuspid.fit.method import FINE
from cuspid.fit.posterior import posterior
from cuspid.fit.solver import information
from cuspid.fit.terms import TEETH_SIZE
from cuspid.jobs.posterior import draft_of
from cuspid.model import template
from cuspid.solve.metropolis import NO_TAIL, Losses, Target, sample
from cuspid.solve.mixing import effective_size, split_r_hat
from tests.support.drawn import PRIOR, five_views, observed, person


def split_normal(seed, size=40, walls=8):
    """Independent along turned axes; the first few have one spread below 0 and a narrower one above."""
    rng = np.random.default_rng(seed)
    axes, below = ortho_group.rvs(size, random_state=rng), rng.uniform(0.5, 3, size)
    weights = np.array([np.zeros(walls), rng.uniform(2, 8, walls)])
    above = (below**-2 + np.pad(weights[1], (0, size - walls)) ** 2) ** -0.5
    losses = Losses(sparse.csr_array(axes[:walls]), np.zeros(walls), weights, np.full((2, walls), NO_TAIL))
    mean = np.sqrt(2 / np.pi) * (above - below)
    deviation = np.sqrt((1 - 2 / np.pi) * (above - below) ** 2 + above * below)
    return Target(axes.T / below**2 @ axes, np.zeros(size), losses), axes, mean, deviation


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_the_sampler_recovers_a_posterior_known_in_closed_form(seed):
    target, axes, mean, deviation = split_normal(seed)
    samples, mixing = sample(target, 3000, seed)
    assert mixing.mixed and all(0.2 < rate <= 1 for rate in mixing.acceptance)
    along = samples @ axes.T
    assert np.abs((along.mean(axis=0) - mean) / deviation).max() < 0.2
    assert along.std(axis=0) == pytest.approx(deviation, rel=0.15)
    assert np.abs((axes @ target.gauss_newton()[0] - mean) / deviation).max() > 0.7, "the Gaussian alone is wrong"


def test_the_sampler_recovers_heavy_tails():
    """A Cauchy loss of this height is Student's t with 9 degrees of freedom, whose variance is 9 / 7."""
    losses = Losses(
        sparse.eye_array(6, format="csr"), np.zeros(6), np.full((2, 6), np.sqrt(10 / 9)), np.full((2, 6), 3.0)
    )
    samples = np.vstack([sample(Target(np.zeros((6, 6)), np.zeros(6), losses), 3000, seed)[0] for seed in range(4)])
    assert samples.var() == pytest.approx(9 / 7, rel=0.07)


def test_chains_that_have_not_mixed_give_no_samples():
    samples, mixing = sample(split_normal(0)[0], 20)
    assert samples is None and not mixing.mixed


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


def test_the_sampled_density_has_the_solvers_own_terms(sample_result):
    draft = draft_of(api.read_result(sample_result, textures=False))
    hessian, gradient = information(draft.shots, draft.shape, FINE)
    gradient += draft.belief.precision @ (draft.shape.coefficients.ravel() - draft.belief.mean)
    target = posterior(draft, FINE)
    step = np.linalg.solve(hessian + draft.belief.precision, -gradient)
    assert target.gauss_newton()[0][:TEETH_SIZE] == pytest.approx(step, abs=1e-5)
    assert np.linalg.eigvalsh(target.hessian).min() > 0, "only what the solver had added was taken out for the losses"
    assert len(target.losses.offsets) > 500 and (target.losses.weights[1] == 0).any()


def test_a_result_has_errors_a_heat_map_and_advice(sample_result):
    result, record = api.read_result(sample_result), json.loads((sample_result / "result.json").read_text())
    unseen = result.mouth.teeth.keys() - result.seen
    assert unseen and min(result.uncertainty_mm[fdi] for fdi in unseen) > result.uncertainty_mm[11]
    heat = result.heat_mm(11)
    assert heat[template.IS_CROWN].mean() == pytest.approx(result.uncertainty_mm[11], abs=0.002)
    assert heat[template.RINGS[8, 0]] < heat[template.RINGS[14, template.COLUMNS // 2]], "no photo shows its back"
    stored = trimesh.load_mesh(sample_result / "teeth/11.ply", process=False).metadata["_ply_raw"]["vertex"]["data"]
    assert stored["uncertainty_mm"].ravel() == pytest.approx(heat)
    assert record["posterior"]["method"] == "gauss-newton"
    assert record["posterior"]["next_photo"] in ("upper", "lower")
    assert "biting surfaces would help most" in result.remarks[-1]


@pytest.mark.parametrize("lacking", ["lower", "right"])
def test_the_advice_is_the_photo_that_is_lacking(lacking):
    views = [observed(name, labels, drawn=True) for name, labels in five_views(person(1)).items() if name != lacking]
    assert fit_mouth(views, PRIOR, api.Hints()).uncertainty.next_photo == lacking


def test_unmixed_chains_are_recorded_and_leave_the_errors_alone(sample_result, tmp_path):
    result = api.read_result(sample_result, textures=False)
    api.write_result(api.sample_posterior(result, most_sweeps=10), tmp_path)
    record, again = json.loads((tmp_path / "result.json").read_text())["posterior"], api.read_result(tmp_path)
    assert record["method"] == "gauss-newton" and record["sampling"]["mixed"] is False
    assert record["sampling"]["r_hat"] > 1.02 and 0 < np.mean(record["sampling"]["acceptance"]) < 1
    assert again.uncertainty_mm == result.uncertainty_mm and "did not mix" in again.remarks[-1]


def test_mixed_chains_confirm_the_gaussian(result_copy, monkeypatch):
    monkeypatch.setattr("cuspid.model.uncertainty.MOST_R_HAT", 1.5)
    monkeypatch.setattr("cuspid.model.uncertainty.FEWEST_EFFECTIVE", 10)
    before = api.read_result(result_copy, textures=False)
    assert cli.main(["posterior", str(result_copy), "-o", str(result_copy)]) == 0
    after = api.read_result(result_copy, textures=False)
    assert json.loads((result_copy / "result.json").read_text())["posterior"]["method"] == "metropolis-hastings"
    assert after.uncertainty_mm != before.uncertainty_mm
    assert after.uncertainty_mm == pytest.approx(before.uncertainty_mm, rel=0.35)
    assert (after.mouth.teeth[11].vertices == before.mouth.teeth[11].vertices).all()


def test_a_restored_result_is_not_sampled(sample_result):
    result = api.read_result(sample_result, textures=False)
    with pytest.raises(api.InputError, match="only a fit"):
        api.sample_posterior(api.restore(result, shade=1, texture_size=None))
