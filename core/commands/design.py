"""`cuspid design`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..jobs import AUTO
from ..model.design import Design, Treatment
from ..model.notation import parse_number, parse_parts
from ..runtime.progress import Progress
from . import shade_options
from .common import AddCommand, add_no_textures, other_result, writing
from .parser import typed

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction

ON_TEETH = {
    "veneers": "make these teeth even and symmetric",
    "restore": "put new teeth in place of these missing or ruined ones",
    "mend": "fill these teeth's chips",
    "remove": "knock these teeth out",
    "gold": "crown these teeth in gold",
}


def add_to(command: AddCommand) -> None:
    about = "design veneers, straightening, gums, a shade or effects, and preview them"
    parser = command("design", writing(_design), about, texture_size=AUTO)
    add, number = parser.add_argument, typed(parse_number)
    add("result", type=Path, metavar="RESULT", help="a result of photos, footage or a scan; it is not changed")
    for kind, about in ON_TEETH.items():
        add(f"--{kind}", type=typed(parse_parts), action="extend", default=[], metavar="TEETH", help=about)
    additive = add("--additive", action="store_true", help="veneers only add to the teeth")
    add("--straighten", action="store_true", help="move the teeth onto a smooth arch")
    shade_options.add_to(parser)
    add("--gum", type=number, metavar="MM", help="show this much more of the upper front teeth; below 0, less")
    add("--fangs", type=number, metavar="MM", help="draw the upper canines out this far")
    about = "treatments as JSON, or a result that has some, in place of RESULT's own. The other options add to them"
    add("--design", type=Path, metavar="FILE", help=about)
    add("--handout", action="store_true", help="also write a sheet for the patient, as handout.pdf and handout.png")
    add_no_textures(parser)
    parser.refuse(additive, lambda options: options.additive and not options.veneers, "it needs --veneers")


def _treatments(options: Namespace) -> list[Treatment]:
    treatments = [Treatment(kind, teeth) for kind in ON_TEETH if (teeth := getattr(options, kind))]
    treatments = [each.changed(additive=options.additive) if each.kind == "veneers" else each for each in treatments]
    if options.straighten:
        treatments.append(Treatment("straighten"))
    for kind, setting in (("gum", "mm"), ("fangs", "length")):
        if (value := getattr(options, kind)) is not None:
            treatments.append(Treatment(kind, **{setting: value}))
    return [*treatments, *shade_options.treatments_of(options)]


def _design(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.design import design, read_design

    treatments = _treatments(options)
    if not (treatments or options.design or options.handout):
        raise InputError("no treatment is chosen", "give one, such as --veneers 13-23, or a --design")
    given = read_design(options.design) if options.design else None
    original = other_result(options)
    if given is None:
        given = original.designed.design if original.designed else Design()
    return design(original, given.with_treatments(treatments), texture_size=options.texture_size, progress=progress)
