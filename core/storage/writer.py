"""The one writer of users' folders: files appear whole or not at all, and never in place of the user's own.

Files are written in a hidden folder, checked against the manifests, and then moved into place.
"""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path

from ..errors import InputError
from . import folder as results
from .folder import claimed, settle
from .manifest import (
    HIDDEN,
    OF_RESULT,
    OF_SAVED,
    contents,
    digest,
    manifest_of,
    own_files,
    read_manifest,
    refuse_foreign,
)
from .staging import check_room, locked, move, refuse_unwritable, staged

LOCK, UNSAVED = f"{HIDDEN}saved.lock", f"{HIDDEN}unsaved-"
SET_ASIDE = "set-aside"
"""The folder for copies of files that are about to be replaced, and that may hold the user's work."""


def check_replaceable(folder: Path, names: Collection[str], keep_others: bool = False) -> None:
    """Refuse now, before any long work, a folder in which `replacing` is bound to refuse these files."""
    refuse_unwritable(folder, folder)
    settle(folder)
    with claimed(folder) if (folder / results.LOCK).exists() else nullcontext():
        _replaceable(folder, [*names, *(() if keep_others else read_manifest(folder / OF_RESULT))])


def check_savable(path: Path, overwrite: bool = False) -> None:
    """Refuse now, before any long work, a file that `saving` is bound to refuse."""
    if os.path.isdir(path):
        raise InputError("is a folder", "name a file", path)
    refuse_unwritable(path.parent, path)
    if not overwrite:
        _replaceable(path.parent, [path.name], "name")


@contextmanager
def replacing(folder: Path, keep_others: bool = False) -> Iterator[Path]:
    """Give an empty folder to write in. Its files then take the place of all that Cuspid wrote in `folder` before.

    With `keep_others` they only take the place of their namesakes, and other runs may write meanwhile.
    """

    def commit(staging: Path, written: dict[str, str]) -> None:
        with claimed(folder):
            listed, own = read_manifest(folder / OF_RESULT), _replaceable(folder, written)
            if not keep_others:
                own |= own_files(folder, listed.keys() - written.keys())
            (staging / OF_RESULT).write_text(json.dumps(listed | written if keep_others else written, indent=1))
            results.swap_in(folder, staging, own, at_once=not keep_others)

    with (
        nullcontext() if keep_others else claimed(folder),
        _writing(staged(folder / results.LOCK, results.UNFINISHED, folder), commit) as staging,
    ):
        yield staging


@contextmanager
def saving(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Give a path to write in place of `path`. Files written beside it, such as its textures, go along.

    Each may only replace a file that is as Cuspid saved it, but the user may agree to `overwrite` `path` itself.
    """
    check_savable(path, overwrite)
    folder = path.parent

    def commit(staging: Path, written: dict[str, str]) -> None:
        differing = [name for name, new in written.items() if digest(folder / name) != new]
        _replaceable(folder, [name for name in differing if not (overwrite and name == path.name)], "name")
        listed = {name: own for name, own in read_manifest(folder / OF_SAVED).items() if os.path.exists(folder / name)}
        # Until the files are in place, either version of each counts as Cuspid's.
        _list(folder / OF_SAVED, listed | {name: f"{listed.get(name, '')} {new}" for name, new in written.items()})
        for name in sorted(written, key=lambda name: name == path.name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            move(staging / name, folder / name, overwrite=True)
        _list(folder / OF_SAVED, listed | written)

    with locked(folder / LOCK), _writing(staged(folder / LOCK, UNSAVED, path), commit) as staging:
        yield staging / path.name


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Give a path of the same name in a hidden folder beside `path`. The folder is removed afterwards."""
    with staged(path.parent / LOCK, UNSAVED, path) as staging:
        yield staging / path.name


def write_private(path: Path, content: bytes) -> None:
    """Write a file that is Cuspid's alone, such as a manifest. No manifest lists it."""
    with drafting(path) as draft:
        draft.write_bytes(content)
        move(draft, path, overwrite=True)


def adopt(folder: Path, names: Iterable[str], manifest: str = OF_RESULT) -> list[str]:
    """Count these files as Cuspid's in a folder that has lost its manifest. Return what to tell the user.

    Nothing shows whether the user has changed them, so they are first copied to SET_ASIDE.
    """
    if read_manifest(folder / manifest) or not (found := manifest_of(folder, names)):
        return []
    refuse_unwritable(folder, folder)
    copies = set_aside(folder, found, folder / SET_ASIDE)
    _list(folder / manifest, found)
    return [f"{folder}: had lost its hidden list of files, so what it held is kept in {copies.relative_to(folder)}"]


def set_aside(folder: Path, names: Iterable[str], parent: Path, title: str = "") -> Path:
    """Copy these files of a folder to a new, dated folder in `parent`, and return that."""
    copies = parent / f"{title} {datetime.now():%Y-%m-%d %H%M%S.%f}".strip()
    for name in names:
        (copies / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(folder / name, copies / name)
    return copies


@contextmanager
def _writing(stage: AbstractContextManager[Path], commit: Callable[[Path, dict[str, str]], None]) -> Iterator[Path]:
    with stage as staging:
        yield staging
        check_room(staging)
        commit(staging, manifest_of(staging, contents(staging)))


def _replaceable(folder: Path, names: Collection[str], other: str = "output folder") -> set[str]:
    """Return those of the named files that exist, or raise InputError if one of them is not Cuspid's."""
    own = own_files(folder, names)
    refuse_foreign(folder, names, own, f"move it or choose another {other}")
    return own


def _list(path: Path, manifest: Mapping[str, str]) -> None:
    write_private(path, json.dumps(manifest, indent=1, sort_keys=True).encode())
