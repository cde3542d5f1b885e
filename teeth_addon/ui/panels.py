"""Base classes of the panels in the Cuspid tab of the 3D viewport's sidebar, and what they all draw."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

import blf
from bpy.types import FileHandler, Operator, Panel, PropertyGroup, UILayout

from ..scene import viewport
from ..state.mouth import Collection
from ..state.settings import Context
from .jobs import Job

Op = TypeVar("Op", bound="Operator")
TAB = "Cuspid"
MARGINS_PX = 72
"""The width that the tabs and a box within a panel take from a label, at an interface scale of 1."""


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB


class ClosedPanel(Sidebar):
    bl_options = {"DEFAULT_CLOSED"}


class MouthPanel(ClosedPanel):
    """It shows once there is a mouth. By default it draws what `fill` gives, greyed out while a job runs."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.scene.cuspid.mouth)

    def draw(self, context: Context) -> None:
        self.layout.enabled = not Job.running
        self.fill(context, self.layout, context.scene.cuspid.mouth)

    def fill(self, context: Context, layout: UILayout, mouth: Collection) -> None:
        raise NotImplementedError


class DropHandler(FileHandler):
    """It takes files only while the Cuspid tab is open, so that they otherwise drop as they always do."""

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        area = context.area
        in_viewport = bool(area) and area.type == "VIEW_3D" and viewport.space_of(area).show_region_ui
        return in_viewport and any(r.type == "UI" and r.active_panel_category == TAB for r in area.regions)


def button(layout: UILayout, operator: type[Op], **options: Any) -> Op:
    """Draw an operator's button, and return its properties with their types."""
    return cast(Op, layout.operator(operator.bl_idname, **options))


def draw_job(context: Context, layout: UILayout, operator: str, icon: Any = "PLAY") -> None:
    """Draw a panel's main button, or else the progress of the running job; and then the last refusal."""
    row = layout.row(align=True)
    row.scale_y = 1.6
    if Job.running:
        row.progress(factor=Job.running.fraction, text=Job.running.step, translate=False)
        row.operator("cuspid.cancel", text="", icon="X")
    else:
        row.operator(operator, icon=icon)
    if error := context.scene.cuspid.error:
        box = layout.box()
        box.alert = True
        paragraph(context, box, error)


def draw_sliders(layout: UILayout, group: PropertyGroup, names: Iterable[str]) -> UILayout:
    column = layout.column(align=True)
    for name in names:
        column.prop(group, name, slider=True)
    return column


def paragraph(context: Context, layout: UILayout, text: str) -> None:
    """Draw text wrapped to the sidebar's width, which labels do not do. A word longer than a line is cut."""
    scale = context.preferences.system.ui_scale
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    room = context.region.width - MARGINS_PX * scale
    lines = [""]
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
