"""Between the sidebar and `Hints`. What is marked on a photo is kept on its row, and on a frame on its clip."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from bpy.types import Collection, MovieClip, Object, Scene
from mathutils import Matrix

from ..core.errors import InputError
from ..core.jobs.hints import gather_hints
from ..core.media.files import find_photos
from ..core.media.photo import open_photo
from ..core.model.corrections import KnownCamera, ViewHints, is_frame
from ..core.model.hints import Hints
from . import colour, parts
from .cameras import OPENCV_FROM_BLENDER, intrinsics_of, unscaled
from .paths import on_disk
from .properties import CuspidPhoto, CuspidSettings
from .rig import units_per_mm
from .sliders import edits_of

FRAMES = "cuspid_marks"
"""A property of the clip: JSON, by the frame's name."""


def named_photos(settings: CuspidSettings) -> dict[str, CuspidPhoto]:
    """The list's rows by the names that a fit gives them. One whose file is gone keeps the name that it had."""
    rows = {on_disk(photo.path): photo for photo in settings.photos}
    named = {name: rows[path] for name, path in find_photos(filter(Path.is_file, rows)).items()}
    return {photo.view or path.stem: photo for path, photo in rows.items() if not path.is_file()} | named


def marks_of(scene: Scene, view: str) -> ViewHints:
    """Without the camera that the scene gives a photo."""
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


def gather(scene: Scene, photos: bool = True) -> Hints:
    """All that the sidebar says, of the photos or else of the footage."""
    settings = scene.cuspid
    named = named_photos(settings) if photos else {}
    mirrored, unmirrored = (
        [name for name, row in named.items() if row.mirror == way] for way in ("MIRRORED", "UNMIRRORED")
    )
    hints = gather_hints(None, settings.missing, settings.measure, mirrored, unmirrored)
    views = {name: ViewHints.from_json(marked) for name, marked in _frames(settings.footage.clip).items()}
    for name, photo in named.items():
        views[name] = _marks_on(photo)
        if photo.camera:
            views[name] = replace(views[name], camera=_known(scene, photo))
    present = frozenset(json.loads(settings.present)) - hints.missing
    hints = replace(hints, views={name: marked for name, marked in views.items() if marked}, present=present)
    if mouth := settings.mouth:
        hints = replace(hints, locked={int(lock.name): lock.text for lock in mouth.cuspid.locks}, edits=edits_of(mouth))
    else:
        waiting = Hints.from_json(json.loads(settings.waiting))
        hints = replace(hints, locked=waiting.locked, edits=waiting.edits)
    return colour.for_photos(scene, hints, named) if photos else colour.for_clip(scene, hints)


def adopt(scene: Scene, hints: Hints) -> None:
    """Fill in the sidebar, but for its sliders, which move the teeth as they are set."""
    settings, known = scene.cuspid, hints.measurement
    settings.missing = ", ".join(map(str, sorted(hints.missing)))
    settings.present = json.dumps(sorted(hints.present))
    settings.measure = f"{','.join(map(str, known.teeth))}={known.mm:g}" if known else ""
    colour.adopt(scene, hints, named := named_photos(settings))
    for name, photo in named.items():
        mirror = "MIRRORED" if name in hints.mirrored else "UNMIRRORED" if name in hints.unmirrored else "AUTO"
        if photo.mirror != mirror:
            photo.mirror = mirror
        _mark(photo, hints.views.get(name, ViewHints()))
    if clip := settings.footage.clip:
        _mark_frames(
            clip, {name: marked for name, marked in hints.views.items() if is_frame(name) and name not in named}
        )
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
        raise InputError(f"{view}: no photo or frame has this name", "use a file's name less its suffix, or six digits")
    return scene.cuspid.footage.clip


def _frames(clip: MovieClip | None) -> dict[str, object]:
    return json.loads(clip.get(FRAMES, "{}")) if clip else {}


def _mark_frames(clip: MovieClip, views: dict[str, ViewHints]) -> None:
    frames = _frames(clip) | {name: marked.to_json() for name, marked in views.items()}
    clip[FRAMES] = json.dumps({name: marked for name, marked in frames.items() if marked})


def _known(scene: Scene, photo: CuspidPhoto) -> KnownCamera:
    """The scene's camera, were it to render at the photo's size."""
    camera: Object = photo.camera
    if camera.data.type != "PERSP":
        raise InputError(f"{camera.name}: is not a perspective camera", f"make it one, or clear it from {photo.name}")
    copy = scene.cuspid.mouth and parts.find(scene.cuspid.mouth, parts.BACKGROUND, photo.view)
    path = on_disk(photo.path)
    size = tuple(copy.size) if copy and not path.is_file() else open_photo(path).size
    pose: Matrix = unscaled(camera.matrix_world).inverted()
    pose.translation /= units_per_mm(scene)
    return KnownCamera(intrinsics_of(camera, size).tolist(), (OPENCV_FROM_BLENDER @ np.array(pose)).tolist())
