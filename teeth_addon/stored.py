"""The result that a .blend holds for each mouth, so that correcting, baking and tracking need no other file."""

import base64
import json
import re
import uuid
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.types import Collection, Image, Scene

from ..core.errors import InputError
from ..core.model.editing import offsets
from ..core.model.edits import Edits
from ..core.result.reading import MATTES, MESHES, RECORD, TEXTURES, read_account, write_account, write_state
from ..core.result.reconstruction import Reconstruction
from ..core.result.record import FORMAT, background_path
from ..core.storage.archives import undamaged
from ..core.surface.textures import texture_paths
from . import images, meshes, parts, stand_ins
from .paths import scratch_folder
from .sliders import edits_of

_last: dict[tuple[object, ...], Reconstruction] = {}
"""The result that was last read, under all that it depends on. Undo needs nothing more, as it restores those."""


def active(scene: Scene) -> Collection:
    """The scene's mouth, with any edit in progress written to its meshes."""
    if not scene.cuspid.mouth:
        raise InputError("the scene has no mouth", "fit one first")
    _refuse_newer(scene.cuspid.mouth)
    if bpy.context.mode not in ("OBJECT", "POSE"):
        bpy.ops.object.mode_set(mode="OBJECT")
    return scene.cuspid.mouth


def keep(mouth: Collection, result: Reconstruction, folder: Path) -> None:
    """Take in the record and the state of the folder that `result` was read from. The meshes are the scene's own."""
    kept = mouth.cuspid
    kept.record, kept.mattes = (folder / RECORD).read_text("utf-8"), _encoded(folder / MATTES)
    kept.files.clear()
    for path in sorted(set((folder / MESHES).parent.iterdir()) - {folder / MESHES, folder / MATTES}):
        if path.suffix == ".npz":
            file = kept.files.add()
            file.name, file.text = path.name, _encoded(path)
    kept.remarks, kept.edits = "\n".join(result.remarks), json.dumps(result.hints.edits.to_json())
    kept.is_fit = not (result.scans or result.restoration)
    renew(mouth)


def save(mouth: Collection, result: Reconstruction) -> None:
    """Make `result` the mouth's record. Its meshes must already be the scene's."""
    with scratch_folder() as folder:
        write_account(result, folder)
        keep(mouth, result, folder)
    hold(mouth, result)


def hold(mouth: Collection, result: Reconstruction) -> None:
    """Let `read` give this, in the midst of a drag."""
    _last.clear()
    _last[_version(mouth)] = result


def renew(mouth: Collection, rough_gums: bool | None = None) -> None:
    """Say that the record or the meshes have changed. Anything shown in their place is then out of date."""
    if rough_gums is not None:
        mouth.cuspid.rough_gums = rough_gums
    stand_ins.withdraw(mouth)
    mouth.cuspid.revision = uuid.uuid4().hex


def read(mouth: Collection) -> Reconstruction:
    """With the sliders applied, and without the artist's work on the meshes. Its photos have no files."""
    if _version(mouth) not in _last:
        result, edits = _unpacked(mouth)
        if edits != result.hints.edits:
            prior = result.statistics
            change = offsets(edits, prior) - offsets(result.hints.edits, prior)
            result = replace(
                result, coefficients=result.coefficients + change, hints=replace(result.hints, edits=edits)
            )
        teeth = {fdi: tooth for fdi, tooth in result.mouth.teeth.items() if fdi in result.uncertainty_mm}
        hold(mouth, replace(result, mouth=replace(result.mouth, teeth=teeth)))
    return _last[_version(mouth)]


def export(mouth: Collection, folder: Path, textures: bool = False) -> None:
    """The mouth as it is now, as a result folder. Its `textures` matter only to a job that passes them on."""
    folder.mkdir()
    now = meshes.read_mouth(mouth)
    write_state(replace(read(mouth), mouth=now), folder)
    _write_images(
        {background_path(folder, name): each for name, each in parts.find_all(mouth, parts.BACKGROUND).items()}
    )
    if textures:
        write_textures(mouth, folder / TEXTURES)


def write_textures(mouth: Collection, folder: Path) -> None:
    """Nothing, unless the mouth has all its maps."""
    if all((maps := {path: parts.find(mouth, parts.TEXTURE, path.stem) for path in texture_paths(folder)}).values()):
        _write_images(maps)


def _write_images(by_path: Mapping[Path, Image]) -> None:
    for path, image in by_path.items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(images.file_bytes(image))


def _unpacked(mouth: Collection) -> tuple[Reconstruction, Edits]:
    """The result as it was last saved, and the sliders as they are now."""
    _refuse_newer(mouth)
    kept = mouth.cuspid
    with _undamaged(mouth):
        files = {Path(MATTES).name: kept.mattes} | {file.name: file.text for file in kept.files}
        contents = {Path(MESHES).with_name(name): base64.b64decode(text) for name, text in files.items()}
    with scratch_folder() as folder:
        (folder / MESHES).parent.mkdir()
        for path, content in {Path(RECORD): kept.record.encode(), **contents}.items():
            (folder / path).write_bytes(content)
        with _undamaged(mouth):
            return read_account(folder, meshes.laid_mouth(mouth)), edits_of(mouth)


def _refuse_newer(mouth: Collection) -> None:
    """The record begins with its format, and that of a long track is slow to parse."""
    if (found := re.search(r'"format": *(\d+)', mouth.cuspid.record)) and int(found[1]) > FORMAT:
        raise InputError(f"{mouth.name}: made by a newer Cuspid (format {found[1]})", "update Cuspid to open it")


def _undamaged(mouth: Collection) -> AbstractContextManager[None]:
    remedy = "open an earlier copy of the .blend, or clear Mouth and reconstruct"
    return undamaged(mouth.name, remedy, "what the .blend holds of its fit is damaged")


def _version(mouth: Collection) -> tuple[object, ...]:
    kept = mouth.cuspid
    return mouth.session_uid, kept.revision, kept.edits, *parts.find_all(mouth, parts.TOOTH)


def _encoded(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()
