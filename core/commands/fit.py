"""`cuspid demo`, `fit`, `bake` and `posterior`."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..jobs import AUTO, SAMPLE
from ..runtime.progress import Progress
from . import common
from .common import AddCommand, hints_of, prior_of, writing

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction


def add_to(command: AddCommand) -> None:
    common.add_without(command("demo", writing(_demo), "fit the sample photos that come with Cuspid"))

    parser = command("fit", writing(_fit), "fit teeth, gums and textures to photos of one person")
    add = parser.add_argument
    add("photos", type=Path, nargs="+", metavar="PHOTO", help="files or folders, in any order")
    add("--labels", type=Path, metavar="DIR", help="your mattes, DIR/<stem>.png: FDI numbers, 1 gum, 2 lips, 0 unknown")
    common.add_missing(parser)
    common.add_present(parser)
    common.add_measure(parser)
    add("--mirrored", action="append", default=[], metavar="NAME", help="a photo taken through a mirror, or flipped")
    add("--unmirrored", action="append", default=[], metavar="NAME", help="a photo that is known not to be")
    add("--cameras", type=Path, metavar="PATH", help="a COLMAP calibration of the photos, to hold fixed")
    common.add_colour_space(parser)
    add("--hints", type=Path, metavar="FILE", help="pins, boxes, masks, locks and sliders, as JSON")
    add = parser.either()
    add("--prior", type=Path, metavar="FILE", help="tooth statistics to use in place of Cuspid's")
    add("--mouth", type=Path, metavar="RESULT", help="hold this result's teeth, as from a scan, and texture them")
    common.add_no_textures(parser)
    common.add_without(parser)

    common.add_without(parser := command("bake", writing(_bake), "bake a result's textures again"))
    add = parser.add_argument
    add("result", type=Path, metavar="RESULT", help="a result folder; it may also be OUT")
    add("--view", dest="views", action="append", metavar="NAME", help="bake from this view; repeat it. Default: all")

    about = "check a fit's uncertainty by sampling its posterior"
    add = command("posterior", writing(_sample), about, texture_size=AUTO).add_argument
    add("result", type=Path, metavar="RESULT", help="a result folder; it may also be OUT")
    add("--seed", type=int, default=0, help="default: %(default)s")


def _demo(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.reconstruct import reconstruct

    return reconstruct([SAMPLE], texture_size=options.texture_size, progress=progress)


def _fit(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.reconstruct import reconstruct
    from ..jobs.under_design import texture
    from ..result.reading import read_result

    job = partial(reconstruct, prior=prior_of(options))
    if options.mouth:
        job = partial(texture, mouth=read_result(options.mouth, textures=False))
    return job(
        options.photos,
        labels=options.labels,
        cameras=options.cameras,
        hints=hints_of(options),
        texture_size=options.texture_size,
        progress=progress,
    )


def _bake(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.under_design import bake_textures
    from ..result.reading import read_source

    fitted = read_source(options.result, textures=False)
    return bake_textures(fitted, views=options.views, size=options.texture_size, progress=progress)


def _sample(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.known_mouth import with_texture_size
    from ..jobs.posterior import sample_posterior
    from ..result.reading import read_source

    sampled = sample_posterior(read_source(options.result), seed=options.seed, progress=progress)
    return with_texture_size(sampled, options.texture_size)
