"""The whole fit, on exact mattes of mouths drawn from the prior."""

import numpy as np
import pytest

from cuspid.detect.matte import COVER
from cuspid.errors import InputError
from cuspid.model import template
from cuspid.model.hints import Hints, Measurement
from cuspid.model.numbers import ARCH, TEETH
from tests.support.drawn import (
    MEAN,
    SIZE,
    behind_lips,
    camera,
    error_mm,
    fitted,
    labels_of,
    overlap,
    person,
    renumbered,
)

TRUE = person(3)
FRONT = (13, 12, 11, 21, 22, 23)


def test_five_views_recover_the_teeth(fit):
    assert error_mm(fit.teeth, TRUE) < min(0.3, error_mm(MEAN, TRUE) / 2)
    assert fit.seen == set(TEETH)
    assert not fit.bite_inferred
    assert fit.size_from == "prior"
    assert not any(view.mirrored for view in fit.views)


def test_each_camera_shows_the_teeth_where_its_photo_does(fit, views):
    for view in fit.views:
        assert overlap(labels_of(fit.teeth, view.camera), views[view.name]) > 0.88, view.name


def test_the_order_of_photos_does_not_matter(fit, views):
    assert error_mm(fitted(dict(reversed(views.items()))).teeth, fit.teeth) < 0.01


def test_lip_edges_do_not_shorten_a_tooth():
    labels = labels_of(MEAN, camera(0))
    rows = np.flatnonzero((labels == 11).any(axis=1))
    teeth = fitted({"smile": behind_lips(labels, int(rows.mean()), rows[-1] + 12)}).teeth

    def slenderness(tooth):
        extent = np.ptp(tooth[template.IS_CROWN], axis=0)
        return extent[2] / extent[0]

    assert slenderness(teeth[11]) == pytest.approx(slenderness(MEAN[11]), rel=0.08)


def test_one_row_is_enough_and_the_other_is_marked_inferred():
    labels = labels_of(TRUE, camera(10, opening=8))
    labels[np.flatnonzero((labels > 30).any(axis=1))[0] :] = COVER
    fit = fitted({"smile": labels})
    assert set(FRONT) <= fit.seen <= set(ARCH["upper"])
    assert set(fit.teeth) == set(TEETH)
    assert fit.bite_inferred
    assert all(fit.uncertainty_mm[fdi + 30] > fit.uncertainty_mm[fdi] for fdi in (11, 12, 13))
    shown = np.where(labels == COVER, COVER, labels_of(fit.teeth, fit.views[0].camera))
    assert overlap(shown, labels) > 0.88


def test_the_jaw_opens_by_photo():
    fit = fitted({str(angle): labels_of(TRUE, camera(3 * angle - 15, opening=angle)) for angle in (0, 5, 10)})
    for view in fit.views:
        jaw = np.linalg.inv(view.camera.camera_from_row["upper"]) @ view.camera.camera_from_row["lower"]
        swing = jaw @ [0, -15, 0, 1] - [0, -15, 0, 1]
        assert -swing[2] == pytest.approx(1.5 * int(view.name), abs=1.5)


def test_two_molars_run_together_do_not_pull_the_fit(views, fit):
    merged = fitted(views | {"lower": renumbered(views["lower"], {37: 36})})
    assert error_mm(merged.teeth, fit.teeth) < 0.15


def test_a_photo_without_teeth_is_rejected_and_alone_is_refused(views):
    blank = np.full(SIZE[::-1], COVER, np.uint8)
    assert [view.status for view in fitted({"shut": blank, "front": views["front"]}).views] == ["rejected", "fitted"]
    with pytest.raises(InputError, match=r"shut\.png.*wide smile"):
        fitted({"shut": blank})


def test_a_measurement_gives_the_size_and_leaves_the_picture(views):
    fit = fitted({"front": views["front"]}, Hints(measurement=Measurement((11,), 10.0)))
    assert fit.size_from == "measurement"
    assert np.ptp(fit.teeth[11][template.IS_CROWN, 0]) == pytest.approx(10, abs=0.5)
    assert overlap(labels_of(fit.teeth, fit.views[0].camera), views["front"]) > 0.88
    with pytest.raises(InputError, match="check the teeth and the unit"):
        fitted({"front": views["front"]}, Hints(measurement=Measurement((11,), 40.0)))
