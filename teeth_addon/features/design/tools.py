"""The mouse on a design's preview: dragging a handle, and pointing at a shade's reference."""

from typing import TYPE_CHECKING

from bpy.types import Event

from ....core.bridge import KINDS
from ...blender import props
from ...blender.props import ONCE
from ...scene import viewport
from ...state.design import field_name
from ...state.settings import Context
from ...ui.operators import A_MOUTH, Need, SceneOperator
from ..correct.mouse import DragTool

if TYPE_CHECKING:
    from ....core.bridge.scene import Array

PLACE = ("photo", "at")
"""A kind that has these two settings takes a place in a photo."""


def takes_place(kind: str) -> bool:
    return kind in KINDS and KINDS[kind].settings.keys() >= {*PLACE}


class CUSPID_OT_move_handle(DragTool):
    """Set a tooth's width, edge or gum height, or the veneers' midline or smile curve, and apply the design"""

    bl_idname = "cuspid.move_handle"
    bl_label = "Move Handle"
    tool = "HANDLE"
    needs = A_MOUTH

    handle = props.string(name="Handle", description="width, length, gum, midline or curve", options=ONCE)
    tooth = props.integer(name="Tooth", description="Its FDI number, or 0 for the midline and the curve", options=ONCE)
    value = props.real(name="Value", description="In mm", options=ONCE)

    def work(self, context: Context) -> None:
        from .sketching import move_handle

        viewport.redraw(context)
        move_handle(context.scene, self.view, self.handle, self.tooth, self.value)

    def press(self, context: Context, pixel: "Array") -> set[str]:
        from .sketching import shown_drawing

        drawing = shown_drawing(context.scene) if context.scene.cuspid.has_handles else None
        if not (drawing and (held := drawing.nearest(pixel, self.reach_px))):
            return {"CANCELLED"}
        self.drawing, self.start, self.held, self.pressed = drawing, drawing.design, held, pixel
        self.handle, self.tooth, self.value = held.name, held.fdi or 0, held.value
        drawing.held = held.name, held.fdi
        return self.begin(context)

    def drag_to(self, pixel: "Array") -> None:
        from .sketching import drag

        self.value = drag(self.drawing, self.start, self.held, pixel - self.pressed)

    def release(self, context: Context) -> set[str]:
        self.cancel(context)
        if not round(self.value - self.held.value, 2):
            return {"CANCELLED"}
        context.window.cursor_modal_set("WAIT")
        try:
            return self.execute(context)
        finally:
            context.window.cursor_modal_restore()

    def cancel(self, context: Context) -> None:
        super().cancel(context)
        self.drawing.held = None
        self.drawing.show(self.start)


class CUSPID_OT_point_at_reference(SceneOperator):
    """Click the shade tab or the grey card in the photo"""

    bl_idname = "cuspid.point_at_reference"
    bl_label = "Point at the Reference"
    needs = Need(
        lambda each: (
            each.previewed and each.mouth and (row := each.mouth.cuspid_design.chosen) and takes_place(row.kind)
        ),
        "Preview the photo that shows it first",
    )

    pixel = props.reals(name="Pixel", description="From the previewed picture's top left", size=2, options=ONCE)

    def work(self, context: Context) -> None:
        row = context.scene.cuspid.mouth.cuspid_design.chosen
        place = context.scene.cuspid.previewed, f"{self.pixel[0]:.0f},{self.pixel[1]:.0f}"
        for name, value in zip(PLACE, place, strict=True):
            setattr(row, field_name(row.kind, name), value)

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window.cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.value != "PRESS" or event.type not in ("LEFTMOUSE", "RIGHTMOUSE", "ESC"):
            return {"PASS_THROUGH"}
        from ...ui.drawing import shown_canvas

        self.cancel(context)
        with context.temp_override(region=(region := viewport.main_region(context.area))):
            canvas = viewport.is_correcting(context.scene, context.space_data) and shown_canvas(context)
        if event.type != "LEFTMOUSE" or not canvas:
            return {"CANCELLED"}
        self.pixel = canvas.to_picture(event.mouse_x - region.x, event.mouse_y - region.y).tolist()
        viewport.redraw(context)
        return self.execute(context)

    def cancel(self, context: Context) -> None:
        context.window.cursor_modal_restore()


def draw_overlay(context: Context) -> None:
    if context.scene.cuspid.previewed and context.scene.cuspid.mouth:
        from .overlay import draw

        draw(context)


KEYS = {"LEFTMOUSE": (CUSPID_OT_move_handle,)}
