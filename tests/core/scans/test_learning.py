"""Learning a prior, and `cuspid learn`."""

import numpy as np
import pytest

from cuspid import api, cli
from cuspid.model import template
from cuspid.model.numbers import ARCH
from cuspid.model.prior import GUM, INDEX, SHAPE, SHIFT, SIZE, save_prior
from cuspid.scans.learning import learn_prior, quality
from tests.support import casts


def test_a_folder_becomes_a_prior_and_bad_scans_are_named(tmp_path, capsys):
    folder, out = tmp_path / "lab", tmp_path / "new" / "studio"
    for seed in (7, 8, 9):
        casts.write(folder / f"{seed}" / "scan.ply", casts.scan_of("upper", seed), casts.pose(seed), labelled=seed != 9)
    (folder / "notes.stl").write_text("no mesh")
    casts.write(folder / "other.ply", casts.scan_of("lower")).with_suffix(".json").write_text('{"labels": [0, 31]}')
    assert cli.main(["learn", str(folder), "-o", str(out)]) == 0
    said = capsys.readouterr().err
    assert all(words in said for words in ("notes.stl", "has 2 labels", "3 of 5 scans", "31, 32", "Specificity"))
    with np.load(out, allow_pickle=False) as stored:
        assert all(stored[name].dtype.kind in "fi" for name in stored)

    def width(vertices):
        return np.ptp(vertices[template.IS_CROWN, 0])

    true = np.mean([width(casts.jaws(seed)["upper"].teeth[fdi].vertices) for seed in (7, 8, 9) for fdi in (11, 21)])
    assert width(api.load_prior(out).means[INDEX[21]]) == pytest.approx(true, abs=0.25)
    result = api.scan(folder / "9" / "scan.ply", prior=api.load_prior(out), texture_size=None)
    assert result.seen == set(ARCH["upper"]) and result.prior is not None


def test_the_statistics_find_what_a_population_shares_and_how_it_varies():
    prior, rng, samples = api.load_prior(), np.random.default_rng(0), []
    for _ in range(18):
        coefficients = prior.mean()
        coefficients[:, SIZE], coefficients[:, SHAPE.start + 3] = 0.1, rng.normal(0, 4, 28)
        coefficients[[INDEX[13], INDEX[23]], SHIFT.start + 2] = rng.normal(0, 4)
        samples.append({fdi: (v, np.zeros(8)) for fdi, v in prior.instance(coefficients, ARCH["upper"]).items()})
    learnt, i = learn_prior(samples, prior), INDEX[21]
    assert learnt.means[i].std(axis=0) == pytest.approx(np.exp(0.1) * prior.means[i].std(axis=0), rel=0.04)
    first, true = learnt.modes[i, template.IS_CROWN, :, 0].ravel(), prior.modes[i, template.IS_CROWN, :, 3].ravel()
    assert abs(first @ true) > 0.9 * np.linalg.norm(first) * np.linalg.norm(true)
    rise = INDEX[23] * GUM.stop + 2
    assert learnt.covariance[rise, rise] > 2 * prior.covariance[rise, rise]
    assert np.linalg.eigvalsh(learnt.covariance).min() > 0
    measures = quality(samples, prior)
    assert measures.compactness[1] > 0.9 and measures.generalisation_mm[1] < measures.generalisation_mm[0] / 2


def test_learning_never_overwrites_another_file(tmp_path, capsys):
    (mine := tmp_path / "mine.npz").write_text("mine")
    assert cli.main(["learn", str(tmp_path), "-o", str(mine)]) == 2
    assert mine.read_text() == "mine" and "not a prior" in capsys.readouterr().err


@pytest.mark.parametrize(
    "change", [lambda means: means * np.nan, lambda means: means[..., :2], lambda means: means.astype(object)]
)
def test_a_prior_with_pickles_or_wrong_arrays_is_refused(tmp_path, change):
    save_prior(api.load_prior(), path := tmp_path / "prior.npz")
    with np.load(path) as stored:
        arrays = dict(stored)
    np.savez(path, **arrays | {"means": change(arrays["means"])})
    with pytest.raises(api.InputError, match="cannot be read"):
        api.load_prior(path)
