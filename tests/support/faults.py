"""Real kills, cancels and write limits, at moments that a test chooses."""

import itertools
import multiprocessing
import os
import resource
import signal
import sys
import warnings
from contextlib import contextmanager

CHANGES = ("os.rename", "shutil.copytree", "shutil.rmtree", "os.truncate", "ctypes.dlsym")
"""The audit events that come just before a folder changes."""


def forked(work):
    process = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    with warnings.catch_warnings(action="ignore"):  # Of the threads that Blender keeps.
        process.start()
    return process


def stopped_at(step, sign, work):
    """The exit code of `work`, in a process that gets this signal just before its change of that number."""

    def run():
        steps = itertools.count()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.addaudithook(lambda event, _: event in CHANGES and next(steps) == step and signal.raise_signal(sign))
        try:
            work()
        except KeyboardInterrupt:
            os._exit(3)
        os._exit(0)

    (process := forked(run)).join()
    assert process.exitcode in (0, 3 if sign == signal.SIGINT else -sign)
    return process.exitcode


@contextmanager
def write_limit(size):
    """The system refuses to let any file grow past this many bytes, as it would on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def snapshot(folder):
    """Every file that a user would see."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(name): (folder / name).read_bytes() for path in files if str(name := path.relative_to(folder))[0] != "."
    }
