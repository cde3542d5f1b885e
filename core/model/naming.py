"""Write teeth for people, in the notation that they prefer. Standard library only, so that the sidebar can use it."""

from collections.abc import Collection
from itertools import groupby

from .notation import QUADRANTS, UNIVERSAL
from .numbers import ALL_TEETH, ROWS, TEETH, WHOLE_ARCH, WISDOM_TEETH, place_of, row_of

NOTATIONS = {"FDI": "11 to 48", "Universal": "#1 to #32", "Palmer": "UR1 to LR8"}
PLACES = {
    "teeth": range(1, 8),
    "front teeth": range(1, 4),
    "back teeth": range(4, 8),
    "premolars": range(4, 6),
    "molars": range(6, 8),
    "second molars": range(7, 8),
    "canines": range(3, 4),
}
GROUPS = {
    frozenset(fdi for fdi in TEETH if place_of(fdi) in places and row in ("", row_of(fdi))): f"the {row} {name}"
    for name, places in PLACES.items()
    for row in ("", *ROWS)
}
MOST_ENTRIES = 3
"""A list with more teeth and ranges than this is not read."""


def numbered(fdi: int, notation: str = "FDI") -> str:
    """Return a tooth's number as `tooth_number` reads it: 11, #8 or UR1."""
    if notation == "Universal":
        return f"#{next(number for number, tooth in UNIVERSAL.items() if tooth == fdi)}"
    if notation == "Palmer":
        return f"{next(name for name, quadrant in QUADRANTS.items() if quadrant == fdi // 10)}{place_of(fdi)}"
    return str(fdi)


def listed(teeth: Collection[int], notation: str = "FDI") -> str:
    """Return teeth as `parse_parts` reads them, with a range for three or more neighbours and a word for a row."""
    entries: list[str] = []
    for row, arch in WHOLE_ARCH.items():
        for run in (list(run) for is_in, run in groupby(arch, teeth.__contains__) if is_in):
            names = [numbered(fdi, notation) for fdi in run]
            entries += [row] if len(run) == len(arch) else [f"{names[0]}-{names[-1]}"] if len(run) > 2 else names
    return ", ".join(entries)


def described(teeth: Collection[int], notation: str = "FDI") -> str:
    """Return a few words for some teeth, such as "the back teeth", or their numbers where those are as short."""
    if name := GROUPS.get(frozenset(teeth) - WISDOM_TEETH):
        return " ".join(name.split()).replace("the teeth", "all teeth")
    if (numbers := listed(teeth, notation)).count(",") < MOST_ENTRIES:
        return numbers
    front, back = ([fdi for fdi in ALL_TEETH if fdi in teeth and (place_of(fdi) > 3) == is_back] for is_back in (0, 1))
    if front and back:
        return f"{described(front, notation)} and {described(back, notation)}"
    return f"{len(teeth)} of the {'front' if front else 'back'} teeth"
