"""The Cuspid tab of the 3D viewport's sidebar: its photos, its mouth and its options."""

from typing import ClassVar

import bpy
import blf
from bpy.types import Context, Panel, UILayout, UIList

from .photos import TAB
from .properties import CuspidPhoto, CuspidSettings
from .worker import Job

STATUS_ICONS = {"NEW": "IMAGE_DATA", "FITTED": "CHECKMARK", "REJECTED": "ERROR", "PLACING": "PINNED"}
OPTIONS = {
    "missing": "e.g. 12, 22",
    "measure": "e.g. 11=8.6, a tooth's width in mm",
    "texture_size": "",
    "labels": "A folder of your own mattes",
    "cameras": "A COLMAP folder",
    "prior": "Cuspid's own",
    "output": "Only in the .blend",
}
"""Each with what its empty field shows."""
START = "Add or drop photos of a wide smile, from the front and from each side. Or start from footage or a scan."
MARGINS_PX = 72
"""At an interface scale of 1: the tabs, and a box within a panel. Labels do not wrap themselves."""


class CUSPID_UL_photos(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: object,
        photo: CuspidPhoto,
        icon: int,
        active_data: object,
        active_property: str,
    ) -> None:
        row = layout.row(align=True)
        row.alert = photo.status == "REJECTED"
        row.label(text=photo.name, icon=STATUS_ICONS[photo.status], translate=False)
        if photo.status == "FITTED":
            row.prop(photo, "bake", text="", icon="CHECKBOX_HLT" if photo.bake else "CHECKBOX_DEHLT", emboss=False)
            row.operator("cuspid.look_through", text="", icon="VIEW_CAMERA", emboss=False).view = photo.view


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB


class MouthPanel(Sidebar):
    """Shown once there is a mouth. By default it draws what `fill` gives, greyed out while a job runs."""

    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.scene.cuspid.mouth)

    def draw(self, context: Context) -> None:
        self.layout.enabled = not Job.running
        self.fill(context, self.layout, context.scene.cuspid.mouth)


class CUSPID_PT_photos(Sidebar):
    bl_label = "Photos"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.cuspid
        if settings.photos:
            _draw_photos(context, layout, settings)
        else:
            paragraph(context, layout, START)
            layout.operator("cuspid.add_photos", icon="ADD")
            layout.operator("cuspid.add_sample")
        if settings.footage.clip and not settings.photos:
            layout.label(text=settings.footage.clip.name, icon="FILE_MOVIE", translate=False)
            draw_job(context, layout, "cuspid.track")
        else:
            draw_job(context, layout, "cuspid.reconstruct")


class CUSPID_PT_mouth(Sidebar):
    bl_label = "Mouth"
    bl_order = 40

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.cuspid
        layout.enabled = not Job.running
        row, has_any = layout.row(align=True), any(each.cuspid.parts for each in bpy.data.collections)
        if has_any:
            row.prop(settings, "mouth", text="", placeholder="A new mouth")
        row.operator("cuspid.open_result", text="" if has_any else "Open a Result Folder", icon="FILE_FOLDER")
        for remark in settings.mouth.cuspid.remarks.splitlines() if settings.mouth else ():
            paragraph(context, layout, remark)


class CUSPID_PT_options(Sidebar):
    bl_label = "Options"
    bl_order = 38
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.cuspid
        layout.enabled = not Job.running
        for name, placeholder in OPTIONS.items():
            column = layout.column(align=True)
            column.label(text=settings.bl_rna.properties[name].name)
            column.prop(settings, name, text="", placeholder=placeholder)
        layout.prop(settings, "auto_fit")
        row = layout.row(align=True)
        row.operator("cuspid.load_hints")
        row.operator("cuspid.save_hints")


class CUSPID_PT_steps(Sidebar):
    bl_label = "Steps"
    bl_order = 110
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        paragraph(context, self.layout, "Reconstruct, one step at a time:")
        column = self.layout.column(align=True)
        column.operator("cuspid.fit", icon="CAMERA_DATA")
        column.operator("cuspid.deform_gums", icon="MOD_MESHDEFORM")
        column.operator("cuspid.bake_textures", icon="TEXTURE")
        column.operator("cuspid.build_rig", icon="ARMATURE_DATA")


def draw_job(context: Context, layout: UILayout, operator: str) -> None:
    """A panel's main button, or else the progress of what is running; and the last refusal."""
    row = layout.row(align=True)
    row.scale_y = 1.6
    if Job.running:
        row.progress(factor=Job.running.fraction, text=Job.running.step, translate=False)
        row.operator("cuspid.cancel", text="", icon="X")
    else:
        row.operator(operator, icon="PLAY")
    if error := context.scene.cuspid.error:
        box = layout.box()
        box.alert = True
        paragraph(context, box, error)


def paragraph(context: Context, layout: UILayout, text: str) -> None:
    """Wrapped to the sidebar's width. A word that is longer than a line, such as a path, is cut."""
    scale = context.preferences.system.ui_scale
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    room, lines = context.region.width - MARGINS_PX * scale, [""]
    for word in text.split():
        if lines[-1] and blf.dimensions(0, f"{lines[-1]} {word}")[0] > room:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
        while len(lines[-1]) > 1 and (width := blf.dimensions(0, lines[-1])[0]) > room:
            cut = max(int(0.9 * len(lines[-1]) * room / width), 1)
            lines[-1:] = lines[-1][:cut], lines[-1][cut:]
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in lines:
        column.label(text=line, translate=False)


def _draw_photos(context: Context, layout: UILayout, settings: CuspidSettings) -> None:
    row = layout.row()
    row.template_list("CUSPID_UL_photos", "", settings, "photos", settings, "active_photo", rows=3)
    buttons = row.column(align=True)
    buttons.operator("cuspid.add_photos", text="", icon="ADD")
    buttons.operator("cuspid.remove_photo", text="", icon="REMOVE")
    layout.prop(settings, "colour_space", text="", icon="COLOR", placeholder="Colour space: as each file says")
    if rejected := [photo for photo in (settings.chosen_photo, *settings.photos) if photo and photo.reason]:
        paragraph(context, layout.box(), f"{rejected[0].name}: {rejected[0].reason}")


CLASSES = (CUSPID_UL_photos, CUSPID_PT_photos, CUSPID_PT_mouth, CUSPID_PT_options, CUSPID_PT_steps)
