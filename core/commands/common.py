"""What the commands share."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..runtime.progress import Progress, part

if TYPE_CHECKING:
    from ..result.reconstruction import Reconstruction

Job = Callable[[Namespace, Progress], list[str]]
"""Carries a command out, and returns what to tell the user, a line each."""


class AddCommand(Protocol):
    def __call__(self, name: str, job: Job, about: str, *, result: bool = True) -> ArgumentParser:
        """A command that makes a `result` gets `--output` and `--texture-size`."""


def add_no_textures(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--no-textures", dest="texture_size", action="store_const", const=None, default=SUPPRESS, help="skip the bake"
    )


def writing(make: Callable[[Namespace, Progress], "Reconstruction"]) -> Job:
    """The job that writes what `make` returns, having first made sure that it may."""

    def job(options: Namespace, progress: Progress) -> list[str]:
        from ..result.writing import write_result

        check_output(options.output)
        reconstruction = make(options, part(progress, 0, 0.9))
        write_result(reconstruction, options.output, part(progress, 0.9, 1))
        return summary(reconstruction, options.output)

    return job


def check_output(folder: Path) -> None:
    from ..result.reading import RECORD
    from ..result.writing import MODEL
    from ..storage.folder import check_replaceable

    check_replaceable(folder, (RECORD, MODEL))


def summary(reconstruction: "Reconstruction", folder: Path) -> list[str]:
    views = reconstruction.views
    source = f" from {len(reconstruction.fitted_views)} of {len(views)} photos" if views else ""
    return [
        *(f"rejected {view.source}: {view.reason}" for view in views if view.reason),
        f"{folder}: {len(reconstruction.mouth.teeth)} teeth{source}",
        *reconstruction.remarks,
    ]
