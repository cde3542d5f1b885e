"""Telling Cuspid's files from the user's, by a hidden list of checksums that lies beside them."""

import hashlib
import json
import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from ..errors import InputError

HIDDEN = ".cuspid-"
"""How the name of everything that Cuspid keeps for itself in a user's folder begins."""
OF_RESULT, OF_SAVED = f"{HIDDEN}files.json", f"{HIDDEN}saved.json"
"""The ledger of the result that a folder holds, and that of the files saved there one by one."""

Ledger = Mapping[str, str]
"""By a file's path from the folder, the SHA-256 of what Cuspid wrote; or several, with spaces between."""


def read_ledger(path: Path) -> dict[str, str]:
    """Without a sound ledger nothing in the folder counts as ours, and nothing outside it ever does."""
    try:
        listed = json.loads(path.read_bytes()).items()
    except (OSError, ValueError, AttributeError):
        return {}
    return {
        name: str(digests)
        for name, digests in listed
        if not ({"", ".", ".."} & {*name.replace("\\", "/").split("/")} or os.path.splitdrive(name)[0])
    }


def ledger_of(folder: Path) -> dict[str, str]:
    """For all the files in and below it."""
    return {name: found for name in sorted(contents(folder)) if (found := digest(folder / name))}


def contents(folder: Path) -> Iterator[str]:
    """The path of each file, link and empty folder in and below it."""
    for entry in os.scandir(folder):
        inside = list(contents(folder / entry.name)) if entry.is_dir(follow_symlinks=False) else []
        yield from [f"{entry.name}/{name}" for name in inside] or [entry.name]


def digest(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unchanged(folder: Path, names: Iterable[str], *ledgers: Ledger) -> set[str]:
    """Those of the files that are as one of the ledgers has them."""
    known = ((name, [each for ledger in ledgers for each in ledger.get(name, "").split()]) for name in names)
    return {name for name, digests in known if digests and digest(folder / name) in digests}


def refuse_foreign(folder: Path, names: Collection[str], ours: Collection[str], listed: Ledger, remedy: str) -> None:
    """Raise InputError if writing these would harm any file but `ours`. `listed` were ours once."""
    for parent in sorted({name.rpartition("/")[0] for name in names} - {""}):
        for path in (folder / each for each in (Path(parent), *Path(parent).parents[:-1])):
            if path.is_symlink() or path.is_file():
                raise InputError("was not written by Cuspid and would be overwritten", remedy, path)
    for name in names:
        if name not in ours and os.path.lexists(folder / name):
            cause = "has changed since Cuspid wrote it" if name in listed else "was not written by Cuspid"
            raise InputError(f"{cause} and would be overwritten", remedy, folder / name)


def refuse_unwritable(folder: Path, named: Path) -> None:
    """`named` is what the user asked for: the folder, which need not exist yet, or a file in it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(prefix=HIDDEN, dir=nearest).close()
    except OSError as error:
        raise InputError(f"cannot be written to ({error.strerror})", "choose another place", named) from None
