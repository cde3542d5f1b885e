"""How a tool takes clicks and drags in a viewport that shows a picture for correction."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, ClassVar

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event

from ..core.errors import InputError
from . import refit, viewport
from .operators import SceneOperator
from .worker import Job

if TYPE_CHECKING:
    from ..core.geometry.arrays import Array
    from .overlay import Canvas

REACH_PX = 10
"""At an interface scale of 1: how near the mouse must be to take hold of a pin or an outline."""
STROKE_PX = 4
FRESH = {"SKIP_SAVE"}


class Tool(SceneOperator):
    needs = None
    interrupts = True
    tool: ClassVar[str | None] = None

    view: StringProperty(
        name="View", description="A photo's name less its suffix, or a frame in six digits", options=FRESH
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Every click in a viewport comes here first, and most are not for us."""
        settings = context.scene.cuspid
        chosen = "PIN" if settings.showing == "FOOTAGE" else settings.tool
        if not (viewport.is_correcting(context.scene, context.space_data) and self.tool in (chosen, None)):
            return {"PASS_THROUGH"}
        from .overlay import Canvas
        from .picture import shown

        if not (picture := shown(context.scene)):
            return {"PASS_THROUGH"}
        self.view, self.canvas = picture.view.name, Canvas.of(context, picture)
        self.reach_px = REACH_PX * context.preferences.system.ui_scale / self.canvas.zoom
        return self.press(context, self.canvas, self.under(event))

    def press(self, context: Context, canvas: "Canvas", pixel: "Array") -> set[str]:
        raise NotImplementedError

    def under(self, event: Event) -> "Array":
        return self.canvas.to_picture(event.mouse_region_x, event.mouse_region_y)

    def mark(self, context: Context, change: Callable[..., dict[str, object]]) -> set[str]:
        """`change` takes what is marked on the view, and gives the fields to replace."""
        from .correcting import mark
        from .marks import marks_of

        viewport.redraw(context, "WINDOW")
        return self.attempt(
            context, lambda: mark(context.scene, self.view, **change(marks_of(context.scene, self.view)))
        )


class DragTool(Tool):
    """From a press to a release. No fit lands meanwhile."""

    def begin(self, context: Context) -> set[str]:
        refit.stop()
        Job.paused = True
        context.window_manager.modal_handler_add(self)
        context.area.tag_redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        context.area.tag_redraw()
        if event.type == "MOUSEMOVE":
            self.drag_to(self.under(event))
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            Job.paused = False
            refit.resume()
            return self.release(context)
        elif event.type in ("RIGHTMOUSE", "ESC", "WINDOW_DEACTIVATE"):
            self.cancel(context)
            refit.resume()
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def drag_to(self, pixel: "Array") -> None:
        pass

    def release(self, context: Context) -> set[str]:
        raise NotImplementedError

    def cancel(self, context: Context) -> None:
        Job.paused = False


class StrokeTool(DragTool):
    corners: StringProperty(
        name="Corners", description="In the picture's pixels, as 10,20 300,20 300,90", options=FRESH
    )

    def press(self, context: Context, canvas: "Canvas", pixel: "Array") -> set[str]:
        from .overlay import stroke

        self.stroke, stroke[:] = stroke, [pixel]
        return self.begin(context)

    def release(self, context: Context) -> set[str]:
        corners, self.stroke[:] = list(self.stroke), []
        narrowest = min(max(axis) - min(axis) for axis in zip(*corners, strict=True))
        if narrowest * self.canvas.zoom < STROKE_PX or len(corners) < 3:
            return {"CANCELLED"}
        self.corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
        return self.execute(context)

    def cancel(self, context: Context) -> None:
        super().cancel(context)
        self.stroke.clear()

    def polygon(self) -> list[tuple[float, ...]]:
        try:
            numbers = list(map(float, self.corners.replace(",", " ").split()))
            return list(zip(numbers[::2], numbers[1::2], strict=True))
        except ValueError:
            raise InputError(f"cannot read the corners {self.corners!r}", "write them as 10,20 300,20 300,90") from None


def take_over(keys: Mapping[str, Iterable[type[Tool]]], undo: ExitStack) -> None:
    """Draw the overlay, and offer each button's presses to its tools. In any other viewport neither does a thing."""
    space = bpy.types.SpaceView3D
    undo.callback(
        space.draw_handler_remove, space.draw_handler_add(_draw_overlay, (), "WINDOW", "POST_PIXEL"), "WINDOW"
    )
    for mode in ("Object Mode", "Pose"):
        items = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name=mode).keymap_items
        for button, classes in keys.items():
            for cls in classes:
                undo.callback(items.remove, items.new(cls.bl_idname, button, "PRESS"))


def _draw_overlay() -> None:
    context = bpy.context
    if viewport.is_correcting(context.scene, context.space_data) and context.region_data.view_perspective == "CAMERA":
        from .overlay import draw

        draw(context)
