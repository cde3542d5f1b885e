"""What the Mouth panel draws of the photos, the fit and its options, and their operators."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from bpy.types import Event, Operator, OperatorFileListElement, UILayout, UIList

from ....core.bridge import PHOTO_SUFFIXES, PLATE_SUFFIXES, RAW_SUFFIXES, SAMPLE, described, find_photos, find_sequence
from ....core.errors import DOUBTFUL, InputError
from ...blender import props
from ...blender.props import ONCE
from ...scene import viewport
from ...state.mouth import Collection
from ...state.paths import on_disk, row_of_file
from ...state.preferences import notation, preferences
from ...state.settings import Context, CuspidPhoto, CuspidSettings, Scene
from ...ui.jobs import Job, Steps
from ...ui.operators import PHOTOS, FileOperator, JobOperator, MouthOperator, SceneOperator
from ...ui.panels import DropHandler, button, notice, paragraph

CLIP_SUFFIXES = (".mov", ".mp4", ".m4v", ".mkv", ".avi", ".mxf", ".webm", ".mts")
SHORTEST_PLATE = 16
"""EXR or DPX files are footage if they belong to a sequence of this many frames, and otherwise photos."""
STATUS_ICONS = {"NEW": "IMAGE_DATA", "FITTED": "CHECKMARK", "REJECTED": "ERROR", "PLACING": "PINNED"}
OPTIONS = {
    "mouth": "A new mouth",
    "missing": "e.g. 12, 22",
    "measure": "e.g. 11=8.6, a tooth's width in mm",
    "texture_size": "",
    "colour_space": "As each file says",
    "labels": "A folder of your own mattes",
    "cameras": "A COLMAP folder",
    "prior": "Cuspid's own",
    "output": "Only in the .blend",
}
"""The fields under Options, and what each shows while it is empty."""
START = "Add or drop photos of a wide smile, from the front and from each side. Or start from:"
LIST_OF_TEETH = re.compile(r"^(Missing|Inferred, [^:]*): ([1-4][1-8](?:, [1-4][1-8])*)$")


def _add_photos(settings: CuspidSettings, paths: Iterable[Path]) -> None:
    for path in find_photos(paths).values():
        row_of_file(settings, path)


def _clips_among(paths: list[Path]) -> list[Path]:
    """Return the files that are footage. A few files that were picked out of a sequence count as photos."""
    frames: set[Path] = set()
    if plates := [path for path in paths if path.suffix.lower() in PLATE_SUFFIXES]:
        with suppress(InputError):
            frames = set(find_sequence(plates[0]).values())
    is_plate = len(frames) >= SHORTEST_PLATE and (len(plates) == 1 or frames <= set(plates))
    return [path for path in paths if path.suffix.lower() in CLIP_SUFFIXES or (is_plate and path in frames)]


class CUSPID_OT_add_photos(FileOperator):
    """Add photos of one person's teeth, or a clip. With no file chosen, add the whole folder"""

    bl_idname = "cuspid.add_photos"
    bl_label = "Add Photos"
    needs = None

    directory = props.folder(options={"HIDDEN", *ONCE})
    files = props.collection(OperatorFileListElement, options={"HIDDEN", *ONCE})
    filter_glob = props.string(default=";".join(f"*{s}" for s in PHOTO_SUFFIXES + CLIP_SUFFIXES), options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        return self.execute(context) if self.directory else super().invoke(context, event)

    def work(self, context: Context) -> None:
        viewport.redraw(context)
        folder = on_disk(self.directory)
        paths = [folder / file.name for file in self.files] or [folder]
        if clips := _clips_among(paths):
            from ...scene.plates import open_clip

            open_clip(context.scene, clips[0])
        _add_photos(context.scene.cuspid, [path for path in paths if path not in clips])


class CUSPID_FH_photos(DropHandler):
    bl_label = "Add to Cuspid"
    bl_import_operator = CUSPID_OT_add_photos.bl_idname
    bl_file_extensions = ";".join(PHOTO_SUFFIXES + RAW_SUFFIXES + CLIP_SUFFIXES)


class CUSPID_OT_add_sample(SceneOperator):
    """Add the sample photos that come with Cuspid"""

    bl_idname = "cuspid.add_sample"
    bl_label = "Try the Sample"
    needs = None

    def work(self, context: Context) -> None:
        _add_photos(context.scene.cuspid, [SAMPLE])


def _stop_correcting(scene: Scene) -> None:
    if scene.cuspid.showing != "NONE":
        from ...scene.viewer import leave

        leave(scene)


class CUSPID_OT_remove_photo(SceneOperator):
    """Take the chosen photo off the list. Its file stays"""

    bl_idname = "cuspid.remove_photo"
    bl_label = "Remove Photo"
    needs = PHOTOS

    def work(self, context: Context) -> None:
        settings = context.scene.cuspid
        if settings.showing == "PHOTO":
            _stop_correcting(context.scene)
        settings.photos.remove(min(settings.active_photo, len(settings.photos) - 1))
        if settings.active_photo >= len(settings.photos):
            with context.temp_override(area=None):
                settings.active_photo = len(settings.photos) - 1


class CUSPID_OT_forget_photos(SceneOperator):
    """Take all photos and footage out of this .blend, with their names and paths, so that it can be passed on. \
The teeth, textures and keys stay, but cannot be fitted or baked again. No file on disk is changed"""

    bl_idname = "cuspid.forget_photos"
    bl_label = "Remove All Trace of Photos"
    needs = None

    def invoke(self, context: Context, event: Event) -> set[str]:
        return cast(set[str], context.window_manager.invoke_confirm(self, event))

    def work(self, context: Context) -> None:
        from .forgetting import forget_photos

        forget_photos()
        self.report({"INFO"}, "Save under a new name: earlier saves and .blend1 backups still hold the photos")


class CUSPID_OT_reconstruct(JobOperator):
    """Fit teeth to the photos, then deform the gums, bake textures and build the rig"""

    bl_idname = "cuspid.reconstruct"
    bl_label = "Reconstruct"
    needs = PHOTOS

    def steps(self, job: Job) -> Steps:
        from .actions import reconstruct

        return reconstruct(job)


class CUSPID_OT_fit(JobOperator):
    """Fit teeth and cameras to the photos. Your edits to the teeth carry over"""

    bl_idname = "cuspid.fit"
    bl_label = "Fit"
    needs = PHOTOS

    def steps(self, job: Job) -> Steps:
        from .actions import fit

        return fit(job)


class CUSPID_OT_deform_gums(MouthOperator):
    """Make the gums follow the teeth as they are now"""

    bl_idname = "cuspid.deform_gums"
    bl_label = "Deform Gums"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene.results import fit_gums

        fit_gums(mouth)


class CUSPID_OT_bake_textures(JobOperator):
    """Bake textures from the ticked photos onto the teeth and gums as they are now"""

    bl_idname = "cuspid.bake_textures"
    bl_label = "Bake Textures"

    def steps(self, job: Job) -> Steps:
        from .actions import bake_textures

        return bake_textures(job)


class CUSPID_OT_build_rig(MouthOperator):
    """Bind the teeth and gums to an armature with a hinged jaw"""

    bl_idname = "cuspid.build_rig"
    bl_label = "Build Rig"

    def work_on(self, context: Context, mouth: Collection) -> None:
        from ...scene.rig import build_rig

        build_rig(mouth)


class CUSPID_OT_open_result(FileOperator):
    """Build the mouth from a result folder that the cuspid command wrote"""

    bl_idname = "cuspid.open_result"
    bl_label = "Open Result"
    needs = None

    directory = props.folder()

    def work(self, context: Context) -> None:
        from ...scene.opening import open_result

        open_result(context.scene, on_disk(self.directory))


class CUSPID_OT_look_through(SceneOperator):
    """Make this photo's camera the scene's, with the render's size and the jaw set as in the photo"""

    bl_idname = "cuspid.look_through"
    bl_label = "Render as in Photo"

    view = props.string(name="View", description="The photo's name in the fit")

    def work(self, context: Context) -> None:
        from ...scene.cameras import look_through

        _stop_correcting(context.scene)
        look_through(context.scene, context.scene.cuspid.mouth, self.view)
        if context.area and context.area.type == "VIEW_3D":
            viewport.show_camera(context.area, context.scene, context.scene.cuspid.mouth)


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


class CUSPID_UL_photos(UIList):
    def draw_item(
        self, context: Context, layout: UILayout, data: object, photo: CuspidPhoto, icon: int, owner: object, name: str
    ) -> None:
        row = layout.row(align=True)
        row.alert = photo.status == "REJECTED"
        row.label(text=photo.name, icon=cast(Any, STATUS_ICONS[photo.status]), translate=False)
        if photo.status == "FITTED":
            row.prop(photo, "bake", text="", icon="CHECKBOX_HLT" if photo.bake else "CHECKBOX_DEHLT", emboss=False)
            button(row, CUSPID_OT_look_through, text="", icon="VIEW_CAMERA", emboss=False).view = photo.view


def _remarks(context: Context, doubtful: bool) -> list[str]:
    lines = mouth.cuspid.remarks.splitlines() if (mouth := context.scene.cuspid.mouth) else []
    return [line for line in lines if line.startswith(DOUBTFUL) == doubtful]


def draw_photos(context: Context, layout: UILayout) -> None:
    settings = context.scene.cuspid
    for doubt in _remarks(context, doubtful=True):
        notice(context, layout, doubt)
    if settings.photos:
        row = layout.row()
        row.template_list("CUSPID_UL_photos", "", settings, "photos", settings, "active_photo", rows=3)
        buttons = row.column(align=True)
        buttons.operator("cuspid.add_photos", text="", icon="ADD")
        buttons.operator("cuspid.remove_photo", text="", icon="REMOVE")
        if rejected := [photo for photo in (settings.chosen_photo, *settings.photos) if photo.reason]:
            paragraph(context, layout.box(), f"{rejected[0].name}: {rejected[0].reason}")
    elif settings.footage.clip:
        row = layout.row()
        row.label(text=settings.footage.clip.name, icon="FILE_MOVIE", translate=False)
        row.operator("cuspid.add_photos", text="", icon="ADD")
    elif not settings.mouth:
        paragraph(context, layout, START)
    column = layout.column(align=True)
    row = column.row(align=True)
    for operator, text in (("add_footage", "Footage"), ("import_scan", "Scan"), ("open_result", "Result")):
        row.operator(f"cuspid.{operator}", text=text)
    if not (settings.photos or settings.mouth or settings.footage.clip):
        column.operator("cuspid.add_sample")


def draw_remarks(context: Context, layout: UILayout) -> None:
    def in_words(found: re.Match[str]) -> str:
        return f"{found[1]}: {described(list(map(int, found[2].split(','))), notation())}"

    for remark in _remarks(context, doubtful=False):
        paragraph(context, layout, LIST_OF_TEETH.sub(in_words, remark))


def draw_options(context: Context, layout: UILayout) -> None:
    settings, layout.enabled = context.scene.cuspid, not Job.running
    for name, placeholder in OPTIONS.items():
        column = layout.column(align=True)
        column.label(text=settings.bl_rna.properties[name].name)
        column.prop(settings, name, text="", placeholder=placeholder)
    if own := preferences():
        column = layout.column(align=True)
        column.label(text="Tooth Numbers")
        column.row(align=True).prop(own, "notation", expand=True)
    layout.prop(settings, "auto_fit")
    row = layout.row(align=True)
    row.operator("cuspid.load_hints")
    row.operator("cuspid.save_hints")
    layout.label(text="One step at a time:")
    column = layout.column(align=True)
    column.operator("cuspid.fit", icon="CAMERA_DATA")
    column.operator("cuspid.deform_gums", icon="MOD_MESHDEFORM")
    column.operator("cuspid.bake_textures", icon="TEXTURE")
    column.operator("cuspid.build_rig", icon="ARMATURE_DATA")
