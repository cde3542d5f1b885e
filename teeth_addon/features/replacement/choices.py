"""What the artist has chosen for each tooth. A tooth that no field lists follows what has changed."""

import re
from collections.abc import Iterable

from ....core.bridge import ROWS, WHOLE_ARCH, Row, parse_teeth, row_of
from ...state.settings import CuspidReplacement

ADDED: dict[Row, tuple[int, int]] = {"upper": (19, 29), "lower": (49, 39)}
"""Meshes that the artist has added get these numbers, on the person's right and left."""
RIVALS = ("keep", "replace", "remove"), ("in_front", "behind")
"""A tooth is in at most one field of each of these groups."""
GROUPS: dict[str, set[int]] = {row: {*WHOLE_ARCH[row], *ADDED[row]} for row in ROWS}
GROUPS |= {str(fdi): {fdi} for row in ROWS for fdi in ADDED[row]}
"""A field may hold these words besides the names of teeth."""
WORD = re.compile(rf"(?<![^\s,;])({'|'.join(GROUPS)})(?![^\s,;])", re.IGNORECASE)


def listed_teeth(text: str) -> set[int]:
    grouped = (fdi for word in WORD.findall(text) for fdi in GROUPS[word.lower()])
    rest = ",".join(filter(None, (each.strip() for each in WORD.sub(",", text).replace(";", ",").split(","))))
    return {*grouped, *parse_teeth(rest, wisdom=True)}


def toggle(settings: CuspidReplacement, field: str, teeth: Iterable[int]) -> None:
    """List these teeth in a field and in none of its rivals, or take them out if it has them all."""
    chosen, rivals = set(teeth), next(each for each in RIVALS if field in each)
    lists = {name: listed_teeth(getattr(settings, name)) for name in rivals}
    for name, own in lists.items():
        now = own | chosen if name == field and not chosen <= own else own - chosen
        rows = [row for row in ROWS if GROUPS[row] <= now]
        setattr(settings, name, ",".join([*rows, *(str(fdi) for fdi in sorted(now) if row_of(fdi) not in rows)]))
