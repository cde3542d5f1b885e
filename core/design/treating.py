"""Apply a design's treatments to a mouth, one after another."""

from collections.abc import Callable

from ..errors import InputError
from ..model.design import Design, Treatment
from ..model.treatments import KINDS
from .draft import Draft

TREATMENTS: dict[str, Callable[[Draft, Treatment], Draft]] = {
    # Dentistry.
    # Shades.
    # Effects.
}


def treated(draft: Draft, design: Design) -> Draft:
    """Return the draft with every treatment but restoring, which makes the mouth that the others start from."""
    for treatment in (each for each in design.in_order if each.kind != "restore"):
        label, absent = KINDS[treatment.kind].label, sorted(set(treatment.teeth) - draft.mouth.teeth.keys())
        if len(absent) == len(treatment.teeth):
            raise InputError(f"{label}: the mouth has no tooth {absent[0]}", "restore it, or choose another")
        if absent and len(treatment.teeth) <= 12:
            draft = draft.remarking(f"{label} leaves out {', '.join(map(str, absent))}, which the mouth lacks")
        draft = TREATMENTS[treatment.kind](draft, treatment)
    return draft
