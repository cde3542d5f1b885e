"""The tools that mark a picture. With the mouse they work on the one that is shown; a script names its `view`."""

from typing import TYPE_CHECKING, Any, ClassVar

import bpy
from bpy.types import Menu

from ....core.bridge import ARCH, ROWS, numbered
from ...blender import props
from ...blender.props import ONCE
from ...scene import viewport
from ...state.preferences import notation
from ...state.settings import Context
from ...ui.panels import button
from .mouse import STROKE_PX, DragTool, StrokeTool, Tool

if TYPE_CHECKING:
    from ....core.bridge.scene import Array, ViewHints


class CUSPID_OT_pin(DragTool):
    """Pin a point of a tooth to where it is in a photo or frame"""

    bl_idname = "cuspid.pin"
    bl_label = "Pin"
    tool = "PIN"

    tooth = props.integer(name="Tooth", description="Its FDI number", options=ONCE)
    point = props.string(name="Point", description="edge, face, gum, or a vertex's index", default="edge", options=ONCE)
    pixel = props.reals(name="Pixel", description="From the picture's top left", size=2, options=ONCE)

    def work(self, context: Context) -> None:
        from ...scene.pictures import picture_of
        from .actions import PinDrag

        point = int(self.point) if self.point.isdecimal() else self.point
        PinDrag(context.scene, picture_of(context.scene, self.view), self.tooth, point).finish(self.pixel[:])

    def press(self, context: Context, pixel: "Array") -> set[str]:
        from .actions import PinDrag

        picture = self.canvas.picture
        old = picture.nearest_pin(pixel, self.reach_px)
        found = (old.tooth, old.point) if old else picture.point_at(pixel, self.reach_px)

        def take_hold() -> None:
            self.drag = PinDrag(context.scene, picture, *found)

        if not found or "FINISHED" not in self.attempt(context, take_hold):
            return {"CANCELLED"}
        self.offset = self.drag.pin.pixel - pixel
        self.drag_to(pixel)
        return self.begin(context)

    def drag_to(self, pixel: "Array") -> None:
        self.drag.move(pixel + self.offset)

    def release(self, context: Context) -> set[str]:
        return self.attempt(context, lambda: self.drag.finish(self.drag.pin.pixel))

    def cancel(self, context: Context) -> None:
        super().cancel(context)
        self.drag.cancel()


class CUSPID_OT_box(StrokeTool):
    """Look for the teeth in this box of a photo"""

    bl_idname = "cuspid.box"
    bl_label = "Box the Mouth"
    tool = "BOX"

    def drag_to(self, pixel: "Array") -> None:
        from ....core.bridge.correction import box_corners

        self.stroke[:] = box_corners([self.stroke[0], pixel])

    def changes(self, marked: "ViewHints") -> dict[str, Any]:
        return {"box": [[end(axis) for axis in zip(*self.polygon(), strict=True)] for end in (min, max)]}


class CUSPID_OT_mask(StrokeTool):
    """Leave this part of a photo out of the fit and the textures"""

    bl_idname = "cuspid.mask"
    bl_label = "Mask Out"
    tool = "MASK"

    def drag_to(self, pixel: "Array") -> None:
        if max(abs(pixel - self.stroke[-1])) * self.canvas.zoom > STROKE_PX:
            self.stroke.append(pixel)

    def changes(self, marked: "ViewHints") -> dict[str, Any]:
        return {"masks": (*marked.masks, self.polygon())}


class CUSPID_OT_renumber(DragTool):
    """Give the tooth at this pixel its number. The rest of its row are counted on from it"""

    bl_idname = "cuspid.renumber"
    bl_label = "Renumber"
    tool = "NUMBER"

    tooth = props.integer(name="Tooth", description="Its FDI number, or 0 for what is no tooth", options=ONCE)
    pixel = props.reals(name="Pixel", description="From the picture's top left", size=2, options=ONCE)

    def press(self, context: Context, pixel: "Array") -> set[str]:
        CUSPID_MT_numbers.clicked = self.view, tuple(pixel), self.canvas.picture.detected_at(pixel)
        return self.begin(context) if self.canvas.picture.can_number(pixel) else {"CANCELLED"}

    def release(self, context: Context) -> set[str]:
        """Open the menu only now, because one that opened at the press would take the release for a choice."""
        bpy.ops.wm.call_menu(name="CUSPID_MT_numbers")
        return {"CANCELLED"}

    def work(self, context: Context) -> None:
        from .actions import renumber

        viewport.redraw(context, "WINDOW")
        renumber(context.scene, self.view, (self.pixel[0], self.pixel[1]), self.tooth)


class CUSPID_MT_numbers(Menu):
    bl_label = "Which Tooth Is This?"
    clicked: ClassVar[tuple[str, tuple[float, ...], int]] = "", (0, 0), 0
    """The view and the pixel that were clicked, and the number that is there now."""

    def draw(self, context: Context) -> None:
        view, pixel, now = self.clicked
        columns = self.layout.row()
        for row in ROWS:
            for side, half in (("right", ARCH[row][6::-1]), ("left", ARCH[row][7:])):
                column = columns.column()
                column.operator_context = "EXEC_DEFAULT"
                column.label(text=f"{row.title()} {side}")
                for fdi in (*half, 0) if half[0] == 11 else half:
                    icon = "RADIOBUT_ON" if fdi == now else "BLANK1"
                    text = numbered(fdi, notation()) if fdi else "Not a Tooth"
                    choice = button(column, CUSPID_OT_renumber, text=text, icon=icon)
                    choice.view, choice.pixel, choice.tooth = view, pixel, fdi


class CUSPID_OT_unmark(Tool):
    """Remove these marks from the picture"""

    bl_idname = "cuspid.unmark"
    bl_label = "Remove Marks"

    kind = props.enum(items=props.plain_items("Pins", "Box", "Numbers", "Masks"), options=ONCE)
    index = props.integer(description="Which one of its kind, or -1 for all", default=-1, options=ONCE)

    def press(self, context: Context, pixel: "Array") -> set[str]:
        if not (found := self.canvas.picture.mark_at(pixel, self.reach_px)):
            return {"CANCELLED"}
        self.kind, self.index = found[0].upper(), found[1]
        return self.execute(context)

    def work(self, context: Context) -> None:
        from ...scene.pictures import shown_picture

        if not self.view and (picture := shown_picture(context.scene)):
            self.view = picture.view.name
        super().work(context)

    def changes(self, marked: "ViewHints") -> dict[str, Any]:
        if (kind := self.kind.lower()) == "box":
            return {"box": None}
        return {kind: [each for i, each in enumerate(getattr(marked, kind)) if self.index not in (i, -1)]}


def draw_overlay(context: Context) -> None:
    if not context.scene.cuspid.previewed:
        from .overlay import draw

        draw(context)


KEYS = {
    "LEFTMOUSE": (CUSPID_OT_pin, CUSPID_OT_box, CUSPID_OT_mask, CUSPID_OT_renumber),
    "RIGHTMOUSE": (CUSPID_OT_unmark,),
}
