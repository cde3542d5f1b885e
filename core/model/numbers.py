"""FDI tooth numbers: the quadrant (1 upper right, 2 upper left, 3 lower left, 4 lower right), then the place."""

from collections.abc import Mapping
from typing import Literal, TypeVar

Value = TypeVar("Value")
Row = Literal["upper", "lower"]
ROWS: tuple[Row, Row] = ("upper", "lower")

ARCH: dict[Row, tuple[int, ...]] = {
    "upper": (*range(17, 10, -1), *range(21, 28)),
    "lower": (*range(47, 40, -1), *range(31, 38)),
}
"""Each row from the person's right to their left, which is left to right in a photo from the front."""

TEETH = ARCH["upper"] + ARCH["lower"]
"""The teeth of the prior, which a person is taken to have unless something says otherwise."""

WISDOM_TEETH = frozenset({18, 28, 38, 48})
WHOLE_ARCH: dict[Row, tuple[int, ...]] = {"upper": (18, *ARCH["upper"], 28), "lower": (48, *ARCH["lower"], 38)}
ALL_TEETH = WHOLE_ARCH["upper"] + WHOLE_ARCH["lower"]

PLACE_NAMES = (
    "central incisor",
    "lateral incisor",
    "canine",
    "first premolar",
    "second premolar",
    "first molar",
    "second molar",
    "wisdom tooth",
)


def row_of(fdi: int) -> Row:
    return "upper" if fdi < 30 else "lower"


def place_of(fdi: int) -> int:
    """Return 1 for a central incisor, up to 8 for a wisdom tooth."""
    return fdi % 10


def is_left(fdi: int) -> bool:
    return fdi // 10 in (2, 3)


def partner(fdi: int) -> int:
    """Return the same tooth on the other side."""
    return fdi + (10 if fdi // 10 in (1, 3) else -10)


def left_of(fdi: int) -> int:
    """Return the tooth or its partner, whichever is on the left."""
    return fdi if is_left(fdi) else partner(fdi)


def template_of(fdi: int) -> int:
    """Return the tooth whose template is used for this one. A wisdom tooth has its second molar's."""
    return fdi - 1 if fdi in WISDOM_TEETH else fdi


def in_order(by_tooth: Mapping[int, Value]) -> dict[int, Value]:
    """Return the entries in the order of ALL_TEETH."""
    return {fdi: by_tooth[fdi] for fdi in ALL_TEETH if fdi in by_tooth}


def without_wisdom(by_tooth: Mapping[int, Value]) -> dict[int, Value]:
    """Return the entries of the teeth that the prior has."""
    return {fdi: value for fdi, value in by_tooth.items() if fdi not in WISDOM_TEETH}


def name_of(fdi: int) -> str:
    """Return a tooth's name, such as "upper right canine"."""
    return f"{row_of(fdi)} {'left' if is_left(fdi) else 'right'} {PLACE_NAMES[place_of(fdi) - 1]}"
