"""Photos that are mirrored, misnumbered or of someone else."""

from dataclasses import replace

import numpy as np
import pytest

from cuspid.detect.matte import Matte
from cuspid.errors import InputError
from cuspid.fit import fit_mouth
from cuspid.model import template
from cuspid.model.corrections import Pin, ViewHints
from cuspid.model.hints import Hints
from cuspid.model.numbers import ARCH, ROWS, TEETH, partner
from tests.support.drawn import (
    MEAN,
    PRIOR,
    camera,
    error_mm,
    fitted,
    five_views,
    labels_of,
    observed,
    overlap,
    person,
    renumbered,
)


def test_an_occlusal_photo_through_a_mirror_is_recognised(views):
    flipped = renumbered(views["upper"], {fdi: partner(fdi) for fdi in TEETH})[:, ::-1]
    fit = fitted(views | {"upper": flipped})
    assert [view.name for view in fit.views if view.mirrored] == ["upper"]
    assert overlap(labels_of(fit.teeth, fit.views[3].camera), views["upper"][:, ::-1]) > 0.88


def test_a_lone_photo_is_mirrored_only_when_told(views):
    flipped = renumbered(views["front"], {fdi: partner(fdi) for fdi in TEETH})[:, ::-1]
    told = fitted({"front": flipped}, Hints(mirrored=frozenset({"front"})))
    assert not fitted({"front": flipped}).views[0].mirrored
    assert error_mm(told.teeth, fitted({"front": views["front"]}).teeth) < 0.1


def test_a_photo_numbered_one_tooth_off_is_renumbered(views):
    off = {a: b for row in ROWS for a, b in zip(ARCH[row][1:], ARCH[row], strict=False)}
    fit = fitted(views | {"left": renumbered(views["left"], off)})
    assert overlap(fit.mattes[1].labels, views["left"]) > 0.97


def test_a_stranger_is_rejected(views):
    fit = fitted(views | {"stranger": labels_of(person(8), camera(15))})
    assert [view.name for view in fit.views if view.camera is None] == ["stranger"]
    assert "someone else" in fit.views[-1].reason


def in_a_mirror(labels):
    return renumbered(labels, {fdi: partner(fdi) for fdi in TEETH})[:, ::-1]


def test_both_biting_surfaces_through_a_mirror_give_the_same_teeth(views):
    fit = fitted(views | {row: in_a_mirror(views[row]) for row in ROWS})
    assert [view.name for view in fit.views if view.mirrored] == list(ROWS)
    assert not any(view.doubtful for view in fit.views)
    assert error_mm(fit.teeth, fitted(views).teeth) < 0.05


def test_a_known_mouth_tells_by_its_own_asymmetry_which_view_is_mirrored():
    teeth = person(5)
    views = five_views(teeth)
    views = {"front": views["front"], "upper": in_a_mirror(views["upper"]), "lower": views["lower"]}
    known = replace(PRIOR, means=np.array(list(teeth.values())), covariance=0.03 * PRIOR.covariance)
    assert PRIOR.is_symmetric and not known.is_symmetric
    fit = fit_mouth([observed(name, labels) for name, labels in views.items()], known, Hints())
    assert [(view.mirrored, view.doubtful) for view in fit.views] == [(False, False), (True, False), (False, False)]


def test_the_frontal_view_sets_left_and_right_unless_it_is_hinted(views):
    flipped = views | {"front": in_a_mirror(views["front"])}
    assert [view.mirrored for view in fitted(flipped).views] == [False, True, True, True, True]
    told = fitted(flipped, Hints(mirrored=frozenset({"front"})))
    assert [view.mirrored for view in told.views] == [True, False, False, False, False]


def test_a_mirror_that_the_photos_cannot_tell_is_doubtful_and_widens_the_error():
    skewed = MEAN | {17: MEAN[17] + [1.5, 0, 0]}
    views = five_views(skewed)
    views = {"front": renumbered(views["front"], dict.fromkeys((16, 17, 26, 27), 2)), "upper": views["upper"]}
    unsure, told = fitted(views), fitted(views, Hints(unmirrored=frozenset({"upper"})))
    assert "mirrored" in unsure.views[1].doubt and unsure.views[1].confidence < 0.8
    assert not told.views[1].doubtful
    assert unsure.uncertainty_mm[17] > 1.05 * told.uncertainty_mm[17]


def test_a_dark_tooth_tells_a_mirror_in_a_symmetric_mouth():
    def with_dark(name, labels, dark):
        colours = {fdi: np.array([5 - 0.5 * (fdi == dark), 0.2]) for fdi in np.unique(labels[labels > 10])}
        return replace(observed(name, labels), matte=Matte(labels, np.eye(3), colours=colours))

    views = five_views(MEAN)
    seen = [with_dark("front", views["front"], 12), with_dark("upper", views["upper"], 22)]
    assert [view.mirrored for view in fit_mouth(seen, PRIOR, Hints()).views] == [False, True]


def test_two_peoples_sets_are_not_blended(views):
    others = {f"other {name}": labels for name, labels in five_views(person(8)).items()}
    with pytest.raises(InputError, match=r"2 people.*front.png \+ left.png.*other front.png \+ other left.png"):
        fitted(views | others)
    del others["other lower"]
    assert {view.name for view in fitted(views | others).views if view.camera} == set(views)


def test_one_pin_renumbers_a_photo(views):
    off = {a: b for row in ROWS for a, b in zip(ARCH[row][1:], ARCH[row], strict=False)}
    vertex, through = template.TOP[template.GRID // 2, template.GRID // 2], camera(0)
    pixel = through.project(through.camera_from_row["upper"][:3] @ np.r_[person(3)[21][vertex], 1])
    hints = Hints(views={"front": ViewHints(pins=(Pin(21, int(vertex), tuple(pixel)),))})
    assert overlap(fitted({"front": renumbered(views["front"], off)}, hints).mattes[0].labels, views["front"]) > 0.9


def test_the_way_up_that_fits_a_row_of_teeth_wins(views):
    upside_down = renumbered(views["front"], {fdi: fdi + 20 if fdi < 30 else fdi - 20 for fdi in TEETH})
    upside_down = renumbered(upside_down, {fdi: partner(fdi) for fdi in TEETH})
    seen = replace(observed("front", upside_down), turned=Matte(views["front"], np.eye(3)), upright_odds=1.0)
    assert overlap(fit_mouth([seen], PRIOR, Hints()).mattes[0].labels, views["front"]) > 0.97
