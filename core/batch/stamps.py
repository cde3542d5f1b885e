"""Which files a shot reads and writes, and whether they have changed."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..media.files import PHOTO_SUFFIXES, PLATE_SUFFIXES, find_photos, find_sequence
from ..storage.manifest import OF_RESULT, digest, read_manifest
from .shot import STATE, TRACKED, Shot

Stamps = dict[str, list[str]]
"""Each file's name maps to its checksum, and to the size and times at which that was taken."""

MOST_HASHED_BYTES = 2 * 2**30
"""Plates of more than this are known by their sizes and dates: reading them could take longer than the shot."""
CLUTTER = ("thumbs.db", "desktop.ini", ".toml")
MAYBE_DEEP = (*PLATE_SUFFIXES, ".tif", ".tiff", ".png")
"""$OCIO may decide the colour of these even if the user names no space."""


def input_stamps(shot: Shot, known: Stamps) -> Stamps:
    stamps: Stamps = {}
    for given, kind in shot.inputs.items():
        path = Path(os.path.abspath(Path(shot.folder, given)))
        with suppress(InputError, OSError):  # The command will say what is wrong.
            stamps |= _stamps({f"{given}|{os.path.relpath(file, path)}": file for file in _read(path, kind)}, known)
        if kind == TRACKED:
            stamps |= _clip_stamps(path, f"{given}'s clip|", known)
    names_a_space = any(word.startswith(("--colo", "--hints")) for word in shot.arguments)
    if shot.ocio and (names_a_space or any(name.lower().removesuffix("|.").endswith(MAYBE_DEEP) for name in stamps)):
        stamps["$OCIO"] = [digest(Path(shot.ocio).resolve()) or shot.ocio]
    return stamps


def output_stamps(shot: Shot, known: Stamps, names: Iterable[str] | None = None) -> Stamps:
    """Return stamps of the named outputs, or of all that the command wrote. A lone file's name is empty."""
    output = shot.output_path
    if names is None:
        names = read_manifest(output / OF_RESULT) if output.is_dir() else [""]
    return _stamps({name: output / name for name in names if (output / name).is_file()}, known)


def changed(before: Stamps, now: Stamps) -> list[str]:
    return sorted(name for name in before.keys() | now.keys() if before.get(name, [])[:1] != now.get(name, [])[:1])


def _clip_stamps(result: Path, prefix: str, known: Stamps) -> Stamps:
    """A clip that is no longer where it was tracked has moved, rather than changed."""
    try:
        clip = Path(json.loads((result / "result.json").read_bytes())["track"]["clip"]).resolve(strict=True)
        return _stamps({prefix + file.name: file for file in _read(clip, "CLIP")}, known)
    except (InputError, OSError, ValueError, LookupError, TypeError):
        return {name: stamp for name, stamp in known.items() if name.startswith(prefix)}


def _stamps(files: Mapping[str, Path], known: Stamps) -> Stamps:
    states = {name: file.stat() for name, file in files.items()}
    is_huge, stamps = sum(state.st_size for state in states.values()) > MOST_HASHED_BYTES, {}
    for name, state in states.items():
        dated = f"{state.st_size} {state.st_mtime_ns}"
        stamps[name] = [dated, f"{dated} {state.st_ctime_ns}"]
        if known.get(name, [])[1:] == stamps[name][1:]:
            stamps[name] = known[name]
        elif not is_huge:
            stamps[name][0] = digest(files[name].resolve()) or dated
    return stamps


def _read(path: Path, kind: str) -> Iterable[Path]:
    """Return the files that a command reads for a path which its help calls `kind`."""
    if kind == "PHOTO":
        return find_photos([path]).values()
    if kind == "CLIP" and (path.is_dir() or path.suffix.lower() in PHOTO_SUFFIXES):
        return find_sequence(path).values()
    if kind == "PATH" and path.is_file():  # Any file of a calibration stands for them all.
        return [file for file in _below(path.parent) if file.suffix.lower() in (".txt", ".bin")]
    if kind in ("RESULT", "SHAPES", TRACKED) and (names := read_manifest(path / OF_RESULT)):
        return [path / name for name in names if (path / name).is_file()]
    return list(_below(path)) if path.is_dir() else [path] if path.is_file() else []


def _below(folder: Path) -> Iterator[Path]:
    """Yield the files in and below a folder, leaving out hidden ones and the folders that Cuspid wrote."""
    for parent, folders, names in os.walk(folder):
        if Path(parent) != folder and (OF_RESULT in names or STATE in folders):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = (Path(parent, name) for name in names if not (name.startswith(".") or name.lower().endswith(CLUTTER)))
        yield from filter(Path.is_file, files)
