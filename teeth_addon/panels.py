"""The Cuspid tab of the 3D viewport's sidebar."""

import textwrap
from typing import ClassVar

from bpy.types import Context, Panel, UILayout, UIList

from . import parts
from .photos import TAB
from .properties import CuspidPhoto, CuspidSettings
from .worker import Job

STATUS_ICONS = {"NEW": "IMAGE_DATA", "FITTED": "CHECKMARK", "REJECTED": "ERROR"}
OPTIONS = {"missing": "12, 22", "measure": "11=8.6", "texture_size": "", "labels": "", "cameras": "", "output": ""}
"""Each with the example that its empty field shows."""
LETTER_PX, MARGINS_PX = 6.3, 70
"""At an interface scale of 1. Labels do not wrap themselves."""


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


class CUSPID_PT_photos(Sidebar):
    bl_label = "Teeth from Photos"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.cuspid
        if settings.photos:
            _draw_photos(context, layout, settings)
        else:
            _paragraph(context, layout, "Add or drop photos of a wide smile: from the front and from each side.")
            layout.operator("cuspid.add_photos", icon="ADD")
            layout.operator("cuspid.add_sample")
        draw_job(context, layout, "cuspid.reconstruct")


class CUSPID_PT_mouth(Sidebar):
    bl_label = "Mouth"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.cuspid
        layout.enabled = not Job.running
        row = layout.row(align=True)
        row.prop(settings, "mouth", text="")
        row.operator("cuspid.open_result", text="", icon="FILE_FOLDER")
        if not settings.mouth:
            return
        rig = parts.find(settings.mouth, parts.RIG)
        if rig and rig.pose and (jaw := rig.pose.bones.get(parts.JAW_BONE)):
            layout.prop(jaw, "rotation_euler", index=0, text="Open Jaw")
        for remark in settings.mouth.cuspid.remarks.splitlines():
            _paragraph(context, layout, remark)


class CUSPID_PT_steps(Sidebar):
    bl_label = "Steps"

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        column.operator("cuspid.fit", icon="CAMERA_DATA")
        column.operator("cuspid.deform_gums", icon="MOD_MESHDEFORM")
        column.operator("cuspid.bake_textures", icon="TEXTURE")
        column.operator("cuspid.build_rig", icon="ARMATURE_DATA")


class CUSPID_PT_options(Sidebar):
    bl_label = "Options"
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.cuspid
        layout.enabled = not Job.running
        for name, placeholder in OPTIONS.items():
            column = layout.column(align=True)
            column.label(text=settings.bl_rna.properties[name].name)
            column.prop(settings, name, text="", placeholder=placeholder)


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
        _paragraph(context, box, error)


def _draw_photos(context: Context, layout: UILayout, settings: CuspidSettings) -> None:
    row = layout.row()
    row.template_list("CUSPID_UL_photos", "", settings, "photos", settings, "active_photo", rows=4)
    buttons = row.column(align=True)
    buttons.operator("cuspid.add_photos", text="", icon="ADD")
    buttons.operator("cuspid.remove_photo", text="", icon="REMOVE")
    chosen = settings.photos[min(settings.active_photo, len(settings.photos) - 1)]
    mirror = layout.split(factor=0.35)
    mirror.label(text="Mirrored")
    mirror.row().prop(chosen, "mirror", expand=True)
    if rejected := [photo for photo in settings.photos if photo.reason]:
        shown = chosen if chosen.reason else rejected[0]
        _paragraph(context, layout.box(), f"{shown.name}: {shown.reason}")


def _paragraph(context: Context, layout: UILayout, text: str) -> None:
    letters = (context.region.width / context.preferences.system.ui_scale - MARGINS_PX) / LETTER_PX
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(int(letters), 10)):
        column.label(text=line, translate=False)


CLASSES = (CUSPID_UL_photos, CUSPID_PT_photos, CUSPID_PT_mouth, CUSPID_PT_steps, CUSPID_PT_options)
