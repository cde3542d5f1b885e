"""Fitting again in the background after each correction, and making the two one step of undo."""

import json
import os
from collections.abc import Callable
from typing import Any, cast

import bpy
from bpy.app.handlers import persistent

from ...state.settings import CuspidPhoto, Scene, corrected
from ...ui.jobs import Job

PAUSE_SECONDS = 0.3
"""A value that is dragged changes many times, so work starts once it has rested this long."""

_timers: set[Callable[[], None]] = set()
_fitted: set[str] = set()
"""The corrections that a fit has followed. Undo skips the step between such a correction and its fit."""
_skipping: list[bool] = []


def after_pause(work: Callable[[], None]) -> None:
    """Do this work once nothing has asked for it for a moment. Without a window, no timer would run."""
    if bpy.app.timers.is_registered(work):
        bpy.app.timers.unregister(work)
    if not bpy.app.background:
        bpy.app.timers.register(work, first_interval=PAUSE_SECONDS)
        _timers.add(work)


@corrected.connect
def note_correction(scene: Scene) -> None:
    """Note that the fit is out of date, and start another soon."""
    scene.cuspid.unfitted = True
    _restart(scene)


def note_pinned_frame(scene: Scene, frame: int) -> None:
    """Note that the track is out of date around this frame of the scene, and track there again soon."""
    footage = scene.cuspid.footage
    first, last = footage.untracked if footage.has_untracked else (frame, frame)
    footage.untracked = min(first, frame), max(last, frame)
    footage.has_untracked = True
    _restart(scene)


def note_fitted(scene: Scene, correction: str) -> None:
    _fitted.add(correction)
    if scene.cuspid.correction == correction:
        scene.cuspid.correction = ""


def is_due(scene: Scene) -> bool:
    """Return whether a fit should start. A scanned or restored mouth is fitted only when the artist asks."""
    settings, mouth = scene.cuspid, scene.cuspid.mouth
    if settings.footage.has_untracked and mouth and settings.footage.clip:
        return True
    is_used = any(photo.status in ("FITTED", "PLACING") for photo in settings.photos)
    is_outdated = settings.unfitted and mouth and mouth.cuspid.is_fit
    return bool(is_outdated and is_used and not _awaits_pins(settings.chosen_photo))


def resume() -> None:
    """Start a fit soon, if one is due."""
    after_pause(_start)


def stop() -> None:
    Job.interrupt()
    for work in filter(bpy.app.timers.is_registered, _timers):
        bpy.app.timers.unregister(work)


def _restart(scene: Scene) -> None:
    Job.interrupt()
    scene.cuspid.correction = os.urandom(16).hex()
    resume()


def _awaits_pins(photo: CuspidPhoto) -> bool:
    """Return whether the photo is being placed by hand, and has too few pins for a fit to accept it."""
    if photo.status != "PLACING":
        return False
    from ....core.bridge.scene import ViewHints

    return not ViewHints.from_json(json.loads(photo.marks)).can_place


def _start() -> None:
    window = bpy.context.window_manager.windows[0]
    scene = cast(Scene, window.scene)
    if scene.cuspid.auto_fit and is_due(scene) and not (Job.running or Job.paused):
        with bpy.context.temp_override(window=window):
            bpy.ops.cuspid.refit("INVOKE_DEFAULT")  # type: ignore[attr-defined]


@persistent
def before_history(*_: object) -> None:
    stop()


@persistent
def after_undo(scene: Scene, *_: object) -> None:
    _skip_unfitted(scene, bpy.ops.ed.undo)


@persistent
def after_redo(scene: Scene, *_: object) -> None:
    _skip_unfitted(scene, bpy.ops.ed.redo)


def _skip_unfitted(scene: Scene, step: Any) -> None:
    """Take this step of undo or redo once more, if it has landed between a correction and its fit."""

    def again() -> None:
        _skipping.append(True)
        try:
            with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
                if step.poll():
                    step()
        finally:
            _skipping.clear()

    if scene.cuspid.correction in _fitted - {""} and not (_skipping or bpy.app.background):
        bpy.app.timers.register(again)
