"""What the artist has chosen for each tooth. A tooth that no field lists follows what has changed."""

import re
from collections.abc import Collection

from ....core.bridge import ROWS, WHOLE_ARCH, Row, parse_teeth, row_of
from ....core.errors import InputError
from ...state.settings import CuspidReplacement

ADDED: dict[Row, tuple[int, int]] = {"upper": (19, 29), "lower": (49, 39)}
"""Meshes that the artist has added get these numbers, on the person's right and left."""
ACTIONS, SIDES = ("keep", "replace", "remove"), ("in_front", "behind")
"""A tooth is in at most one field of each of these groups."""
GROUPS: dict[str, set[int]] = {row: {*WHOLE_ARCH[row], *ADDED[row]} for row in ROWS}
GROUPS |= {str(fdi): {fdi} for row in ROWS for fdi in ADDED[row]}
"""A field may hold these words besides the names of teeth."""
WORD = re.compile(rf"(?<![^\s,;])({'|'.join(GROUPS)})(?![^\s,;])", re.IGNORECASE)


def listed_teeth(text: str) -> set[int]:
    return set.union(*_parsed(text))


def choices_of(settings: CuspidReplacement, field: str) -> dict[int, str]:
    """Return the field, of this one and its rivals, that holds for each tooth. A tooth overrules its row."""
    of_rows: dict[int, str] = {}
    named: dict[int, str] = {}
    for name in _rivals(field):
        for teeth, found in zip(_parsed(getattr(settings, name)), (of_rows, named), strict=True):
            if twice := teeth & found.keys():
                both = f"{found[min(twice)]} and {name}".replace("_", " ")
                raise InputError(f"tooth {min(twice)} is under both {both}", "take it out of one")
            found.update(dict.fromkeys(teeth, name))
    return of_rows | named


def toggle(settings: CuspidReplacement, field: str, teeth: Collection[int]) -> None:
    """List these teeth in a field and in none of its rivals, or take them out if it has them all."""
    choices = choices_of(settings, field)
    choices |= dict.fromkeys(teeth, "" if all(choices.get(fdi) == field for fdi in teeth) else field)
    for name in _rivals(field):
        own = {fdi for fdi, chosen in choices.items() if chosen == name}
        rows = [row for row in ROWS if GROUPS[row] <= own]
        setattr(settings, name, ",".join([*rows, *(str(fdi) for fdi in sorted(own) if row_of(fdi) not in rows)]))


def _rivals(field: str) -> tuple[str, ...]:
    return ACTIONS if field in ACTIONS else SIDES


def _parsed(text: str) -> tuple[set[int], set[int]]:
    """Return the teeth of the rows that a field names, and the teeth that it names."""
    words = {word.lower() for word in WORD.findall(text)}
    rest = ",".join(filter(None, map(str.strip, re.split("[,;]", WORD.sub(",", text)))))
    of_rows = {fdi for row in words & {*ROWS} for fdi in GROUPS[row]}
    return of_rows, {*map(int, words - {*ROWS}), *parse_teeth(rest, wisdom=True)}
