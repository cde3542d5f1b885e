"""Hidden folders in which files are written until they are whole, and the locks that keep runs apart."""

import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from ..errors import InputError
from .manifest import HIDDEN

SPARE_BYTES = 2**16
"""A disk that has refused a write has less room left than this."""
PATIENCE_S = 2.0
TRIES = 5
"""A trial of a folder is made this often, as another run may clear it away or replace the folder meanwhile."""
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
                raise OSError(error.errno, error.strerror, str(named), getattr(error, "winerror", None)) from error
            raise


def refuse_unwritable(folder: Path, named: Path) -> None:
    """Raise InputError unless `folder` can be made or written in. `named` is the path that the user asked for."""
    for tries_left in reversed(range(TRIES)):
        try:
            return _try_making(Path(os.path.abspath(folder)))
        except OSError as error:
            if not (tries_left and isinstance(error, FileNotFoundError)):
                raise InputError(f"cannot be written to ({error.strerror})", "choose another place", named) from None


def _try_making(folder: Path) -> None:
    nearest = next((path for path in (folder, *folder.parents) if os.path.lexists(path)), Path(folder.anchor))
    # On Windows, tempfile takes a lack of permission for a name in use, and tries two billion more.
    trial = nearest / f"{HIDDEN}{os.urandom(NAME_BYTES * 2).hex()}"
    with ExitStack() as undo:
        for name in ("", *folder.relative_to(nearest).parts, "a"):  # The system may also refuse these names.
            (trial := trial / name).mkdir()
            undo.callback(trial.rmdir)


def move(source: Path, target: Path, overwrite: bool = False) -> None:
    """Rename a file or folder. On Windows, wait a moment for a virus scanner or a reader that has it open."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            return os.replace(source, target) if overwrite else os.rename(source, target)
        except PermissionError as error:
            if not is_in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def is_in_use(error: OSError) -> bool:
    """Return whether Windows has refused because another program has the file open."""
    return getattr(error, "winerror", None) in (5, 32)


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

    def remove_read_only(remover: Callable[[str], object], name: str, _: object) -> None:
        """Windows will not delete a read-only file, as version control leaves them."""
        with suppress(OSError):
            if remover is os.unlink:
                os.chmod(name, stat.S_IWRITE)
                os.unlink(name)

    with suppress(OSError):
        path.unlink()
    shutil.rmtree(path, onerror=remove_read_only)


def _remove_all(folder: Path, stem: str) -> None:
    for path in sorted(folder.glob(f"{stem}*")):
        remove(path)
