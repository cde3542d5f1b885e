"""Work on a second thread."""

import pickle
from threading import Barrier

import cv2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from cuspid import api
from cuspid.runtime.limits import THREAD_LIMITS
from cuspid.runtime.threads import ahead, in_pairs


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


def test_a_call_from_python_limits_the_libraries_threads_and_then_gives_them_back(monkeypatch, tmp_path):
    def threads():
        return {cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpool_info())}

    def note(*_):
        raise InterruptedError(threads())

    for variable in THREAD_LIMITS:
        monkeypatch.delenv(variable)
    cv2.setNumThreads(2)
    with threadpool_limits(2):
        before = threads()
        with pytest.raises(InterruptedError, match=r"^\{1\}$"):
            api.discover_landmarks([tmp_path / "shapes.npy"], progress=note)
        assert threads() == before and 2 in before
    cv2.setNumThreads(1)


def test_a_call_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(api.reconstruct)) is api.reconstruct
