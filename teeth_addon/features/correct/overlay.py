"""What is drawn over the picture that is being corrected: outlines, numbers, pins, the box and masks."""

import gpu
import numpy as np
from mathutils.geometry import tessellate_polygon

from ....core.bridge import numbered
from ....core.bridge.correction import Tracing, box_corners
from ....core.bridge.scene import Array
from ...state.preferences import notation
from ...state.settings import Context
from ...ui import drawing as pen
from ...ui.drawing import Canvas, Colour, shown_canvas

DETECTED, FITTED, PIN, MASK = (1.0, 0.8, 0.0, 1.0), (0.0, 1.0, 0.65, 1.0), (1.0, 0.1, 0.45, 1.0), (0.2, 0.4, 1.0, 0.45)
BOX = (0.3, 0.7, 1.0, 1.0)
PIN_PX, NUMBERED_PX = 5, 22
"""These sizes are at an interface scale of 1. A tooth narrower than the last has no room for its number."""
EDGE_STEPS = 12
"""A box's edge is drawn in this many steps, because a straight line in a distorted photo is curved on the screen."""

stroke: list[Array] = []
"""The pixels of the box or mask that is being drawn."""


def draw(context: Context) -> None:
    if context.screen.is_animation_playing or not (canvas := shown_canvas(context)):
        return
    picture, marked = canvas.picture, canvas.picture.marked
    scale = context.preferences.system.ui_scale
    gpu.state.blend_set("ALPHA")
    for mask in marked.masks:
        corners = canvas.to_region(mask)
        pen.fill(corners[np.ravel(tessellate_polygon([corners.tolist()])).astype(int)], MASK)
    detected, fitted = picture.outlines() if context.scene.cuspid.show_outlines else (None, None)
    for tracing, colour in ((detected, DETECTED), (fitted, FITTED)):
        if tracing:
            points = canvas.to_region(tracing.pixels)
            pen.lines(np.stack([points, points[tracing.following]], axis=1), colour, 1.3 * scale)
    numbering = context.scene.cuspid.tool == "NUMBER" and detected
    if named := detected if numbering else fitted:
        _numbers(canvas, named, DETECTED if numbering else FITTED, scale)
    for polygon in filter(len, (box_corners(marked.box) if marked.box else [], stroke)):
        corners = np.array(polygon)
        points = canvas.to_region(np.linspace(corners, np.roll(corners, -1, axis=0), EDGE_STEPS, axis=1))
        pen.lines(np.stack([points[:, :-1], points[:, 1:]], axis=2), BOX, 2 * scale)
    for number in marked.numbers:
        pen.discs(at := canvas.to_region([number.pixel]), 3 * scale, BOX)
        pen.text(numbered(number.tooth, notation()) if number.tooth else "none", at[0] + [0, 12 * scale], BOX, scale)
    if marked.pins:
        pins = canvas.to_region([pin.pixel for pin in marked.pins])
        pen.lines(np.stack([pins, canvas.to_region(picture.pinned_points())], axis=1), PIN, 2 * scale)
        pen.discs(pins, (PIN_PX + 1.5) * scale, pen.WHITE)
        pen.discs(pins, PIN_PX * scale, PIN)
    legend = ("Detected", DETECTED, detected), ("Fitted", FITTED, fitted)
    pen.legend(context, [(f"— {name}", colour) for name, colour, tracing in legend if tracing], scale)
    gpu.state.blend_set("NONE")


def _numbers(canvas: Canvas, tracing: Tracing, colour: Colour, scale: float) -> None:
    for fdi, loop in tracing.loops().items():
        if np.ptp(loop, axis=0).min() * canvas.zoom > NUMBERED_PX * scale:
            pen.text(numbered(fdi, notation()), canvas.to_region(loop.mean(axis=0)), colour, scale)
