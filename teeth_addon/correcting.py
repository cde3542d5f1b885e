"""What each correction does to the scene. The fit that follows it is `steps.refit`."""

import json
from collections.abc import Iterable
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Collection, Scene
from numpy.typing import ArrayLike
from PIL import Image

from ..core.errors import InputError
from ..core.jobs import correct
from ..core.media.photo import open_photo
from ..core.model.corrections import Numbering, Pin, Pixel, ViewHints
from ..core.model.edits import Edits, tooth_number
from ..core.model.hints import Hints
from ..core.model.numbers import TEETH, place_of, row_of
from ..core.render.tracing import traced
from ..core.result.reading import write_state
from ..core.result.reconstruction import Reconstruction
from ..core.result.record import background_path
from ..core.surface.following import GumFollower
from . import cameras, marks, meshes, parts, refit, steps, stored, viewer
from .opening import open_fit
from .paths import on_disk, scratch_folder
from .picture import Picture, picture_of
from .plates import show_track, slip
from .rig import build_rig, in_bone_axes, in_units, pose_jaw

PLACING_ITERATIONS = 30

_followers: dict[object, GumFollower] = {}
"""The last one made."""


class PinDrag:
    """One pin, new or old, from when it is taken hold of until it is let go."""

    def __init__(self, scene: Scene, picture: Picture, tooth: int, point: int | str) -> None:
        if not (picture.result and picture.mouth):
            raise InputError(f"{picture.view.name}: has no camera yet", "press Place by Hand first")
        if tooth not in picture.result.mouth.teeth:
            raise InputError(f"this mouth has no tooth {tooth} to pin", "choose another")
        self.scene, self.start, self.mouth, self.result = scene, picture, stored.active(scene), picture.result
        self._before, vertex = picture.result, Pin(tooth, point, (0, 0)).vertex
        own = [pin for pin in picture.marked.pins if (pin.tooth, pin.vertex) == (tooth, vertex)]
        self.pin = own[0] if own else Pin(tooth, point, tuple(picture.pixel_of(tooth, vertex)))
        self._others = [pin for pin in picture.marked.pins if pin not in own]
        hints = marks.gather(scene, photos=not picture.is_frame)
        hints = replace(hints, views={**hints.views, picture.view.name: self._marked()})
        self._drag = correct.start_drag(picture.result, picture.view, hints)
        _follower(self.mouth, self.result)

    def move(self, pixel: ArrayLike, iterations: int = 2) -> None:
        self.pin = replace(self.pin, pixel=tuple(np.round(np.clip(pixel, 0, self.start.view.size), 2)))
        marked = self._marked()
        self._drag.follow([pin for pin in marked.pins if pin.tooth in self.result.mouth.teeth], iterations)
        self._show(correct.dragged(self._before, self.start.view, self._drag), marked)

    def cancel(self) -> None:
        self._show(self._before, self.start.marked)

    def finish(self) -> None:
        marks.set_marks(self.scene, self.start.view.name, self._marked())
        stored.save(self.mouth, self.result)
        if self.start.is_frame and self.result.track:
            number = int(self.start.view.name)
            show_track(self.scene, self.result.track, range(number, number + 1))
        else:
            cameras.update_cameras(self.mouth, self.result)
            build_rig(self.mouth)
            if bpy.app.background or not self.scene.cuspid.auto_fit:
                settle_gums(self.scene)
        note_marks(self.scene, self.start.view.name)

    def _marked(self) -> ViewHints:
        return replace(self.start.marked, pins=(*self._others, self.pin))

    def _show(self, result: Reconstruction, marked: ViewHints) -> None:
        name, old, self.result = self.start.view.name, self.result, result
        marks.set_marks(self.scene, name, marked)
        if self.start.is_frame and result.track and old.track:
            stored.hold(self.mouth, result)
            camera, rig = result.track.view(int(name)).camera, parts.root(self.mouth)
            assert camera
            change = np.linalg.inv(old.track.moments[int(name)].upper) @ camera.camera_from_row["upper"]
            rig.pose.bones[parts.HEAD_BONE].matrix_basis @= in_bone_axes(
                rig, parts.HEAD_BONE, in_units(self.mouth, change)
            )
            pose_jaw(self.mouth, cameras.jaw_motion(self.mouth, camera))
        else:
            self.result = _lay(self.mouth, old, result)
            stored.hold(self.mouth, self.result)
            viewer.follow(self.scene, replace(self.start, view=next(v for v in result.views if v.name == name)))


def note_marks(scene: Scene, view: str) -> None:
    on_frame = not marks.photo_row(scene, view)
    refit.note_correction(scene, int(view) + slip(scene.cuspid.footage.clip) if on_frame else None)


def mark(scene: Scene, view: str, **changes: object) -> None:
    """Change some of what is marked on a view."""
    marks.set_marks(scene, view, replace(marks.marks_of(scene, view), **changes))  # type: ignore[arg-type]
    note_marks(scene, view)


def renumber(scene: Scene, view: str, pixel: Pixel, tooth: int) -> None:
    """A photo's numbers are the artist's from now on, so its mirroring and its other row are held as they are shown."""
    picture, new = picture_of(scene, view), Numbering(tooth, (round(pixel[0], 2), round(pixel[1], 2)))
    numbers = [number for number in picture.marked.numbers if number.tooth != tooth or not tooth]
    if not (row := marks.photo_row(scene, view)):
        raise InputError(f"frame {view} is numbered by its track", "pin its teeth instead")
    if picture.matte and tooth and not any(number.tooth for number in picture.marked.numbers):
        middles = {fdi: loop.mean(axis=0) for fdi, loop in traced(picture.matte).loops().items()}
        there = picture.detected_at(np.array(pixel))
        rows = {row_of(tooth), row_of(there if there in TEETH else tooth)}
        others = [fdi for fdi, at in middles.items() if row_of(fdi) not in rows and picture.detected_at(at) == fdi]
        numbers += [Numbering(fdi, tuple(middles[fdi].round(2))) for fdi in sorted(others, key=place_of)[:1]]
        row.mirror = "MIRRORED" if picture.view.mirrored else "UNMIRRORED"
    mark(scene, view, numbers=(*numbers, new))


def place_by_hand(scene: Scene, view: str) -> None:
    """Give a photo a first camera, and the scene usual teeth if it has none, so that there is something to pin."""
    if not (row := marks.photo_row(scene, view)):
        raise InputError(f"{view}: no photo has this name", "use a file's name less its suffix")
    hints, mouth = marks.gather(scene), scene.cuspid.mouth
    photo = open_photo(on_disk(row.path), view, hints.space_of(view))
    result = correct.ready_to_pin(stored.read(stored.active(scene)) if mouth else None, photo, hints)
    if pins := [pin for pin in hints.view(view).pins if pin.tooth in result.mouth.teeth]:
        placed = next(each for each in result.views if each.name == view)
        drag = correct.start_drag(result, placed, hints)
        drag.follow(pins, PLACING_ITERATIONS)
        result = correct.dragged(result, placed, drag)
    row.pins_only |= row.status == "FITTED"
    row.view = view
    with scratch_folder() as folder:
        write_state(result, folder)
        (path := background_path(folder, view)).parent.mkdir()
        Image.fromarray(photo.pixels()).save(path, "JPEG", quality=cameras.UNDISTORTED_QUALITY)
        open_fit(scene, folder, of_list=True)
    if not mouth:
        meshes.update_gums(scene.cuspid.mouth, result.mouth.gums)
        stored.renew(scene.cuspid.mouth)
    build_rig(scene.cuspid.mouth)
    note_marks(scene, view)


def slide(scene: Scene, edits: Edits) -> None:
    """Set all the sliders. The gums follow roughly, until `settle_gums`."""
    mouth = scene.cuspid.mouth
    before = stored.read(mouth)
    result = _lay(mouth, before, correct.slid(before, edits))
    mouth.cuspid.edits = json.dumps(edits.to_json())
    stored.hold(mouth, result)


def ready_to_slide(mouth: Collection) -> None:
    """Do now what would delay a slider's first move."""
    _follower(mouth, stored.read(mouth))


def settle_gums(scene: Scene) -> None:
    if (mouth := scene.cuspid.mouth) and parts.find_all(mouth, parts.GUM):
        steps.deform_gums(scene)


def set_missing(scene: Scene, tooth: int, missing: bool) -> None:
    settings, tooth = scene.cuspid, tooth_number(tooth)
    hints, known = marks.gather(scene, photos=False), set(json.loads(settings.present))
    gone = hints.missing | {tooth} if missing else hints.missing - {tooth}
    absent = settings.mouth and not parts.find(settings.mouth, parts.TOOTH, tooth)
    present = known | {tooth} if absent and not missing and tooth not in hints.missing else known - {tooth}
    replace(hints, missing=gone, present=frozenset(present - gone))  # Refuses a tooth that is also measured.
    settings.missing, settings.present = ", ".join(map(str, sorted(gone))), json.dumps(sorted(present))
    if settings.mouth:
        result = correct.with_tooth(stored.read(mouth := stored.active(scene)), tooth, not missing)
        meshes.update_teeth(mouth, result)
        stored.save(mouth, result)
        settle_gums(scene)
    refit.note_correction(scene)


def set_locked(scene: Scene, teeth: Iterable[int], locked: bool) -> None:
    mouth, teeth = stored.active(scene), list(map(tooth_number, teeth))
    locks, made = mouth.cuspid.locks, correct.locks(stored.read(mouth), teeth) if locked else {}
    for fdi in teeth:
        if (index := locks.find(str(fdi))) >= 0:
            locks.remove(index)
    marks.add_locks(mouth, made)
    refit.stop()
    refit.resume()


def load_hints(scene: Scene, hints: Hints) -> None:
    named = marks.named_photos(scene.cuspid)
    if (
        unknown := {name for name in hints.views if not name.isdecimal()}.union(hints.mirrored, hints.unmirrored)
        - named.keys()
    ):
        raise InputError(f"the hints name {min(unknown)}, which is not in the list", "add that photo first")
    marks.adopt(scene, hints)
    if scene.cuspid.mouth:
        stored.active(scene)
        slide(scene, hints.edits)
        settle_gums(scene)
    else:
        scene.cuspid.waiting = json.dumps(Hints(locked=hints.locked, edits=hints.edits).to_json())
    refit.note_correction(scene)


def _follower(mouth: Collection, result: Reconstruction) -> GumFollower:
    if (key := (mouth.session_uid, mouth.cuspid.revision, *result.mouth.teeth, *result.mouth.gums)) not in _followers:
        _followers.clear()
        _followers[key] = GumFollower(result.mouth)
    return _followers[key]


def _lay(mouth: Collection, old: Reconstruction, new: Reconstruction) -> Reconstruction:
    """Move the scene's teeth from `old` to `new`, and return that with the gums where they have followed to."""
    before, teeth = old.mouth.tooth_vertices, new.mouth.tooth_vertices
    moved = {fdi: vertices for fdi, vertices in teeth.items() if not np.array_equal(vertices, before[fdi])}
    rows = set(map(row_of, moved))
    gums = {row: vertices for row, vertices in _follower(mouth, old).gums(teeth).items() if row in rows}
    meshes.move_teeth(mouth, moved)
    meshes.move_gums(mouth, gums)
    mouth.cuspid.rough_gums |= bool(gums)
    laid = old.mouth.gums | {row: replace(old.mouth.gums[row], vertices=vertices) for row, vertices in gums.items()}
    return replace(new, mouth=replace(new.mouth, gums=laid))
