"""The result that a .blend holds for each mouth, so that correcting, baking and tracking need no other file."""

import json
from pathlib import Path

import bpy

from ...core.bridge import packing
from ...core.bridge.scene import Mouth, Reconstruction
from ...core.errors import InputError
from .mouth import Collection, edits_of
from .paths import scratch_folder
from .settings import Scene


def active_mouth(scene: Scene) -> Collection:
    """Return the scene's mouth, having left Edit or Sculpt Mode so that its meshes are up to date."""
    if not (mouth := scene.cuspid.mouth):
        raise InputError("the scene has no mouth", "fit one first")
    packing.check_format(mouth.name, mouth.cuspid.record)
    if bpy.context.mode not in ("OBJECT", "POSE"):
        bpy.ops.object.mode_set(mode="OBJECT")
    return mouth


def store_result(mouth: Collection, result: Reconstruction, folder: Path | None) -> None:
    """Pack a result into the mouth. It is quicker with the `folder` that the result was read from."""
    kept = mouth.cuspid
    with scratch_folder() as scratch:
        kept.record, files = packing.pack_folder(folder) if folder else packing.pack_result(result, scratch)
    kept.mattes = files.pop(packing.MATTES_NAME)
    kept.files.clear()
    for name, text in files.items():
        file = kept.files.add()
        file.name, file.text = name, text
    kept.remarks = "\n".join([*result.doubts, *result.remarks])
    kept.edits = json.dumps(result.hints.edits.to_json())
    kept.is_fit = not (result.scans or result.restoration)


def stored_result(mouth: Collection, shape: Mouth) -> Reconstruction:
    """Unpack the mouth's result, with these meshes and the sliders as they are now."""
    kept = mouth.cuspid
    files = {packing.MATTES_NAME: kept.mattes} | {file.name: file.text for file in kept.files}
    with scratch_folder() as scratch:
        return packing.with_edits(packing.unpack(mouth.name, kept.record, files, shape, scratch), edits_of(mouth))
