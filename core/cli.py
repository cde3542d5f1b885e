"""The `cuspid` command: parse its arguments, run its job, and report progress, a summary and an exit code."""

import errno
import json
import os
import signal
import sys
import threading
from argparse import SUPPRESS, Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from . import __version__
from .commands import MODULES
from .commands.common import Job, expand_wildcards
from .commands.parser import ERROR_PREFIX, FAILED, REFUSED, Parser
from .errors import InputError
from .jobs import AUTO, TEXTURE_SIZE, TEXTURE_SIZES, TextureSize
from .runtime.child import exit_with_stdin
from .runtime.limits import limit_threads
from .runtime.progress import Progress, silent
from .storage.staging import is_in_use


class Commands(Protocol):
    """What argparse's `add_subparsers` returns."""

    @property
    def choices(self) -> Mapping[str, Parser]: ...

    def add_parser(self, name: str, **settings: Any) -> Parser: ...


def main(argv: Sequence[str] | None = None) -> int:
    return run(parser().parse_args(argv))


def parser() -> Parser:
    add_commands(top := Parser("cuspid"))
    return top


def add_commands(top: Parser, *extras: Parser) -> Commands:
    """Fill in the command line. Every command that makes a result also takes the options of `extras`."""
    top.description = "A person's own teeth and gums, from photos or footage."
    top.add_argument("--version", action="version", version=f"cuspid {__version__}")
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, job: Job, about: str, *, texture_size: TextureSize = TEXTURE_SIZE) -> Parser:
        added = commands.add_parser(name, parents=extras if texture_size else (), help=about, description=about)
        added.set_defaults(job=job)
        add = added.add_argument
        if texture_size:
            add("-o", "--output", type=Path, required=True, metavar="OUT", help="the result folder to write")
            usual = f"as the mouth has, or else {TEXTURE_SIZE}" if texture_size == AUTO else texture_size
            add("--texture-size", type=_size, choices=TEXTURE_SIZES, default=texture_size, help=f"default: {usual}")
        add("--progress", choices=REPORTERS, default="text", help="text on a terminal, or JSON lines on stdout")
        add("--exit-with-stdin", action="store_true", help=SUPPRESS)
        return added

    for module in MODULES:
        module.add_to(command)
    return commands


def _size(word: str) -> int | str:
    return int(word) if word.isdecimal() else word


def run(options: Namespace) -> int:
    """Carry out a parsed command and return its exit code."""
    limit_threads()
    if options.exit_with_stdin:
        exit_with_stdin()
    progress = REPORTERS[options.progress]
    _expand_paths(options)
    try:
        with cancelled_by_sigterm():
            lines = options.job(options, progress)
    except InputError as error:
        return fail(error, REFUSED)
    except OSError as error:
        return fail(explained(error, getattr(options, "output", None)))
    except KeyboardInterrupt:
        return fail("cancelled")
    progress(1, "Done")
    for line in lines:
        print(line, file=sys.stderr)
    return 0


def _expand_paths(options: Namespace) -> None:
    """Expand ~ and wildcards, which Windows passes on as they were typed."""
    for name, value in vars(options).items():
        if isinstance(value, Path):
            setattr(options, name, Path(os.path.expanduser(value)))
        elif isinstance(value, list) and value and isinstance(value[0], Path):
            value[:] = [Path(path) for each in value for path in expand_wildcards(os.path.expanduser(each))]


@contextmanager
def cancelled_by_sigterm() -> Iterator[None]:
    """Treat a farm manager's SIGTERM as Ctrl-C, which tidies up. Only the main thread may set a handler."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


def explained(error: Exception, where: Path | None = None) -> str:
    """Return an error as one line, for the command and the sidebar. `where` stands in if it names no file."""
    if not (isinstance(error, OSError) and (where := error.filename or where)):
        return str(error)
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    remedy = "free some space or choose another place" if is_full else ""
    remedy = "close the program that has it open, and run this again" if is_in_use(error) else remedy
    return str(InputError(str(error.strerror or error), remedy, where))


def fail(message: object, code: int = FAILED) -> int:
    print(ERROR_PREFIX + " ".join(str(message).splitlines()), file=sys.stderr)
    return code


def _report_text(fraction: float, step: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{f'{fraction:4.0%} {step}' if fraction < 1 else '':<79.79}\r", end="", file=sys.stderr, flush=True)


def _report_json(fraction: float, step: str) -> None:
    print(json.dumps({"progress": round(fraction, 3), "step": step}), flush=True)


REPORTERS: dict[str, Progress] = {"text": _report_text, "json": _report_json, "none": silent}
