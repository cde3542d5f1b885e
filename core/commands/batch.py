"""`cuspid batch`."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..runtime.progress import Progress
from .common import AddCommand

if TYPE_CHECKING:
    from ..batch.shot import Outcome


def add_to(command: AddCommand) -> None:
    parser = command("batch", _batch, "run many commands, on all cores or on a Dask cluster", texture_size=None)
    add = parser.add_argument
    add("file", type=Path, metavar="SHOTS.toml", help="a [[shot]] for each, with a name, command, input and options")
    scheduler = add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster that sees the same files")
    jobs = add("-j", "--jobs", type=int, metavar="N", help="shots at a time. Default: as cores and memory allow")
    add = parser.either()
    add("--list", action="store_true", help="run nothing: print each shot's status, needs and task as JSON")
    add("--shot", metavar="NAME", help="run only this one, as a farm's task; write no summary")
    add("--summary", action="store_true", help="run nothing: write the summary and contact sheet")
    for option in (scheduler, jobs):
        parser.refuse(option, lambda options: options.list or options.summary, "--list and --summary run nothing")


def _batch(options: Namespace, progress: Progress) -> list[str]:
    from ..batch.plan import SHEET, read_plan
    from ..batch.schedule import batch, survey
    from ..batch.summary import make_room, write_summary

    if options.list or options.summary:
        summary = survey(read_plan(options.file))
        if options.list:
            shots, task = summary.to_json()["shots"], ["cuspid", "batch", str(summary.plan.file)]
            print(json.dumps([shot | {"task": [*task, f"--shot={shot['name']}"]} for shot in shots], indent=1))
            return []
        make_room(summary.plan)
        write_summary(summary)
    else:
        where = {"scheduler": options.scheduler, "jobs": options.jobs}
        summary = batch(options.file, **where, shot=options.shot, progress=progress, report=_report)
    line = f"{options.file}: {summary.tally}" + ("" if options.shot else f"; see {summary.plan.results / SHEET}")
    if not summary.ok:
        raise ChildProcessError(line)
    return [line]


def _report(name: str, outcome: "Outcome") -> None:
    if outcome.status == "done":
        line = "unchanged" if outcome.skipped else f"done in {outcome.seconds:.1f} s"
    else:
        line = f"{outcome.status}: {outcome.messages[-1]}"
    # On a terminal this takes the place of the progress line.
    print(f"{name}: {line}".ljust(79 if sys.stderr.isatty() else 0), file=sys.stderr, flush=True)
