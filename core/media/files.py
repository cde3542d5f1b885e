"""Which files are photos, and what each is called. Standard library only, so that the sidebar can use it."""

import os
import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path

from ..errors import InputError

PLATE_SUFFIXES = (".exr", ".dpx", ".cin")
PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".hif", ".avif", ".png", ".tif", ".tiff", ".webp", ".bmp"),
    *PLATE_SUFFIXES,
)
READABLE = "JPEG, HEIC, PNG, TIFF, WebP, EXR or DPX"
RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".iiq", ".nef", ".nrw"),
    *(".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".srw", ".x3f"),
)

LITTER = re.compile(r"\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|.*\.(xmp|aae|thm)", re.IGNORECASE)
NUMBERED = re.compile("(.*?)([0-9]+)([^0-9]*)")

MAX_PHOTOS = 200
"""Well above a photogrammetry rig's cameras, and well below a photo library picked by mistake."""


def find_photos(paths: Iterable[Path]) -> dict[str, Path]:
    """The files given, and the photos directly inside the folders given, each once and under a name of its own.

    A name is the file's stem, with -2, -3... where stems collide. Neither names nor order depend on the order given.
    """
    files = [file for path in paths for file in _photos_at(Path(os.path.abspath(path)))]
    found = {file.resolve(): file for file in _without_litter(files) or files}
    if len(found) > MAX_PHOTOS:
        raise InputError(
            f"{len(found)} photos are over the limit of {MAX_PHOTOS}", "choose the sharpest, or track them as footage"
        )
    stems = {folded(file.stem) for file in found.values()}
    taken: set[str] = set()
    named = {}
    for file in sorted(found.values(), key=lambda file: (file.stem, file)):
        suffixed = (f"{file.stem}-{n}" for n in count(2) if folded(f"{file.stem}-{n}") not in stems)
        name = next(name for name in chain([file.stem], suffixed) if folded(name) not in taken)
        taken.add(folded(name))
        named[name] = file
    return named


def find_labels(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """The artist's mattes, `<name>.png`, however the disk spells its capitals and accents."""
    files = {folded(file.name): file for file in sorted(folder.glob("*")) if file.is_file()}
    if not (labels := {name: files[key] for name in names if (key := folded(f"{name}.png")) in files}):
        raise InputError("no labels here for these photos", "name each as its photo, ending in .png", folder)
    return labels


def find_sequence(path: Path) -> dict[int, Path]:
    """By frame number: the files that differ from this one, or from a name with ####, only in their last number.

    Of a folder, its longest sequence.
    """
    sequences: dict[tuple[str, str], dict[int, Path]] = {}
    for file in _photos_at(path if path.is_dir() else path.parent):
        if parts := NUMBERED.fullmatch(file.stem):
            sequences.setdefault((parts[1], parts[3] + file.suffix), {})[int(parts[2])] = file
    if not path.is_dir():
        parts = NUMBERED.fullmatch(re.sub("#+(?=[^#0-9]*$)", "0", path.stem))
        sequences = {
            key: files for key, files in sequences.items() if parts and key == (parts[1], parts[3] + path.suffix)
        }
    if not sequences:
        raise InputError("no numbered frames here", "name them like plate.1001.png, or fit single photos", path)
    return dict(sorted(max(sorted(sequences.items()), key=lambda entry: len(entry[1]))[1].items()))


def _photos_at(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    try:
        files = [file for file in path.iterdir() if file.is_file() and not file.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{error.strerror}", "give a photo or a folder of photos", path) from None
    # A RAW file with no JPEG beside it is listed, so that the user is told why it was not used.
    if not (
        photos := [file for file in _without_litter(files) if file.suffix.lower() in PHOTO_SUFFIXES + RAW_SUFFIXES]
    ):
        raise InputError("no photos in this folder", f"give one that holds {READABLE} files", path)
    return photos


def _without_litter(files: list[Path]) -> list[Path]:
    """Less what systems leave in folders, and a photo's companions: its sidecars, its RAW file and its live movie."""
    photos = {file for file in files if file.suffix.lower() in PHOTO_SUFFIXES}
    owners = {(photo.parent, name) for photo in photos for name in (photo.stem, photo.name)}
    return [
        file
        for file in files
        if not LITTER.fullmatch(file.name) and (file in photos or (file.parent, file.stem) not in owners)
    ]


def folded(name: str) -> str:
    """Names that macOS or Windows would take for the same file fold to the same text."""
    return unicodedata.normalize("NFC", name).casefold()
