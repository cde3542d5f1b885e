"""What is drawn over a design's preview: the sketch's lines, and its handles."""

from contextlib import suppress

import gpu
import numpy as np

from ....core.errors import InputError
from ...scene import viewport
from ...state.settings import Context, current_context
from ...ui import drawing as pen
from ..correct import refit
from . import sketching

OUTLINE, GUIDE, HANDLE = (1.0, 1.0, 1.0, 0.55), (0.2, 0.85, 1.0, 0.9), (0.1, 0.5, 1.0, 1.0)
HELD = (1.0, 0.6, 0.0, 1.0)
HANDLE_PX = 3.5
"""The radius at an interface scale of 1."""


def draw(context: Context) -> None:
    scene, scale = context.scene, context.preferences.system.ui_scale
    if not (canvas := pen.shown_canvas(context)):
        return
    state = scene.cuspid.mouth.cuspid_design
    gpu.state.blend_set("ALPHA")
    if state.is_shown:
        pen.legend(context, [("A simulation", pen.WHITE)], scale)
    if scene.cuspid.has_handles and not sketching.is_sketched(scene):
        refit.after_pause(_prepare)
    elif scene.cuspid.has_handles and (drawing := sketching.shown_drawing(scene)):
        _draw_sketch(canvas, drawing, scale)
    gpu.state.blend_set("NONE")


def _draw_sketch(canvas: pen.Canvas, drawing: sketching.Drawing, scale: float) -> None:
    """The teeth are outlined only during a drag, when the picture is yet to follow."""
    for name, line in drawing.lines.items():
        if isinstance(name, str) or drawing.held:
            points = canvas.to_region(line)
            pen.lines(
                np.stack([points[:-1], points[1:]], axis=1), GUIDE if isinstance(name, str) else OUTLINE, 1.3 * scale
            )
    for handle in drawing.handles:
        at, is_held = canvas.to_region([handle.pixel]), (handle.name, handle.fdi) == drawing.held
        pen.discs(at, (HANDLE_PX + 1.2) * scale, pen.WHITE)
        pen.discs(at, HANDLE_PX * scale, HELD if is_held else HANDLE if handle.fdi else GUIDE)
    for handle in drawing.handles:
        if (handle.name, handle.fdi) == drawing.held:
            above = canvas.to_region(handle.pixel) + [0, 24 * scale]
            pen.caption(f"{sketching.LABELS[handle.name]} {handle.value:+.1f} mm", above, scale)


def _prepare() -> None:
    context = current_context()
    if context.scene.cuspid.has_handles and context.mode in ("OBJECT", "POSE"):
        with suppress(InputError):  # Apply reports it.
            sketching.drawing_of(context.scene, context.scene.cuspid.previewed)
        viewport.redraw(context, "WINDOW")
