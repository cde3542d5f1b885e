"""Which teeth the fit takes for missing."""

from cuspid.detect.matte import COVER
from cuspid.model import template
from cuspid.model.hints import Hints
from cuspid.model.numbers import TEETH
from tests.support.drawn import (
    camera,
    error_mm,
    fitted,
    five_views,
    labels_of,
    person,
    renumbered,
)

TRUE = person(3)


def test_a_missing_tooth_is_found_unasked():
    assert set(TEETH) - set(fitted(five_views(person(3, missing=(12, 35)))).teeth) == {12, 35}


def test_a_closed_extraction_space_is_found_though_numbered_straight_through():
    teeth = dict(person(3, missing=(14,)))
    step = (TRUE[14] - TRUE[15])[template.IS_CROWN].mean(axis=0) * [1, 1, 0]
    teeth |= {fdi: teeth[fdi] + step for fdi in (15, 16, 17)}
    fit = fitted({name: renumbered(labels, {15: 14, 16: 15, 17: 16}) for name, labels in five_views(teeth).items()})
    assert set(TEETH) - set(fit.teeth) == {14}
    assert error_mm(fit.teeth, teeth) < 0.35


def test_a_lower_incisor_that_one_photo_still_numbers_is_left_out_of_all():
    views = five_views(person(3, missing=(41,)))
    views["left"] = renumbered(views["left"], {42: 41})
    fit = fitted(views)
    assert set(TEETH) - set(fit.teeth) == {41}
    assert not any(41 in matte.labels for matte in fit.mattes)


def test_a_covered_tooth_is_inferred_and_not_missing(views):
    fit = fitted({"front": renumbered(views["front"], {12: COVER})})
    assert 12 in set(fit.teeth) - fit.seen


def test_a_tooth_said_to_be_missing_is_left_out(views):
    fit = fitted({"front": views["front"]}, Hints(missing=frozenset({22, 47})))
    assert set(TEETH) - set(fit.teeth) == {22, 47}
    assert 22 not in fit.mattes[0].labels


def test_a_second_molar_that_has_not_come_through_is_left_out():
    fit = fitted(five_views(person(3, (37,))))
    assert set(TEETH) - set(fit.teeth) == {37}


def test_three_lower_incisors_are_found_though_the_photos_count_four():
    teeth = dict(person(3, missing=(41,)))
    step = (TRUE[41] - TRUE[42])[template.IS_CROWN].mean(axis=0) * [0.5, 0.5, 0]
    teeth |= {fdi: teeth[fdi] + (step if fdi > 40 else -step) for fdi in teeth if fdi > 30}
    views = five_views(teeth)
    views["lower"] = renumbered(views["lower"], {42: 41, 43: 42, 44: 43})
    views["left"] = renumbered(views["left"], {42: 41, 43: 42})
    assert set(TEETH) - set(fitted(views).teeth) == {41}


def test_a_gap_of_two_teeth_is_found_though_the_next_has_the_number_of_one():
    front = labels_of(person(3, missing=(22, 23)), camera(0))
    assert set(TEETH) - set(fitted({"front": renumbered(front, {24: 23, 25: 24, 26: 25, 27: 26})}).teeth) == {22, 23}
