"""FDI tooth numbers: the quadrant (1 upper right, 2 upper left, 3 lower left, 4 lower right), then the place."""

from typing import Literal

Row = Literal["upper", "lower"]
ROWS: tuple[Row, Row] = ("upper", "lower")

ARCH: dict[Row, tuple[int, ...]] = {
    "upper": (*range(17, 10, -1), *range(21, 28)),
    "lower": (*range(47, 40, -1), *range(31, 38)),
}
"""Each row from the person's right to their left, which is left to right in a photo from the front."""

TEETH = ARCH["upper"] + ARCH["lower"]

PLACE_NAMES = (
    "central incisor",
    "lateral incisor",
    "canine",
    "first premolar",
    "second premolar",
    "first molar",
    "second molar",
)


def row_of(fdi: int) -> Row:
    return "upper" if fdi < 30 else "lower"


def place_of(fdi: int) -> int:
    """Return 1 for a central incisor, up to 7 for a second molar."""
    return fdi % 10


def is_left(fdi: int) -> bool:
    return fdi // 10 in (2, 3)


def partner(fdi: int) -> int:
    """Return the same tooth on the other side."""
    return fdi + (10 if fdi // 10 in (1, 3) else -10)


def left_of(fdi: int) -> int:
    """Return the tooth or its partner, whichever is on the left."""
    return fdi if is_left(fdi) else partner(fdi)


def name_of(fdi: int) -> str:
    """Return a tooth's name, such as "upper right canine"."""
    return f"{row_of(fdi)} {'left' if is_left(fdi) else 'right'} {PLACE_NAMES[place_of(fdi) - 1]}"
