"""Read tooth numbers and lengths as people type them. Standard library only, so that the sidebar can use it."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

from ..errors import InputError
from .numbers import ROWS, WHOLE_ARCH, WISDOM_TEETH

UNIVERSAL = dict(enumerate((*WHOLE_ARCH["upper"], *reversed(WHOLE_ARCH["lower"])), 1))
"""The FDI number for each Universal one."""
QUADRANTS = {"UR": 1, "UL": 2, "LL": 3, "LR": 4}

USE_FDI = "use FDI numbers 11-18, 21-28, 31-38 or 41-48, or mark another notation, as #8 or UR1"
DASH = re.compile(r"\s*[-\u2010-\u2015\u2212]\s*")
SPACE_AFTER_MARK = re.compile(r"(#|[UL][LR])\s+", re.IGNORECASE)
ROW = re.compile(rf"\b(?:{'|'.join(ROWS)})\b", re.IGNORECASE)
SEPARATOR = re.compile(r"[\s,;\u3001\uff0c]+")
DECIMAL_COMMA = re.compile(r"\s*[-+]?(0?,\d+|\d+,(\d\d?|\d{4,}))\s*")
"""It leaves out 1,234, which could be either of two numbers."""


def tooth_number(tooth: object, wisdom: bool = False) -> int:
    """Return the FDI number of one tooth: 12, 12.0, "12", "1.2", Universal "#7" or Palmer "UR2"."""
    word = SPACE_AFTER_MARK.sub(r"\1", str(tooth).strip()).upper()
    if found := re.fullmatch(r"([1-4])\.?([1-8])(\.0+)?", word):
        fdi = int(found[1] + found[2])
    elif found := re.fullmatch(r"([UL][LR])([1-8])", word):
        fdi = 10 * QUADRANTS[found[1]] + int(found[2])
    elif re.fullmatch(r"#\d\d?", word) and int(word[1:]) in UNIVERSAL:
        fdi = UNIVERSAL[int(word[1:])]
    else:
        raise InputError(f"{word if word.isdecimal() else repr(tooth)} is not a tooth", USE_FDI)
    if fdi in WISDOM_TEETH and not wisdom:
        raise InputError(f"FDI {fdi} is not a tooth that can be used here", "a wisdom tooth is only present or missing")
    return fdi


def parse_teeth(text: str, wisdom: bool = False) -> tuple[int, ...]:
    """Return the FDI numbers in a list such as "12;22". A range runs along the arch: "12-21" is 12, 11 and 21."""
    teeth: list[int] = []
    for ends in _entries(text):
        first, last = tooth_number(ends[0], wisdom), tooth_number(ends[-1], wisdom)
        arch = next(arch for arch in WHOLE_ARCH.values() if first in arch)
        if last not in arch:
            raise InputError(f"FDI {first} and {last} are in different rows", "give a range for each row")
        start, stop = sorted(map(arch.index, (first, last)))
        teeth += arch[start : stop + 1]
    return tuple(dict.fromkeys(teeth))


def parse_parts(text: str) -> tuple[int | str, ...]:
    """Return the rows and the FDI numbers in a list such as "lower, 13-23"."""
    if not (parts := (*ROW.findall(text.lower()), *parse_teeth(ROW.sub(" ", text), wisdom=True))):
        raise InputError("names no teeth", "give them as 11,21, or a row as upper or lower")
    return parts


def parse_named_teeth(text: str) -> tuple[int, ...]:
    """Return the FDI numbers that a list names outright, so that "13-23" is 13 and 23."""
    return tuple(tooth_number(end) for ends in _entries(text) for end in ends)


def by_tooth(values: object) -> dict[int, Any]:
    """Return a mapping under FDI numbers, whatever the notation of its keys."""
    if not isinstance(values, Mapping):
        raise ValueError("expected teeth as keys")
    numbered = {tooth_number(tooth): value for tooth, value in values.items()}
    if len(numbered) < len(values):
        raise InputError(f"two of {', '.join(map(str, values))} are the same tooth", "give each once, by FDI number")
    return numbered


def parse_number(value: object) -> float:
    """Return a number that may be text with a decimal comma. Raises ValueError for anything else."""
    if isinstance(value, str):
        text = value.replace("\u2212", "-")
        return float(text.replace(",", ".") if DECIMAL_COMMA.fullmatch(text) else text)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{value!r} is not a number")
    return float(value)


def _entries(text: str) -> list[list[str]]:
    """Split a list into entries, each of which is one tooth or the two ends of a range."""
    words = SEPARATOR.split(DASH.sub("-", SPACE_AFTER_MARK.sub(r"\1", text)))
    entries = [word.split("-", 1) for word in words if word]
    for ends in entries:
        if ends[0].startswith("#") and ends[-1].isdecimal():
            ends[-1] = f"#{ends[-1]}"
    if "#" in text and any(ends[0].isdecimal() for ends in entries):
        raise InputError(f"{text!r} mixes Universal and FDI numbers", "put # before every Universal number")
    return entries
