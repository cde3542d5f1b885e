"""Run a file's shots, each as soon as those that it needs are done."""

import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event

from ..commands.parser import REFUSED
from ..errors import InputError
from ..runtime.progress import Progress, silent
from .attempt import POLL_SECONDS, attempt
from .cluster import Fields, Submit, on_cluster
from .machine import room
from .plan import Plan, read_plan
from .record import standing
from .shot import Outcome, Shot
from .summary import Summary, make_room, write_summary

Report = Callable[[str, Outcome], None]
"""Called with a shot's name when it ends."""
Steps = dict[str, tuple[float, str]]
"""The latest progress of each shot that is running on this machine."""


def batch(
    file: Path | str,
    *,
    scheduler: str | None = None,
    jobs: int | None = None,
    shot: str | None = None,
    progress: Progress = silent,
    report: Report = lambda name, outcome: None,
) -> Summary:
    """Run the shots of a TOML file that are not done and unchanged, and write their summary.

    They run on the Dask cluster of a `scheduler`, or else here, `jobs` at a time: by default as cores and memory allow.
    One named `shot` runs alone and writes no summary. A shot that fails raises nothing: see the summary's `ok`.
    """
    if jobs is not None and (jobs < 1 or scheduler):
        raise InputError("--jobs is 1 or more, for this machine", "on a cluster, set the workers' --nthreads instead")
    plan, run = read_plan(file), uuid.uuid4().hex
    plan = plan if shot is None else plan.leading_to(shot)
    outcomes: dict[str, Outcome] = {}
    steps: Steps = {}
    submit_to = on_cluster(scheduler, run) if scheduler else _on_cores(jobs or room(), run, steps)
    try:
        with submit_to as submit:
            make_room(plan, for_summary=shot is None)
            outcomes |= dict.fromkeys(plan.shots, Outcome("pending", ["The batch stopped first"]))
            wanted = plan.shots.keys() if shot is None else {shot}
            for name, outcome in _ended(plan, wanted, submit, steps, progress):
                outcomes[name] = replace(outcome, skipped=outcome.status == "done" and outcome.run != run)
                if name in wanted:
                    report(name, outcomes[name])
    finally:
        if outcomes and shot is None:
            write_summary(Summary(plan, outcomes))
    return Summary(plan, outcomes if shot is None else {shot: outcomes[shot]})


def survey(plan: Plan) -> Summary:
    """Return each shot's status, whoever ran it, without running or writing anything."""
    outcomes: dict[str, Outcome] = {}
    for name in plan.sorter().static_order():
        outcomes[name] = _held_up(plan.shots[name], outcomes) or standing(plan.shots[name])
    return Summary(plan, {name: outcomes[name] for name in plan.shots})


def _ended(
    plan: Plan, wanted: Collection[str], submit: Submit, steps: Steps, progress: Progress
) -> Iterator[tuple[str, Outcome]]:
    """Yield each shot as it ends. One that is not `wanted` is not run, and gives its last outcome."""
    # These come first, while whoever started the batch is still looking.
    hopeless = {name: outcome for name, shot in plan.shots.items() if (outcome := _lacking(shot))}
    yield from hopeless.items()
    sorter, outcomes, running = plan.sorter(), dict[str, Outcome](), dict[Future[Fields], str]()
    finished: SimpleQueue[Future[Fields]] = SimpleQueue()
    count, told = 0, None
    sorter.prepare()
    while sorter.is_active():
        ended = {}
        for name in sorter.get_ready():
            shot = plan.shots[name]
            if known := _held_up(shot, outcomes) or (None if name in wanted else standing(shot)):
                ended[name] = known
            else:
                running[future := submit(shot)] = name
                future.add_done_callback(finished.put)
        while not ended:
            if (state := _state(count, len(wanted), steps.copy())) != told:
                progress(*(told := state))
            with suppress(Empty):
                future = finished.get(timeout=POLL_SECONDS)
                ended[running.pop(future)] = _outcome(future)
        outcomes |= ended
        sorter.done(*ended)
        for name in ended:
            count += name in wanted
            steps.pop(name, None)
        yield from (each for each in ended.items() if each[0] not in hopeless)


def _state(count: int, total: int, steps: Steps) -> tuple[float, str]:
    doing = "".join(f"; {name}: {step}" for name, (_, step) in steps.items())
    return (count + sum(fraction for fraction, _ in steps.values())) / total, f"{count} of {total} shots{doing}"


def _held_up(shot: Shot, outcomes: Mapping[str, Outcome]) -> Outcome | None:
    waits = [f"Needs {name} ({outcomes[name].status})" for name in shot.needs if outcomes[name].status != "done"]
    return _lacking(shot) or (Outcome("blocked", waits) if waits else None)


def _lacking(shot: Shot) -> Outcome | None:
    lines = [f"{path}: no such file or folder; give its path from {shot.folder}" for path in shot.absent]
    return Outcome("failed", lines, exit_code=REFUSED) if lines else None


def _outcome(future: Future[Fields]) -> Outcome:
    try:
        return Outcome(**future.result())
    except CancelledError:
        raise ConnectionError("lost the Dask scheduler; run the batch again to go on") from None
    except Exception as error:  # Whatever a worker or its machine does wrong, it is one shot's failure.
        return Outcome("failed", [str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"])


@contextmanager
def _on_cores(jobs: int, run: str, steps: Steps) -> Iterator[Submit]:
    """Each thread only watches a process. On leaving, those that still run are ended."""
    pool, stopped = ThreadPoolExecutor(jobs), Event()

    def work(shot: Shot) -> Fields:
        def note(fraction: float, step: str) -> None:
            steps[shot.name] = fraction, step

        return asdict(attempt(shot, run, lambda: not stopped.is_set(), note))

    try:
        yield lambda shot: pool.submit(work, shot)
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
