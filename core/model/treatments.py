"""The kinds of treatment and their settings. Standard library only, as the sidebar and the command are made from it."""

from collections.abc import Mapping
from typing import NamedTuple

from .numbers import ALL_TEETH, ARCH
from .shades import ESTIMATE, GREY_CARD, NO_REFERENCE, TABS

Value = float | bool | str


class Setting(NamedTuple):
    """A number within `limits`, in `unit`; a switch; one of some `choices`; or else any text."""

    label: str
    default: Value
    about: str
    limits: tuple[float, float] = (0, 1)
    unit: str = ""
    choices: tuple[str, ...] = ()


class Kind(NamedTuple):
    """A treatment of this kind acts on these `teeth` unless it names others."""

    label: str
    about: str
    teeth: tuple[int, ...]
    settings: Mapping[str, Setting]
    is_effect: bool = False


SIX, TEN = ARCH["upper"][4:-4], ARCH["upper"][2:-2]
SHADES = tuple(TABS)
SEED = Setting("Seed", 0, "Another number gives another pattern", (0, 9999))


def _amount(default: float, about: str) -> dict[str, Setting]:
    return {"amount": Setting("Amount", default, about), "seed": SEED}


KINDS: dict[str, Kind] = {
    "restore": Kind("Restore", "Put the most probable tooth in place of a missing or ruined one", (11,), {}),
    "straighten": Kind(
        "Straighten",
        "Move the teeth, unchanged in shape, onto a smooth arch and into contact",
        ALL_TEETH,
        {"amount": Setting("Amount", 1.0, "How far along the way they are")},
    ),
    "gum": Kind(
        "Gum",
        "Raise, lower or level the gum's margins",
        TEN,
        {
            "mm": Setting("Raise", 0.0, "Show this much more of each tooth; below 0, less", (-3, 3), "mm"),
            "level": Setting("Level", 0.0, "How far to make the margins even and symmetric"),
        },
    ),
    "mend": Kind("Mend", "Fill a chip, and leave the rest of the tooth as it is", (11,), {}),
    "veneers": Kind(
        "Veneers",
        "Make these teeth even and symmetric, starting from their own shape",
        SIX,
        {
            "form": Setting("Form", "natural", "Their outline", choices=("natural", "square", "oval", "tapered")),
            "wear": Setting("Wear", 0.3, "From 0, young and rounded, to 1, worn flat"),
            "like": Setting("Like", "", "A result folder whose teeth's form is copied"),
            "additive": Setting("Additive", False, "Only add to the teeth, and take nothing away"),
            "length": Setting("Length", 0.0, "Longer than proposed; below 0, shorter", (-4, 4), "mm"),
            "curve": Setting("Curve", 0.0, "Raise the canines' end of the smile curve", (-3, 3), "mm"),
            "midline": Setting("Midline", 0.0, "Move it to the person's left; below 0, right", (-3, 3), "mm"),
        },
    ),
    "reshape": Kind(
        "Reshape",
        "Change single teeth, on top of the other treatments",
        (11,),
        {
            "width": Setting("Width", 0.0, "Wider; below 0, narrower", (-3, 3), "mm"),
            "length": Setting("Edge", 0.0, "Longer at the edge; below 0, shorter", (-4, 4), "mm"),
            "gum": Setting("Gum", 0.0, "Show this much more of the tooth; below 0, less", (-3, 3), "mm"),
        },
    ),
    "shade": Kind(
        "Shade",
        "Whiten or darken to a shade of the VITA guide",
        ALL_TEETH,
        {
            "name": Setting("Shade", "B1", "The shade that they are to have", choices=SHADES),
            "present": Setting(
                "Present", ESTIMATE, "The shade that the centrals have now", choices=(ESTIMATE, *SHADES)
            ),
            "reference": Setting(
                "Reference",
                NO_REFERENCE,
                "A grey card or a shade tab in a photo, against which the present shade is estimated",
                choices=(NO_REFERENCE, GREY_CARD, *SHADES),
            ),
            "photo": Setting("Photo", "", "The name of the photo that shows the reference"),
            "at": Setting("At", "", "Where the reference is, in pixels from the top left: X,Y or a box X,Y,X,Y"),
            "card": Setting("Card", 18.0, "How much light the grey card reflects", (3, 95), "%"),
        },
    ),
    "gap": Kind("Gap", "Part these teeth from each other", (11, 21), _amount(0.5, "How wide it is"), True),
    "fangs": Kind(
        "Fangs",
        "Draw teeth out to points",
        (13, 23),
        {
            "length": Setting("Length", 5.0, "How much longer they are", (0, 25), "mm"),
            "curve": Setting("Curve", 0.2, "How far they hook inwards; below 0, outwards", (-1, 1)),
            "sharpness": Setting("Sharpness", 0.7, "From 0, blunt, to 1, a needle"),
            **_amount(1.0, "How far they have grown"),
        },
        True,
    ),
    "chip": Kind("Chip", "Chip or break a tooth", (11,), _amount(0.25, "From a nick to a stump"), True),
    "remove": Kind("Knock Out", "Take a tooth out", (11,), _amount(1.0, "From a healed ridge to a fresh socket"), True),
    "decay": Kind("Decay", "Stain and rot the teeth, and inflame their gums", ALL_TEETH, _amount(0.5, "How bad"), True),
    "tartar": Kind("Tartar", "Crust the necks, and inflame the gums", ALL_TEETH, _amount(0.5, "How thick"), True),
    "gold": Kind("Gold", "Crown teeth in gold", (21,), _amount(1.0, "How much of the crown it covers"), True),
    "silver": Kind("Silver", "Crown teeth in silver", (21,), _amount(1.0, "How much of the crown it covers"), True),
    "braces": Kind("Braces", "Add brackets and a wire", ALL_TEETH, _amount(0.5, "How large the brackets are"), True),
}
"""Treatments are applied in this order, and those of one kind in the design's."""
KEYABLE = ("fangs",)
"""The vertices are linear in the amount of these kinds, so a shape key can hold it."""
