"""The operators of the Correct panel, and of the sliders."""

from pathlib import Path
from typing import Self

from bpy.types import Operator

from ....core.bridge import ALL_TEETH, TEETH, Edits
from ...blender import props
from ...blender.props import ONCE
from ...scene import viewport
from ...state import parts
from ...state.mouth import edits_of
from ...state.paths import on_disk
from ...state.settings import Context, Scene, photo_chosen, work_done
from ...ui.chart import title_of
from ...ui.jobs import Job, Steps
from ...ui.operators import PHOTOS, FileOperator, JobOperator, NamedFileSaver, SceneOperator, showing_refusal
from .sliders import set_edits


class Correction(SceneOperator):
    interrupts = True


class Viewing(SceneOperator):
    """It changes only what is shown, so it need not wait for a job."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return True


@photo_chosen.connect
def _show_chosen_photo(scene: Scene, context: Context) -> None:
    if scene.cuspid.photos and (scene.cuspid.showing == "PHOTO" or (context.area and context.area.type == "VIEW_3D")):
        from ...scene.viewer import show_photo

        with showing_refusal(scene):
            show_photo(scene, context.area, scene.cuspid.previewed and scene.cuspid.chosen_photo.view)
            work_done(scene)


class CUSPID_OT_show_photo(Viewing):
    """Look through the chosen photo's camera, with the outlines drawn over it, to correct the fit"""

    bl_idname = "cuspid.show_photo"
    bl_label = "Correct in Photo"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set(PHOTOS.message)
        return bool(context.scene.cuspid.photos)

    def work(self, context: Context) -> None:
        from ...scene.viewer import show_photo

        show_photo(context.scene, context.area)


class CUSPID_OT_show_footage(SceneOperator):
    """Look through the footage's camera, with the teeth's outlines drawn over it, to pin them on any frame"""

    bl_idname = "cuspid.show_footage"
    bl_label = "Correct in Footage"

    def work(self, context: Context) -> None:
        from ...scene.viewer import show_footage

        show_footage(context.scene, context.area)


class CUSPID_OT_leave(Viewing):
    """Stop correcting, and give the viewport back"""

    bl_idname = "cuspid.leave"
    bl_label = "Done"

    def work(self, context: Context) -> None:
        from ...scene.viewer import leave

        leave(context.scene)


class CUSPID_OT_refit(JobOperator):
    """Fit again with your corrections. The textures stay as they are"""

    bl_idname = "cuspid.refit"
    bl_label = "Apply Corrections"
    is_interruptible = True

    def steps(self, job: Job) -> Steps:
        from .actions import apply_corrections

        return apply_corrections(job)


class CUSPID_OT_place_by_hand(Correction):
    """Lay teeth over this photo, to drag into place with four pins or more"""

    bl_idname = "cuspid.place_by_hand"
    bl_label = "Place by Hand"
    needs = PHOTOS

    view = props.string(name="View", description="A photo's stem. Default: the chosen photo", options=ONCE)

    def work(self, context: Context) -> None:
        from .actions import place_by_hand

        place_by_hand(context.scene, self.view, context.area)


class CUSPID_OT_take_cameras(Correction):
    """Give each photo the scene's camera that has it as its background, or is named after it"""

    bl_idname = "cuspid.take_cameras"
    bl_label = "Take Scene Cameras"
    needs = PHOTOS

    def work(self, context: Context) -> None:
        from .actions import take_cameras

        count = take_cameras(context.scene)
        self.report({"INFO"}, f"Took cameras for {count} of {len(context.scene.cuspid.photos)} photos")


class CUSPID_OT_choose_tooth(Operator):
    bl_idname = "cuspid.choose_tooth"
    bl_label = "Choose Tooth"
    bl_options = {"INTERNAL"}

    tooth = props.integer()

    @classmethod
    def description(cls, context: Context, properties: Self) -> str:
        return title_of(properties.tooth) if properties.tooth in ALL_TEETH else ""

    def execute(self, context: Context) -> set[str]:
        settings = context.scene.cuspid
        settings.tooth = self.tooth
        if settings.mouth and context.mode == "OBJECT":
            for fdi, tooth in parts.find_all(settings.mouth, parts.TOOTH).items():
                if tooth.name in context.view_layer.objects:
                    tooth.select_set(int(fdi) == self.tooth)
        return {"FINISHED"}


class CUSPID_OT_set_missing(Correction):
    """Say whether the person has this tooth. The gum closes over a missing one"""

    bl_idname = "cuspid.set_missing"
    bl_label = "Missing"
    needs = None

    tooth = props.integer(name="Tooth", description="Its FDI number")
    missing = props.boolean(name="Missing", default=True, options=ONCE)

    def work(self, context: Context) -> None:
        from .actions import set_missing

        set_missing(context.scene, self.tooth, self.missing)


class CUSPID_OT_lock_tooth(Correction):
    """A locked tooth stays as it is now, whatever pins and photos are added. Its sliders still work"""

    bl_idname = "cuspid.lock_tooth"
    bl_label = "Lock"

    tooth = props.integer(name="Tooth", description="Its FDI number")
    locked = props.boolean(name="Locked", default=True, options=ONCE)

    def work(self, context: Context) -> None:
        from .actions import set_locked

        set_locked(context.scene, self.tooth, self.locked)


class CUSPID_OT_reset_sliders(SceneOperator):
    """Set these sliders back to 0"""

    bl_idname = "cuspid.reset_sliders"
    bl_label = "Reset"

    tooth = props.integer(name="Tooth", description="Its FDI number, or 0 for the whole mouth's", options=ONCE)

    def work(self, context: Context) -> None:
        edits = edits_of(context.scene.cuspid.mouth)
        rest = Edits(edits.mouth, {**edits.teeth, self.tooth: {}}) if self.tooth in TEETH else Edits({}, edits.teeth)
        set_edits(context.scene, rest)


class CUSPID_OT_save_hints(NamedFileSaver):
    """Save all your corrections as a file, with which the cuspid command gives the same result"""

    bl_idname = "cuspid.save_hints"
    bl_label = "Save Hints"
    needs = None
    file_name = "hints.json"

    def save(self, scene: Scene, path: Path) -> None:
        from .actions import save_hints

        save_hints(scene, path, self.may_overwrite)


class CUSPID_OT_load_hints(FileOperator, Correction):
    """Take the corrections in a hints file, in place of those in the sidebar"""

    bl_idname = "cuspid.load_hints"
    bl_label = "Load Hints"
    needs = None

    filepath = props.file(default="hints.json")
    filter_glob = props.string(default="*.json", options={"HIDDEN"})

    def work(self, context: Context) -> None:
        from .actions import load_hints

        viewport.redraw(context, "WINDOW")
        load_hints(context.scene, on_disk(self.filepath))
