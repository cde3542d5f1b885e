"""What a shot last did, kept beside the results. Each shot has its own file, so any number may run at once."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..storage.writer import write_private
from .shot import Outcome, Shot
from .stamps import Stamps, changed, input_stamps, output_stamps


@dataclass(frozen=True)
class Record:
    """The `outcome` of a `recipe` on some `inputs`; and the files last `written` to an `output`, by any recipe."""

    outcome: Outcome = field(default_factory=lambda: Outcome("pending", ["Not run yet"]))
    recipe: str = ""
    inputs: Stamps = field(default_factory=dict)
    output: str = ""
    written: Stamps = field(default_factory=dict)


def standing(shot: Shot) -> Outcome:
    """Return the recorded outcome if it still holds, and otherwise why the shot is pending."""
    record = read_record(shot)
    if record.outcome.status == "pending":
        return record.outcome
    if record.recipe != shot.recipe:
        return Outcome("pending", ["Its options or Cuspid's version have changed"])
    if names := changed(record.inputs, input_stamps(shot, record.inputs)):
        return Outcome("pending", [f"Its input {names[0].partition('|')[0]} has changed"])
    if record.outcome.status == "done":
        names = changed(record.written, output_stamps(shot, record.written, record.written))
        if names or not shot.output_path.exists():
            return Outcome("pending", [f"{Path(shot.output, *names[:1]).as_posix()} is missing or has changed"])
    return record.outcome


def read_record(shot: Shot) -> Record:
    """A record that is missing or damaged counts as that of a shot which has not run."""
    try:
        fields = json.loads(shot.state(".json").read_bytes())
        return Record(**fields | {"outcome": Outcome(**fields["outcome"])})
    except (OSError, ValueError, TypeError, LookupError):
        return Record()


def write_record(shot: Shot, record: Record) -> None:
    write_private(shot.state(".json"), json.dumps(asdict(record)).encode())
