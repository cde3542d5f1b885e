"""Run shots on a Dask cluster. A worker is sent a shot's command line, and sends back a few lines."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cache
from threading import Semaphore
from typing import Any

from .. import __version__
from ..errors import InputError
from .attempt import attempt
from .machine import room
from .shot import Shot

CONNECT_SECONDS = 4

Fields = dict[str, Any]
Submit = Callable[[Shot], Future[Fields]]
"""Starts a shot when there is room. The future gives its outcome's fields."""


@contextmanager
def on_cluster(address: str, run: str) -> Iterator[Submit]:
    """Give a way to submit shots. On leaving, or if this process dies, the scheduler cancels those that run."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask, which this Python lacks", 'run pip install ".[dask]" in a checkout of Cuspid'
        ) from None

    # A local function travels as code, so the scheduler needs no Cuspid, and ours may have any name, as in Blender.
    def cuspid(shot: Fields, run: str, version: str) -> Fields:
        return __import__("cuspid.batch.cluster", fromlist=["work"]).work(shot, run, version)

    with ExitStack() as stack:
        # Dask would log a traceback for each fault that we report in a line.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        _check_answers(address)
        client = stack.enter_context(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
        executor = client.get_executor(pure=False)
        yield lambda shot: executor.submit(cuspid, asdict(shot), run, __version__)


def _check_answers(address: str) -> None:
    """Refuse an address where no scheduler answers, as Dask's Client would hang there."""
    from distributed import Security, rpc
    from distributed.comm import get_address_host_port

    async def ask() -> None:
        get_address_host_port(address)
        async with rpc(address, connection_args=Security().get_connection_args("client")) as scheduler:
            if (await asyncio.wait_for(scheduler.identity(), CONNECT_SECONDS))["type"] != "Scheduler":
                raise ConnectionError

    try:
        with ThreadPoolExecutor(1) as pool:  # This thread may have an event loop, as a notebook's does.
            pool.submit(asyncio.run, ask()).result()
    except Exception as error:  # Dask raises errors of many kinds, by protocol.
        cause = "no Dask scheduler answers" if isinstance(error, OSError) else f"Dask cannot use it ({error})"
        raise InputError(f"{address}: {cause}", "give the address that dask scheduler prints") from None


def work(fields: Fields, run: str, version: str) -> Fields:
    """Run one shot on a worker's thread, and return the fields of its outcome."""
    from distributed import get_worker

    worker = get_worker()
    if version != __version__:
        raise InputError(f"worker {worker.address} has Cuspid {__version__}", f"install {version} there")
    shot, task = Shot(**fields), worker.state.tasks[worker.get_current_task()]
    if not shot.state(".json").parent.is_dir():
        raise InputError(f"worker {worker.address} does not see {shot.folder}", "mount it there under the same path")

    def is_wanted() -> bool:
        return task.state != "cancelled" and not worker.status.name.startswith("clos")

    with _places():
        return asdict(attempt(shot, run, is_wanted))


@cache
def _places() -> Semaphore:
    """Return the limit on a worker's shots, which heeds its memory as its count of threads does not."""
    return Semaphore(room())
