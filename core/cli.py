"""The `cuspid` command: arguments in, files and progress out.

Each command imports its job when it runs, so that help is instant and thread limits precede numpy.
"""

import json
import os
import sys
import threading
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from . import __version__
from .errors import InputError
from .jobs import TEXTURE_SIZE, TEXTURE_SIZES
from .progress import Progress, part, silent

if TYPE_CHECKING:
    from .result import Reconstruction

SAMPLE = Path(__file__).parent / "assets" / "sample"

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM")
"""Each is 1 unless the user sets it: our matrices are small, so more threads mostly spin."""

REFUSED, FAILED = 2, 1
ERROR_PREFIX = "cuspid: "


def main(argv: Sequence[str] | None = None) -> int:
    return run(parser().parse_args(argv))


class Parser(ArgumentParser):
    """Refuses bad arguments in one line, like any other bad input."""

    def error(self, message: str) -> NoReturn:
        self.exit(REFUSED, f"{ERROR_PREFIX}{message}; see {self.prog} --help\n")


def parser() -> Parser:
    add_commands(top := Parser("cuspid"))
    return top


def add_commands(top: Parser, *extras: Parser) -> "_SubParsersAction[Parser]":
    """Fill in the command line. Every command also takes the options of `extras`."""
    shared = Parser(add_help=False)
    add = shared.add_argument
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the result folder to write")
    add("--texture-size", type=int, choices=TEXTURE_SIZES, default=TEXTURE_SIZE, help="default: %(default)s")
    add("--progress", choices=REPORTERS, default="text", help="text on a terminal, or JSON lines on standard output")
    add("--exit-with-stdin", action="store_true", help=SUPPRESS)

    top.description = "A person's own teeth and gums, from photos or footage."
    top.add_argument("--version", action="version", version=f"cuspid {__version__}")
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, job: Callable[[Namespace, Progress], "Reconstruction"], about: str) -> ArgumentParser:
        added = commands.add_parser(name, parents=[shared, *extras], help=about, description=about)
        added.set_defaults(job=job)
        return added

    command("demo", _demo, "fit the sample photos that come with Cuspid")

    add = command("fit", _fit, "fit teeth, gums and textures to photos of one person").add_argument
    add("photos", type=Path, nargs="+", metavar="PHOTO", help="files or folders, in any order")
    add("--labels", type=Path, metavar="DIR", help="your mattes, DIR/<stem>.png: FDI numbers, 1 gum, 2 lips, 0 unknown")
    add("--missing", default="", metavar="12,22", help="FDI numbers of teeth that the person does not have")
    add("--measure", default="", metavar="11=8.6", help="in mm: a tooth's width, or tip to tip as 13,23=34.5")
    add("--mirrored", action="append", default=[], metavar="NAME", help="a photo taken through a mirror, or flipped")
    add("--unmirrored", action="append", default=[], metavar="NAME", help="a photo that is known not to be")
    add("--cameras", type=Path, metavar="PATH", help="a COLMAP calibration of the photos, to hold fixed")
    add("--hints", type=Path, metavar="FILE", help="what you know about the mouth, as JSON")
    add("--prior", type=Path, metavar="FILE", help="tooth statistics to use in place of Cuspid's")
    add("--no-textures", dest="texture_size", action="store_const", const=None, default=SUPPRESS, help="skip the bake")

    add = command("track", _track, "follow the head and the jaw through footage").add_argument
    add("clip", type=Path, metavar="CLIP", help="a movie, or a folder or any file of an image sequence")
    add("--mouth", type=Path, metavar="RESULT", help="track these teeth. Default: fit them to the best frames")
    add("--frames", type=_frames, metavar="A-B", help="only these. If OUT has a track of this clip, the rest is kept")
    add("--keep", type=Path, metavar="RESULT", help="take that rest from here instead")
    add("--hints", type=Path, metavar="FILE", help="the person to follow, the lens or your own head track, as JSON")
    add("--missing", default="", metavar="12,22", help="FDI numbers of teeth that the person does not have")
    add("--measure", default="", metavar="11=8.6", help="in mm: a tooth's width, or tip to tip as 13,23=34.5")
    add("--save-labels", action="store_true", help="write the teeth's FDI numbers per pixel, for every frame")
    add("--no-movie", dest="movie", action="store_false", help="skip overlay.mp4")
    add("--no-textures", dest="texture_size", action="store_const", const=None, default=SUPPRESS, help="skip the bake")

    add = command("bake", _bake, "bake a result's textures again").add_argument
    add("result", type=Path, metavar="RESULT", help="a result folder; it may also be OUT")
    add("--view", dest="views", action="append", metavar="NAME", help="bake from this view; repeat it. Default: all")
    return commands


def run(options: Namespace) -> int:
    """Carry out a parsed command and return its exit code."""
    limit_threads()
    if options.exit_with_stdin:
        _exit_with_stdin()
    try:
        _write(options, REPORTERS[options.progress])
    except InputError as error:
        return fail(error, REFUSED)
    except OSError as error:
        return fail(f"{error.filename or options.output}: {error.strerror or error}")
    except KeyboardInterrupt:
        return fail("cancelled")
    return 0


def limit_threads() -> None:
    """Takes effect only on libraries that have not loaded yet."""
    for variable in THREAD_LIMITS:
        os.environ.setdefault(variable, "1")


def fail(message: object, code: int = FAILED) -> int:
    print(ERROR_PREFIX + " ".join(str(message).splitlines()), file=sys.stderr)
    return code


def _write(options: Namespace, progress: Progress) -> None:
    from .folder import check_replaceable
    from .outputs import MODEL, write_result
    from .result import RECORD

    check_replaceable(options.output, (RECORD, MODEL))
    if options.command == "track":  # It writes as it goes, so that it can resume.
        reconstruction = options.job(options, progress)
    else:
        reconstruction = options.job(options, part(progress, 0, 0.9))
        write_result(reconstruction, options.output, part(progress, 0.9, 1))
    progress(1, "Done")
    for view in reconstruction.views:
        if view.reason:
            print(f"rejected {view.source}: {view.reason}", file=sys.stderr)
    fitted = f"{len(reconstruction.fitted_views)} of {len(reconstruction.views)} photos"
    print(f"{options.output}: {len(reconstruction.mouth.teeth)} teeth from {fitted}", file=sys.stderr)
    print(*reconstruction.remarks, sep="\n", file=sys.stderr)


def _demo(options: Namespace, progress: Progress) -> "Reconstruction":
    from .jobs.reconstruct import reconstruct

    return reconstruct([SAMPLE], texture_size=options.texture_size, progress=progress)


def _fit(options: Namespace, progress: Progress) -> "Reconstruction":
    from .jobs.hints import gather_hints
    from .jobs.reconstruct import reconstruct
    from .model.prior import load_prior

    return reconstruct(
        options.photos,
        labels=options.labels,
        cameras=options.cameras,
        hints=gather_hints(options.hints, options.missing, options.measure, options.mirrored, options.unmirrored),
        prior=load_prior(options.prior),
        texture_size=options.texture_size,
        progress=progress,
    )


def _track(options: Namespace, progress: Progress) -> "Reconstruction":
    from .jobs.hints import gather_hints
    from .jobs.track import track
    from .result import read_result

    return track(
        options.clip,
        options.output,
        mouth=options.mouth and read_result(options.mouth),
        frames=options.frames,
        keep=options.keep,
        hints=gather_hints(options.hints, options.missing, options.measure, (), ()),
        texture_size=options.texture_size,
        movie=options.movie,
        labels=options.save_labels,
        progress=progress,
    )


def _frames(text: str) -> range:
    first, _, last = text.partition("-")
    if not (first.isdecimal() and last.isdecimal() and int(first) <= int(last)):
        raise ArgumentTypeError("give the first and the last, as 1001-1100")
    return range(int(first), int(last) + 1)


def _bake(options: Namespace, progress: Progress) -> "Reconstruction":
    from .jobs.bake import bake_textures
    from .result import read_result

    fitted = read_result(options.result, textures=False)
    return bake_textures(fitted, views=options.views, size=options.texture_size, progress=progress)


def _report_text(fraction: float, step: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{f'{fraction:4.0%} {step}' if fraction < 1 else '':<79.79}\r", end="", file=sys.stderr, flush=True)


def _report_json(fraction: float, step: str) -> None:
    print(json.dumps({"progress": round(fraction, 3), "step": step}), flush=True)


REPORTERS: dict[str, Progress] = {"text": _report_text, "json": _report_json, "none": silent}


def _exit_with_stdin() -> None:
    """End when whoever holds our standard input does, even if it crashed and could not tell us."""
    # On Windows, loading a DLL waits for any read that is pending on descriptor 0 itself.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(lifeline, 1)
        os._exit(FAILED)

    threading.Thread(target=wait, daemon=True).start()
