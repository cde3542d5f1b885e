"""`cuspid demo` and `cuspid fit`."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..jobs import SAMPLE
from ..runtime.progress import Progress
from .common import AddCommand, add_no_textures, writing

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction


def add_to(command: AddCommand) -> None:
    command("demo", writing(_demo), "fit the sample photos that come with Cuspid")

    parser = command("fit", writing(_fit), "fit teeth, gums and textures to photos of one person")
    add = parser.add_argument
    add("photos", type=Path, nargs="+", metavar="PHOTO", help="files or folders, in any order")
    add("--labels", type=Path, metavar="DIR", help="your mattes, DIR/<stem>.png: FDI numbers, 1 gum, 2 lips, 0 unknown")
    add("--missing", default="", metavar="12,22", help="FDI numbers of teeth that the person does not have")
    add("--measure", default="", metavar="11=8.6", help="in mm: a tooth's width, or tip to tip as 13,23=34.5")
    add("--mirrored", action="append", default=[], metavar="NAME", help="a photo taken through a mirror, or flipped")
    add("--unmirrored", action="append", default=[], metavar="NAME", help="a photo that is known not to be")
    add("--cameras", type=Path, metavar="PATH", help="a COLMAP calibration of the photos, to hold fixed")
    add_colour_space(parser)
    add("--hints", type=Path, metavar="FILE", help="pins, boxes, masks, locks and sliders, as JSON")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--prior", type=Path, metavar="FILE", help="tooth statistics to use in place of Cuspid's")
    add("--mouth", type=Path, metavar="RESULT", help="hold this result's teeth, as from a scan, and texture them")
    add_no_textures(parser)


def add_colour_space(parser: ArgumentParser) -> None:
    about = 'of the plates, from $OCIO or else ACES, as ACEScg or "ARRI LogC4". Default: as each file says'
    parser.add_argument("--colour-space", "--colorspace", default="", metavar="NAME", help=about)


def _demo(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.reconstruct import reconstruct

    return reconstruct([SAMPLE], texture_size=options.texture_size, progress=progress)


def _fit(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.hints import gather_hints
    from ..jobs.reconstruct import reconstruct
    from ..jobs.texture import texture
    from ..model.prior import load_prior
    from ..result.reading import read_result

    job = partial(reconstruct, prior=options.prior and load_prior(options.prior))
    if options.mouth:
        job = partial(texture, mouth=read_result(options.mouth, textures=False))
    return job(
        options.photos,
        labels=options.labels,
        cameras=options.cameras,
        hints=gather_hints(
            options.hints, options.missing, options.measure, options.mirrored, options.unmirrored, options.colour_space
        ),
        texture_size=options.texture_size,
        progress=progress,
    )
