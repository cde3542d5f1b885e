"""The sample's photos show its stored teeth, and a fit to them recovers those teeth."""

import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

from cuspid.api import read_result
from cuspid.geometry.transforms import apply
from cuspid.media.photo import open_photo
from cuspid.model.mouth import View
from cuspid.model.prior import load_prior
from cuspid.model.template import IS_CROWN
from cuspid.render.labels import label_image
from cuspid.surface.gums import with_gums
from tests.support.drawn import surface_error_mm
from training.sample.truth import ASSETS, DIRECTIONS_DEG, true_camera, true_teeth

FRONT = (13, 12, 11, 21, 22, 23)


@pytest.mark.parametrize("name", DIRECTIONS_DEG)
def test_the_true_incisors_land_on_enamel_in_each_photo(name):
    photo, camera = open_photo(ASSETS / f"{name}.jpg", name), true_camera(name)
    assert photo.focal_px == pytest.approx(camera.K[0, 0])
    labels = label_image(with_gums(true_teeth()), View(name, "", photo.size, camera), None)
    red, green, _ = photo.pixels()[np.isin(labels, (11, 21))].T.astype(float)
    assert np.mean((green > 0.85 * red) & (green > 100)) > 0.93


def error_mm(teeth):
    """The mean distance from the true front crowns to these, after the best similarity."""
    truth, own = (np.vstack([each[fdi][IS_CROWN] for fdi in FRONT]) for each in (true_teeth(), teeth))
    own = apply(trimesh.registration.procrustes(own, truth, reflection=False)[0], own)
    return cKDTree(own).query(truth)[0].mean()


def test_the_fit_is_nearer_the_truth_than_the_mean_teeth_are(sample_result):
    fitted = {fdi: tooth.vertices for fdi, tooth in read_result(sample_result).mouth.teeth.items()}
    prior = load_prior()
    assert error_mm(fitted) < error_mm(prior.instance(prior.mean()))
    assert 0.5 < cKDTree(fitted[11][IS_CROWN]).query(fitted[21][IS_CROWN])[0].min() < 2


def test_the_detector_and_the_fit_together_keep_their_accuracy(sample_result):
    """The limit is at most a tenth above the figure that they reach."""
    assert surface_error_mm(read_result(sample_result).mouth.tooth_vertices, true_teeth(), FRONT) < 0.128
