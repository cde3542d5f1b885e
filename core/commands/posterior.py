"""`cuspid posterior`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..runtime.progress import Progress
from .common import AddCommand, writing

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction


def add_to(command: AddCommand) -> None:
    add = command("posterior", writing(_sample), "check a fit's uncertainty by sampling its posterior").add_argument
    add("result", type=Path, metavar="RESULT", help="a result folder; it may also be OUT")
    add("--seed", type=int, default=0, help="default: %(default)s")


def _sample(options: Namespace, progress: Progress) -> "Reconstruction":
    from ..jobs.posterior import sample_posterior
    from ..result.reading import read_source

    return sample_posterior(read_source(options.result), seed=options.seed, progress=progress)
