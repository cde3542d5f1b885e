"""Replacing Cuspid's files in a folder that may also hold the user's, all at once or not at all.

New files are written to a hidden folder inside it. One rename marks them complete, and only then are they moved into
place. If that last step is cut short, whoever next reads or writes the folder finishes it.
"""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import InputError

LEDGER = ".cuspid-files.json"
"""The SHA-256 of each file that Cuspid wrote. A file that is not in it, or no longer matches, is the user's."""

UNFINISHED = ".cuspid-unfinished-"
COMPLETE = ".cuspid-complete"


def check_replaceable(folder: Path, names: tuple[str, ...]) -> None:
    """Refuse now, before any long work, a folder in which writing these files is bound to be refused."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot be written to ({error.strerror}); choose another output folder") from None
    settle(folder)
    _refuse_foreign(folder, [*names, *_ledger(folder)])


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Give an empty folder to write in. On success its files take the place of those that Cuspid wrote before."""
    folder.mkdir(parents=True, exist_ok=True)
    settle(folder)
    for abandoned in folder.glob(UNFINISHED + "*"):
        shutil.rmtree(abandoned)
    # Not mkdtemp, whose private permissions the files would inherit on Windows.
    staging = folder / f"{UNFINISHED}{uuid.uuid4().hex}"
    staging.mkdir()
    try:
        yield staging
        written = {path.relative_to(staging).as_posix(): _digest(path) for path in _files(staging)}
        _refuse_foreign(folder, written)
        (staging / LEDGER).write_text(json.dumps(written, indent=1))
        staging.rename(folder / COMPLETE)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    settle(folder)


def settle(folder: Path) -> None:
    """Move a complete set of files into place, if one is waiting. Safe to cut short and repeat."""
    complete = folder / COMPLETE
    if (complete / LEDGER).exists():
        new = _ledger(complete)
        for name, digest in _ledger(folder).items():
            if name not in new and _digest(folder / name) == digest:
                (folder / name).unlink()
                with suppress(OSError):  # Only an emptied subfolder goes.
                    (folder / name).parent.rmdir()
        for name in (*new, LEDGER):
            if (complete / name).exists():
                (folder / name).parent.mkdir(exist_ok=True)
                (complete / name).replace(folder / name)
    if complete.exists():
        shutil.rmtree(complete)


def _refuse_foreign(folder: Path, names: Iterable[str]) -> None:
    ours = _ledger(folder)
    for name in names:
        path = folder / name
        if path.parent.is_file():
            path = path.parent
        elif not os.path.lexists(path) or (name in ours and _digest(path) == ours[name]):
            continue
        cause = "has changed since Cuspid wrote it" if name in ours else "was not written by Cuspid"
        raise InputError(f"{path}: {cause} and would be overwritten; move it or choose another output folder")


def _ledger(folder: Path) -> dict[str, str]:
    """Without a sound ledger nothing in the folder counts as ours, and nothing outside it ever does."""
    try:
        listed = dict(json.loads((folder / LEDGER).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
    return {name: digest for name, digest in listed.items() if not Path(name).anchor and ".." not in Path(name).parts}


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
