"""The process that carries out one shot. It is the same on this machine, on a Dask worker and in a farm's task."""

import json
import os
import platform
import signal
import sys
import time
from contextlib import redirect_stderr
from dataclasses import replace
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path

from .. import cli
from ..runtime.child import exit_with_stdin
from ..runtime.limits import limit_threads
from ..storage.folder import settle
from ..storage.manifest import OF_RESULT, digest, read_manifest
from ..storage.staging import locked
from ..storage.writer import SET_ASIDE, set_aside, write_private
from .record import Record, read_record, standing, write_record
from .shot import Outcome, Shot
from .stamps import changed, input_stamps, output_stamps


def carry_out(shot: Shot, run: str) -> None:
    """Run a shot. If another process is running it, wait for that, and do nothing if it finished the shot."""
    limit_threads()
    os.environ.pop("OCIO", None)
    os.environ.update({"OCIO": shot.ocio} if shot.ocio else {})
    with locked(shot.state(".lock")):
        if standing(shot).status == "done" or _work(shot, run).status == "done":
            from .pictures import strip

            write_private(shot.state(".jpg"), strip(shot.output_path))


def _work(shot: Shot, run: str) -> Outcome:
    start, host, now = time.monotonic(), platform.node(), datetime.now(UTC).isoformat(timespec="seconds")
    last = read_record(shot)
    written = last.written if last.output == shot.output else {}
    begun = Outcome("pending", [f"Started on {host} at {now}, and not finished"], host=host, started=now, run=run)
    write_record(shot, record := Record(begun, shot.recipe, input_stamps(shot, last.inputs), shot.output, written))
    shot.state(".jpg").unlink(missing_ok=True)
    notes = _reclaim(shot, record)
    with redirect_stderr(StringIO()) as said:
        code = cli.main([*shot.arguments, "--progress=json"])
    lines = [line.removeprefix(cli.ERROR_PREFIX) for line in said.getvalue().splitlines()]
    outcome = replace(
        begun,
        status="failed" if code else "done",
        messages=[*notes, *lines],
        exit_code=code,
        seconds=round(time.monotonic() - start, 2),
    )
    write_record(shot, replace(record, outcome=outcome, written=written if code else output_stamps(shot, {})))
    return outcome


def _reclaim(shot: Shot, record: Record) -> list[str]:
    """Let the command replace this shot's earlier files. Any that has changed may be painted, so it is set aside."""
    output = shot.output_path
    settle(output)
    there, listed = output_stamps(shot, record.written, record.written), read_manifest(output / OF_RESULT)
    digests = {name: found for name in there if (found := digest(output / name))}
    altered = [name for name in changed(record.written, there) if name in digests and digests[name] != listed.get(name)]
    folder, names = (output, altered) if output.is_dir() else (output.parent, [output.name for _ in altered])
    copies = set_aside(folder, names, Path(shot.folder, shot.results, SET_ASIDE), shot.name)
    if output.is_dir() and there:
        write_private(output / OF_RESULT, json.dumps(listed | digests).encode())
    elif altered:
        output.unlink()
    return [f"{name} had changed, so it is kept in {shot.results}/{SET_ASIDE}/{copies.name}" for name in names]


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The batch gets Ctrl-C too, and ends us.
    given = Shot(**json.loads(sys.stdin.buffer.readline()))
    exit_with_stdin()
    carry_out(given, run=sys.argv[1])
