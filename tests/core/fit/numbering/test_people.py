"""Grouping photos by person."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cuspid.fit.initialise import first_guess
from cuspid.fit.numbering.people import group_by_person, has_majority, pair_odds, stranger_chances
from cuspid.fit.numbering.readings import first_reading
from cuspid.fit.shape import Shape
from cuspid.model.hints import Hints
from cuspid.model.numbers import TEETH
from tests.support.drawn import PRIOR, observed


def grouped(whose, seed=0, vouched=()):
    odds = np.where(np.equal.outer(whose, whose), 4, -7) + np.random.default_rng(seed).uniform(-2, 2, (len(whose),) * 2)
    return group_by_person(np.triu(odds, 1) + np.triu(odds, 1).T, [i in vouched for i in range(len(whose))])


@given(st.lists(st.integers(0, 5), min_size=1, max_size=12), st.integers(0, 1000))
def test_each_group_is_one_persons_photos(whose, seed):
    groups = grouped(whose, seed)
    assert sorted(groups) == sorted([i for i, each in enumerate(whose) if each == person] for person in set(whose))
    assert len(groups[0]) == max(map(whose.count, whose))


def test_a_photo_that_the_artist_has_marked_stays():
    assert grouped([0, 0, 1, 0, 2], vouched={2}) == [[0, 1, 2, 3], [4]]


def test_a_group_is_fitted_only_if_it_is_the_largest_and_has_half_of_the_photos():
    assert has_majority(3, [2]) and has_majority(2, [1, 1])
    assert not (has_majority(3, [3]) or has_majority(1, [1]) or has_majority(2, [1, 1, 1]))


def test_a_photo_that_barely_stays_may_be_a_strangers():
    odds = np.array([[0, 6, -1.5], [6, 0, -1.5], [-1.5, -1.5, 0]])
    assert group_by_person(odds, [False] * 3) == [[0, 1, 2]]
    assert (stranger_chances(odds) > 0.15).tolist() == [False, False, True]


def placed(labels, certainty):
    seen = replace(observed("photo", labels), certainty=certainty)
    return first_guess(first_reading(seen, Hints(), {}), Shape(PRIOR, PRIOR.mean(), TEETH))


def test_an_arch_that_may_be_miscounted_is_not_a_strangers_for_disagreeing_with_outer_views(views):
    photos = [placed(views[name], 0.9) for name in ("front", "left", "right")] + [placed(views["lower"], 0.7)]
    odds = np.array([[pair_odds(a, b, -9 if photos[3] in (a, b) else 9) for b in photos] for a in photos])
    np.fill_diagonal(odds, 0)
    assert group_by_person(odds, [False] * 4) == [[0, 1, 2, 3]]
    assert pair_odds(photos[0], photos[1], -9) == -9


def test_a_second_photo_of_the_same_biting_surfaces_must_agree_with_the_first(views):
    upper, lower = (placed(views[row], 0.9) for row in ("upper", "lower"))
    assert pair_odds(upper, upper, 0) < pair_odds(upper, lower, 0) == 0
