"""Work on a second thread."""

from threading import Barrier

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuspid.threads import ahead, in_pairs


@given(st.lists(st.integers()))
def test_results_keep_their_order(numbers):
    assert list(in_pairs(str, numbers)) == list(ahead(map(str, numbers))) == list(map(str, numbers))


def test_two_are_made_at_once():
    both = Barrier(2, timeout=60)
    assert sorted(in_pairs(lambda _: both.wait(), range(4))) == [0, 0, 1, 1]


def test_a_fault_reaches_the_caller_and_ends_the_work():
    numbers = iter(range(100))
    with pytest.raises(ZeroDivisionError):
        list(in_pairs(lambda number: 1 / (number - 1), numbers))
    assert next(numbers) <= 4
