"""Replacing Cuspid's files in a folder that may also hold the user's, all at once or not at all.

New files are written to a hidden folder inside it. One rename marks them complete, and a few more move them into
place. A fault or a cancel takes those back. After a kill, whoever next reads or writes the folder finishes them.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from .double import dismiss_double, doubled
from .manifest import (
    HIDDEN,
    OF_RESULT,
    OF_SAVED,
    contents,
    ledger_of,
    read_ledger,
    refuse_foreign,
    refuse_unwritable,
    unchanged,
)
from .staging import check_room, locked, remove, staged

LOCK, UNFINISHED, COMPLETE = f"{HIDDEN}lock", f"{HIDDEN}unfinished-", f"{HIDDEN}complete"

Read = TypeVar("Read")


def check_replaceable(folder: Path, names: tuple[str, ...]) -> None:
    """Refuse now, before any long work, a folder in which writing these files is bound to be refused."""
    refuse_unwritable(folder, folder)
    settle(folder)
    with claimed(folder) if (folder / LOCK).exists() else nullcontext():
        _replaceable(folder, [*names, *read_ledger(folder / OF_RESULT)])


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Wait for any other run that is writing this folder, and keep the next one waiting."""
    with locked(folder / LOCK):
        dismiss_double(folder)
        if (folder / COMPLETE / OF_RESULT).exists():
            ours = _ours(folder, list(read_ledger(folder / COMPLETE / OF_RESULT)))
            with staged(folder, UNFINISHED, folder) as trash:
                _move_in(folder, *_moves(folder, ours), trash)
        remove(folder / COMPLETE)
        yield


def settle(folder: Path) -> None:
    """Finish what a killed run had begun to move into place."""
    if os.path.exists(folder / COMPLETE):
        with claimed(folder):
            pass


def read_whole(folder: Path, read: Callable[[], Read]) -> Read:
    """What `read` makes of the folder. If another run replaced the files meanwhile, it reads them again."""
    while True:
        settle(folder)
        before = _version(folder)
        try:
            found = read()
        except Exception:
            if _version(folder) == before:
                raise
        else:
            if _version(folder) == before:
                return found


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Give an empty folder to write in. On success its files take the place of those that Cuspid wrote before."""
    with claimed(folder), staged(folder, UNFINISHED, folder) as work:
        (staging := work / "new").mkdir()
        yield staging
        check_room(staging)
        written = ledger_of(staging)
        ours = _replaceable(folder, list(written))
        (staging / OF_RESULT).write_text(json.dumps(written, indent=1))
        try:
            staging.rename(folder / COMPLETE)
            outgoing, incoming = _moves(folder, ours)
            with doubled(folder, folder / COMPLETE, outgoing, LOCK) as real:
                _move_in(real, outgoing, incoming, real / work.name)
        except BaseException:
            if not os.listdir(work) and all(os.path.exists(folder / COMPLETE / name) for name in (*written, OF_RESULT)):
                os.rename(folder / COMPLETE, staging)  # Nothing has moved, so the last result stays.
            raise
        remove(folder / COMPLETE)


def _ours(folder: Path, wanted: list[str]) -> set[str]:
    """The last result's files, and any export that lies where one is `wanted`, if they are as Cuspid wrote them."""
    result = read_ledger(folder / OF_RESULT)
    return unchanged(folder, {*result, *wanted}, result, read_ledger(folder / OF_SAVED))


def _replaceable(folder: Path, wanted: list[str]) -> set[str]:
    ours = _ours(folder, wanted)
    refuse_foreign(folder, wanted, ours, read_ledger(folder / OF_RESULT), "move it or choose another output folder")
    return ours


def _moves(folder: Path, ours: set[str]) -> tuple[list[str], list[str]]:
    """What has yet to go out and to come in. A subfolder that holds nothing of the user's moves as one."""
    new, waiting = read_ledger(folder / COMPLETE / OF_RESULT).keys(), set(contents(folder / COMPLETE))
    leaving, coming = ours - (new - waiting), new & waiting
    outgoing, incoming = [], []
    for top, group in groupby(sorted(leaving | coming), key=lambda name: name.partition("/")[0]):
        names, path = list(group), folder / top
        held = {f"{top}/{name}" for name in contents(path)} if path.is_dir() and not path.is_symlink() else set()
        if (held or {top}) <= leaving or not os.path.lexists(path):
            outgoing += [top] * os.path.lexists(path)
            incoming += [top] * bool(coming.intersection(names))
        elif not path.is_symlink() and path.is_dir():
            outgoing += [name for name in names if name in leaving]
            incoming += [name for name in names if name in coming and (name in leaving or name not in held)]
    return outgoing, incoming


def _move_in(folder: Path, outgoing: list[str], incoming: list[str], trash: Path) -> None:
    """Records go out first and come in last, so that none is ever seen beside files that are not its own."""

    def in_order(names: list[str]) -> list[str]:
        return sorted(names, key=lambda name: (name.endswith(".json"), name))

    moves = [(folder / name, trash / str(i)) for i, name in enumerate(reversed(in_order(outgoing)))]
    moves += [(folder / COMPLETE / name, folder / name) for name in in_order(incoming)]
    try:
        for parent in {target.parent for _, target in moves}:
            parent.mkdir(parents=True, exist_ok=True)
        for source, target in moves:
            os.rename(source, target)
    except BaseException:
        for source, target in reversed(moves):
            if os.path.lexists(target) and not os.path.lexists(source):
                os.rename(target, source)
        raise
    os.replace(folder / COMPLETE / OF_RESULT, folder / OF_RESULT)


def _version(folder: Path) -> object:
    """Differs once any file has begun to move."""
    moving = os.path.exists(folder / COMPLETE)
    with suppress(OSError):
        status = os.stat(folder / OF_RESULT)
        return moving, status.st_ino, status.st_mtime_ns
    return moving
