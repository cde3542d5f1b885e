"""The tools that mark a picture. With the mouse they work on the one that is shown; a script names its `view`."""

from typing import TYPE_CHECKING, ClassVar

import bpy
from bpy.props import EnumProperty, FloatVectorProperty, IntProperty, StringProperty
from bpy.types import Context, Menu

from ..core.model.numbers import ARCH, ROWS, TEETH
from . import viewport
from .mouse import FRESH, STROKE_PX, DragTool, StrokeTool, Tool

if TYPE_CHECKING:
    from ..core.geometry.arrays import Array
    from .overlay import Canvas

PLACED = 30
"""Iterations, for a pin that is put in its place at once."""


class CUSPID_OT_pin(DragTool):
    """Pin a point of a tooth to where it is in a photo or frame"""

    bl_idname = "cuspid.pin"
    bl_label = "Pin"
    tool = "PIN"

    tooth: IntProperty(name="Tooth", description="Its FDI number", options=FRESH)
    point: StringProperty(
        name="Point", description="edge, face, gum, or a vertex's index", default="edge", options=FRESH
    )
    pixel: FloatVectorProperty(name="Pixel", description="From the picture's top left", size=2, options=FRESH)

    def execute(self, context: Context) -> set[str]:
        from .correcting import PinDrag
        from .picture import picture_of

        def pin() -> None:
            point = int(self.point) if self.point.isdecimal() else self.point
            drag = PinDrag(context.scene, picture_of(context.scene, self.view), self.tooth, point)
            drag.move(self.pixel[:], PLACED)
            drag.finish()

        return self.attempt(context, pin)

    def press(self, context: Context, canvas: "Canvas", pixel: "Array") -> set[str]:
        from .correcting import PinDrag

        picture = canvas.picture
        old = picture.nearest_pin(pixel, self.reach_px)
        if not (found := (old.tooth, old.point) if old else picture.point_at(pixel, self.reach_px)):
            return {"CANCELLED"}
        if "FINISHED" not in self.attempt(
            context, lambda: setattr(self, "drag", PinDrag(context.scene, picture, *found))
        ):
            return {"CANCELLED"}
        self.offset = self.drag.pin.pixel - pixel
        self.drag_to(pixel)
        return self.begin(context)

    def drag_to(self, pixel: "Array") -> None:
        self.drag.move(pixel + self.offset)

    def release(self, context: Context) -> set[str]:
        self.drag.move(self.drag.pin.pixel, PLACED)
        return self.attempt(context, self.drag.finish)

    def cancel(self, context: Context) -> None:
        super().cancel(context)
        self.drag.cancel()


class CUSPID_OT_box(StrokeTool):
    """Look for the teeth in this box of a photo"""

    bl_idname = "cuspid.box"
    bl_label = "Box the Mouth"
    tool = "BOX"

    def drag_to(self, pixel: "Array") -> None:
        from .picture import box_corners

        self.stroke[:] = box_corners([self.stroke[0], pixel])

    def execute(self, context: Context) -> set[str]:
        def box(_: object) -> dict[str, object]:
            return {"box": [[end(axis) for axis in zip(*self.polygon(), strict=True)] for end in (min, max)]}

        return self.mark(context, box)


class CUSPID_OT_mask(StrokeTool):
    """Leave this part of a photo out of the fit and the textures"""

    bl_idname = "cuspid.mask"
    bl_label = "Mask Out"
    tool = "MASK"

    def drag_to(self, pixel: "Array") -> None:
        if max(abs(pixel - self.stroke[-1])) * self.canvas.zoom > STROKE_PX:
            self.stroke.append(pixel)

    def execute(self, context: Context) -> set[str]:
        return self.mark(context, lambda marked: {"masks": (*marked.masks, self.polygon())})


class CUSPID_OT_renumber(DragTool):
    """Give the tooth at this pixel its number. The rest of its row are counted on from it"""

    bl_idname = "cuspid.renumber"
    bl_label = "Renumber"
    tool = "NUMBER"

    tooth: IntProperty(name="Tooth", description="Its FDI number, or 0 for what is no tooth", options=FRESH)
    pixel: FloatVectorProperty(name="Pixel", description="From the picture's top left", size=2, options=FRESH)

    def press(self, context: Context, canvas: "Canvas", pixel: "Array") -> set[str]:
        from ..core.detect.matte import UNKNOWN

        now = canvas.picture.detected_at(pixel)
        CUSPID_MT_numbers.asked = self.view, tuple(pixel), now
        return self.begin(context) if now >= UNKNOWN or not canvas.picture.matte else {"CANCELLED"}

    def release(self, context: Context) -> set[str]:
        """A menu that opened at the press would take the release for a choice."""
        bpy.ops.wm.call_menu(name="CUSPID_MT_numbers")
        return {"CANCELLED"}

    def execute(self, context: Context) -> set[str]:
        from .correcting import renumber

        viewport.redraw(context, "WINDOW")
        return self.attempt(context, lambda: renumber(context.scene, self.view, self.pixel[:], self.tooth))


class CUSPID_MT_numbers(Menu):
    bl_label = "Which Tooth Is This?"
    asked: ClassVar[tuple[str, tuple[float, ...], int]] = "", (0, 0), 0
    """The view, the pixel and the number that it has."""

    def draw(self, context: Context) -> None:
        (view, pixel, now), columns = self.asked, self.layout.row()
        for row in ROWS:
            for side, half in (("right", ARCH[row][6::-1]), ("left", ARCH[row][7:])):
                column = columns.column()
                column.operator_context = "EXEC_DEFAULT"
                column.label(text=f"{row.title()} {side}")
                for fdi in (*half, *[0] * (half[0] == TEETH[6])):
                    icon = "RADIOBUT_ON" if fdi == now else "BLANK1"
                    choice = column.operator("cuspid.renumber", text=str(fdi or "Not a Tooth"), icon=icon)
                    choice.view, choice.pixel, choice.tooth = view, pixel, fdi


class CUSPID_OT_unmark(Tool):
    """Remove these marks from the picture"""

    bl_idname = "cuspid.unmark"
    bl_label = "Remove Marks"

    kind: EnumProperty(
        items=[(kind.upper(), kind.title(), "") for kind in ("pins", "box", "numbers", "masks")], options=FRESH
    )
    index: IntProperty(description="Which one of its kind, or -1 for all", default=-1, options=FRESH)

    def press(self, context: Context, canvas: "Canvas", pixel: "Array") -> set[str]:
        if not (found := canvas.picture.mark_at(pixel, self.reach_px)):
            return {"CANCELLED"}
        self.kind, self.index = found[0].upper(), found[1]
        return self.execute(context)

    def execute(self, context: Context) -> set[str]:
        from .picture import shown

        if not self.view and (picture := shown(context.scene)):
            self.view = picture.view.name
        if (kind := self.kind.lower()) == "box":
            return self.mark(context, lambda _: {"box": None})
        return self.mark(
            context,
            lambda marked: {kind: [each for i, each in enumerate(getattr(marked, kind)) if self.index not in (i, -1)]},
        )


CLASSES = (CUSPID_OT_pin, CUSPID_OT_box, CUSPID_OT_mask, CUSPID_OT_renumber, CUSPID_MT_numbers, CUSPID_OT_unmark)
KEYS = {
    "LEFTMOUSE": (CUSPID_OT_pin, CUSPID_OT_box, CUSPID_OT_mask, CUSPID_OT_renumber),
    "RIGHTMOUSE": (CUSPID_OT_unmark,),
}
