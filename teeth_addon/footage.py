"""The sidebar's Footage panel and its buttons."""

from typing import ClassVar

from bpy.props import StringProperty
from bpy.types import Context, Event

from . import parts
from .operators import JobOperator, SceneOperator
from .panels import Sidebar, draw_job
from .paths import on_disk
from .photos import open_clip
from .properties import RELATIVE
from .worker import Job


class CUSPID_OT_add_footage(SceneOperator):
    """Open a movie, or any file of an image sequence"""

    bl_idname = "cuspid.add_footage"
    bl_label = "Open Footage"
    needs = None

    filepath: StringProperty(subtype="FILE_PATH", options=RELATIVE)

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        return self.attempt(context, lambda: open_clip(context.scene, on_disk(self.filepath)))


class CUSPID_OT_track(JobOperator):
    """Follow the head and the jaw through the clip and key them onto the rig. A cancelled track goes on from there"""

    bl_idname = "cuspid.track"
    bl_label = "Track"
    module = "tracking"
    needs = "footage.clip", "Open footage first"


class CUSPID_OT_part_rows(SceneOperator):
    """After sculpting or swapping the teeth, open the jaw's keys just enough to keep the rows out of each other"""

    bl_idname = "cuspid.part_rows"
    bl_label = "Part the Rows"

    def execute(self, context: Context) -> set[str]:
        from .keys import part_rows

        def part() -> None:
            self.report({"INFO"}, f"Opened the jaw on {part_rows(context.scene.cuspid.mouth)} frames")
            context.scene.frame_set(context.scene.frame_current)

        return self.attempt(context, part)


class CUSPID_PT_footage(Sidebar):
    bl_label = "Footage"
    bl_order = 30
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        settings, mouth = context.scene.cuspid.footage, context.scene.cuspid.mouth
        column = self.layout.column()
        column.enabled = not Job.running
        row, has_any = column.row(align=True), bool(context.blend_data.movieclips)
        if has_any:
            row.prop(settings, "clip", text="")
        row.operator("cuspid.add_footage", text="" if has_any else "Open Footage", icon="FILE_FOLDER")
        if settings.clip:
            own = settings.clip.colorspace_settings.name
            column.prop(settings, "colour_space", text="", icon="COLOR", placeholder=own, translate=False)
            column.row().prop(settings, "camera", expand=True)
            if settings.camera == "SCENE":
                column.prop(settings, "head")
            column.prop_search(settings, "person", settings.clip.tracking, "tracks", icon="TRACKER")
            column.prop(settings, "output", text="", placeholder="Folder for the review movie")
            if mouth:
                column.prop(settings, "use_mouth")
            column.prop(settings, "set_scene")
            column.prop(settings, "use_range")
            if settings.use_range:
                row = column.row(align=True)
                row.prop(settings, "start")
                row.prop(settings, "end")
        draw_job(context, self.layout, "cuspid.track")
        if mouth and (rig := parts.find(mouth, parts.RIG)) and parts.CONFIDENCE in rig:
            self.layout.progress(factor=rig[parts.CONFIDENCE], text=f"Confidence {rig[parts.CONFIDENCE]:.2f}")
            self.layout.operator("cuspid.part_rows")


CLASSES = (CUSPID_OT_add_footage, CUSPID_OT_track, CUSPID_OT_part_rows, CUSPID_PT_footage)
