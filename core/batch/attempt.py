"""Start a shot's process, watch it, and record why if it dies."""

import json
import signal
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import asdict, replace
from threading import Thread
from typing import IO

from ..runtime import child
from ..runtime.progress import Progress, silent
from .record import read_record, standing, write_record
from .shot import Outcome, Shot

POLL_SECONDS = 0.1
LOG_CHARACTERS = 4000


def attempt(shot: Shot, run: str, is_wanted: Callable[[], bool], progress: Progress = silent) -> Outcome:
    """Run a shot unless it is done and unchanged. Its process is ended as soon as it is no longer wanted."""
    if (outcome := standing(shot)).status == "done" and shot.state(".jpg").exists():
        return outcome
    with tempfile.TemporaryFile() as errors:
        code = _watch(shot, run, errors, is_wanted, progress)
        errors.seek(0)
        log = errors.read().decode(errors="replace").strip()[-LOG_CHARACTERS:]
    record = read_record(shot)
    if code == 0:
        return record.outcome
    if standing(shot).status == "done":
        return replace(record.outcome, messages=[*record.outcome.messages, f"No picture. {_cause(code, log)}"], log=log)
    crash = Outcome("failed", [_cause(code, log)], exit_code=code, log=log, run=run)
    if record.outcome.run == run:
        crash = replace(crash, host=record.outcome.host, started=record.outcome.started)
        write_record(shot, replace(record, outcome=crash))
    return crash


def _watch(shot: Shot, run: str, errors: IO[bytes], is_wanted: Callable[[], bool], progress: Progress) -> int:
    # The name is there for whoever lists the machine's processes.
    process = child.start(
        [run, shot.name], "batch.task", cwd=shot.folder, stdout=subprocess.PIPE, stderr=errors, bufsize=0
    )
    assert process.stdin
    relay = Thread(target=_relay, args=(process.stdout, progress), daemon=True)
    with process:
        relay.start()
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(json.dumps(asdict(shot)).encode() + b"\n")
            while is_wanted():
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(POLL_SECONDS)
            raise CancelledError
        finally:
            process.kill()
            relay.join()


def _relay(lines: IO[bytes], progress: Progress) -> None:
    for line in lines:
        with suppress(ValueError, LookupError, TypeError):  # A library may print lines of its own.
            report = json.loads(line)
            progress(report["progress"], report["step"])


def _cause(code: int, log: str) -> str:
    if code < 0:
        memory = ", perhaps for lack of memory; try fewer --jobs" if -code == signal.SIGKILL else ""
        return f"Ended by signal {-code} ({signal.strsignal(-code)}){memory}"
    return f"Crashed with exit code {code}: {log.splitlines()[-1] if log else 'no message'}"
