"""An artist's choices of teeth and of their look, checked against the change that they are to steer."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from ..composite.change import Change
from ..composite.look import Look
from ..composite.materials import Dentition
from ..errors import InputError
from ..media.environment import checked_environment
from ..model.notation import parse_parts
from ..model.numbers import row_of

Value = TypeVar("Value")

NEEDS_A_CHANGE = "give other teeth, or choose some to redraw"


def change_of(before: Dentition, after: Dentition, look: Look) -> Change:
    """Return the change under a look whose keys are teeth in any notation, or rows. A tooth overrules its row.

    Raises InputError for a choice that has nothing to act on.
    """
    old, new = before.mouth.teeth.keys(), after.mouth.teeth.keys()
    rows, teeth = _by_tooth(look.actions, old | new)
    if lacking := [fdi for fdi, action in teeth.items() if action == "replace" and fdi not in new]:
        raise InputError(f"the new teeth lack {lacking[0]}, so it cannot be redrawn", "leave it out")
    sides, placed = _by_tooth(look.in_front, old | new)
    environment = None if look.environment is None else checked_environment(look.environment)
    chosen = replace(look, actions=rows | teeth, in_front=sides | placed, environment=environment)
    change = Change(before, after, chosen)
    for part in (part for key in look.in_front for part in parse_parts(str(key))):
        if not any(part in (fdi, row_of(fdi)) for fdi in change.moved):
            raise InputError(f"{part} stays as it is, so it cannot be put in front or behind", NEEDS_A_CHANGE)
    if chosen.actions and not change and not Change(before, after):
        raise InputError("no tooth changes, so there is none to keep", NEEDS_A_CHANGE)
    _refuse_idle(change)
    return change


def _by_tooth(values: Mapping[Any, Value], present: Collection[int]) -> tuple[dict[int, Value], dict[int, Value]]:
    """Return the values that teeth have from their row, and those that they have by name."""
    parts = {part: value for key, value in values.items() for part in parse_parts(str(key))}
    for part in parts:
        if not any(part in (fdi, row_of(fdi)) for fdi in present):
            raise InputError(f"neither the plate's teeth nor the new ones have {part}", "leave it out")
    rows = {fdi: parts[row_of(fdi)] for fdi in present if row_of(fdi) in parts}
    return rows, {fdi: parts[fdi] for fdi in present if fdi in parts}


def _refuse_idle(change: Change) -> None:
    look, usual, drawn = change.look, Look(), change.teeth - change.gone
    if look.healed and not change.gone:
        raise InputError("healed: no tooth is gone", "remove one, or leave this out")
    if look.grain != usual.grain and not (change.moved or change.gone or change.shifted_gums):
        raise InputError("grain: nothing is drawn afresh, so the plate's own grain stays", NEEDS_A_CHANGE)
    for name, is_set in (
        ("exposure", look.exposure != usual.exposure),
        ("tint", tuple(look.tint) != usual.tint),
        ("softness", look.softness != usual.softness),
        ("an HDRI", look.environment is not None),
    ):
        if is_set and not drawn:
            raise InputError(f"{name} is for teeth that change, and none does", NEEDS_A_CHANGE)
