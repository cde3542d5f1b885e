"""The `cuspid` command: arguments in; progress, a summary and an exit code out."""

import errno
import json
import signal
import sys
import threading
from argparse import SUPPRESS, ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from . import __version__
from .commands import MODULES
from .commands.common import Job
from .errors import InputError
from .jobs import TEXTURE_SIZE, TEXTURE_SIZES
from .runtime.child import exit_with_stdin
from .runtime.limits import limit_threads
from .runtime.progress import Progress, silent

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
    """Fill in the command line. Every command that makes a result also takes the options of `extras`."""
    shared, writer = Parser(add_help=False), Parser(add_help=False)
    add = writer.add_argument
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the result folder to write")
    add("--texture-size", type=int, choices=TEXTURE_SIZES, default=TEXTURE_SIZE, help="default: %(default)s")
    add = shared.add_argument
    add("--progress", choices=REPORTERS, default="text", help="text on a terminal, or JSON lines on standard output")
    add("--exit-with-stdin", action="store_true", help=SUPPRESS)

    top.description = "A person's own teeth and gums, from photos or footage."
    top.add_argument("--version", action="version", version=f"cuspid {__version__}")
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, job: Job, about: str, *, result: bool = True) -> ArgumentParser:
        parents = [writer, shared, *extras] if result else [shared]
        added = commands.add_parser(name, parents=parents, help=about, description=about)
        added.set_defaults(job=job)
        return added

    for module in MODULES:
        module.add_to(command)
    return commands


def run(options: Namespace) -> int:
    """Carry out a parsed command and return its exit code."""
    limit_threads()
    if options.exit_with_stdin:
        exit_with_stdin()
    progress = REPORTERS[options.progress]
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


@contextmanager
def cancelled_by_sigterm() -> Iterator[None]:
    """A farm manager's cancel is then Ctrl-C, which tidies up. Only the main thread may set a handler."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


def explained(error: Exception, where: Path | None = None) -> str:
    """In the same words for the command and the sidebar. `where` stands in if a fault names no file."""
    if not (isinstance(error, OSError) and (where := error.filename or where)):
        return str(error)
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return f"{where}: {error.strerror or error}{'; free some space or choose another place' * is_full}"


def fail(message: object, code: int = FAILED) -> int:
    print(ERROR_PREFIX + " ".join(str(message).splitlines()), file=sys.stderr)
    return code


def _report_text(fraction: float, step: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{f'{fraction:4.0%} {step}' if fraction < 1 else '':<79.79}\r", end="", file=sys.stderr, flush=True)


def _report_json(fraction: float, step: str) -> None:
    print(json.dumps({"progress": round(fraction, 3), "step": step}), flush=True)


REPORTERS: dict[str, Progress] = {"text": _report_text, "json": _report_json, "none": silent}
