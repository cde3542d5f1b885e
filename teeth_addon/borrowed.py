"""Changing an artist's settings for a moment."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy


@contextmanager
def borrowed(changes: Iterable[tuple[object, str, object]]) -> Iterator[None]:
    """Give each owner's attribute its value, and put all back afterwards."""
    with ExitStack() as undo:
        for owner, name, value in changes:
            before = getattr(owner, name)
            undo.callback(setattr, owner, name, copy(before) if hasattr(before, "freeze") else before)
            setattr(owner, name, value)
        yield
