"""What each correction does to the scene at once, and the fit that follows it."""

import json
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Area
from numpy.typing import ArrayLike
from PIL import Image as Pillow

from ....core.bridge import WISDOM_TEETH, Edits, row_of, tooth_number
from ....core.bridge.correction import GumFollower, Numbering, Picture, Pin, Pixel, correct
from ....core.bridge.scene import (
    Hints,
    Reconstruction,
    ViewHints,
    background_path,
    open_photo,
    read_hints,
    saving,
    write_state,
)
from ....core.errors import InputError
from ...blender.types import CameraObject
from ...scene import cameras, images, marks, meshes, results, viewer
from ...scene.opening import open_fit
from ...scene.pictures import chosen_view, picture_of
from ...scene.plates import key_track, scene_offset
from ...scene.rig import build_rig, in_bone_axes, in_units, pose_jaw
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import on_disk, scratch_folder
from ...state.settings import Scene, is_artists_camera
from ...state.stored import active_mouth
from ...ui.jobs import Job, Steps
from ..footage.actions import track
from ..photos.actions import run_fit
from . import refit

PLACING_ITERATIONS = 30
PINNED_FRAMES = 12
"""A track rejoins what it was within this many frames on each side of a pinned frame."""

_followers: dict[Hashable, GumFollower] = {}
"""A cache that holds only its latest entry."""


def apply_corrections(job: Job) -> Steps:
    """Redo whatever the corrections have outdated: the fit and its gums, and the track around pinned frames."""
    settings = job.scene.cuspid
    correction = settings.correction
    is_pinned = bool(settings.footage.has_untracked and settings.footage.clip)
    if settings.photos and (not is_pinned or (settings.unfitted and settings.mouth.cuspid.is_fit)):
        folder = yield from run_fit(job, "--no-textures", "")
        result = open_fit(job.scene, folder, "photos")
        mouth = active_mouth(job.scene)
        results.set_gums(mouth, result.mouth.gums)
        if meshes.is_edited(mouth, result.mouth):
            results.fit_gums(mouth)
    elif not is_pinned:
        raise InputError("there is no photo to fit", "add one first")
    if is_pinned:
        first, last = job.scene.cuspid.footage.untracked
        yield from track(job, (first - PINNED_FRAMES, last + PINNED_FRAMES))
    refit.note_fitted(job.scene, correction)


class PinDrag:
    """One pin, new or old, from when it is taken hold of until it is let go."""

    def __init__(self, scene: Scene, picture: Picture, tooth: int, point: int | str) -> None:
        if not picture.result:
            raise InputError("has no camera yet", "press Place by Hand first", picture.view.name)
        if tooth not in picture.result.mouth.teeth:
            raise InputError(f"this mouth has no tooth {tooth} to pin", "choose another")
        self.scene, self.start = scene, picture
        self.mouth = active_mouth(scene)
        self.result = picture.result
        vertex = Pin(tooth, point, (0, 0)).vertex
        own = [pin for pin in picture.marked.pins if (pin.tooth, pin.vertex) == (tooth, vertex)]
        self.pin = own[0] if own else Pin(tooth, point, tuple(picture.pixel_of(tooth, vertex)))
        self._others = [pin for pin in picture.marked.pins if pin not in own]
        hints = marks.sidebar_hints(scene, photos=not picture.is_frame)
        hints = replace(hints, views={**hints.views, picture.view.name: self._marked()})
        self._drag = correct.start_drag(picture.result, picture.view, hints)
        _follower(self.mouth, self.result)

    def move(self, pixel: ArrayLike, iterations: int = 2) -> None:
        self.pin = replace(self.pin, pixel=tuple(np.round(np.clip(pixel, 0, self.start.view.size), 2)))
        marked = self._marked()
        self._drag.follow([pin for pin in marked.pins if pin.tooth in self.result.mouth.teeth], iterations)
        self._show(correct.apply_drag(self.start.result, self.start.view, self._drag), marked)

    def cancel(self) -> None:
        self._show(self.start.result, self.start.marked)

    def finish(self, pixel: ArrayLike) -> None:
        """Let go of the pin at this pixel, once the teeth have caught up with it."""
        self.move(pixel, PLACING_ITERATIONS)
        results.save(self.mouth, self.result)
        if self.start.is_frame:
            number = int(self.start.view.name)
            key_track(self.scene, self.result.track, self.scene.cuspid.footage.clip, range(number, number + 1))
        else:
            cameras.update_cameras(self.mouth, self.result)
            build_rig(self.mouth)
            if bpy.app.background or not self.scene.cuspid.auto_fit:
                settle_gums(self.scene)
        _note_marks(self.scene, self.start.view.name)

    def _marked(self) -> ViewHints:
        return replace(self.start.marked, pins=(*self._others, self.pin))

    def _show(self, result: Reconstruction, marked: ViewHints) -> None:
        name, old = self.start.view.name, self.result
        marks.set_marks(self.scene, name, marked)
        self.result = result if self.start.is_frame else _move_teeth(self.mouth, old, result)
        results.cache(self.mouth, self.result)
        if self.start.is_frame:
            camera, rig = result.track.view(int(name)).camera, parts.root(self.mouth)
            change = np.linalg.inv(old.track.moments[int(name)].upper) @ camera.camera_from_row["upper"]
            head = rig.pose.bones[parts.HEAD_BONE]
            head.matrix_basis @= in_bone_axes(rig, parts.HEAD_BONE, in_units(self.mouth, change))
            pose_jaw(self.mouth, cameras.jaw_motion(self.mouth, camera))
        else:
            viewer.follow(self.scene, next(view for view in result.views if view.name == name))


def mark(scene: Scene, view: str, changes: Callable[[ViewHints], dict[str, Any]]) -> None:
    """Change what is marked on a view. `changes` is given that, and returns the fields to replace."""
    marked = marks.marks_of(scene, view)
    marks.set_marks(scene, view, replace(marked, **changes(marked)))
    _note_marks(scene, view)


def renumber(scene: Scene, view: str, pixel: Pixel, tooth: int) -> None:
    """Number the tooth at a pixel. The first number on a photo also fixes its mirroring and its other row as shown."""
    picture = picture_of(scene, view)
    numbers = [number for number in picture.marked.numbers if number.tooth != tooth or not tooth]
    if not (row := marks.photo_row(scene, view)):
        raise InputError(f"frame {view} is numbered by its track", "pin its teeth instead")
    if picture.matte and tooth and not any(number.tooth for number in picture.marked.numbers):
        numbers += picture.other_row_number(pixel, tooth)
        row.mirror = "MIRRORED" if picture.view.mirrored else "UNMIRRORED"
    numbers.append(Numbering(tooth, (round(pixel[0], 2), round(pixel[1], 2))))
    mark(scene, view, lambda _: {"numbers": tuple(numbers)})


def place_by_hand(scene: Scene, named: str, area: Area | None) -> None:
    """Give a photo a first camera, and the scene mean teeth if it has none, so that there is something to pin.

    Unless one is `named`, it is the photo that is chosen in the list, and it is then shown in the `area`.
    """
    view = named or chosen_view(scene)
    if not (row := marks.photo_row(scene, view)):
        raise InputError("no photo has this name", "use a file's name less its suffix", view)
    hints, mouth = marks.sidebar_hints(scene), scene.cuspid.mouth
    photo = open_photo(on_disk(row.path), view, hints.space_of(view))
    result = correct.ready_to_pin(results.read(active_mouth(scene)) if mouth else None, photo, hints)
    if pins := [pin for pin in hints.view(view).pins if pin.tooth in result.mouth.teeth]:
        placed = next(each for each in result.views if each.name == view)
        drag = correct.start_drag(result, placed, hints)
        drag.follow(pins, PLACING_ITERATIONS)
        result = correct.apply_drag(result, placed, drag)
    row.pins_only |= row.status == "FITTED"
    row.view = view
    with scratch_folder() as folder:
        write_state(result, folder)
        (path := background_path(folder, view)).parent.mkdir()
        path.write_bytes(images.as_jpeg(Pillow.fromarray(photo.pixels())))
        open_fit(scene, folder, "photos")
    if not mouth:
        results.set_gums(scene.cuspid.mouth, result.mouth.gums)
    build_rig(scene.cuspid.mouth)
    _note_marks(scene, view)
    if area and not named:
        viewer.show_photo(scene, area)


def take_cameras(scene: Scene) -> int:
    """Give each photo the artist's camera that belongs to it, and return how many got one."""
    candidates = cast(list[CameraObject], [each for each in scene.objects if is_artists_camera(each)])
    pairs = [
        (photo, camera) for photo in scene.cuspid.photos if (camera := _camera_of(on_disk(photo.path), candidates))
    ]
    if not pairs:
        raise InputError("no camera has one of these photos as its background or its name", "choose each photo's")
    for photo, camera in pairs:
        photo.camera = camera
    return len(pairs)


def slide(scene: Scene, edits: Edits) -> None:
    """Set all the sliders. The gums follow only roughly, until `settle_gums` is called."""
    mouth = scene.cuspid.mouth
    before = results.read(mouth)
    result = _move_teeth(mouth, before, correct.apply_sliders(before, edits))
    mouth.cuspid.edits = json.dumps(edits.to_json())
    results.cache(mouth, result)


def prepare_sliders(mouth: Collection) -> None:
    """Do now what would delay a slider's first move."""
    _follower(mouth, results.read(mouth))


def settle_gums(scene: Scene) -> None:
    if (mouth := scene.cuspid.mouth) and parts.find_all(mouth, parts.GUM):
        results.fit_gums(active_mouth(scene))


def set_missing(scene: Scene, tooth: int, missing: bool) -> None:
    settings, tooth = scene.cuspid, tooth_number(tooth, wisdom=True)
    hints, known = marks.sidebar_hints(scene, photos=False), set(json.loads(settings.present))
    gone = hints.missing | {tooth} if missing else hints.missing - {tooth}
    is_absent = settings.mouth and not parts.find(settings.mouth, parts.TOOTH, tooth)
    must_ask = tooth in WISDOM_TEETH or (is_absent and tooth not in hints.missing)
    present = known | {tooth} if must_ask and not missing else known - {tooth}
    replace(hints, missing=gone, present=frozenset(present - gone))  # This refuses a tooth that is also measured.
    settings.missing = ", ".join(map(str, sorted(gone)))
    settings.present = json.dumps(sorted(present))
    if settings.mouth:
        result = correct.with_tooth(results.read(mouth := active_mouth(scene)), tooth, not missing)
        meshes.update_teeth(mouth, result)
        results.save(mouth, result)
        settle_gums(scene)
    refit.note_correction(scene)


def set_locked(scene: Scene, tooth: int, locked: bool) -> None:
    mouth, tooth = active_mouth(scene), tooth_number(tooth)
    new = correct.locks(results.read(mouth), [tooth]) if locked else {}
    if (index := mouth.cuspid.locks.find(str(tooth))) >= 0:
        mouth.cuspid.locks.remove(index)
    marks.add_locks(mouth, new)
    refit.stop()
    refit.resume()


def save_hints(scene: Scene, path: Path, overwrite: bool) -> None:
    """Write the sidebar's hints. They are made to be passed on, so the colour configuration's path is left out."""
    text = json.dumps(replace(marks.sidebar_hints(scene), ocio="").to_json(), indent=1)
    with saving(path, overwrite) as draft:
        draft.write_text(text)


def load_hints(scene: Scene, path: Path) -> None:
    hints = read_hints(path)
    named = {name for name in hints.views if not name.isdecimal()}.union(hints.mirrored, hints.unmirrored)
    if unknown := named - marks.named_photos(scene.cuspid).keys():
        raise InputError(f"names {min(unknown)}, which is not in the list", "add that photo first", path)
    marks.fill_sidebar(scene, hints)
    if scene.cuspid.mouth:
        active_mouth(scene)
        slide(scene, hints.edits)
        settle_gums(scene)
    else:
        scene.cuspid.waiting = json.dumps(Hints(locked=hints.locked, edits=hints.edits).to_json())
    refit.note_correction(scene)


def _note_marks(scene: Scene, view: str) -> None:
    if marks.photo_row(scene, view):
        refit.note_correction(scene)
    else:
        refit.note_pinned_frame(scene, int(view) + scene_offset(scene.cuspid.footage.clip))


def _camera_of(photo: Path, candidates: list[CameraObject]) -> CameraObject | None:
    """Importers of photogrammetry name a camera as its photo, with or without the suffix, and may add `_cam`."""
    for camera in candidates:
        if any(shown.image and on_disk(shown.image.filepath) == photo for shown in camera.data.background_images):
            return camera
    names = photo.name.casefold(), photo.stem.casefold()
    return next((camera for camera in candidates if camera.name.casefold().removesuffix("_cam") in names), None)


def _follower(mouth: Collection, result: Reconstruction) -> GumFollower:
    if (key := (mouth.session_uid, mouth.cuspid.revision, *result.mouth.teeth, *result.mouth.gums)) not in _followers:
        _followers.clear()
        _followers[key] = GumFollower(result.mouth)
    return _followers[key]


def _move_teeth(mouth: Collection, old: Reconstruction, new: Reconstruction) -> Reconstruction:
    """Move the scene's teeth from `old` to `new`, and return `new` with the gums where they have followed to."""
    before, teeth = old.mouth.tooth_vertices, new.mouth.tooth_vertices
    moved = {fdi: vertices for fdi, vertices in teeth.items() if not np.array_equal(vertices, before[fdi])}
    rows = set(map(row_of, moved))
    followed = _follower(mouth, old).gums(teeth)
    gums = {row: replace(old.mouth.gums[row], vertices=vertices) for row, vertices in followed.items() if row in rows}
    meshes.move_teeth(mouth, moved)
    meshes.update_gums(mouth, gums)
    mouth.cuspid.rough_gums |= bool(gums)
    return replace(new, mouth=replace(new.mouth, gums=old.mouth.gums | gums))
