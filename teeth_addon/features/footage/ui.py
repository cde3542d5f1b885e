"""The Footage and Lips panels, and their operators."""

from ...blender import props
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.settings import Context
from ...ui.jobs import Job, Steps
from ...ui.operators import A_CLIP, FileOperator, JobOperator, MouthOperator
from ...ui.panels import ClosedPanel, draw_job, paragraph


class CUSPID_OT_add_footage(FileOperator):
    """Open a movie, or any file of an image sequence"""

    bl_idname = "cuspid.add_footage"
    bl_label = "Open Footage"
    needs = None

    filepath = props.file()

    def work(self, context: Context) -> None:
        from ...scene.plates import open_clip

        open_clip(context.scene, on_disk(self.filepath))


class CUSPID_OT_track(JobOperator):
    """Follow the head and the jaw through the clip and key them onto the rig. A cancelled track goes on from there"""

    bl_idname = "cuspid.track"
    bl_label = "Track"
    needs = A_CLIP

    def steps(self, job: Job) -> Steps:
        from .actions import track

        return track(job)


class CUSPID_OT_part_rows(MouthOperator):
    """After sculpting or swapping the teeth, open the jaw's keys just enough to keep the rows out of each other"""

    bl_idname = "cuspid.part_rows"
    bl_label = "Part the Rows"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene.keys import part_rows

        self.report({"INFO"}, f"Opened the jaw on {part_rows(mouth)} frames")
        context.scene.frame_set(context.scene.frame_current)


class CUSPID_OT_lips(JobOperator):
    """Find the lips in the clip, and build a holdout that hides and shades the teeth. Tracks first if need be"""

    bl_idname = "cuspid.lips"
    bl_label = "Find Lips"
    needs = A_CLIP

    def steps(self, job: Job) -> Steps:
        from .actions import lips

        return lips(job)


class CUSPID_OT_refit_lips(MouthOperator):
    """After sculpting or swapping the teeth, move the lips wherever the teeth would come through them"""

    bl_idname = "cuspid.refit_lips"
    bl_label = "Fit Lips to Teeth"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene.lips import refit_lips
        from ...scene.results import read

        if track := read(mouth).track:
            refit_lips(mouth, track)


class CUSPID_PT_footage(ClosedPanel):
    bl_label = "Footage"
    bl_order = 30

    def draw(self, context: Context) -> None:
        settings, mouth = context.scene.cuspid.footage, context.scene.cuspid.mouth
        column = self.layout.column()
        column.enabled = not Job.running
        row = column.row(align=True)
        if has_any := bool(context.blend_data.movieclips):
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
        if mouth and parts.is_tracked(mouth):
            confidence = parts.find(mouth, parts.RIG)[parts.CONFIDENCE]
            self.layout.progress(factor=confidence, text=f"Confidence {confidence:.2f}")
            self.layout.operator("cuspid.part_rows")


class CUSPID_PT_lips(ClosedPanel):
    bl_label = "Lips"
    bl_parent_id = "CUSPID_PT_footage"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.scene.cuspid.footage.clip)

    def draw(self, context: Context) -> None:
        layout, mouth = self.layout, context.scene.cuspid.mouth
        layout.enabled = not Job.running
        paragraph(context, layout, "A holdout that hides and shades the teeth. The folder above gets its mattes.")
        layout.operator("cuspid.lips", icon="MOD_MASK")
        if mouth and (lips := parts.find(mouth, parts.LIPS)):
            if lips.get(parts.HELD, 0) > 0.5:
                layout.label(text="Relief held: the face is still", icon="FREEZE")
            else:
                layout.label(text="Relief estimated", icon="CHECKMARK")
            layout.operator("cuspid.refit_lips")
