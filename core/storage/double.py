"""A whole copy of a new result, which stands in its folder's place while files are moved in the folder itself.

So at no moment, and after no kill, does the folder's path lead to part of a result. It takes an exchange of two folders
in one step, which Linux has on local disks. Elsewhere, or with a user's files in the folder, the moves are in the open.
"""

import ctypes
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .manifest import HIDDEN, OF_RESULT, OF_SAVED, read_ledger
from .staging import remove

INSIDE = f"{HIDDEN}double"
"""Where a double is built and taken apart, so that only a whole one ever lies beside the folder."""
AT_FDCWD, RENAME_EXCHANGE = -100, 2


@contextmanager
def doubled(folder: Path, new: Path, outgoing: Collection[str], lock: str) -> Iterator[Path]:
    """Give the path at which the folder is meanwhile. The double has links to the files in `new`, and to the `lock`."""
    folder = folder.resolve()
    aside, identity = _aside(folder), folder.stat()

    def step_down() -> None:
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
        step_down()  # Here too, as a cancel may land in it.
    finally:
        step_down()
        dismiss_double(folder)


def dismiss_double(folder: Path) -> None:
    """Or, after a kill, the folder whose place it took. Anything that was put in that meanwhile is brought over."""
    remove(folder / INSIDE)
    if os.path.isdir(aside := _aside(folder.resolve())):
        ledgers = aside / OF_RESULT, *aside.glob(f"{HIDDEN}*/{OF_RESULT}")
        ours = {name.partition("/")[0] for ledger in ledgers for name in read_ledger(ledger)}
        for name in _visible(aside) - ours - _visible(folder):
            os.rename(aside / name, folder / name)
        remove(aside.rename(folder / INSIDE))


def _aside(folder: Path) -> Path:
    return folder.parent / f"{INSIDE}-{folder.name}"


def _visible(folder: Path) -> set[str]:
    """Less what only serves to write this result."""
    return {name for name in os.listdir(folder) if not name.startswith(HIDDEN) or name == OF_SAVED}


def _exchange(a: Path, b: Path) -> None:
    if ctypes.CDLL(None, use_errno=True).renameat2(AT_FDCWD, bytes(a), AT_FDCWD, bytes(b), RENAME_EXCHANGE):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(b))
