"""How a batch stands: as JSON for machines, and as a contact sheet for people."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, get_args

from .. import __version__
from ..storage.manifest import OF_SAVED
from ..storage.staging import refuse_unwritable
from ..storage.writer import adopt, check_savable, saving
from .plan import SHEET, SUMMARY, Plan
from .sheet import sheet
from .shot import STATE, Outcome, Status

FORMAT = 1


@dataclass(frozen=True)
class Summary:
    """The outcome of `shots` by name, in the file's order."""

    plan: Plan
    shots: dict[str, Outcome]

    @property
    def ok(self) -> bool:
        return all(outcome.status == "done" for outcome in self.shots.values())

    @property
    def counts(self) -> dict[str, int]:
        """The number of shots with each status, and of done shots that were skipped."""
        counts = Counter(outcome.status for outcome in self.shots.values())
        skipped = sum(outcome.skipped for outcome in self.shots.values())
        return {status: counts[status] for status in get_args(Status)} | {"skipped": skipped}

    @property
    def tally(self) -> str:
        counts = self.counts
        skipped = f" ({count} unchanged)" if (count := counts.pop("skipped")) else ""
        return ", ".join(f"{n} {status}{skipped if status == 'done' else ''}" for status, n in counts.items() if n)

    def to_json(self) -> dict[str, Any]:
        shots = [
            {key: getattr(self.plan.shots[name], key) for key in ("name", "command", "arguments", "output", "needs")}
            | asdict(outcome)
            for name, outcome in self.shots.items()
        ]
        return {
            "format": FORMAT,
            "version": __version__,
            "file": str(self.plan.file),
            "written": datetime.now(UTC).isoformat(timespec="seconds"),
            "ok": self.ok,
            "counts": self.counts,
            "shots": shots,
        }


def make_room(plan: Plan, for_summary: bool = True) -> None:
    """Refuse now, before any long work, an output folder in which the records or the summary cannot be written."""
    refuse_unwritable(plan.results / STATE, plan.results)
    if for_summary and all((plan.results / name).is_file() for name in (SUMMARY, SHEET)):
        adopt(plan.results, (SUMMARY, SHEET), OF_SAVED)
    for name in (SUMMARY, SHEET) if for_summary else ():
        check_savable(plan.results / name)
    (plan.results / STATE).mkdir(parents=True, exist_ok=True)


def write_summary(summary: Summary) -> None:
    record, tally = summary.to_json(), f"{summary.tally}. Written {datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"
    with saving(summary.plan.results / SUMMARY) as draft:
        draft.write_text(json.dumps(record, indent=1))
        with draft.with_name(SHEET).open("w", encoding="utf-8", errors="replace") as page:
            page.writelines(sheet(summary.plan, summary.shots, tally))
