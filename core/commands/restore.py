"""`cuspid restore`."""

from argparse import ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..design import ALTERNATIVES
from ..errors import InputError
from ..runtime.progress import Progress
from .common import AddCommand, add_no_textures, writing

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction


def add_to(command: AddCommand) -> None:
    parser = command("restore", writing(_restore), "preview new teeth in place of missing or broken ones, or whiten")
    add = parser.add_argument
    add("result", type=Path, metavar="RESULT", help="a result of photos, footage or a scan; it is not changed")
    add("--teeth", type=_teeth, action="extend", default=[], metavar="11,21", help="FDI numbers of those to restore")
    add("--width", type=float, default=0, metavar="MM", help="wider than proposed; below 0, narrower")
    add("--length", type=float, default=0, metavar="MM", help="longer than proposed; below 0, shorter")
    add(
        "--shade", type=float, default=0, metavar="STEPS", help="lighter, or below 0 darker. Without --teeth: all teeth"
    )
    add("--alternatives", type=int, default=ALTERNATIVES, metavar="N", help="how many to offer. Default: %(default)s")
    add("--pick", type=int, default=0, metavar="N", help="take this alternative, not the most probable teeth")
    add("--prior", type=Path, metavar="FILE", help="tooth statistics to use in place of the result's own")
    add_no_textures(parser)


def _teeth(text: str) -> list[int]:
    try:
        return [int(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise ArgumentTypeError(f"cannot read {text!r}; write FDI numbers, as 11,21") from None


def _restore(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.restore import restore
    from ..model.prior import load_prior
    from ..result.reading import read_source

    original = read_source(options.result)
    if options.output.exists() and options.output.samefile(options.result):
        raise InputError("this is the original, which is never changed", "choose another output folder", options.output)
    return restore(
        original,
        options.teeth,
        width_mm=options.width,
        length_mm=options.length,
        shade=options.shade,
        alternatives=options.alternatives,
        pick=options.pick,
        prior=options.prior and load_prior(options.prior),
        texture_size=options.texture_size,
        progress=progress,
    )
