"""Move a new result into a folder that may also hold the user's files, all at once or not at all.

One rename marks the new files complete, and a few more move them into place. A fault or a cancel takes those back.
After a kill, whoever next reads or writes the folder finishes them.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from .double import dismiss_double, doubled
from .manifest import HIDDEN, OF_RESULT, contents, own_files, read_manifest
from .staging import locked, move, remove, staged

LOCK, UNFINISHED, COMPLETE = f"{HIDDEN}lock", f"{HIDDEN}unfinished-", f"{HIDDEN}complete"

Read = TypeVar("Read")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Wait for any other run that is writing this folder, and keep the next one waiting."""
    with locked(folder / LOCK):
        dismiss_double(folder)
        if (folder / COMPLETE / OF_RESULT).exists():
            own = own_files(folder, read_manifest(folder / OF_RESULT) | read_manifest(folder / COMPLETE / OF_RESULT))
            with staged(folder / LOCK, UNFINISHED, folder) as trash:
                _move_in(folder, *_moves(folder, own), trash)
        remove(folder / COMPLETE)
        yield


def settle(folder: Path) -> None:
    """Finish what a killed run had begun to move into place."""
    if os.path.exists(folder / COMPLETE):
        with claimed(folder):
            pass


def read_whole(folder: Path, read: Callable[[], Read]) -> Read:
    """Return what `read` makes of a folder, reading it again if another run replaced the files meanwhile."""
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


def swap_in(folder: Path, staging: Path, own: set[str], at_once: bool) -> None:
    """Move the files of `staging`, which holds their manifest, into a claimed folder, and Cuspid's `own` files out.

    Where the disk allows it, other programs see the change `at_once`. No other run may then be writing in the folder.
    """
    new = list(contents(staging))
    with staged(folder / LOCK, UNFINISHED, folder) as trash:
        try:
            move(staging, folder / COMPLETE)
            outgoing, incoming = _moves(folder, own)
            with doubled(folder, folder / COMPLETE, outgoing, LOCK) if at_once else nullcontext(folder) as real:
                _move_in(real, outgoing, incoming, real / trash.name)
        except BaseException:
            if not os.listdir(trash) and all(os.path.exists(folder / COMPLETE / name) for name in new):
                move(folder / COMPLETE, staging)  # Nothing has moved, so the last result stays.
            raise
    remove(folder / COMPLETE)


def _moves(folder: Path, own: set[str]) -> tuple[list[str], list[str]]:
    """Return what has yet to go out and to come in. A subfolder that holds nothing else moves as one."""
    new, waiting = read_manifest(folder / COMPLETE / OF_RESULT).keys(), set(contents(folder / COMPLETE))
    leaving, coming = own - (new - waiting), new & waiting
    outgoing, incoming = [], []
    for top, group in groupby(sorted(leaving | coming), key=lambda name: name.partition("/")[0]):
        names, path = list(group), folder / top
        held = {f"{top}/{name}" for name in contents(path)} if path.is_dir() and not path.is_symlink() else set()
        if (held or {top}) <= leaving or not os.path.lexists(path):
            if os.path.lexists(path):
                outgoing.append(top)
            if coming.intersection(names):
                incoming.append(top)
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
            move(source, target)
    except BaseException:
        for source, target in reversed(moves):
            if os.path.lexists(target) and not os.path.lexists(source):
                move(target, source)
        raise
    move(folder / COMPLETE / OF_RESULT, folder / OF_RESULT, overwrite=True)


def _version(folder: Path) -> object:
    """Return a value that differs once any file has begun to move."""
    moving = os.path.exists(folder / COMPLETE)
    with suppress(OSError):
        status = os.stat(folder / OF_RESULT)
        return moving, status.st_ino, status.st_mtime_ns
    return moving
