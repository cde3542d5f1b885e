"""The options and the summary that several commands share."""

import glob
import re
from argparse import SUPPRESS, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..errors import InputError
from ..jobs import TEXTURE_SIZE, TextureSize
from ..model.notation import DASH, parse_teeth
from ..model.soft import SOFT_PARTS
from ..runtime.progress import Progress, part
from .parser import Parser, typed

if TYPE_CHECKING:
    from ..model.hints import Hints
    from ..model.prior import Prior
    from ..result.reconstruction import Reconstruction

Job = Callable[[Namespace, Progress], list[str]]
"""Carries a command out, and returns what to tell the user, a line each."""
Maker = Callable[[Namespace, Progress], "Reconstruction"]


class AddCommand(Protocol):
    def __call__(self, name: str, job: Job, about: str, *, texture_size: TextureSize = TEXTURE_SIZE) -> Parser:
        """A command with a default `texture_size` makes a result, and so gets `--output` and `--texture-size`."""


def add_no_textures(parser: Parser) -> None:
    settings = {"dest": "texture_size", "action": "store_const", "const": None, "default": SUPPRESS}
    parser.add_argument("--no-textures", **settings, help="write no textures")


def add_without(parser: Parser) -> None:
    about = "leave out this soft part; repeat it for more"
    parser.add_argument("--without", choices=SOFT_PARTS, action="append", default=[], help=about)


def add_missing(parser: Parser) -> None:
    _add_teeth(parser, "--missing", "12,22", "FDI numbers of teeth that the person lacks")


def add_present(parser: Parser) -> None:
    _add_teeth(parser, "--present", "18,28", "teeth to build though no picture shows them, such as wisdom teeth")


def _add_teeth(parser: Parser, option: str, example: str, about: str) -> None:
    teeth = typed(partial(parse_teeth, wisdom=True))
    parser.add_argument(option, type=teeth, action="extend", default=[], metavar=example, help=about)


def add_measure(parser: Parser) -> None:
    about = "in mm: one tooth's width, or from tip to tip as 13,23=34.5"
    parser.add_argument("--measure", default="", metavar="11=8.6", help=about)


def add_colour_space(parser: Parser) -> None:
    about = 'of the plates, from $OCIO or else ACES, as ACEScg or "ARRI LogC4". Default: as each file says'
    parser.add_argument("--colour-space", "--colorspace", default="", metavar="NAME", help=about)


def hints_of(options: Namespace) -> "Hints":
    """Return the hints that a command line gives, by whichever of these options its command has."""
    from ..jobs.hints import gather_hints

    given = vars(options)
    typed = {name: given[name] for name in ("measure", "mirrored", "unmirrored", "colour_space") if name in given}
    teeth = {name: " ".join(map(str, given.get(name, ()))) for name in ("missing", "present")}
    return gather_hints(given.get("hints"), **teeth, **typed)


def prior_of(options: Namespace) -> "Prior | None":
    from ..model.prior import load_prior

    return load_prior(options.prior) if options.prior else None


def other_result(options: Namespace) -> "Reconstruction":
    """Return the result that a command starts from, which must not be its output."""
    from ..result.reading import read_source

    original = read_source(options.result)
    if options.output.exists() and options.output.samefile(options.result):
        raise InputError("this is the original, which is never changed", "choose another output folder", options.output)
    return original


@typed
def frame_range(text: str) -> range:
    ends = re.fullmatch(r"(\d+)(?:-(\d+))?", DASH.sub("-", text.strip()))
    if not (ends and (frames := range(int(ends[1]), int(ends[2] or ends[1]) + 1))):
        raise InputError("give the first and the last, as 1001-1100, or one frame")
    return frames


def expand_wildcards(pattern: str, folder: Path = Path()) -> list[str]:
    """Return the paths that * and ? match from a folder, as Windows leaves that to each program."""
    is_pattern = re.search(r"[*?]", pattern) and not (folder / pattern).exists()
    found = glob.glob(pattern.replace("[", "[[]"), root_dir=folder) if is_pattern else []
    return sorted(Path(path).as_posix() for path in found) or [pattern]


def summarising(make: Maker) -> Job:
    """Return a job that checks the output folder, calls `make` to write a result there, and describes that."""

    def job(options: Namespace, progress: Progress) -> list[str]:
        from ..result.writing import prepare_output

        notes = prepare_output(options.output)
        result = make(options, progress)
        views = result.views
        source = f" from {len(result.fitted_views)} of {len(views)} {result.source_kind}s" if views else ""
        return [
            *result.doubts,
            *notes,
            *(f"rejected {view.source}: {view.reason}" for view in views if view.reason),
            f"{options.output}: {len(result.mouth.teeth)} teeth{source}",
            *result.remarks,
        ]

    return job


def writing(make: Maker) -> Job:
    """Return a job that writes the result that `make` returns, and describes it."""

    def write(options: Namespace, progress: Progress) -> "Reconstruction":
        from ..result.writing import write_result

        result = make(options, part(progress, 0, 0.9))
        extras = {name: value for name, value in vars(options).items() if name in ("without", "handout")}
        write_result(result, options.output, part(progress, 0.9, 1), **extras)
        return result

    return summarising(write)
