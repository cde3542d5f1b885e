"""A result as the few strings that a .blend keeps of it. Its meshes and pictures are the scene's own."""

import base64
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..media.spaces import ColourSpace
from ..model.corrections import is_frame
from ..model.editing import offsets
from ..model.edits import Edits
from ..model.mouth import Mouth
from ..result.reading import MATTES, MESHES, RECORD, read_without_meshes, write_without_meshes
from ..result.reconstruction import Reconstruction
from ..result.record import FORMAT
from ..storage.archives import undamaged

STATE = Path(MESHES).parent
MATTES_NAME = Path(MATTES).name
REMOVED = "removed"
"""What stands in for the path of a clip that has been taken out of a result."""


def pack_folder(folder: Path) -> tuple[str, dict[str, str]]:
    """Return a result folder's record, and its state files in base64 by name."""
    files = sorted(set((folder / STATE).glob("*.npz")) - {folder / MESHES})
    encoded = {path.name: base64.b64encode(path.read_bytes()).decode() for path in files}
    return (folder / RECORD).read_text("utf-8"), encoded


def pack_result(result: Reconstruction, scratch: Path) -> tuple[str, dict[str, str]]:
    """Return the same for a result in memory, by way of an empty folder."""
    write_without_meshes(result, scratch)
    return pack_folder(scratch)


def unpack(name: str, record: str, files: Mapping[str, str], mouth: Mouth, scratch: Path) -> Reconstruction:
    """Read a packed result, with these meshes, by way of an empty folder. A refusal calls it by `name`."""
    check_format(name, record)
    remedy = "open an earlier copy of the .blend, or clear Mouth and reconstruct"
    damage = name, remedy, "what the .blend holds of its fit is damaged"
    with undamaged(*damage):
        contents = {Path(MESHES).with_name(file): base64.b64decode(text) for file, text in files.items()}
    (scratch / STATE).mkdir()
    for path, content in {Path(RECORD): record.encode(), **contents}.items():
        (scratch / path).write_bytes(content)
    with undamaged(*damage):
        result = read_without_meshes(scratch, mouth)
    teeth = {fdi: tooth for fdi, tooth in mouth.teeth.items() if fdi in result.uncertainty_mm}
    return replace(result, mouth=replace(mouth, teeth=teeth))


def check_format(name: str, record: str) -> None:
    """Refuse a record from a newer Cuspid. It is not parsed, which would be slow for a long track."""
    if (found := re.search(r'"format": *(\d+)', record)) and int(found[1]) > FORMAT:
        raise InputError(f"made by a newer Cuspid (format {found[1]})", "update Cuspid to open it", name)


def with_edits(result: Reconstruction, edits: Edits) -> Reconstruction:
    """Return the result with the coefficients of these sliders, which have already moved its meshes."""
    if edits == result.hints.edits:
        return result
    change = offsets(edits, result.statistics) - offsets(result.hints.edits, result.statistics)
    return replace(result, coefficients=result.coefficients + change, hints=replace(result.hints, edits=edits))


def without_photos(result: Reconstruction) -> Reconstruction:
    """Return the result with no name, path or outline of any photo or clip. Its teeth and their motion stay."""
    track, frames = result.track, {}
    if track:
        moments = {number: replace(moment, source=REMOVED, fingerprint="") for number, moment in track.moments.items()}
        track = replace(track, clip=REMOVED, moments=moments, faults=[], space=ColourSpace(track.space.name))
        frames = {name: marked for name, marked in result.hints.views.items() if is_frame(name)}
    nobody: frozenset[str] = frozenset()
    hints = replace(result.hints, views=frames, mirrored=nobody, unmirrored=nobody, colour_spaces={}, ocio="")
    return replace(result, views=[], photos={}, mattes={}, hints=hints, track=track)
