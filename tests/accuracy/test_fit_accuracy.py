"""The fit's accuracy on exact mattes of mouths that the prior cannot draw.

Each limit is at most a tenth above the figure that the fit reaches, so that losing one of its stages fails a test.
Lower a limit when the fit improves.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from cuspid.fit import fit_mouth
from cuspid.model.hints import Hints
from cuspid.model.numbers import TEETH, place_of
from tests.support.drawn import (
    PRIOR,
    behind_lips,
    camera,
    five_views,
    labels_of,
    observed,
    surface_error_mm,
    unusual_person,
)

FRONT = [fdi for fdi in TEETH if place_of(fdi) <= 3]
DISTANCES_MM = {2: 300, 4: 250, 5: 300}
"""How far the camera is from each person, by their seed."""


@cache
def photos(seed, kind):
    """A dentist's five views without EXIF, or a phone's smiles with it. The frontal one comes first."""
    teeth, distance = unusual_person(seed), DISTANCES_MM[seed]
    if kind == "five views":
        return [observed(name, labels) for name, labels in five_views(teeth, distance).items()]
    if kind == "one smile":
        return photos(seed, "three smiles")[:1]
    smiles = []
    for yaw in (0, 40, -40):
        through = camera(yaw, opening=2, distance=distance)
        smile = observed(str(yaw), behind_lips(labels_of(teeth, through), 130, 235))
        smiles.append(replace(smile, photo=replace(smile.photo, focal_px=through.K[0, 0])))
    return smiles


@cache
def fitted(seed, kind):
    return fit_mouth(photos(seed, kind), PRIOR, Hints())


def mean_error_mm(kind, teeth):
    return np.mean([surface_error_mm(fitted(seed, kind).teeth, unusual_person(seed), teeth) for seed in DISTANCES_MM])


@pytest.mark.parametrize(("kind", "limit_mm"), [("five views", 0.19), ("three smiles", 0.29), ("one smile", 0.46)])
def test_all_crowns_are_near_the_true_ones(kind, limit_mm):
    assert mean_error_mm(kind, TEETH) < limit_mm


@pytest.mark.parametrize(("kind", "limit_mm"), [("five views", 0.138), ("three smiles", 0.173), ("one smile", 0.38)])
def test_the_front_crowns_are_nearer_still(kind, limit_mm):
    assert mean_error_mm(kind, FRONT) < limit_mm


def test_the_fitted_teeth_cover_their_pixels_in_the_frontal_photo():
    wrong = []
    for seed in DISTANCES_MM:
        fit, true = fitted(seed, "five views"), photos(seed, "five views")[0].matte.labels
        found = labels_of(fit.teeth, fit.views[0].camera)
        wrong.append(np.sum((found != true) & ((found > 10) | (true > 10))) / np.sum(true > 10))
    assert np.mean(wrong) < 0.056


def test_an_unknown_focal_length_is_found():
    misses = [
        np.log(view.camera.K[0, 0] / camera(0, distance=distance).K[0, 0])
        for seed, distance in DISTANCES_MM.items()
        for view in fitted(seed, "five views").views
    ]
    assert np.abs(misses).mean() < 0.06
