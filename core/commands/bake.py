"""`cuspid bake`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..runtime.progress import Progress
from .common import AddCommand, writing

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction


def add_to(command: AddCommand) -> None:
    add = command("bake", writing(_bake), "bake a result's textures again").add_argument
    add("result", type=Path, metavar="RESULT", help="a result folder; it may also be OUT")
    add("--view", dest="views", action="append", metavar="NAME", help="bake from this view; repeat it. Default: all")


def _bake(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.bake import bake_textures
    from ..result.reading import read_source

    fitted = read_source(options.result, textures=False)
    return bake_textures(fitted, views=options.views, size=options.texture_size, progress=progress)
