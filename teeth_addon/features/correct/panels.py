"""What the Correct panel draws, and the sliders."""

import json
from contextlib import suppress

from bpy.types import UILayout

from ....core.bridge import ALL_TEETH, MOUTH_SLIDERS, SHAPES, TEETH, WISDOM_TEETH
from ....core.errors import InputError
from ...scene import viewport
from ...state import parts
from ...state.mouth import Collection
from ...state.settings import Context, CuspidPhoto, CuspidSettings
from ...ui.chart import draw_chart, label_of, title_of, typed_teeth
from ...ui.jobs import Job
from ...ui.panels import Main, button, draw_sliders, paragraph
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
TOOTH_GROUPS = (("size", "gum_line"), ("outward", "mesial", "biting"), ("lean", "tip", "twist"))


def main_button(context: Context) -> Main:
    settings = context.scene.cuspid
    if _is_looking(context):
        return Main("cuspid.leave")
    if _has_track(settings) and not settings.photos:
        return Main("cuspid.show_footage", "In Footage")
    return Main("cuspid.show_photo", "In Photo")


def draw_tools(context: Context, layout: UILayout) -> None:
    settings, looking = context.scene.cuspid, _is_looking(context)
    if looking and settings.showing == "PHOTO" and (photo := settings.chosen_photo):
        _draw_photo_tools(context, layout, settings, photo)
    elif looking:
        paragraph(context, layout, f"{HELP['PIN']} This works on any frame.")
        button(layout, CUSPID_OT_unmark, text="Remove This Frame's Pins", icon="TRASH").kind = "PINS"
    elif settings.showing != "NONE" and not viewport.is_correcting(context.scene, context.space_data):
        layout.operator("cuspid.leave", icon="CHECKMARK")
    if _has_track(settings) and settings.photos and not (looking and settings.showing == "FOOTAGE"):
        layout.operator("cuspid.show_footage", icon="FILE_MOVIE")
    if refit.is_due(context.scene) and not Job.running:
        layout.operator("cuspid.refit", icon="FILE_REFRESH")


def draw_camera(context: Context, layout: UILayout) -> None:
    photo = context.scene.cuspid.chosen_photo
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


def draw_teeth(context: Context, layout: UILayout) -> None:
    settings = context.scene.cuspid
    if (fdi := _draw_chart(context, layout, wisdom=True)) is None:
        return
    is_absent, row = fdi in _absent(settings), layout.row(align=True)
    toggle = button(row, CUSPID_OT_set_missing, icon="X", depress=is_absent)
    toggle.tooth, toggle.missing = fdi, not is_absent
    if settings.mouth and fdi in TEETH and not is_absent:
        is_locked = str(fdi) in settings.mouth.cuspid.locks
        lock = button(row, CUSPID_OT_lock_tooth, icon="LOCKED", depress=is_locked)
        lock.tooth, lock.locked = fdi, not is_locked


def draw_all_sliders(context: Context, layout: UILayout, mouth: Collection) -> None:
    settings, heading = context.scene.cuspid, layout.row()
    heading.label(text="Whole Mouth")
    button(heading, CUSPID_OT_reset_sliders, text="", icon="LOOP_BACK", emboss=False).tooth = 0
    draw_sliders(layout, settings.sliders, MOUTH_SLIDERS)
    fdi = _draw_chart(context, layout, wisdom=False)
    if fdi is None or fdi in _absent(settings):
        return
    for names in TOOTH_GROUPS:
        draw_sliders(layout, settings.tooth_sliders, names)
    column = layout.column(align=True)
    for name, text in zip(SHAPES, _shape_names(mouth, fdi), strict=False):
        column.prop(settings.tooth_sliders, name, text=text, slider=True)
    row = layout.row()
    row.prop(settings, "symmetric")
    button(row, CUSPID_OT_reset_sliders).tooth = fdi


def _shape_names(mouth: Collection, fdi: int) -> list[str]:
    from ....core.bridge.correction import mode_names
    from ...scene.results import read

    with suppress(InputError):
        return mode_names(read(mouth).statistics, fdi, len(SHAPES))
    return []


def _draw_chart(context: Context, layout: UILayout, wisdom: bool) -> int | None:
    """Draw a chart on which one tooth is chosen, and return that one if it is on it."""
    settings = context.scene.cuspid
    layout.enabled, absent = context.mode in ("OBJECT", "POSE"), _absent(settings)
    locked = {int(lock.name) for lock in settings.mouth.cuspid.locks} if settings.mouth else set()

    def draw_tooth(cell: UILayout, fdi: int) -> None:
        cell.alert, cell.active = fdi in absent - WISDOM_TEETH, fdi not in absent & WISDOM_TEETH
        text, icon = ("", "LOCKED") if fdi in locked - absent else (label_of(fdi), "NONE")
        button(cell, CUSPID_OT_choose_tooth, text=text, icon=icon, depress=fdi == settings.tooth).tooth = fdi

    draw_chart(layout, draw_tooth, wisdom=wisdom)
    if settings.tooth not in (ALL_TEETH if wisdom else TEETH):
        return None
    layout.label(text=title_of(settings.tooth))
    return settings.tooth


def _is_looking(context: Context) -> bool:
    return viewport.is_correcting(context.scene, context.space_data) and not context.scene.cuspid.previewed


def _draw_photo_tools(context: Context, layout: UILayout, settings: CuspidSettings, photo: CuspidPhoto) -> None:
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


def _absent(settings: CuspidSettings) -> set[int]:
    there = parts.find_all(settings.mouth, parts.TOOTH) if settings.mouth else [*TEETH, *json.loads(settings.present)]
    return set(ALL_TEETH) - set(map(int, there)) | typed_teeth(settings.missing)


def _has_track(settings: CuspidSettings) -> bool:
    return bool(settings.mouth and settings.footage.clip and parts.is_tracked(settings.mouth))
