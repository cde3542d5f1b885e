"""Wisdom teeth are built where they are seen or asked for, and change no other tooth."""

from dataclasses import replace

import numpy as np
import pytest

from cuspid.detect.matte import GUM, UNKNOWN
from cuspid.fit.wisdom import with_wisdom_teeth
from cuspid.model.contact import contacts
from cuspid.model.hints import Hints
from cuspid.model.numbers import TEETH, WISDOM_TEETH
from cuspid.model.template import IS_CROWN
from tests.support.drawn import MEAN, PRIOR, WISDOM, camera, fitted, labels_of, renumbered

OUT_OF_LINE = WISDOM[28] + [2.0, 0.5, 0]


@pytest.fixture(scope="module")
def drawn():
    return labels_of(MEAN | {28: OUT_OF_LINE}, camera(0, -70, distance=300), ["upper"])


@pytest.fixture(scope="module")
def unwanted(drawn):
    return fitted({"upper": renumbered(drawn, {28: UNKNOWN})}, Hints(missing=[28]))


def test_one_that_is_said_to_be_missing_is_not_built_though_it_shows(unwanted):
    assert tuple(unwanted.teeth) == TEETH


def test_one_that_a_photo_shows_is_built_there_and_moves_no_other(drawn, unwanted):
    fit = with_wisdom_teeth(unwanted, Hints(), PRIOR)
    assert fit.teeth.keys() - set(TEETH) == {28} <= fit.seen
    built, true = labels_of(fit.teeth, fit.views[0].camera, ["upper"]) == 28, drawn == 28
    assert (built & true).sum() / (built | true).sum() > 0.8
    assert (fit.mattes[0].labels[true] == 28).mean() > 0.95
    assert all(np.array_equal(fit.teeth[fdi], unwanted.teeth[fdi]) for fdi in TEETH)


def test_the_other_row_behind_a_second_molar_is_no_wisdom_tooth(drawn, unwanted):
    labels, rows = renumbered(drawn, {28: GUM}), np.nonzero(drawn == 28)[0]
    labels[rows.min() + 8 : rows.max() - 8, labels.shape[1] // 2 :] = UNKNOWN
    fit = replace(unwanted, mattes=[replace(unwanted.mattes[0], labels=labels)])
    assert tuple(with_wisdom_teeth(fit, Hints(), PRIOR).teeth) == TEETH


def test_those_asked_for_touch_their_second_molars_and_count_as_inferred(fit):
    assert not WISDOM_TEETH & fit.teeth.keys()
    asked = with_wisdom_teeth(fit, Hints(present=WISDOM_TEETH), PRIOR)
    assert not WISDOM_TEETH & asked.seen
    for contact in contacts(asked.teeth, [(fdi, fdi - 1) for fdi in WISDOM_TEETH]):
        wisdom, molar = (asked.teeth[fdi][IS_CROWN].mean(axis=0) for fdi in contact.teeth)
        assert abs(contact.gap_mm) < 0.1
        assert 7 < wisdom[1] - molar[1] < 12
