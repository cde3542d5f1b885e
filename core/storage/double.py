"""Let a whole copy of a new result, its double, stand at a folder's path while files are moved in the folder itself.

The path then never leads to part of a result, even after a kill. This needs two folders to be exchanged in one step,
which Linux can do on local disks. Elsewhere, or with a user's files in the folder, other programs can see the moves.
"""

import ctypes
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .manifest import HIDDEN, OF_RESULT, OF_SAVED, read_manifest
from .staging import remove

INSIDE = f"{HIDDEN}double"
"""A double is built and taken apart under this name, so that only a whole one ever lies beside the folder."""
AT_FDCWD, RENAME_EXCHANGE = -100, 2


@contextmanager
def doubled(folder: Path, new: Path, outgoing: Collection[str], lock: str) -> Iterator[Path]:
    """Give the path that the real folder has meanwhile. The double has links to the files in `new` and to `lock`."""
    folder = folder.resolve()
    aside, identity = _aside(folder), folder.stat()

    def restore_folder() -> None:
        if not os.path.samestat(folder.stat(), identity):
            _exchange(aside, folder)

    try:
        if sys.platform == "linux" and outgoing and not _visible(folder).difference(outgoing):
            with suppress(OSError, AttributeError):  # The disk, the C library or the parent folder will not have it.
                built = shutil.copytree(new, new.with_name(INSIDE), copy_function=os.link)
                os.link(folder / lock, built / lock)
                shutil.copymode(folder, built)
                os.rename(built, aside)
                _exchange(aside, folder)
        yield folder if os.path.samestat(folder.stat(), identity) else aside
        restore_folder()  # Here too, as a cancel may land in it.
    finally:
        restore_folder()
        dismiss_double(folder)


def dismiss_double(folder: Path) -> None:
    """Remove the double or, after a kill, the folder that it replaced. Any file of the user's in that is kept."""
    remove(folder / INSIDE)
    if os.path.isdir(aside := _aside(folder.resolve())):
        manifests = aside / OF_RESULT, *aside.glob(f"{HIDDEN}*/{OF_RESULT}")
        ours = {name.partition("/")[0] for manifest in manifests for name in read_manifest(manifest)}
        for name in _visible(aside) - ours - _visible(folder):
            os.rename(aside / name, folder / name)
        remove(aside.rename(folder / INSIDE))


def _aside(folder: Path) -> Path:
    return folder.parent / f"{INSIDE}-{folder.name}"


def _visible(folder: Path) -> set[str]:
    """Return the folder's files, leaving out locks and temporary folders."""
    return {name for name in os.listdir(folder) if not name.startswith(HIDDEN) or name == OF_SAVED}


def _exchange(a: Path, b: Path) -> None:
    if ctypes.CDLL(None, use_errno=True).renameat2(AT_FDCWD, bytes(a), AT_FDCWD, bytes(b), RENAME_EXCHANGE):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(b))
