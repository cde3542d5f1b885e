"""No tooth stands where a photo shows none."""

from dataclasses import replace

import numpy as np
import pytest

from cuspid.detect.matte import COVER, GAP, OPEN, PLAIN, TONGUE, Matte
from cuspid.fit import fit_mouth
from cuspid.geometry.transforms import apply
from cuspid.model import template
from cuspid.model.hints import Hints
from cuspid.model.numbers import TEETH
from tests.support.drawn import PRIOR, behind_lips, camera, fitted, labels_of, observed, person

LOWER_LIP = 300


def fitted_with_kinds(labels, kinds):
    seen = replace(observed("front", labels), matte=Matte(labels, np.eye(3), kinds.astype(np.uint8)))
    return fit_mouth([seen], PRIOR, Hints())


@pytest.mark.parametrize("kind", [PLAIN, TONGUE])
@pytest.mark.parametrize("with_sliver", [False, True])
def test_a_hidden_lower_row_goes_behind_the_lip(kind, with_sliver):
    labels = behind_lips(labels_of(person(3), camera(0), ["upper"]), 130, LOWER_LIP)
    if with_sliver:
        labels[labels_of(person(3), camera(0)) == 45] = 45
    fit = fitted_with_kinds(labels, np.where(labels == OPEN, kind, PLAIN))
    through = fit.views[0].camera
    edges = through.project(apply(through.camera_from_row["lower"], fit.teeth[31][template.IS_CROWN]))
    assert edges[:, 1].min() > LOWER_LIP - 12
    assert fit.bite_inferred and set(fit.teeth) == set(TEETH)


def test_the_dark_beside_the_last_tooth_is_shadow_unless_it_is_seen_to_be_a_gap():
    whole = labels_of(person(3), camera(0))
    labels = np.where(np.isin(whole, range(22, 28)), OPEN, whole).astype(np.uint8)
    assert set(fitted({"front": labels}).teeth) == set(TEETH)
    gapped = fitted_with_kinds(labels, np.where(whole == 22, GAP, PLAIN))
    assert set(TEETH) - set(gapped.teeth) == {22}


@pytest.mark.parametrize(("shown", "missing"), [(OPEN, {12}), (COVER, set())])
def test_a_place_between_two_teeth_is_a_gap_only_if_it_is_seen_to_be_empty(shown, missing):
    whole = labels_of(person(3), camera(0))
    assert set(TEETH) - set(fitted({"front": np.where(whole == 12, shown, whole).astype(np.uint8)}).teeth) == missing
