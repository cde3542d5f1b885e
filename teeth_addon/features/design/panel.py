"""What the Design panel draws. All that it knows of the treatments comes from core's KINDS."""

from bpy.types import Menu, UILayout, UIList

from ....core.bridge import ESTIMATE, GREY_CARD, KEYABLE, KINDS, NO_REFERENCE, OF_PRESENT, WHOLE_ARCH, Row, described
from ....core.errors import InputError
from ...scene import viewport
from ...state import parts
from ...state.design import CuspidDesign, CuspidTreatment, field_name
from ...state.mouth import Collection
from ...state.preferences import notation
from ...state.settings import Context
from ...ui.chart import draw_chart, label_of
from ...ui.panels import Main, button, notice, paragraph, section
from ..restore.ui import draw_restoration
from .tools import PLACE, takes_place
from .ui import (
    CUSPID_OT_add_treatment,
    CUSPID_OT_choose_to_treat,
    CUSPID_OT_preview_design,
    CUSPID_OT_show_design,
    teeth_of,
)


class CUSPID_MT_treatments(Menu):
    """Add a treatment to the design"""

    bl_label = "Add Treatment"

    def draw(self, context: Context) -> None:
        columns = self.layout.row()
        for title, is_effect in (("Dentistry", False), ("Effects", True)):
            column = columns.column()
            column.label(text=title)
            column.separator()
            for name, kind in KINDS.items():
                if kind.is_effect == is_effect:
                    button(column, CUSPID_OT_add_treatment, text=kind.label).kind = name


class CUSPID_MT_previews(Menu):
    """Choose the photo in which the design is shown"""

    bl_label = "Preview in Photo"

    def draw(self, context: Context) -> None:
        for name in parts.find_all(context.scene.cuspid.mouth, parts.BACKGROUND):
            button(self.layout, CUSPID_OT_preview_design, text=name, translate=False).view = name


class CUSPID_UL_treatments(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: object,
        row: CuspidTreatment,
        icon: int,
        owner: object,
        name: str,
    ) -> None:
        teeth, line = teeth_of(row), layout.split(factor=0.38)
        line.alert = not teeth
        line.label(text=KINDS[row.kind].label if row.kind in KINDS else row.kind)
        line.label(text=described(teeth, notation()).removeprefix("the ") or "no teeth", translate=False)


def main_button(context: Context) -> Main:
    """The button itself says that the list has changed, as a line that came and went would move the fields."""
    state = mouth.cuspid_design if (mouth := context.scene.cuspid.mouth) else None
    is_due = bool(state and state.treatments and not _is_applied(state))
    return Main("cuspid.apply_design", "Apply Changes" if is_due and state and state.applied else "Apply", is_due)


def draw_design(context: Context, layout: UILayout, mouth: Collection) -> None:
    state = mouth.cuspid_design
    draw_restoration(context, layout, mouth)
    _draw_outcome(context, layout, mouth)
    if not (chosen := state.chosen):
        layout.menu("CUSPID_MT_treatments", icon="ADD")
        return
    row = layout.row()
    row.template_list("CUSPID_UL_treatments", "", state, "treatments", state, "active", rows=2)
    buttons = row.column(align=True)
    buttons.menu("CUSPID_MT_treatments", text="", icon="ADD")
    buttons.operator("cuspid.remove_treatment", text="", icon="REMOVE")
    if chosen.kind in KINDS:
        _draw_treatment(layout, mouth, chosen)
    if state.remarks and (body := section(layout, "Remarks")):
        for remark in state.remarks.splitlines():
            paragraph(context, body, remark)


def draw_files(layout: UILayout, mouth: Collection) -> None:
    layout.operator("cuspid.save_handout", icon="FILE_TEXT")
    row = layout.row(align=True)
    row.operator("cuspid.load_design")
    row.operator("cuspid.save_design")
    column = layout.column(align=True)
    column.prop(mouth.cuspid_design, "output", text="", placeholder="Folder for the result")
    column.operator("cuspid.write_design", icon="FILE_FOLDER")


def _draw_outcome(context: Context, layout: UILayout, mouth: Collection) -> None:
    """Draw what there is to look at, or why it is out of date."""
    state, settings = mouth.cuspid_design, context.scene.cuspid
    if state.fault:
        notice(context, layout, f"The design could not be applied again. {state.fault}")
    column = layout.column(align=True)
    if state.applied:
        row, is_shown = column.row(align=True), mouth.cuspid_restore.shown == parts.DESIGNED
        for text, shown in (("Before", False), ("After", True)):
            button(row, CUSPID_OT_show_design, text=text, depress=shown == is_shown).shown = shown
    if settings.previewed and viewport.is_correcting(context.scene, context.space_data):
        row = column.row(align=True)
        row.menu("CUSPID_MT_previews", text=settings.previewed, icon="IMAGE_DATA", translate=False)
        row.prop(settings, "show_handles", toggle=True)
        row.operator("cuspid.leave", text="In 3D")
    elif parts.find_all(mouth, parts.BACKGROUND):
        column.operator("cuspid.preview_design", icon="IMAGE_DATA")


def _is_applied(state: CuspidDesign) -> bool:
    try:
        return state.listed_design() == state.applied_design()
    except InputError:
        return False


def _draw_treatment(layout: UILayout, mouth: Collection, row: CuspidTreatment) -> None:
    kind, column = KINDS[row.kind], layout.column(align=True)
    for name in kind.settings:
        if name not in OF_PRESENT:
            _draw_field(column, row, name)
    if takes_place(row.kind) and (body := section(layout, "Present Shade")):
        _draw_present(body, row)
    if row.kind in KEYABLE and (rig := parts.find(mouth, parts.RIG)):
        for name in (name for name in rig.keys() if name.startswith(kind.label)):  # noqa: SIM118
            path = f'["{name}"]'
            layout.prop(rig, path, text=f"Key {name}", slider=True)
    if body := section(layout, "Teeth to Treat"):
        _draw_teeth(body, mouth, row)


def _draw_field(layout: UILayout, row: CuspidTreatment, name: str, is_used: bool = True) -> None:
    setting = KINDS[row.kind].settings[name]
    is_text = isinstance(setting.default, str)
    line = layout.split(factor=0.35, align=True) if is_text else layout.row(align=True)
    line.active = is_used
    if is_text:
        line.label(text=setting.label)
    line.prop(row, field_name(row.kind, name), text="" if is_text else None, slider=isinstance(setting.default, float))


def _draw_present(layout: UILayout, row: CuspidTreatment) -> None:
    """What plays no part is greyed out: a shade that is known needs no reference."""
    present, reference = (getattr(row, field_name(row.kind, name)) for name in ("present", "reference"))
    is_measured = present == ESTIMATE and reference != NO_REFERENCE
    column = layout.column(align=True)
    _draw_field(column, row, "present")
    _draw_field(column, row, "reference", present == ESTIMATE)
    _draw_field(column, row, "card", is_measured and reference == GREY_CARD)
    column = layout.column(align=True)
    column.enabled = is_measured
    column.operator("cuspid.point_at_reference", icon="EYEDROPPER")
    for name in PLACE:
        _draw_field(column, row, name)


def _draw_teeth(layout: UILayout, mouth: Collection, row: CuspidTreatment) -> None:
    chosen, present = teeth_of(row), parts.find_all(mouth, parts.TOOTH)

    def draw_tooth(cell: UILayout, fdi: int) -> None:
        cell.alert = str(fdi) not in present and fdi not in chosen
        button(cell, CUSPID_OT_choose_to_treat, text=label_of(fdi), depress=fdi in chosen).teeth = str(fdi)

    def draw_row(cell: UILayout, name: Row) -> None:
        button(cell, CUSPID_OT_choose_to_treat, text=name.title(), depress=chosen >= {*WHOLE_ARCH[name]}).teeth = name

    draw_chart(layout, draw_tooth, draw_row)
    layout.prop(row, "teeth", text="", placeholder="As 13-23 or upper")
