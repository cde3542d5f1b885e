"""Tell Cuspid's files from the user's, by a hidden list of checksums that lies beside them."""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ..errors import InputError

HIDDEN = ".cuspid-"
"""Everything that Cuspid keeps for itself in a user's folder has a name that begins with this."""
OF_RESULT = f"{HIDDEN}files.json"
"""The manifest of the result that a folder holds."""
OF_SAVED = f"{HIDDEN}saved.json"
"""The manifest of the files that were saved there one by one."""


def read_manifest(path: Path) -> dict[str, str]:
    """Return the SHA-256 of each file that Cuspid wrote, by its path from the folder. Spaces separate several.

    A missing or damaged manifest lists nothing, and no manifest can list a file outside its folder.
    """
    try:
        listed = json.loads(path.read_bytes()).items()
    except (OSError, ValueError, AttributeError):
        return {}
    return {
        name: str(digests)
        for name, digests in listed
        if not ({"", ".", ".."} & {*name.replace("\\", "/").split("/")} or os.path.splitdrive(name)[0])
    }


def manifest_of(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Return the checksums of those of the named files that exist."""
    return {name: found for name in sorted(names) if (found := digest(folder / name))}


def contents(folder: Path) -> Iterator[str]:
    """Yield the path of each file, link and empty folder in and below a folder."""
    for entry in os.scandir(folder):
        inside = list(contents(folder / entry.name)) if entry.is_dir(follow_symlinks=False) else []
        yield from [f"{entry.name}/{name}" for name in inside] or [entry.name]


def digest(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def own_files(folder: Path, names: Iterable[str]) -> set[str]:
    """Return those of the named files that are still as Cuspid wrote them."""
    manifests = [read_manifest(folder / each) for each in (OF_RESULT, OF_SAVED)]
    known = ((name, " ".join(manifest.get(name, "") for manifest in manifests).split()) for name in names)
    return {name for name, digests in known if digests and digest(folder / name) in digests}


def refuse_foreign(folder: Path, names: Collection[str], own: Collection[str], remedy: str) -> None:
    """Raise InputError if writing the named files would harm any that is not among Cuspid's `own`."""
    for parent in sorted({name.rpartition("/")[0] for name in names} - {""}):
        for path in (folder / each for each in (Path(parent), *Path(parent).parents[:-1])):
            if path.is_symlink() or path.is_file():
                raise InputError("was not written by Cuspid and would be overwritten", remedy, path)
    for name in names:
        if name not in own and os.path.lexists(folder / name):
            was_own = any(name in read_manifest(folder / each) for each in (OF_RESULT, OF_SAVED))
            cause = "has changed since Cuspid wrote it" if was_own else "was not written by Cuspid"
            raise InputError(f"{cause} and would be overwritten", remedy, folder / name)
