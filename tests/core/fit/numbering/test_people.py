"""Grouping photos by person."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cuspid.fit.numbering.people import group_by_person, has_majority, stranger_chances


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
