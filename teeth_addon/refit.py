"""Fitting again in the background after each correction, and making the two one step of undo."""

import json
import os
from collections.abc import Callable

import bpy
from bpy.app.handlers import persistent
from bpy.types import PropertyGroup, Scene

from ..core.errors import InputError
from .worker import Job

PAUSE_SECONDS = 0.3
"""A value that is dragged changes many times. Work starts once it has rested this long."""

_answered: set[str] = set()
"""Corrections that a fit has followed. The step of undo between a correction and its fit is passed over."""
_passing: list[bool] = []


def after_pause(work: Callable[[], None]) -> None:
    if bpy.app.timers.is_registered(work):
        bpy.app.timers.unregister(work)
    bpy.app.timers.register(work, first_interval=PAUSE_SECONDS)


def note_correction(scene: Scene, frame: int | None = None) -> None:
    """The fit, or around this frame of the scene the track, is now out of date."""
    settings = scene.cuspid
    Job.interrupt()
    if frame is None:
        settings.unfitted = True
    else:
        first, last = settings.footage.untracked if settings.footage.has_untracked else (frame, frame)
        settings.footage.untracked, settings.footage.has_untracked = (min(first, frame), max(last, frame)), True
    settings.correction = os.urandom(16).hex()
    if not bpy.app.background:
        after_pause(_start)


def note_answer(scene: Scene, correction: str) -> None:
    _answered.add(correction)
    if scene.cuspid.correction == correction:
        scene.cuspid.correction = ""


def is_due(scene: Scene) -> bool:
    """A mouth that came from elsewhere is replaced by a fit only when the artist presses the button."""
    settings, mouth = scene.cuspid, scene.cuspid.mouth
    if settings.footage.has_untracked and mouth and settings.footage.clip:
        return True
    used = [photo for photo in settings.photos if photo.status in ("FITTED", "PLACING")]
    return bool(
        settings.unfitted and mouth and mouth.cuspid.is_fit and used and not _awaits_pins(settings.chosen_photo)
    )


def _awaits_pins(photo: PropertyGroup) -> bool:
    """It is being placed by hand, and a fit would reject it yet."""
    if photo.status != "PLACING":
        return False
    from ..core.model.corrections import ViewHints

    return not ViewHints.from_json(json.loads(photo.marks)).can_place


def _start() -> None:
    window = bpy.context.window_manager.windows[0]
    if window.scene.cuspid.auto_fit and is_due(window.scene) and not (Job.running or Job.paused):
        with bpy.context.temp_override(window=window):
            bpy.ops.cuspid.refit("INVOKE_DEFAULT")


def settle() -> None:
    """Lay the gums properly, once a drag has rested."""
    from .correcting import ready_to_slide, settle_gums

    settings = bpy.context.scene.cuspid
    if (
        settings.mouth
        and settings.mouth.cuspid.rough_gums
        and bpy.context.mode in ("OBJECT", "POSE")
        and not Job.paused
    ):
        try:
            settle_gums(bpy.context.scene)
            ready_to_slide(settings.mouth)
        except InputError as error:
            settings.error = str(error)


def resume() -> None:
    """After a drag that changed nothing, but interrupted a fit."""
    if not bpy.app.background:
        after_pause(_start)


def stop() -> None:
    Job.interrupt()
    for work in filter(bpy.app.timers.is_registered, (_start, settle)):
        bpy.app.timers.unregister(work)


@persistent
def before_history(*_: object) -> None:
    stop()


@persistent
def after_undo(scene: Scene, *_: object) -> None:
    _pass_over(scene, bpy.ops.ed.undo)


@persistent
def after_redo(scene: Scene, *_: object) -> None:
    _pass_over(scene, bpy.ops.ed.redo)


def _pass_over(scene: Scene, step: Callable[[], object]) -> None:
    def again() -> None:
        _passing.append(True)
        try:
            with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
                if step.poll():  # type: ignore[attr-defined]
                    step()
        finally:
            _passing.clear()

    if scene.cuspid.correction in _answered - {""} and not (_passing or bpy.app.background):
        bpy.app.timers.register(again)
    elif scene.cuspid.mouth and scene.cuspid.mouth.cuspid.rough_gums and not bpy.app.background:
        after_pause(settle)
