"""One shot of a batch, and what became of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

STATE = ".cuspid-batch"
"""In a batch's output folder: each shot's record, lock and picture."""
TRACKED = "TRACKED"
"""The kind of input that is a result together with the clip that it tracks."""

Status = Literal["done", "failed", "blocked", "pending"]


@dataclass(frozen=True)
class Shot:
    """A `cuspid` command line to run in `folder`. It is all text, and all that another machine is told.

    Its paths are relative to that folder, unless the user's were absolute. `results` is the batch's output folder.
    `inputs` has each path that it reads, with the word for it in the command's help, such as PHOTO or CLIP.
    `recipe` is a digest of its options and Cuspid's version. `needs` names the shots whose results it reads.
    `ocio` is the user's $OCIO, if the command reads colour spaces. `absent` are inputs that nothing will provide.
    """

    name: str
    arguments: list[str]
    folder: str
    results: str
    output: str
    inputs: dict[str, str]
    recipe: str
    ocio: str
    needs: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)

    @property
    def command(self) -> str:
        return self.arguments[0]

    @property
    def output_path(self) -> Path:
        return Path(self.folder, self.output)

    def state(self, suffix: str) -> Path:
        return Path(self.folder, self.results, STATE, self.name + suffix)


@dataclass(frozen=True)
class Outcome:
    """A shot is `blocked` if one that it needs is not done, and `pending` if it has not run to its end as it now is.

    `messages` are the command's own lines, and `log` is what a crash printed. `run` identifies the batch that did the
    work; if that was an earlier one, the shot was `skipped`.
    """

    status: Status
    messages: list[str] = field(default_factory=list)
    skipped: bool = False
    exit_code: int | None = None
    seconds: float | None = None
    host: str | None = None
    started: str | None = None
    run: str | None = None
    log: str = ""
