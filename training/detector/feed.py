"""Batches for a GPU, which learns faster than other processes can paint samples for it."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import cv2
import numpy as np
import torch
from numpy.random import Generator
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from cuspid.geometry.arrays import Array

from .examples import Example
from .train import Batch

Mix = Sequence[tuple[float, Sequence[Example]]]
"""Sets of examples, each with its share of the samples."""
Sampler = Callable[[Generator], Sequence[Array]]
"""It gives 8-bit RGB pixels, and then their targets."""

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
POOL = 24_000 if DEVICE.type == "cuda" else 512
"""Batches are drawn from this many of the latest samples."""
CHUNK = 32

cv2.setNumThreads(0)  # A forked process hangs on OpenCV's threads.


def pick(mix: Mix, rng: Generator) -> Example:
    shares = np.array([share * bool(examples) for share, examples in mix])
    examples = mix[rng.choice(len(mix), p=shares / shares.sum())][1]
    return examples[rng.integers(len(examples))]


class _Samples(IterableDataset):
    def __init__(self, sampler: Sampler) -> None:
        self.sampler = sampler

    def __iter__(self) -> Iterator[Sequence[Array]]:
        os.nice(5)
        threadpool_limits(1)
        rng = np.random.default_rng(get_worker_info().seed)
        while True:
            yield [np.ascontiguousarray(each) for each in self.sampler(rng)]


@contextmanager
def feeding(sampler: Sampler, count: int) -> Iterator[Callable[[], Batch]]:
    """Give a function that draws a batch of this size. A sample may come again, in other colours."""
    workers = max(1, len(os.sched_getaffinity(0)) - 1)
    chunks = iter(DataLoader(_Samples(sampler), CHUNK, num_workers=workers, multiprocessing_context="fork"))
    pool = [torch.zeros(POOL, *column.shape[1:], dtype=column.dtype, device=DEVICE) for column in next(chunks)]
    made, done = 0, threading.Event()

    def add() -> None:
        nonlocal made
        for kept, column in zip(pool, next(chunks), strict=True):
            kept[made % POOL :][:CHUNK] = column
        made += CHUNK

    def refill() -> None:
        while not done.is_set():
            add()

    def draw() -> Batch:
        chosen = torch.randint(min(made, POOL), (count,), device=DEVICE)
        pixels, *targets = (kept[chosen] for kept in pool)
        return [_recoloured(pixels.permute(0, 3, 1, 2) / 255), *targets]

    while made < 4 * count:
        add()
    (thread := threading.Thread(target=refill)).start()
    try:
        yield draw
    finally:
        done.set()
        thread.join()
        chunks = iter(())  # This ends the processes.
        print(made, "samples", flush=True)


def _recoloured(pixels: Tensor) -> Tensor:
    gain, gamma = (
        0.04 * torch.randn(2, len(pixels), 3, 1, 1, device=DEVICE)
        + 0.07 * torch.randn(2, len(pixels), 1, 1, 1, device=DEVICE)
    ).exp()
    return (gain * pixels**gamma).clamp(max=1)
