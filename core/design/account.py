"""A design in words that a patient can read, and what it does to the size of each tooth."""

from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..composite.change import SAME_MM
from ..composite.surfaces import crown_of, is_template
from ..model.design import Treatment
from ..model.mouth import Mouth
from ..model.numbers import ALL_TEETH, ARCH, ROWS, WHOLE_ARCH, name_of
from ..model.treatments import KINDS, SIX
from .measures import Size, size_of

COUNTS = {2: "two", 4: "four", 6: "six", 8: "eight", 10: "ten", 12: "twelve"}
WORDS = {
    "restore": ("New teeth", "Replace {}."),
    "straighten": ("Straightening", "Move {} into line, without changing their shape."),
    "gum": ("Gum contouring", "Reshape the gum line at {}."),
    "mend": ("Bonding", "Fill the chip in {}."),
    "veneers": ("Veneers", "Make {} even and symmetric."),
    "reshape": ("Reshaping", "Adjust {}."),
    "shade": ("Shade", "Bring {} to shade {name}."),
    "gap": ("Gap", "Part {}."),
    "fangs": ("Fangs", "Draw {} out to a point."),
    "remove": ("Removal", "Take out {}."),
    "gold": ("Gold", "Crown {} in gold."),
    "silver": ("Silver", "Crown {} in silver."),
    "braces": ("Braces", "Fit brackets and a wire to {}."),
}
"""Each kind's title and sentence. One that is not here has its label, and names its teeth."""
LENGTHS = {
    ("gum", "mm"): ("more of each tooth showing", "less of each tooth showing"),
    ("veneers", "length"): ("longer than first proposed", "shorter than first proposed"),
    ("veneers", "curve"): ("more curve to the smile", "less curve to the smile"),
    ("veneers", "midline"): ("to the left at the midline", "to the right at the midline"),
    ("reshape", "width"): ("wider", "narrower"),
    ("reshape", "length"): ("longer at the edge", "shorter at the edge"),
    ("reshape", "gum"): ("more showing at the gum", "less showing at the gum"),
    ("fangs", "length"): ("longer", "shorter"),
}
"""What a setting in mm means, above 0 and below it."""


class Resized(NamedTuple):
    """A tooth's size. It has none `before` if it is new, and none `after` if it is taken out."""

    before: Size | None
    after: Size | None


def described(treatment: Treatment, present: Collection[int]) -> tuple[str, str]:
    """Return a treatment's title, and a sentence or two on what it does in a mouth with these teeth."""
    title, sentence = WORDS.get(treatment.kind, (KINDS[treatment.kind].label, "On {}."))
    settings = {name: treatment[name] for name in KINDS[treatment.kind].settings}
    details = ", ".join(_details(treatment))
    sentence = sentence.format(teeth_in_words(treatment.teeth, present), **settings)
    return title, f"{sentence} {details[0].upper()}{details[1:]}." if details else sentence


def teeth_in_words(teeth: Collection[int], present: Collection[int]) -> str:
    """Name those of the teeth that are present, as "the six upper front teeth (13 to 23)"."""
    chosen, parts = {fdi for fdi in teeth if fdi in present}, []
    if chosen >= set(present) & set(ALL_TEETH):
        return "all the teeth"
    for row in ROWS:
        arch = [fdi for fdi in WHOLE_ARCH[row] if fdi in present]
        own = [fdi for fdi in arch if fdi in chosen]
        runs = [list(run) for is_chosen, run in groupby(arch, chosen.__contains__) if is_chosen]
        numbers = ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
        back = (len(ARCH[row]) - len(own)) // 2
        if len(own) == 1:
            parts.append(f"the {name_of(own[0])} ({numbers})")
        elif own and own == arch:
            parts.append(f"the {row} teeth")
        elif len(own) in COUNTS and tuple(own) == ARCH[row][back:-back]:
            parts.append(f"the {COUNTS[len(own)]} {row} front teeth ({numbers})")
        elif own:
            parts.append(f"{row} teeth {numbers}")
    return " and ".join(parts)


def resized(before: Mouth, after: Mouth) -> dict[int, Resized]:
    """Return the sizes of the teeth that are moved, reshaped, new or taken out, or else of the upper front ones."""
    mouths = before, after

    def differs(fdi: int) -> bool:
        old, new = (crown_of(each.teeth[fdi]) if fdi in each.teeth else np.zeros((0, 3)) for each in mouths)
        return old.shape != new.shape or not np.allclose(old, new, rtol=0, atol=SAME_MM)

    def size(fdi: int, mouth: Mouth) -> Size | None:
        return size_of(fdi, mouth.teeth[fdi].vertices) if fdi in mouth.teeth and is_template(mouth.teeth[fdi]) else None

    teeth = list(filter(differs, ALL_TEETH)) or [fdi for fdi in SIX if fdi in after.teeth]
    return {fdi: Resized(size(fdi, before), size(fdi, after)) for fdi in teeth}


def _details(treatment: Treatment) -> list[str]:
    kind, given, details = treatment.kind, treatment.settings, []
    if "form" in given:
        details.append(f"{given['form']} in outline")
    if "like" in given:
        details.append("modelled on another smile")
    if "wear" in given:
        details.append("young, rounded edges" if treatment["wear"] < 0.5 else "flat, worn edges")
    if "additive" in given:
        details.append("nothing is taken from the teeth")
    if "level" in given:
        details.append("made more level")
    if kind == "straighten" and "amount" in given:
        details.append(f"{given['amount']:.0%} of the way")
    for (its_kind, name), words in LENGTHS.items():
        if its_kind == kind and (mm := round(treatment[name], 1)):
            details.append(f"{abs(mm):g} mm {words[mm < 0]}")
    return details
