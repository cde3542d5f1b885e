"""Apply a design's treatments to a mouth, one after another."""

from collections.abc import Callable, Collection

from ..errors import InputError
from ..model.design import Design, Treatment
from ..model.treatments import KINDS
from .bonding import bonded
from .draft import Draft
from .effects.braces import with_braces
from .effects.chips import chipped
from .effects.crowns import crowned
from .effects.decay import decayed
from .effects.fangs import fanged
from .effects.gaps import with_gaps
from .effects.sockets import knocked_out
from .effects.tartar import with_tartar
from .margins import with_gum
from .reshaping import mended, reshaped
from .shading import shade
from .straightening import straightened
from .veneers import veneered

TREATMENTS: dict[str, Callable[[Draft, Treatment], Draft]] = {
    "straighten": straightened,
    "gum": with_gum,
    "mend": mended,
    "veneers": veneered,
    "reshape": reshaped,
    "shade": shade,
    "gap": with_gaps,
    "fangs": fanged,
    "chip": chipped,
    "remove": knocked_out,
    "decay": decayed,
    "tartar": with_tartar,
    "gold": crowned,
    "silver": crowned,
    "braces": with_braces,
}
SHAPING = ("gum", "mend", "veneers", "reshape")
"""The teeth are seated among each other once, after all of these."""
FINISHING = tuple(KINDS)[tuple(KINDS).index(SHAPING[-1]) + 1 :]


def treated(draft: Draft, design: Design) -> Draft:
    """Return the draft with every treatment but restoring, which makes the mouth that the others start from."""
    aligned = applied(draft, design, ["straighten"])
    return applied(bonded(applied(aligned, design, SHAPING), aligned.mouth), design, FINISHING)


def applied(draft: Draft, design: Design, kinds: Collection[str]) -> Draft:
    """Return the draft with the design's treatments of these kinds."""
    for treatment in (each for each in design.in_order if each.kind in kinds):
        label, absent = KINDS[treatment.kind].label, sorted(set(treatment.teeth) - draft.mouth.teeth.keys())
        if len(absent) == len(treatment.teeth):
            raise InputError(f"{label}: the mouth has no tooth {absent[0]}", "restore it, or choose another")
        if absent and len(treatment.teeth) <= 12:
            draft = draft.remarking(f"{label} leaves out {', '.join(map(str, absent))}, which the mouth lacks")
        draft = TREATMENTS[treatment.kind](draft, treatment)
    return draft
