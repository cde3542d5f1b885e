"""What the Footage panel draws of the clip, its track and its lips, and their operators."""

from bpy.types import UILayout

from ...blender import props
from ...state import parts
from ...state.mouth import Collection
from ...state.paths import on_disk
from ...state.settings import Context
from ...ui.jobs import Job, Steps
from ...ui.operators import A_CLIP, FileOperator, JobOperator, MouthOperator, SceneOperator
from ...ui.panels import notice, paragraph

SAME_FPS = 0.005
"""Rates this close are one, rounded in two ways. 23.976 and 24 are not."""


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


class CUSPID_OT_use_clip_rate(SceneOperator):
    """Give the scene the clip's frame rate. Keys stay on their frames"""

    bl_idname = "cuspid.use_clip_rate"
    bl_label = "Use the Clip's Rate"
    needs = A_CLIP

    def work(self, context: Context) -> None:
        from ...scene.plates import set_rate

        if (clip := context.scene.cuspid.footage.clip).source == "MOVIE":
            set_rate(context.scene, clip.fps)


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


def draw_clip(context: Context, layout: UILayout) -> None:
    settings, mouth = context.scene.cuspid.footage, context.scene.cuspid.mouth
    if not context.blend_data.movieclips:
        paragraph(context, layout, "Track the teeth through a clip, and put a design into it.")
        return
    row = layout.row(align=True)
    row.enabled = not Job.running
    row.prop(settings, "clip", text="")
    row.operator("cuspid.add_footage", text="", icon="FILE_FOLDER")
    if mouth and parts.is_tracked(mouth):
        confidence = parts.find(mouth, parts.RIG)[parts.CONFIDENCE]
        layout.progress(factor=confidence, text=f"Confidence {confidence:.2f}")


def draw_rate(context: Context, layout: UILayout) -> None:
    """Point out a movie whose rate is not the scene's. A sequence has none of its own."""
    clip, render = context.scene.cuspid.footage.clip, context.scene.render
    if clip and clip.source == "MOVIE" and abs(clip.fps - (fps := render.fps / render.fps_base)) > SAME_FPS:
        speed = "fast" if fps > clip.fps else "slow"
        text = f"The clip has {clip.fps:.5g} frames a second and the scene {fps:.5g}, so it plays too {speed}."
        notice(context, layout, text).operator("cuspid.use_clip_rate")


def draw_tracking(context: Context, layout: UILayout) -> None:
    settings, mouth = context.scene.cuspid.footage, context.scene.cuspid.mouth
    layout.enabled = not Job.running
    own = settings.clip.colorspace_settings.name
    layout.prop(settings, "colour_space", text="", icon="COLOR", placeholder=own, translate=False)
    layout.row().prop(settings, "camera", expand=True)
    if settings.camera == "SCENE":
        layout.prop(settings, "head")
    layout.prop_search(settings, "person", settings.clip.tracking, "tracks", icon="TRACKER")
    layout.prop(settings, "output", text="", placeholder="Folder for the review movie")
    if mouth:
        layout.prop(settings, "use_mouth")
    layout.prop(settings, "set_scene")
    layout.prop(settings, "use_range")
    if settings.use_range:
        row = layout.row(align=True)
        row.prop(settings, "start")
        row.prop(settings, "end")
    if mouth and parts.is_tracked(mouth):
        column = layout.column(align=True)
        column.operator("cuspid.track", text="Track Again")
        column.operator("cuspid.part_rows")


def draw_lips(context: Context, layout: UILayout) -> None:
    mouth = context.scene.cuspid.mouth
    layout.enabled = not Job.running
    paragraph(context, layout, "A holdout that hides and shades the teeth. The folder under Tracking gets its mattes.")
    layout.operator("cuspid.lips", icon="MOD_MASK")
    if mouth and (lips := parts.find(mouth, parts.LIPS)):
        if lips.get(parts.HELD, 0) > 0.5:
            layout.label(text="Relief held: the face is still", icon="FREEZE")
        else:
            layout.label(text="Relief estimated", icon="CHECKMARK")
        layout.operator("cuspid.refit_lips")
