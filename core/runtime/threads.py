"""Use a second core. NumPy, OpenCV and Pillow let other threads run, and results keep their order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Made = TypeVar("Made")


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Yield the same items, each made on another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def in_pairs(make: Callable[[Item], Made], items: Iterable[Item]) -> Iterator[Made]:
    """As `map`, two at a time. The items are drawn on the caller's thread, at most three ahead of the results."""
    pool, coming = ThreadPoolExecutor(2), deque[Future[Made]]()
    try:
        for item in items:
            coming.append(pool.submit(make, item))
            if len(coming) > 2:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
