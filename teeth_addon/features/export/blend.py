"""Saving the scene as a .blend, whole or not at all."""

import os
from pathlib import Path

import bpy

from ....core.bridge.scene import check_room, check_savable, drafting, saving
from ...blender.output import silent_output
from ...state.paths import on_disk


def check_blend(path: Path) -> None:
    """Refuse now, before any long work, a file that `save_blend` is bound to refuse."""
    check_savable(path, overwrite=_is_open(path))


def save_blend(path: Path) -> None:
    """Save the scene. The open file gets Blender's usual backup, and no other file of the user's is written over."""
    if not _is_open(path):
        with saving(path) as draft:
            _save_copy(draft)
        return
    with drafting(path) as trial:
        _save_copy(trial)
        check_room(trial.parent)
    bpy.ops.wm.save_mainfile(compress=True)


def _save_copy(draft: Path) -> None:
    """Save a copy in the final folder, so that its relative paths are right, and then move it to `draft`."""
    beside = draft.parent.with_suffix(".blend")
    try:
        with silent_output():
            bpy.ops.wm.save_as_mainfile(filepath=str(beside), compress=True, copy=True)
        beside.rename(draft)
    except RuntimeError as error:
        cause = str(error).strip().removeprefix("Error: ")
        raise OSError(f"{beside.with_name(draft.name)}: {cause}; free some space or choose another place") from error
    finally:
        beside.unlink(missing_ok=True)


def _is_open(path: Path) -> bool:
    current = on_disk(bpy.data.filepath)
    return os.path.isfile(path) and os.path.isfile(current) and path.samefile(current)
