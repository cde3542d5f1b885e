"""Finding and naming photos and their companion files. The sidebar imports this, so it needs no other package."""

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
"""This is well above a photogrammetry rig's cameras, and well below a photo library picked by mistake."""


def find_photos(paths: Iterable[Path]) -> dict[str, Path]:
    """Return the files given and the photos directly inside the folders given, each once and under a unique name.

    A name is the file's stem, with -2, -3... where stems collide. Neither names nor order depend on the order given.
    """
    files = [file for path in paths for file in _photos_at(Path(os.path.abspath(path)))]
    found = {file.resolve(): file for file in _without_litter(files) or files}
    if len(found) > MAX_PHOTOS:
        raise InputError(
            f"{len(found)} photos are over the limit of {MAX_PHOTOS}", "choose the sharpest, or track them as footage"
        )
    stems = {fold_name(file.stem) for file in found.values()}
    taken: set[str] = set()
    named = {}
    for file in sorted(found.values(), key=lambda file: (file.stem, file)):
        suffixed = (f"{file.stem}-{n}" for n in count(2) if fold_name(f"{file.stem}-{n}") not in stems)
        name = next(name for name in chain([file.stem], suffixed) if fold_name(name) not in taken)
        taken.add(fold_name(name))
        named[name] = file
    return named


def find_labels(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """Return the artist's mattes, `<name>.png`, however the disk spells their capitals and accents."""
    files = files_by_folded_name(folder)
    if not (labels := {name: files[key] for name in names if (key := fold_name(f"{name}.png")) in files}):
        raise InputError("no labels here for these photos", "name each as its photo, ending in .png", folder)
    return labels


def files_by_folded_name(folder: Path) -> dict[str, Path]:
    """Return a folder's files for lookup by `folded` name. Of two with one such name, the one in lower case wins."""
    return {fold_name(file.name): file for file in sorted(folder.glob("*")) if file.is_file()}


def find_sequence(path: Path) -> dict[int, Path]:
    """Return, by frame number, the files that differ from this one, or from a name with ####, in their last number.

    For a folder, return its longest sequence.
    """
    sequences: dict[tuple[str, str], dict[int, Path]] = {}
    for file in _pictures_in(
        path if path.is_dir() else path.parent, "give a movie, or a folder or any file of a sequence"
    ):
        if parts := NUMBERED.fullmatch(file.stem):
            sequences.setdefault((parts[1], parts[3] + file.suffix.lower()), {})[int(parts[2])] = file
    if not path.is_dir():
        parts = NUMBERED.fullmatch(re.sub("#+(?=[^#0-9]*$)", "0", path.stem))
        wanted = (parts[1], parts[3] + path.suffix.lower()) if parts else None
        # Windows opens a file by any capitals, so a path from there may be spelled otherwise than on the disk.
        alike = [key for key in sequences if wanted and [*map(fold_name, key)] == [*map(fold_name, wanted)]]
        sequences = {key: sequences[key] for key in alike if key == wanted or wanted not in alike}
    if not sequences:
        raise InputError("no numbered frames here", "name them like plate.1001.png, or fit single photos", path)
    return dict(sorted(max(sorted(sequences.items()), key=lambda entry: len(entry[1]))[1].items()))


def _photos_at(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not (photos := _pictures_in(path, "give a photo or a folder of photos")):
        raise InputError("no photos in this folder", f"give one that holds {READABLE} files", path)
    return photos


def _pictures_in(folder: Path, remedy: str) -> list[Path]:
    """List a folder's pictures. A RAW file with no JPEG beside it counts, so that the user is told why it fails."""
    try:
        files = [file for file in sorted(folder.iterdir()) if file.is_file() and not file.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{error.strerror}", remedy, folder) from None
    return [file for file in _without_litter(files) if file.suffix.lower() in PHOTO_SUFFIXES + RAW_SUFFIXES]


def _without_litter(files: list[Path]) -> list[Path]:
    """Leave out what operating systems put in folders, and each photo's sidecars, RAW file and live movie."""
    photos = {file for file in files if file.suffix.lower() in PHOTO_SUFFIXES}
    owners = {(photo.parent, fold_name(name)) for photo in photos for name in (photo.stem, photo.name)}
    return [
        file
        for file in files
        if not LITTER.fullmatch(file.name) and (file in photos or (file.parent, fold_name(file.stem)) not in owners)
    ]


def fold_name(name: str) -> str:
    """Return text that is equal for names that macOS or Windows would take for the same file."""
    return unicodedata.normalize("NFC", name).casefold()
