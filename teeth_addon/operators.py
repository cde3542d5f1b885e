"""The buttons. From the sidebar a job runs beside the window; from a script it returns when it is done."""

from collections.abc import Callable
from importlib import import_module
from operator import attrgetter
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Collection, Context, Event, Operator

from ..core.cli import explained
from ..core.errors import InputError
from . import viewport
from .paths import on_disk
from .properties import RELATIVE
from .worker import Job, Steps

POLL_SECONDS = 0.1


class SceneOperator(Operator):
    """Changes the scene, and reports a refusal in the words that the command would use."""

    bl_options: ClassVar = {"UNDO"}
    needs: ClassVar[tuple[str, str] | None] = "mouth", "Fit a mouth first"
    """A setting that must be filled in, and what to say until it is."""
    interrupts: ClassVar = False
    """It may end a fit that started by itself."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        if Job.running and not (cls.interrupts and Job.running.gives_way):
            cls.poll_message_set("Cuspid is still working")
            return False
        if cls.needs and not attrgetter(cls.needs[0])(context.scene.cuspid):
            cls.poll_message_set(cls.needs[1])
            return False
        return True

    def attempt(self, context: Context, work: Callable[[], object]) -> set[str]:
        context.scene.cuspid.error = ""
        if self.interrupts:
            Job.interrupt()
        try:
            work()
        except (InputError, OSError) as error:
            context.scene.cuspid.error = explained(error)
            self.report({"ERROR"}, explained(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class MouthOperator(SceneOperator):
    """Does its `work` on the scene's mouth, with any edit in progress written to its meshes."""

    def execute(self, context: Context) -> set[str]:
        from .stored import active

        return self.attempt(context, lambda: self.work(context, active(context.scene)))


class FileSaver:
    """For an operator that saves a file."""

    filepath: StringProperty(subtype="FILE_PATH", options=RELATIVE)
    check_existing: BoolProperty(
        description="Refuse a file that Cuspid did not write",
        default=True,
        options={"HIDDEN", "SKIP_SAVE"},
    )
    is_browsing = False

    def browse(self, context: Context) -> set[str]:
        self.is_browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    @property
    def may_overwrite(self) -> bool:
        """The file browser has asked the artist, or a script has said so."""
        return self.is_browsing or not self.check_existing


class JobOperator(SceneOperator):
    """Runs the function that its bl_idname names, from a `module` of the add-on that loads only then."""

    module: ClassVar = "steps"

    def start(self, context: Context) -> Job:
        module = import_module(f".{self.module}", __package__)
        work: Callable[[Job], Steps] = getattr(module, type(self).bl_idname.partition(".")[2])
        return Job(context.scene, work)

    def execute(self, context: Context) -> set[str]:
        return self.attempt(context, lambda: self.start(context).advance(wait=True))

    def invoke(self, context: Context, event: Event) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        self.had_mouth = bool(context.scene.cuspid.mouth)
        self.job = self.start(context)
        self.timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        viewport.redraw(context)
        outcome = {"CANCELLED"}
        try:
            if Job.running is self.job:
                outcome = self.attempt(context, lambda: self.job.advance(wait=False))
        finally:
            if Job.running is not self.job:
                self.cancel(context)
        if Job.running is self.job:
            return {"PASS_THROUGH"}
        if not self.had_mouth and context.scene.cuspid.mouth:
            viewport.frame(context.screen, context.scene.cuspid.mouth)
        return outcome

    def cancel(self, context: Context) -> None:
        """Blender also calls this before it opens another file or quits."""
        context.window_manager.event_timer_remove(self.timer)
        self.job.close()


class CUSPID_OT_reconstruct(JobOperator):
    """Fit teeth to the photos, then deform the gums, bake textures and build the rig"""

    bl_idname = "cuspid.reconstruct"
    bl_label = "Reconstruct"
    needs = "photos", "Add photos first"


class CUSPID_OT_fit(JobOperator):
    """Fit teeth and cameras to the photos. Your edits to the teeth carry over"""

    bl_idname = "cuspid.fit"
    bl_label = "Fit"
    needs = CUSPID_OT_reconstruct.needs


class CUSPID_OT_refit(JobOperator):
    """Fit again with your corrections. The textures stay as they are"""

    bl_idname = "cuspid.refit"
    bl_label = "Apply Corrections"

    def start(self, context: Context) -> Job:
        job = super().start(context)
        job.gives_way = True
        return job


class CUSPID_OT_bake_textures(JobOperator):
    """Bake textures from the ticked photos onto the teeth and gums as they are now"""

    bl_idname = "cuspid.bake_textures"
    bl_label = "Bake Textures"


class CUSPID_OT_deform_gums(SceneOperator):
    """Make the gums follow the teeth as they are now"""

    bl_idname = "cuspid.deform_gums"
    bl_label = "Deform Gums"

    def execute(self, context: Context) -> set[str]:
        from .steps import deform_gums

        return self.attempt(context, lambda: deform_gums(context.scene))


class CUSPID_OT_build_rig(MouthOperator):
    """Bind the teeth and gums to an armature with a hinged jaw"""

    bl_idname = "cuspid.build_rig"
    bl_label = "Build Rig"

    def work(self, context: Context, mouth: Collection) -> None:
        from .rig import build_rig

        build_rig(mouth)


class CUSPID_OT_open_result(SceneOperator):
    """Build the mouth from a result folder that the cuspid command wrote"""

    bl_idname = "cuspid.open_result"
    bl_label = "Open Result"
    needs = None

    directory: StringProperty(subtype="DIR_PATH", options=RELATIVE)

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        from .opening import open_result

        return self.attempt(context, lambda: open_result(context.scene, on_disk(self.directory)))


class CUSPID_OT_look_through(SceneOperator):
    """Make this photo's camera the scene's, with the render's size and the jaw set as in the photo"""

    bl_idname = "cuspid.look_through"
    bl_label = "Render as in Photo"

    view: StringProperty(name="View", description="The photo's name in the fit")

    def execute(self, context: Context) -> set[str]:
        from .cameras import look_through

        if context.scene.cuspid.showing != "NONE":
            bpy.ops.cuspid.leave()
        outcome = self.attempt(context, lambda: look_through(context.scene, context.scene.cuspid.mouth, self.view))
        if "FINISHED" in outcome and context.area and context.area.type == "VIEW_3D":
            viewport.show_camera(context.area, context.scene, context.scene.cuspid.mouth)
        return outcome


class CUSPID_OT_cancel(Operator):
    """Stop working. Steps that have finished stay in the scene"""

    bl_idname = "cuspid.cancel"
    bl_label = "Cancel"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return Job.running is not None

    def execute(self, context: Context) -> set[str]:
        Job.cancel_running()
        return {"FINISHED"}


CLASSES = (
    CUSPID_OT_reconstruct,
    CUSPID_OT_fit,
    CUSPID_OT_refit,
    CUSPID_OT_deform_gums,
    CUSPID_OT_bake_textures,
    CUSPID_OT_build_rig,
    CUSPID_OT_open_result,
    CUSPID_OT_look_through,
    CUSPID_OT_cancel,
)
