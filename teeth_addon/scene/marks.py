"""Converting between the sidebar and `Hints`. A photo's marks are kept on its row, and a frame's on its clip."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from bpy.types import MovieClip

from ...core.bridge import find_photos
from ...core.bridge.scene import Hints, KnownCamera, ViewHints, gather_hints, is_frame, open_photo
from ...core.errors import InputError
from ..state import parts
from ..state.mouth import Collection, edits_of
from ..state.paths import on_disk
from ..state.settings import CuspidPhoto, CuspidSettings, Scene
from .cameras import OPENCV_FROM_BLENDER, intrinsics_of, unscaled
from .colour import with_clip_space, with_photo_spaces
from .rig import units_per_mm

FRAMES = "cuspid_marks"
"""A property of the clip: each frame's marks by the frame's name, as JSON."""


def named_photos(settings: CuspidSettings) -> dict[str, CuspidPhoto]:
    """Return the list's rows by the names that a fit gives them. One whose file is gone keeps the name that it had."""
    rows = {on_disk(photo.path): photo for photo in settings.photos}
    named = {name: rows[path] for name, path in find_photos(filter(Path.is_file, rows)).items()}
    return {photo.view or path.stem: photo for path, photo in rows.items() if not path.is_file()} | named


def marks_of(scene: Scene, view: str) -> ViewHints:
    """Return what is marked on a photo or a frame, without any scene camera that the photo was given."""
    if photo := photo_row(scene, view):
        return _marks_on(photo)
    return ViewHints.from_json(_frames(_clip(scene, view)).get(view, {}))


def set_marks(scene: Scene, view: str, marked: ViewHints) -> None:
    if photo := photo_row(scene, view):
        _mark(photo, marked)
    else:
        _mark_frames(_clip(scene, view), {view: marked})


def photo_row(scene: Scene, view: str) -> CuspidPhoto | None:
    fitted = next((photo for photo in scene.cuspid.photos if photo.view == view), None)
    if fitted or not any(view.startswith(on_disk(photo.path).stem) for photo in scene.cuspid.photos):
        return fitted  # Without looking at the disk, as the viewport asks this whenever it is drawn.
    return named_photos(scene.cuspid).get(view)


def sidebar_hints(scene: Scene, photos: bool = True) -> Hints:
    """Return all that the sidebar says of the photos, or else of the footage."""
    settings = scene.cuspid
    named = named_photos(settings) if photos else {}
    mirrored = [name for name, row in named.items() if row.mirror == "MIRRORED"]
    unmirrored = [name for name, row in named.items() if row.mirror == "UNMIRRORED"]
    hints = gather_hints(None, settings.missing, settings.measure, mirrored, unmirrored)
    views = {name: ViewHints.from_json(marked) for name, marked in _frames(settings.footage.clip).items()}
    for name, photo in named.items():
        views[name] = _marks_on(photo)
        if photo.camera:
            views[name] = replace(views[name], camera=_known_camera(scene, photo))
    present = frozenset(json.loads(settings.present)) - hints.missing
    hints = replace(hints, views={name: marked for name, marked in views.items() if marked}, present=present)
    if mouth := settings.mouth:
        hints = replace(hints, locked={int(lock.name): lock.text for lock in mouth.cuspid.locks}, edits=edits_of(mouth))
    else:
        waiting = Hints.from_json(json.loads(settings.waiting))
        hints = replace(hints, locked=waiting.locked, edits=waiting.edits)
    return with_photo_spaces(scene, hints, named) if photos else with_clip_space(scene, hints)


def fill_sidebar(scene: Scene, hints: Hints) -> None:
    """Fill in the sidebar from hints, except for its sliders, which would move the teeth."""
    settings = scene.cuspid
    known = hints.measurement
    settings.missing = ", ".join(map(str, sorted(hints.missing)))
    settings.present = json.dumps(sorted(hints.present))
    settings.measure = f"{','.join(map(str, known.teeth))}={known.mm:g}" if known else ""
    named = named_photos(settings)
    settings.colour_space = hints.colour_space if named else ""
    settings.ocio = hints.ocio
    for name, photo in named.items():
        photo.colour_space = hints.colour_spaces.get(name, "")
        mirror = "MIRRORED" if name in hints.mirrored else "UNMIRRORED" if name in hints.unmirrored else "AUTO"
        if photo.mirror != mirror:
            photo.mirror = mirror
        _mark(photo, hints.views.get(name, ViewHints()))
    if clip := settings.footage.clip:
        _mark_frames(clip, {name: each for name, each in hints.views.items() if is_frame(name) and name not in named})
    if mouth := settings.mouth:
        mouth.cuspid.locks.clear()
        add_locks(mouth, hints.locked)


def add_locks(mouth: Collection, locked: Mapping[int, str]) -> None:
    for fdi, text in locked.items():
        lock = mouth.cuspid.locks.add()
        lock.name, lock.text = str(fdi), text


def _marks_on(photo: CuspidPhoto) -> ViewHints:
    settings = {"pins_only": photo.pins_only, "focal_mm": round(photo.focal_mm, 4) if photo.use_focal else None}
    return ViewHints.from_json(json.loads(photo.marks) | settings)


def _mark(photo: CuspidPhoto, marked: ViewHints) -> None:
    photo.marks = json.dumps(replace(marked, pins_only=False, focal_mm=None).to_json())
    if _marks_on(photo) != marked:
        photo.pins_only, photo.use_focal = marked.pins_only, marked.focal_mm is not None
        photo.focal_mm = marked.focal_mm or photo.focal_mm


def _clip(scene: Scene, view: str) -> MovieClip:
    if not (is_frame(view) and scene.cuspid.footage.clip):
        raise InputError("no photo or frame has this name", "use a file's name less its suffix, or six digits", view)
    return scene.cuspid.footage.clip


def _frames(clip: MovieClip | None) -> dict[str, object]:
    return json.loads(clip.get(FRAMES, "{}")) if clip else {}


def _mark_frames(clip: MovieClip, views: dict[str, ViewHints]) -> None:
    frames = _frames(clip) | {name: marked.to_json() for name, marked in views.items()}
    clip[FRAMES] = json.dumps({name: marked for name, marked in frames.items() if marked})


def _known_camera(scene: Scene, photo: CuspidPhoto) -> KnownCamera:
    """Return the scene camera that a photo was given, as if it rendered at the photo's size."""
    camera = photo.camera
    if camera.data.type != "PERSP":
        raise InputError("is not a perspective camera", f"make it one, or clear it from {photo.name}", camera.name)
    copy = parts.find(scene.cuspid.mouth, parts.BACKGROUND, photo.view) if scene.cuspid.mouth else None
    path = on_disk(photo.path)
    size = (copy.size[0], copy.size[1]) if copy and not path.is_file() else open_photo(path).size
    pose = unscaled(camera.matrix_world).inverted()
    pose.translation /= units_per_mm(scene)
    return KnownCamera(intrinsics_of(camera, size).tolist(), (OPENCV_FROM_BLENDER @ np.array(pose)).tolist())
