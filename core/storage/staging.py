"""Hidden folders in which files are written until they are whole, and the locks that keep runs apart."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from ..errors import InputError
from .manifest import HIDDEN

SPARE_BYTES = 2**16
"""A disk that has refused a write has less room left than this."""
NAME_BYTES = 2
"""Of the random end of a hidden folder's name. It is short, because Windows limits a path to 260 characters."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other run holds this file. A thread may take it twice, and it is freed when a process dies."""
    from filelock import FileLock  # Slow to load, and reading a result seldom needs it.

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent.resolve() / path.name, is_singleton=True):
        yield


@contextmanager
def staged(lock: Path, prefix: str, named: Path) -> Iterator[Path]:
    """Give an empty folder beside a folder's `lock`, having removed any that a killed run left under this prefix.

    A fault in writing there is reported as one in `named`, which is the only path that the user knows.
    """
    from filelock import FileLock, Timeout

    folder = lock.parent
    with ExitStack() as undo:
        try:
            with locked(lock):
                for stem in {path.name.removesuffix(path.suffix) for path in folder.glob(f"{prefix}*")}:
                    with suppress(Timeout):
                        FileLock(folder / f"{stem}.lock", blocking=False).acquire().lock.release()
                        _remove_all(folder, stem)
                # tempfile would give it private permissions, which the files inherit on Windows.
                names = (folder / f"{prefix}{os.urandom(NAME_BYTES).hex()}" for _ in count())
                staging = next(path for path in names if not path.exists())
                undo.callback(_remove_all, folder, staging.name)
                undo.enter_context(FileLock(f"{staging}.lock"))
                staging.mkdir()
            yield staging
        except OSError as error:
            if error.errno and (error.filename is None or prefix in str(error.filename)):
                raise OSError(error.errno, error.strerror, str(named)) from error
            raise


def refuse_unwritable(folder: Path, named: Path) -> None:
    """Raise InputError unless `folder` can be made or written in. `named` is the path that the user asked for."""
    places = folder, *folder.absolute().parents
    trial = next((path for path in places if os.path.lexists(path)), places[-1]) / f"{HIDDEN}{os.urandom(4).hex()}"
    try:
        # On Windows, tempfile takes a lack of permission for a name in use, and tries two billion more.
        trial.touch()
        trial.unlink()
    except OSError as error:
        raise InputError(f"cannot be written to ({error.strerror})", "choose another place", named) from None


def check_room(folder: Path) -> None:
    """Raise OSError unless the largest file in or below a folder could still grow.

    On a full disk, Blender, USD and OpenCV leave a file cut short without an error.
    """
    files = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    if largest := max(files, key=os.path.getsize, default=None):
        size = os.path.getsize(largest)
        with open(largest, "ab") as file:
            file.write(os.urandom(SPARE_BYTES))
        os.truncate(largest, size)


def remove(path: Path) -> None:
    """Remove a file or folder of Cuspid's own. What cannot go now goes with the next run."""
    with suppress(OSError):
        path.unlink()
    shutil.rmtree(path, ignore_errors=True)


def _remove_all(folder: Path, stem: str) -> None:
    for path in sorted(folder.glob(f"{stem}*")):
        remove(path)
