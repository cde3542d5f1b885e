"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the fraction done, from 0 to 1, and a few words on the current step."""


def silent(fraction: float, step: str) -> None:
    """The progress of a caller who is not listening."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a stage that takes the whole from `start` to `end`."""
    return lambda fraction, step: progress(start + fraction * (end - start), step)
