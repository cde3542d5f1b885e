"""The options of `cuspid design` that choose a shade, and tell of the present one."""

from argparse import Namespace

from ..model.design import Treatment
from ..model.notation import parse_number, parse_parts
from ..model.shades import GREY_CARD
from .parser import Parser, typed


def add_to(parser: Parser) -> None:
    add, known = parser.add_argument, parser.either()
    add("--shade", metavar="NAME", help="VITA A1 to D4, or BL1 to BL4")
    about = "the teeth or the row to give that shade. Default: all"
    teeth = add("--shade-teeth", type=typed(parse_parts), action="extend", default=[], metavar="TEETH", help=about)
    present = known("--present-shade", metavar="NAME", help="the shade that the centrals have now. Default: estimated")
    tab = known("--shade-tab", metavar="NAME", help="estimate the present shade against this tab in a photo")
    about = "estimate it against a grey card that reflects this much light, as 18"
    card = known("--grey-card", type=typed(parse_number), metavar="PERCENT", help=about)
    about = "where the tab or the card is: a pixel from the top left, or a box as X,Y,X,Y"
    place = add("--reference-at", metavar="PHOTO:X,Y", help=about)
    for option in (teeth, present, tab, card):
        parser.refuse(option, lambda options: options.shade is None, "it needs --shade")
    for option in (tab, card):
        parser.refuse(option, lambda options: options.reference_at is None, "it needs --reference-at")
    parser.refuse(place, lambda options: _reference(options) is None, "it needs --shade-tab or --grey-card")


def treatments_of(options: Namespace) -> list[Treatment]:
    if options.shade is None:
        return []
    photo, _, at = (options.reference_at or "").rpartition(":")
    given = {"present": options.present_shade, "reference": _reference(options), "card": options.grey_card}
    settings = {name: value for name, value in given.items() if value is not None}
    return [Treatment("shade", options.shade_teeth or None, name=options.shade, photo=photo, at=at, **settings)]


def _reference(options: Namespace) -> str | None:
    return options.shade_tab if options.grey_card is None else GREY_CARD
