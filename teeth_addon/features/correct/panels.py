"""The Correct and Teeth panels."""

import json

from bpy.types import UILayout

from ....core.bridge import MOUTH_SLIDERS, SHAPES, TEETH, WISDOM_TEETH, name_of
from ...scene import viewport
from ...state import parts
from ...state.settings import Context, CuspidPhoto, CuspidSettings
from ...ui.chart import draw_chart, typed_teeth
from ...ui.jobs import Job
from ...ui.panels import ClosedPanel, Sidebar, button, draw_sliders, paragraph
from . import refit
from .tools import CUSPID_OT_unmark
from .ui import CUSPID_OT_choose_tooth, CUSPID_OT_lock_tooth, CUSPID_OT_reset_sliders, CUSPID_OT_set_missing

HELP = {
    "PIN": "Drag a tooth to where it belongs. Right-click removes a pin.",
    "BOX": "Drag a box round the teeth.",
    "NUMBER": "Click a tooth to give it its number.",
    "MASK": "Draw round what the fit should not use.",
}
MARKS = {"PIN": "pins", "BOX": "box", "NUMBER": "numbers", "MASK": "masks"}
TOOTH_GROUPS = (("size", "gum_line"), ("outward", "mesial", "biting"), ("lean", "tip", "twist"), SHAPES)


class CUSPID_PT_correct(Sidebar):
    bl_label = "Correct"
    bl_order = 42

    @classmethod
    def poll(cls, context: Context) -> bool:
        settings = context.scene.cuspid
        return bool(settings.photos or settings.showing != "NONE" or _has_track(settings))

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.cuspid
        looking = viewport.is_correcting(context.scene, context.space_data)
        if settings.photos and not (looking and settings.showing == "PHOTO"):
            layout.operator("cuspid.show_photo", icon="IMAGE_DATA")
        if _has_track(settings) and not (looking and settings.showing == "FOOTAGE"):
            layout.operator("cuspid.show_footage", icon="FILE_MOVIE")
        if looking and settings.showing == "PHOTO" and (photo := settings.chosen_photo):
            _draw_tools(context, layout, settings, photo)
        elif looking:
            paragraph(context, layout, f"{HELP['PIN']} This works on any frame.")
            button(layout, CUSPID_OT_unmark, text="Remove This Frame's Pins", icon="TRASH").kind = "PINS"
        if refit.is_due(context.scene) and not Job.running:
            layout.operator("cuspid.refit", icon="FILE_REFRESH")
        if settings.showing != "NONE":
            layout.operator("cuspid.leave", icon="CHECKMARK")


class CUSPID_PT_camera(ClosedPanel):
    bl_label = "This Photo's Camera"
    bl_parent_id = CUSPID_PT_correct.__name__

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.scene.cuspid.photos)

    def draw(self, context: Context) -> None:
        layout, photo = self.layout, context.scene.cuspid.chosen_photo
        split = layout.split(factor=0.35)
        split.label(text="Mirrored")
        split.row().prop(photo, "mirror", expand=True)
        row = layout.row(align=True)
        row.active = not photo.camera
        row.prop(photo, "use_focal", text="")
        field = row.row()
        field.enabled = photo.use_focal
        field.prop(photo, "focal_mm")
        layout.prop(photo, "colour_space", text="", icon="COLOR", placeholder="Its own colour space")
        column = layout.column(align=True)
        column.prop(photo, "camera", text="", icon="CAMERA_DATA", placeholder="Scene camera")
        column.operator("cuspid.take_cameras")
        if photo.status == "FITTED" and not photo.pins_only:
            layout.operator("cuspid.place_by_hand", icon="PINNED")
        else:
            layout.prop(photo, "pins_only")


class CUSPID_PT_teeth(ClosedPanel):
    bl_label = "Teeth"
    bl_order = 44

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.cuspid
        mouth, absent = settings.mouth, _absent(settings)
        layout.enabled = context.mode in ("OBJECT", "POSE")
        locked = {int(lock.name) for lock in mouth.cuspid.locks} if mouth else set()

        def draw_tooth(cell: UILayout, fdi: int) -> None:
            cell.alert = fdi in absent
            text, icon = ("", "LOCKED") if fdi in locked - absent else (str(fdi), "NONE")
            button(cell, CUSPID_OT_choose_tooth, text=text, icon=icon, depress=fdi == settings.tooth).tooth = fdi

        if mouth:
            heading = layout.row()
            heading.label(text="Whole Mouth")
            button(heading, CUSPID_OT_reset_sliders, text="", icon="LOOP_BACK", emboss=False).tooth = 0
            draw_sliders(layout, settings.sliders, MOUTH_SLIDERS)
            layout.label(text="One Tooth")
        else:
            paragraph(context, layout, "Mark any teeth that the person lacks.")
        draw_chart(context, layout, draw_tooth)
        _draw_wisdom_teeth(layout, settings)
        if (fdi := settings.tooth) not in TEETH:
            return
        layout.label(text=f"{fdi} {name_of(fdi)}")
        row = layout.row(align=True)
        toggle = button(row, CUSPID_OT_set_missing, icon="X", depress=fdi in absent)
        toggle.tooth, toggle.missing = fdi, fdi not in absent
        if mouth and fdi not in absent:
            lock = button(row, CUSPID_OT_lock_tooth, icon="LOCKED", depress=fdi in locked)
            lock.tooth, lock.locked = fdi, fdi not in locked
            for names in TOOTH_GROUPS:
                draw_sliders(layout, settings.tooth_sliders, names)
            row = layout.row()
            row.prop(settings, "symmetric")
            button(row, CUSPID_OT_reset_sliders).tooth = fdi


def _draw_tools(context: Context, layout: UILayout, settings: CuspidSettings, photo: CuspidPhoto) -> None:
    has_camera = photo.status in ("FITTED", "PLACING")
    layout.grid_flow(columns=2, row_major=True, align=True).prop(settings, "tool", expand=True)
    if settings.tool == "PIN" and not has_camera:
        paragraph(context, layout, "This photo is not fitted. Box its mouth and reconstruct, or place it by hand.")
        layout.operator("cuspid.place_by_hand", icon="PINNED")
    elif settings.tool == "PIN" and photo.status == "PLACING":
        paragraph(context, layout, "Drag four points or more, on different teeth, to where they are in the photo.")
    else:
        paragraph(context, layout, HELP[settings.tool])
    if (kind := MARKS[settings.tool]) in json.loads(photo.marks):
        button(layout, CUSPID_OT_unmark, text=f"Remove {kind.title()}", icon="TRASH").kind = kind.upper()
    if has_camera:
        row = layout.row(align=True)
        row.prop(settings, "opacity")
        row.prop(settings, "show_outlines", text="", icon="OVERLAY")


def _draw_wisdom_teeth(layout: UILayout, settings: CuspidSettings) -> None:
    there = parts.find_all(settings.mouth, parts.TOOTH) if settings.mouth else json.loads(settings.present)
    line = layout.split(factor=0.35)
    line.label(text="Wisdom")
    cells = line.row(align=True)
    for fdi in sorted(WISDOM_TEETH):
        is_there = fdi in set(map(int, there)) - typed_teeth(settings.missing)
        toggle = button(cells, CUSPID_OT_set_missing, text=str(fdi), depress=is_there)
        toggle.tooth, toggle.missing = fdi, is_there


def _absent(settings: CuspidSettings) -> set[int]:
    there = parts.find_all(settings.mouth, parts.TOOTH) if settings.mouth else list(map(str, TEETH))
    return {fdi for fdi in TEETH if str(fdi) not in there} | typed_teeth(settings.missing)


def _has_track(settings: CuspidSettings) -> bool:
    return bool(settings.mouth and settings.footage.clip and parts.is_tracked(settings.mouth))
