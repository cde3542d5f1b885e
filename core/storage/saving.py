"""Saving one file that the user names, such as an export, whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from .manifest import (
    HIDDEN,
    OF_RESULT,
    OF_SAVED,
    digest,
    ledger_of,
    read_ledger,
    refuse_foreign,
    refuse_unwritable,
    unchanged,
)
from .staging import check_room, locked, staged

LOCK, UNSAVED = f"{HIDDEN}saved.lock", f"{HIDDEN}unsaved-"


def check_savable(path: Path, overwrite: bool = False) -> None:
    """Refuse now, before any long work, a file that `saving` is bound to refuse."""
    if os.path.isdir(path):
        raise InputError("is a folder", "name a file", path)
    refuse_unwritable(path.parent, path)
    if not overwrite:
        _refuse_foreign(path.parent, [path.name])


@contextmanager
def saving(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Give a path to write in place of `path`. Files written beside it, such as its textures, go along.

    Each may only replace a file that is as Cuspid saved it, but the user may agree to `overwrite` `path` itself.
    """
    check_savable(path, overwrite)
    folder = path.parent
    with drafting(path) as draft:
        yield draft
        check_room(staging := draft.parent)
        written = ledger_of(staging)
        differing = [name for name, new in written.items() if digest(folder / name) != new]
        _refuse_foreign(folder, [name for name in differing if not (overwrite and name == path.name)])
        listed = {name: own for name, own in read_ledger(folder / OF_SAVED).items() if os.path.exists(folder / name)}
        # Until the files are in place, either version of each is ours.
        _record(folder, staging, listed | {name: f"{listed.get(name, '')} {new}" for name, new in written.items()})
        for name in sorted(written, key=lambda name: name == path.name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(staging / name, folder / name)
        _record(folder, staging, listed | written)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Give a path of the same name in a hidden folder beside `path`, which goes afterwards."""
    with locked(path.parent / LOCK), staged(path.parent, UNSAVED, path) as staging:
        yield staging / path.name


def _refuse_foreign(folder: Path, names: list[str]) -> None:
    saved = read_ledger(folder / OF_SAVED)
    ours = unchanged(folder, names, saved, read_ledger(folder / OF_RESULT))
    refuse_foreign(folder, names, ours, saved, "move it or choose another name")


def _record(folder: Path, staging: Path, ledger: dict[str, str]) -> None:
    (staging / OF_SAVED).write_text(json.dumps(ledger, indent=1, sort_keys=True))
    os.replace(staging / OF_SAVED, folder / OF_SAVED)
