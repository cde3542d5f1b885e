"""`cuspid restore`."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..design import ALTERNATIVES
from ..jobs import AUTO
from ..model.notation import parse_number, parse_teeth
from ..runtime.progress import Progress
from .common import AddCommand, add_no_textures, other_result, prior_of, writing
from .parser import typed

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction


def add_to(command: AddCommand) -> None:
    about = "preview new teeth in place of missing or broken ones, or whiten"
    parser = command("restore", writing(_restore), about, texture_size=AUTO)
    add, number, teeth = parser.add_argument, typed(parse_number), typed(partial(parse_teeth, wisdom=True))
    add("result", type=Path, metavar="RESULT", help="a result of photos, footage or a scan; it is not changed")
    add("--teeth", type=teeth, action="extend", default=[], metavar="11,21", help="FDI numbers of those to restore")
    add("--width", type=number, default=0, metavar="MM", help="wider than proposed; below 0, narrower")
    add("--length", type=number, default=0, metavar="MM", help="longer than proposed; below 0, shorter")
    add(
        "--shade",
        type=number,
        default=0,
        metavar="STEPS",
        help="lighter, or below 0 darker. Without --teeth: all teeth",
    )
    others = add("--alternatives", type=int, metavar="N", help=f"how many to offer. Default: {ALTERNATIVES}")
    add("--pick", type=int, default=0, metavar="N", help="take this alternative, not the most probable teeth")
    prior = add("--prior", type=Path, metavar="FILE", help="tooth statistics to use in place of the result's own")
    add_no_textures(parser)
    parser.refuse(others, lambda options: options.alternatives and not options.teeth, "it needs --teeth")
    parser.refuse(prior, lambda options: not options.teeth, "it needs --teeth")


def _restore(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.under_design import restore

    return restore(
        other_result(options),
        options.teeth,
        width_mm=options.width,
        length_mm=options.length,
        shade=options.shade,
        alternatives=ALTERNATIVES if options.alternatives is None else options.alternatives,
        pick=options.pick,
        prior=prior_of(options),
        texture_size=options.texture_size,
        progress=progress,
    )
