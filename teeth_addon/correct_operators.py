"""The buttons of the Correct and Teeth panels."""

import json
from pathlib import Path
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object, Operator

from ..core.errors import InputError
from ..core.model.edits import Edits
from ..core.model.numbers import TEETH, name_of
from . import parts, sliders, viewport
from .operators import FileSaver, SceneOperator
from .paths import on_disk
from .properties import RELATIVE


class Correction(SceneOperator):
    interrupts = True


class Viewing(SceneOperator):
    """Changes only what is shown, so it need not wait for a job."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return True


class CUSPID_OT_show_photo(Viewing):
    """Look through the chosen photo's camera, with the outlines drawn over it, to correct the fit"""

    bl_idname = "cuspid.show_photo"
    bl_label = "Correct in Photo"

    def execute(self, context: Context) -> set[str]:
        from .viewer import show_photo

        return self.attempt(context, lambda: show_photo(context.scene, context.area))


class CUSPID_OT_show_footage(Correction):
    """Look through the footage's camera, with the teeth's outlines drawn over it, to pin them on any frame"""

    bl_idname = "cuspid.show_footage"
    bl_label = "Correct in Footage"
    interrupts = False

    def execute(self, context: Context) -> set[str]:
        from .viewer import show_footage

        return self.attempt(context, lambda: show_footage(context.scene, context.area))


class CUSPID_OT_leave(Viewing):
    """Stop correcting, and give the viewport back"""

    bl_idname = "cuspid.leave"
    bl_label = "Done"

    def execute(self, context: Context) -> set[str]:
        from .viewer import leave

        leave(context.scene)
        return {"FINISHED"}


class CUSPID_OT_place_by_hand(Correction):
    """Lay teeth over this photo, to drag into place with four pins or more"""

    bl_idname = "cuspid.place_by_hand"
    bl_label = "Place by Hand"
    needs = "photos", "Add photos first"

    view: StringProperty(
        name="View", description="A photo's name less its suffix. Default: the chosen one", options={"SKIP_SAVE"}
    )

    def execute(self, context: Context) -> set[str]:
        from .correcting import place_by_hand
        from .picture import name_of_chosen
        from .viewer import show_photo

        def place() -> None:
            place_by_hand(context.scene, self.view or name_of_chosen(context.scene))
            if context.area and not self.view:
                show_photo(context.scene, context.area)

        return self.attempt(context, place)


class CUSPID_OT_take_cameras(Correction):
    """Give each photo the scene's camera that has it as its background, or is named after it"""

    bl_idname = "cuspid.take_cameras"
    bl_label = "Take Scene Cameras"
    needs = "photos", "Add photos first"

    def execute(self, context: Context) -> set[str]:
        def take() -> None:
            cameras = [each for each in context.scene.objects if each.type == "CAMERA" and "cuspid_size" not in each]
            pairs = [(photo, _camera_of(on_disk(photo.path), cameras)) for photo in context.scene.cuspid.photos]
            if not any(camera for _, camera in pairs):
                raise InputError(
                    "no camera has one of these photos as its background or its name", "choose each photo's"
                )
            for photo, camera in pairs:
                photo.camera = camera or photo.camera
            self.report({"INFO"}, f"Took cameras for {sum(bool(camera) for _, camera in pairs)} of {len(pairs)} photos")

        return self.attempt(context, take)


def _camera_of(photo: Path, cameras: list[Object]) -> Object | None:
    """Importers of photogrammetry name a camera as its photo, with or without the suffix, and may add `_cam`."""
    for camera in cameras:
        if any(shown.image and on_disk(shown.image.filepath) == photo for shown in camera.data.background_images):
            return camera
    names = photo.name.casefold(), photo.stem.casefold()
    return next((camera for camera in cameras if camera.name.casefold().removesuffix("_cam") in names), None)


class CUSPID_OT_choose_tooth(Operator):
    bl_idname = "cuspid.choose_tooth"
    bl_label = "Choose Tooth"
    bl_options: ClassVar = {"INTERNAL"}

    tooth: IntProperty()

    @classmethod
    def description(cls, context: Context, properties: "CUSPID_OT_choose_tooth") -> str:
        return name_of(properties.tooth).capitalize() if properties.tooth in TEETH else ""

    def execute(self, context: Context) -> set[str]:
        settings = context.scene.cuspid
        settings.tooth = self.tooth
        if settings.mouth and context.mode == "OBJECT":
            for fdi, tooth in parts.find_all(settings.mouth, parts.TOOTH).items():
                if tooth.name in context.view_layer.objects:
                    tooth.select_set(int(fdi) == self.tooth)
        return {"FINISHED"}


class CUSPID_OT_set_missing(Correction):
    """Say whether the person lacks this tooth. The gum closes over a missing one"""

    bl_idname = "cuspid.set_missing"
    bl_label = "Missing"
    needs = None

    tooth: IntProperty(name="Tooth", description="Its FDI number")
    missing: BoolProperty(name="Missing", default=True, options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[str]:
        from .correcting import set_missing

        return self.attempt(context, lambda: set_missing(context.scene, self.tooth, self.missing))


class CUSPID_OT_lock_tooth(Correction):
    """A locked tooth stays as it is now, whatever pins and photos are added. Its sliders still work"""

    bl_idname = "cuspid.lock_tooth"
    bl_label = "Lock"

    tooth: IntProperty(name="Tooth", description="Its FDI number")
    locked: BoolProperty(name="Locked", default=True, options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[str]:
        from .correcting import set_locked

        return self.attempt(context, lambda: set_locked(context.scene, [self.tooth], self.locked))


class CUSPID_OT_reset_sliders(Correction):
    """Set these sliders back to 0"""

    bl_idname = "cuspid.reset_sliders"
    bl_label = "Reset"
    interrupts = False

    tooth: IntProperty(name="Tooth", description="Its FDI number, or 0 for the whole mouth's", options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[str]:
        edits = sliders.edits_of(context.scene.cuspid.mouth)
        rest = Edits(edits.mouth, {**edits.teeth, self.tooth: {}}) if self.tooth in TEETH else Edits({}, edits.teeth)
        return self.attempt(context, lambda: sliders.set_edits(context.scene, rest))


class CUSPID_OT_save_hints(FileSaver, SceneOperator):
    """Save all your corrections as a file, with which the cuspid command gives the same result"""

    bl_idname = "cuspid.save_hints"
    bl_label = "Save Hints"
    bl_options: ClassVar = set()
    needs = None

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.filepath = self.filepath or "hints.json"
        return self.browse(context)

    def check(self, context: Context) -> bool:
        before, self.filepath = self.filepath, bpy.path.ensure_ext(self.filepath, ".json")
        return bool(before != self.filepath)

    def execute(self, context: Context) -> set[str]:
        from ..core.storage.saving import saving
        from .marks import gather

        def save() -> None:
            text = json.dumps(gather(context.scene).to_json(), indent=1)
            with saving(on_disk(bpy.path.ensure_ext(self.filepath, ".json")), self.may_overwrite) as draft:
                draft.write_text(text)

        return self.attempt(context, save)


class CUSPID_OT_load_hints(Correction):
    """Take the corrections in a hints file, in place of those in the sidebar"""

    bl_idname = "cuspid.load_hints"
    bl_label = "Load Hints"
    needs = None

    filepath: StringProperty(subtype="FILE_PATH", options=RELATIVE)
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.filepath = self.filepath or "hints.json"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        from ..core.jobs.hints import read_hints
        from .correcting import load_hints

        viewport.redraw(context, "WINDOW")
        return self.attempt(context, lambda: load_hints(context.scene, read_hints(on_disk(self.filepath))))


CLASSES = (
    CUSPID_OT_show_photo,
    CUSPID_OT_show_footage,
    CUSPID_OT_leave,
    CUSPID_OT_place_by_hand,
    CUSPID_OT_take_cameras,
    CUSPID_OT_choose_tooth,
    CUSPID_OT_set_missing,
    CUSPID_OT_lock_tooth,
    CUSPID_OT_reset_sliders,
    CUSPID_OT_save_hints,
    CUSPID_OT_load_hints,
)
