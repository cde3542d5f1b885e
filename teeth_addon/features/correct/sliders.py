"""What the sliders do. The teeth move at once, and the gums are deformed properly when the drag has rested."""

import bpy
from bpy.app.handlers import persistent

from ....core.bridge import Edits
from ...scene import viewport
from ...state.settings import Scene, current_context, sliders_moved, work_done
from ...ui.jobs import Job
from ...ui.operators import showing_refusal
from . import refit


def set_edits(scene: Scene, edits: Edits) -> None:
    from .actions import settle_gums, slide

    if scene.cuspid.mouth:
        slide(scene, edits)
        viewport.redraw(bpy.context, "WINDOW")
        if bpy.app.background:
            settle_gums(scene)
            work_done(scene)
        refit.after_pause(_settle)


@sliders_moved.connect
def _on_slide(scene: Scene, edits: Edits) -> None:
    with showing_refusal(scene):
        set_edits(scene, edits)


@persistent
def after_history(*_: object) -> None:
    """An undo or a redo may land in the middle of a drag, where the gums are rough."""
    refit.after_pause(_settle)


def _settle() -> None:
    scene = current_context().scene
    mouth = scene.cuspid.mouth
    if mouth and mouth.cuspid.rough_gums and bpy.context.mode in ("OBJECT", "POSE") and not Job.paused:
        from .actions import prepare_sliders, settle_gums

        with showing_refusal(scene):
            settle_gums(scene)
            prepare_sliders(mouth)
            work_done(scene)
