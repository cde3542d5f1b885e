"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the fraction done, from 0 to 1, and a few words on the current step."""


def silent(fraction: float, step: str) -> None:
    """Ignore a report of progress."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Return the progress of a stage that takes the whole from `start` to `end`."""
    return lambda fraction, step: progress(start + fraction * (end - start), step)
