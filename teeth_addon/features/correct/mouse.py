"""How a tool takes clicks and drags in a viewport that shows a picture for correction."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, ClassVar

import bpy
from bpy.types import Event

from ....core.errors import InputError
from ...blender import props
from ...blender.props import ONCE
from ...scene import viewport
from ...state.settings import Context, current_context
from ...ui.jobs import Job
from ...ui.operators import Need, SceneOperator
from . import refit

if TYPE_CHECKING:
    from ....core.bridge.scene import Array, ViewHints

REACH_PX = 10
"""The mouse takes hold of a pin or an outline from this near, at an interface scale of 1."""
STROKE_PX = 4
"""The shortest step of a stroke, and the narrowest box or mask."""


class Tool(SceneOperator):
    needs: Need | None = None
    interrupts = True
    tool: ClassVar[str | None] = None

    view = props.string(name="View", description="A photo's stem, or a frame in six digits", options=ONCE)

    def invoke(self, context: Context, event: Event) -> set[str]:
        """Every click in a viewport comes here first, and most are passed on."""
        settings = context.scene.cuspid
        chosen = ["HANDLE"] if settings.previewed else ["PIN" if settings.showing == "FOOTAGE" else settings.tool, None]
        if not (viewport.is_correcting(context.scene, context.space_data) and self.tool in chosen):
            return {"PASS_THROUGH"}
        from ...ui.drawing import shown_canvas

        if not (canvas := shown_canvas(context)):
            return {"PASS_THROUGH"}
        self.canvas = canvas
        self.view = canvas.picture.view.name
        self.reach_px = REACH_PX * context.preferences.system.ui_scale / canvas.zoom
        return self.press(context, self.pixel_under(event))

    def press(self, context: Context, pixel: "Array") -> set[str]:
        raise NotImplementedError

    def pixel_under(self, event: Event) -> "Array":
        return self.canvas.to_picture(event.mouse_region_x, event.mouse_region_y)

    def work(self, context: Context) -> None:
        from .actions import mark

        viewport.redraw(context, "WINDOW")
        mark(context.scene, self.view, self.changes)

    def changes(self, marked: "ViewHints") -> dict[str, Any]:
        """Return the fields to replace in what is marked on the view."""
        raise NotImplementedError


class DragTool(Tool):
    """It runs from a press to a release, and no fit finishes meanwhile."""

    def begin(self, context: Context) -> set[str]:
        refit.stop()
        Job.paused = True
        context.window_manager.modal_handler_add(self)
        context.area.tag_redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        context.area.tag_redraw()
        if event.type == "MOUSEMOVE":
            self.drag_to(self.pixel_under(event))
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
    corners = props.string(name="Corners", description="In the picture's pixels, as 10,20 300,20 300,90", options=ONCE)

    def press(self, context: Context, pixel: "Array") -> set[str]:
        from .overlay import stroke

        self.stroke = stroke
        stroke[:] = [pixel]
        return self.begin(context)

    def release(self, context: Context) -> set[str]:
        corners = list(self.stroke)
        self.stroke.clear()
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


def take_over(keys: Mapping[Any, Iterable[type[Tool]]], overlay: Callable[[Context], None], undo: ExitStack) -> None:
    """Draw the overlay, and offer each mouse button's presses to its tools. Neither affects an ordinary viewport."""
    space = bpy.types.SpaceView3D
    undo.callback(
        space.draw_handler_remove, space.draw_handler_add(_draw_overlay, (overlay,), "WINDOW", "POST_PIXEL"), "WINDOW"
    )
    for mode in ("Object Mode", "Pose"):
        items = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name=mode).keymap_items
        for key, classes in keys.items():
            for cls in classes:
                undo.callback(items.remove, items.new(cls.bl_idname, key, "PRESS"))


def _draw_overlay(overlay: Callable[[Context], None]) -> None:
    context = current_context()
    if viewport.is_correcting(context.scene, context.space_data) and context.region_data.view_perspective == "CAMERA":
        overlay(context)
