"""Blender's paths, and making the sidebar's follow a project's folder when it is moved or copied."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path, PureWindowsPath

import bpy
from bpy.app.handlers import persistent
from bpy.types import bpy_struct

from ..blender.borrowed import assign
from .settings import CuspidPhoto, CuspidSettings, Scene, own_scenes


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


def resolve_argument(argument: str) -> str:
    """Return a command's argument, with a path that starts with // made absolute if a .blend is open."""
    found = re.fullmatch("(--[-a-z]+=|-o|)(//.*)", argument, re.DOTALL) if bpy.data.filepath else None
    return f"{found[1]}{on_disk(found[2])}" if found else argument


def user_folder(name: str) -> Path:
    """Return a folder in the extension's own storage, which outlasts the session."""
    return Path(bpy.utils.extension_path_user(__package__.rsplit(".", 2)[0], path=name, create=True))


def row_of_file(settings: CuspidSettings, path: Path) -> CuspidPhoto:
    """Return the list's row for this file, which is added if there is none."""
    for photo in settings.photos:
        if on_disk(photo.path) == on_disk(str(path)):
            return photo
    return assign(settings.photos.add(), name=path.name, path=str(path))


@persistent
def note_home(blend: str, *_: object) -> None:
    """Before saving, note the .blend's folder in each scene that holds a path."""
    for scene in own_scenes():
        if _paths(scene):
            scene.cuspid.home = os.path.dirname(os.path.abspath(blend)) if blend else ""


@persistent
def follow_move(*_: object) -> None:
    """After loading a .blend that has moved, point its paths at the files that have moved with it."""
    for scene in own_scenes():
        if (home := scene.cuspid.home.replace("\\", "/")) and bpy.data.filepath:
            for owner, name in _paths(scene):
                if moved := _moved(getattr(owner, name), home, is_output=name == "output"):
                    setattr(owner, name, moved)


def _paths(scene: Scene) -> list[tuple[bpy_struct, str]]:
    """Return the owner and the name of each path that is filled in."""
    settings = scene.cuspid
    held: list[tuple[bpy_struct, str]] = [(photo, "path") for photo in settings.photos]
    held += [(settings, name) for name in ("labels", "cameras", "prior", "output")]
    held += [(settings.footage, "output"), (settings.footage.clip, "filepath")]
    return [(owner, name) for owner, name in held if owner and getattr(owner, name)]


def _moved(path: str, home: str, is_output: bool) -> str | None:
    """Return the path's new place, or None if it stays. A file outside the project's folder stays while it exists."""
    here, old = os.path.dirname(bpy.data.filepath), path.replace("\\", "/")
    on_two_drives = PureWindowsPath(old).drive.lower() != PureWindowsPath(home).drive.lower()
    if path.startswith("//") or here.replace("\\", "/") == home or on_two_drives:
        return None
    relative = os.path.relpath(old, home)
    new = os.path.normpath(os.path.join(here, relative))
    inside = not relative.startswith("..")
    return new if (inside and is_output) or (os.path.exists(new) and (inside or not os.path.exists(path))) else None
