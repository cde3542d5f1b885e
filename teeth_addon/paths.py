"""The paths that the sidebar holds, which follow a project's folder when it is moved or copied."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path, PureWindowsPath

import bpy
from bpy.app.handlers import persistent
from bpy.types import Scene, bpy_struct


def on_disk(path: str) -> Path:
    """Return the absolute path that one of Blender's paths names, whichever system the .blend was saved on.

    Nothing else may hand such a path to pathlib, which on Windows reads `//plates/a.png` as a share with no file name.
    """
    if path.startswith("//") and not is_share(path):
        path = bpy.path.abspath(path.replace("\\", "/"))
    return Path(os.path.abspath(path))


def is_share(path: str) -> bool:
    """Return whether `//server/share/...` names a Windows share. A folder `server` beside the .blend comes first."""
    found = re.match(r"(//[^/\\]+)/[^/\\.]+(?=[/\\]|$)", path)
    if not (found and os.name == "nt"):
        return False
    return not bpy.data.filepath or (not os.path.exists(bpy.path.abspath(found[1])) and _is_online(found[0]))


@cache
def _is_online(share: str) -> bool:
    """The answer is cached, because Windows takes seconds to give up on a server."""
    return os.path.isdir(share)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give an empty folder with a short name in Blender's temporary folder, and delete it afterwards.

    On Windows, `tempfile` would try for ever where it has no permission to write.
    """
    folder = on_disk(bpy.app.tempdir) / os.urandom(4).hex()
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def beside_the_blend(argument: str) -> str:
    """A command's argument, in which a path that starts with // is made absolute if a .blend is open."""
    parts = re.fullmatch("(--[-a-z]+=|-o|)(//.*)", argument, re.DOTALL) if bpy.data.filepath else None
    return f"{parts[1]}{on_disk(parts[2])}" if parts else argument


@persistent
def note_home(blend: str, *_: object) -> None:
    """Before saving."""
    for scene in bpy.data.scenes:
        if not scene.library and any(_paths(scene)):
            scene.cuspid.home = os.path.dirname(os.path.abspath(blend)) if blend else ""


@persistent
def follow_move(*_: object) -> None:
    """After loading: each file that lies by the .blend as it did when that was saved is taken from there."""
    for scene in bpy.data.scenes:
        if (home := scene.cuspid.home.replace("\\", "/")) and bpy.data.filepath and not scene.library:
            for owner, name in _paths(scene):
                if moved := _moved(old := getattr(owner, name), home, is_output=name == "output"):
                    setattr(owner, name, moved)
                    if name == "filepath":
                        _move_tracks(old, moved)


def _paths(scene: Scene) -> Iterator[tuple[bpy_struct, str]]:
    settings = scene.cuspid
    held = [(photo, "path") for photo in settings.photos] + [
        (settings, n) for n in ("labels", "cameras", "prior", "output")
    ]
    held += [(settings.footage, "output"), (settings.footage.clip, "filepath")]
    return ((owner, name) for owner, name in held if owner and getattr(owner, name))


def _moved(path: str, home: str, is_output: bool) -> str | None:
    """A file outside the project's folder stays where it is, as long as it is there."""
    here, old = os.path.dirname(bpy.data.filepath), path.replace("\\", "/")
    on_two_drives = PureWindowsPath(old).drive.lower() != PureWindowsPath(home).drive.lower()
    if path.startswith("//") or here.replace("\\", "/") == home or on_two_drives:
        return None
    way = os.path.relpath(old, home)
    new, inside = os.path.normpath(os.path.join(here, way)), not way.startswith("..")
    return new if (inside and is_output) or (os.path.exists(new) and (inside or not os.path.exists(path))) else None


def _move_tracks(old: str, new: str) -> None:
    """A record names its clip's files, by which a new track knows that it may keep the other frames."""
    before, after = (json.dumps(os.path.join(os.path.dirname(path), ""))[:-1] for path in (old, new))
    for mouth in bpy.data.collections:
        if before in mouth.cuspid.record and not mouth.library:
            mouth.cuspid.record = mouth.cuspid.record.replace(before, after)
