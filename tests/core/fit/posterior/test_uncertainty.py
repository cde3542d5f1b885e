"""The fit's posterior, and the uncertainty that a result carries."""

import json

import numpy as np
import pytest
import trimesh

from cuspid import api, cli
from cuspid.fit import fit_mouth
from cuspid.fit.posterior.sampling import posterior
from cuspid.fit.solver import FINE, teeth_equations
from cuspid.fit.terms import TEETH_SIZE
from cuspid.jobs.posterior import draft_of
from cuspid.model import template
from tests.support.drawn import PRIOR, five_views, observed, person


def test_the_sampled_density_has_the_solvers_own_terms(sample_result):
    draft = draft_of(api.read_result(sample_result, textures=False))
    equations = teeth_equations(draft.views, draft.shape, FINE) + draft.belief.linearised(draft.shape.coefficients)
    target = posterior(draft, FINE)
    assert target.linearised().solve()[:TEETH_SIZE] == pytest.approx(equations.solve(), abs=1e-5)
    assert np.linalg.eigvalsh(target.quadratic.hessian).min() > 0, "only the losses' own part was taken out"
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
