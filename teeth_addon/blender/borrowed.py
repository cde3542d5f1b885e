"""Setting Blender's properties, for good or for a moment."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from typing import TypeVar

from bpy.types import bpy_struct

T = TypeVar("T")
PLAIN_VIEWS = ("Un-tone-mapped", "Standard")
"""ACES's name and Blender's for the view transform that leaves colours as they are."""


def assign(owner: T, **values: object) -> T:
    """Set several properties, in order, and return their owner."""
    for name, value in values.items():
        setattr(owner, name, value)
    return owner


def has_property(block: bpy_struct | None, key: str) -> bool:
    """Return whether there is a block, and it has this custom property."""
    return block is not None and block.get(key) is not None


def set_first_known(owner: object, name: str, choices: Iterable[object]) -> None:
    """Set an enum whose items depend on the colour configuration or on an add-on, to the first choice that it has."""
    for choice in choices:
        with suppress(TypeError):
            setattr(owner, name, choice)
            return


@contextmanager
def borrowed(changes: Iterable[tuple[object, str, object]]) -> Iterator[None]:
    """Give each owner's attribute its value, and put all of them back afterwards."""
    with ExitStack() as undo:
        for owner, name, value in changes:
            before = getattr(owner, name)
            undo.callback(setattr, owner, name, copy(before) if hasattr(before, "freeze") else before)
            setattr(owner, name, value)
        yield
