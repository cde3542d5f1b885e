"""What is drawn over the picture that is being corrected: outlines, numbers, pins, the box and masks."""

from dataclasses import dataclass
from typing import Any, cast

import blf
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils.geometry import tessellate_polygon
from numpy.typing import ArrayLike

from ....core.bridge import numbered
from ....core.bridge.correction import Picture, Tracing, box_corners
from ....core.bridge.scene import Array, apply
from ...scene import viewport
from ...scene.pictures import shown_picture
from ...state.preferences import notation
from ...state.settings import Context

Colour = tuple[float, float, float, float]
DETECTED, FITTED, PIN, MASK = (1.0, 0.8, 0.0, 1.0), (0.0, 1.0, 0.65, 1.0), (1.0, 0.1, 0.45, 1.0), (0.2, 0.4, 1.0, 0.45)
BOX, WHITE, BLACK = (0.3, 0.7, 1.0, 1.0), (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 0.9)
PIN_PX, TEXT_PX, NUMBERED_PX = 5, 12, 22
"""These sizes are at an interface scale of 1. A tooth narrower than the last has no room for its number."""
CIRCLE = np.exp(2j * np.pi * np.arange(13) / 12).view(float).reshape(-1, 2)
EDGE_STEPS = 12
"""A box's edge is drawn in this many steps, because a straight line in a distorted photo is curved on the screen."""

stroke: list[Array] = []
"""The pixels of the box or mask that is being drawn."""


@dataclass(frozen=True, eq=False)
class Canvas:
    """It converts between a picture's pixels and those of a viewport that looks through the picture's camera."""

    picture: Picture
    region_from_plane: Array

    @property
    def zoom(self) -> float:
        """The number of the viewport's pixels to one of the picture's."""
        return float(self.region_from_plane[0, 0] / self.picture.camera.focal_px)

    def to_region(self, pixels: ArrayLike) -> Array:
        return apply(self.region_from_plane, self.picture.on_plane(np.asarray(pixels, float)))

    def to_picture(self, x: float, y: float) -> Array:
        return self.picture.pixel_at(apply(np.linalg.inv(self.region_from_plane), np.array([x, y], float)))


def shown_canvas(context: Context) -> Canvas | None:
    if not (picture := shown_picture(context.scene)):
        return None
    half = np.array([context.region.width, context.region.height]) / 2
    clip = (np.array(context.region_data.window_matrix)[:2, :3] * [1, -1, -1] + [0, 0, 1]) * half[:, None]
    return Canvas(picture, np.vstack([clip, [0, 0, 1]]))


def draw(context: Context) -> None:
    if context.screen.is_animation_playing or not (canvas := shown_canvas(context)):
        return
    picture, marked = canvas.picture, canvas.picture.marked
    scale = context.preferences.system.ui_scale
    gpu.state.blend_set("ALPHA")
    for mask in marked.masks:
        corners = canvas.to_region(mask)
        _fill(corners[np.ravel(tessellate_polygon([corners.tolist()])).astype(int)], MASK)
    detected, fitted = picture.outlines() if context.scene.cuspid.show_outlines else (None, None)
    for tracing, colour in ((detected, DETECTED), (fitted, FITTED)):
        if tracing:
            points = canvas.to_region(tracing.pixels)
            _lines(np.stack([points, points[tracing.following]], axis=1), colour, 1.3 * scale)
    numbering = context.scene.cuspid.tool == "NUMBER" and detected
    if named := detected if numbering else fitted:
        _numbers(canvas, named, DETECTED if numbering else FITTED, scale)
    for polygon in filter(len, (box_corners(marked.box) if marked.box else [], stroke)):
        corners = np.array(polygon)
        points = canvas.to_region(np.linspace(corners, np.roll(corners, -1, axis=0), EDGE_STEPS, axis=1))
        _lines(np.stack([points[:, :-1], points[:, 1:]], axis=2), BOX, 2 * scale)
    for number in marked.numbers:
        _discs(at := canvas.to_region([number.pixel]), 3 * scale, BOX)
        _text(numbered(number.tooth, notation()) if number.tooth else "none", at[0] + [0, 12 * scale], BOX, scale)
    if marked.pins:
        pins = canvas.to_region([pin.pixel for pin in marked.pins])
        _lines(np.stack([pins, canvas.to_region(picture.pinned_points())], axis=1), PIN, 2 * scale)
        _discs(pins, (PIN_PX + 1.5) * scale, WHITE)
        _discs(pins, PIN_PX * scale, PIN)
    legend = ("Detected", DETECTED, detected), ("Fitted", FITTED, fitted)
    _legend(context, [(name, colour) for name, colour, tracing in legend if tracing], scale)
    gpu.state.blend_set("NONE")


def _numbers(canvas: Canvas, tracing: Tracing, colour: Colour, scale: float) -> None:
    for fdi, loop in tracing.loops().items():
        if np.ptp(loop, axis=0).min() * canvas.zoom > NUMBERED_PX * scale:
            _text(numbered(fdi, notation()), canvas.to_region(loop.mean(axis=0)), colour, scale)


def _legend(context: Context, entries: list[tuple[str, Colour]], scale: float) -> None:
    left, right = viewport.clear_span(context.area)
    for i, (name, colour) in enumerate(entries):
        x = (left + right) / 2 + (90 * i - 45 * (len(entries) - 1)) * scale
        _text(f"— {name}", np.array([x, 24 * scale]), colour, scale)


def _text(text: str, middle: Array, colour: Colour, scale: float) -> None:
    blf.size(0, TEXT_PX * scale)
    blf.color(0, *colour)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, *BLACK)
    blf.shadow_offset(0, 0, 0)
    x, y = middle - np.array(blf.dimensions(0, text)) / 2
    blf.position(0, x, y, 0)
    blf.draw(0, text)
    blf.disable(0, blf.SHADOW)
    gpu.state.blend_set("ALPHA")


def _lines(ends: Array, colour: Colour, width_px: float) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", cast(Any, gpu.state).viewport_get()[2:])
    shader.uniform_float("lineWidth", width_px)
    _draw(shader, "LINES", ends, colour)


def _discs(middles: Array, radius_px: float, colour: Colour) -> None:
    fan = np.stack([0 * CIRCLE[1:], CIRCLE[:-1], CIRCLE[1:]], axis=1)
    _fill(middles[:, None, None] + radius_px * fan, colour)


def _fill(triangles: Array, colour: Colour) -> None:
    _draw(gpu.shader.from_builtin("UNIFORM_COLOR"), "TRIS", triangles, colour)


def _draw(shader: gpu.types.GPUShader, kind: str, points: Array, colour: Colour) -> None:
    if points.size:
        shader.uniform_float("color", colour)
        positions: Any = np.pad(points.reshape(-1, 2), ((0, 0), (0, 1))).astype(np.float32)
        batch_for_shader(shader, kind, {"pos": positions}).draw(shader)
