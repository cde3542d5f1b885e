"""Base classes of the panels in the Cuspid tab of the 3D viewport's sidebar, and what they all draw."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar, cast

import blf
from bpy.types import FileHandler, Operator, Panel, PropertyGroup, UILayout

from ..scene import viewport
from ..state.mouth import Collection
from ..state.settings import Context
from .jobs import Job

Op = TypeVar("Op", bound="Operator")
TAB = "Cuspid"
MAIN_UNITS = 6
"""The width of a main button, in heights of one."""
MARGINS_PX = 72
"""The width that the tabs and a box within a panel take from a label, at an interface scale of 1."""


class Main(NamedTuple):
    """A panel's main button: its operator, and a shorter text than that one's own. One that `is_due` is lit."""

    operator: str
    text: str = ""
    is_due: bool = False


class Sidebar(Panel):
    """Its `main` button is in its header, so that it is in view even when the panel is closed or long.

    The panel that `is_first` shows the progress of any job, and the last refusal.
    """

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB
    is_first = False

    def main(self, context: Context) -> Main:
        raise NotImplementedError

    def fill(self, context: Context, layout: UILayout) -> None:
        raise NotImplementedError

    def draw_header_preset(self, context: Context) -> None:
        row, main, job = self.layout.row(align=True), self.main(context), Job.running
        row.emboss, row.ui_units_x = "NORMAL", MAIN_UNITS
        if job and (self.is_first or job.operator == main.operator):
            row.progress(factor=job.fraction, text=job.step, translate=False)
            row.operator("cuspid.cancel", text="", icon="X")
        else:
            row.operator(main.operator, text=main.text or None, depress=main.is_due)
        self.layout.separator(factor=0.5)

    def draw(self, context: Context) -> None:
        if self.is_first and (error := context.scene.cuspid.error):
            notice(context, self.layout, error)
        self.fill(context, self.layout)


class MouthPanel(Sidebar):
    """It needs a mouth, and is greyed out while a job runs."""

    def fill(self, context: Context, layout: UILayout) -> None:
        if mouth := context.scene.cuspid.mouth:
            layout.enabled = not Job.running
            self.fill_for(context, layout, mouth)
        else:
            layout.active = False
            layout.label(text="Fit a mouth first")

    def fill_for(self, context: Context, layout: UILayout, mouth: Collection) -> None:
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


def section(layout: UILayout, title: str) -> UILayout | None:
    """Draw the heading of a part that starts folded, and return its body if it is open."""
    header, body = layout.panel(f"cuspid {title}", default_closed=True)
    header.label(text=title)
    return body


def notice(context: Context, layout: UILayout, text: str) -> UILayout:
    """Draw a warning, and return its box."""
    box = layout.box()
    box.alert = True
    paragraph(context, box, text)
    return box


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
