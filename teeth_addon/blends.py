"""Saving the scene as a .blend, whole or not at all."""

import os
from pathlib import Path

import bpy

from ..core.saving import check_savable, saving


def check_blend(path: Path) -> None:
    """Refuse now, before any long work, a file that `save_blend` is bound to refuse."""
    check_savable(path, overwrite=_is_open(path))


def save_blend(path: Path) -> None:
    """The file that is open is saved as Blender does, with a backup. No other of the user's is written over."""
    if _is_open(path):
        bpy.ops.wm.save_mainfile(compress=True)
        return
    with saving(path) as draft:
        # Beside its place, so that the relative paths in it are right.
        beside = draft.parent.with_suffix(".blend")
        bpy.ops.wm.save_as_mainfile(filepath=str(beside), compress=True, copy=True)
        beside.rename(draft)


def _is_open(path: Path) -> bool:
    return os.path.exists(path) and os.path.exists(bpy.data.filepath) and path.samefile(bpy.data.filepath)
