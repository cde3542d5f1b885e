"""Keep the numerical libraries to one thread each. The matrices are small, so more threads mostly spin."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from threading import Lock
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

BLAS_LIMITS, OPENCV_LIMIT = (
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
    "OPENCV_FOR_THREADS_NUM",
)
THREAD_LIMITS = (*BLAS_LIMITS, OPENCV_LIMIT)
"""Where the user has set one of these, it holds."""

_lock, _undo, _calls = Lock(), ExitStack(), 0


def limit_threads() -> None:
    """Limit threads for the rest of Cuspid's own process. Under Blender, NumPy may have loaded already."""
    if "numpy" in sys.modules and not os.environ.keys() & BLAS_LIMITS:
        from threadpoolctl import threadpool_limits

        threadpool_limits(1)
    for variable in THREAD_LIMITS:
        os.environ.setdefault(variable, "1")


def limited(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap a call of `api`, so that threads are limited in the caller's process only while it runs."""

    @wraps(call)
    def within_limits(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with _limits():
            return call(*arguments, **options)

    within_limits.__module__ = f"{__package__.rpartition('.')[0]}.api"  # Where pickle must look for it.
    return within_limits


@contextmanager
def _limits() -> Iterator[None]:
    import cv2
    from threadpoolctl import threadpool_limits

    global _calls
    with _lock:
        if not _calls and not os.environ.keys() & BLAS_LIMITS:
            _undo.enter_context(threadpool_limits(1))
        if not _calls and OPENCV_LIMIT not in os.environ:
            _undo.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        _calls += 1
    try:
        yield
    finally:
        with _lock:
            if not (_calls := _calls - 1):
                _undo.close()
