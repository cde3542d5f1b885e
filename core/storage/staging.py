"""Hidden folders in which files are written until they are whole, and the locks that keep runs out of each other's."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SPARE_BYTES = 2**16
"""More than a disk has left once it has refused a write."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other run holds this file. A thread may take it twice, and it is freed when a process dies."""
    from filelock import FileLock  # Slow to load, and reading a result seldom needs it.

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent.resolve() / path.name, is_singleton=True):
        yield


@contextmanager
def staged(folder: Path, prefix: str, named: Path) -> Iterator[Path]:
    """An empty folder in `folder`, in place of any that a killed run left under this prefix. The caller holds the lock.

    A fault in writing there is put down to `named`, as the user knows no other path.
    """
    for abandoned in folder.glob(f"{prefix}*"):
        remove(abandoned)
    # Not mkdtemp, whose private permissions the files would inherit on Windows.
    staging = folder / f"{prefix}{uuid.uuid4().hex}"
    try:
        staging.mkdir()
        yield staging
    except OSError as error:
        if error.errno and (error.filename is None or prefix in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(named)) from error
        raise
    finally:
        remove(staging)


def check_room(folder: Path) -> None:
    """Raise OSError unless the largest file in or below it could still grow.

    Blender, USD and OpenCV leave a file cut short on a full disk without a word, and this is how to tell.
    """
    files = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)
    if largest := max(files, key=os.path.getsize, default=None):
        size = os.path.getsize(largest)
        with open(largest, "ab") as file:
            file.write(os.urandom(SPARE_BYTES))
        os.truncate(largest, size)


def remove(path: Path) -> None:
    """A file or folder of Cuspid's own. What cannot go now goes with the next run."""
    if path.is_file():
        os.unlink(path)
    shutil.rmtree(path, ignore_errors=True)
