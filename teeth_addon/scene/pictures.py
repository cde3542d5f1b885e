"""Finding the photo or the frame that is being corrected."""

from contextlib import suppress
from dataclasses import replace

from ...core.bridge.correction import Picture
from ...core.bridge.scene import View, ViewHints, frame_name, is_frame
from ...core.errors import InputError
from ..state.parts import PHOTO_SIZE
from ..state.settings import Scene
from . import marks, results
from .plates import scene_offset


def picture_of(scene: Scene, name: str) -> Picture:
    mouth = scene.cuspid.mouth
    marked, photo = marks.marks_of(scene, name), marks.photo_row(scene, name)
    result = results.read(mouth) if mouth else None
    version = result and (mouth.session_uid, mouth.cuspid.revision, *result.mouth.teeth)
    if not photo:
        if not (result and result.track and is_frame(name) and int(name) in result.track.moments):
            raise InputError(f"frame {name} has not been tracked", "track it first")
        return Picture(result.track.view(int(name)), marked, result, version, is_frame=True)
    if result and (view := next((view for view in result.fitted_views if view.name == photo.view), None)):
        return Picture(view, marked, result, version)
    return Picture(View(name, photo.path, (0, 0)), marked)


def shown_picture(scene: Scene) -> Picture | None:
    """Return what the viewport is showing for correction, if anything."""
    settings = scene.cuspid
    with suppress(InputError):
        if settings.showing == "FOOTAGE" and settings.footage.clip:
            return picture_of(scene, frame_name(scene.frame_current - scene_offset(settings.footage.clip)))
        if settings.showing == "PHOTO" and settings.viewer:
            picture = viewed_picture(scene)
            return replace(picture, view=replace(picture.view, size=tuple(settings.viewer[PHOTO_SIZE])))
    return None


def viewed_picture(scene: Scene) -> Picture:
    """Return the fitted view in which the design is previewed, or else the photo that is chosen in the list."""
    mouth, name = scene.cuspid.mouth, scene.cuspid.previewed
    if not (name and mouth):
        return picture_of(scene, chosen_view(scene))
    view, result = results.fitted_view(mouth, name), results.read(mouth)
    return Picture(view, ViewHints(), result, (mouth.session_uid, mouth.cuspid.revision, *result.mouth.teeth))


def chosen_view(scene: Scene) -> str:
    """Return the name that a fit gives to the photo that is chosen in the list."""
    if not (chosen := scene.cuspid.chosen_photo):
        raise InputError("the list has no photo", "add one first")
    return chosen.view or next((name for name, row in marks.named_photos(scene.cuspid).items() if row == chosen), "")
