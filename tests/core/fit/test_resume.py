"""A finished fit goes back into the solver unchanged."""

import numpy as np
import pytest

from cuspid.fit import fit_mouth
from cuspid.fit.resume import resume_draft
from cuspid.fit.solver import FINE, refine
from cuspid.model.hints import Hints, Measurement
from tests.support.drawn import PRIOR, camera, error_mm, labels_of, observed, person


@pytest.fixture(scope="module")
def fit_and_draft():
    views = {"front": labels_of(person(3), camera(0, opening=5)), "left": labels_of(person(3), camera(45))[:, ::-1]}
    observations = [observed(name, np.ascontiguousarray(labels), drawn=True) for name, labels in views.items()]
    fit = fit_mouth(observations, PRIOR, Hints(mirrored=frozenset({"left"}), measurement=Measurement((11,), 10.0)))
    photos = {seen.photo.name: seen.photo for seen in observations}
    return fit, resume_draft(
        fit.teeth, fit.coefficients, fit.views, photos, dict(zip(views, fit.mattes, strict=True)), PRIOR
    )


def test_cameras_and_teeth_come_back_exactly(fit_and_draft):
    fit, draft = fit_and_draft
    for view, shot in zip(fit.views, draft.views, strict=True):
        assert np.allclose(shot.camera.K, view.camera.K)
        for row, pose in view.camera.camera_from_row.items():
            assert np.allclose(shot.camera.camera_from_row[row], pose)
    assert np.allclose(draft.shape.by_tooth(draft.shape.vertices)[21], fit.teeth[21])


def test_further_steps_keep_a_measured_size(fit_and_draft):
    fit, draft = fit_and_draft
    shape = refine(draft.views, draft.shape, draft.belief, FINE)[1]
    teeth = shape.by_tooth(shape.vertices)
    assert error_mm(teeth, fit.teeth) < 0.2
    assert np.ptp(teeth[11][:, 0]) == pytest.approx(np.ptp(fit.teeth[11][:, 0]), rel=0.03)
