"""Drawing over the picture that a viewport shows."""

from dataclasses import dataclass
from typing import Any, cast

import blf
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from numpy.typing import ArrayLike

from ...core.bridge.correction import Picture
from ...core.bridge.scene import Array, apply
from ..scene import viewport
from ..scene.pictures import shown_picture
from ..state.settings import Context

Colour = tuple[float, float, float, float]
WHITE, BLACK = (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 0.9)
TEXT_PX = 12
"""At an interface scale of 1."""
SQUARE = np.array([[[-1, -1], [1, -1], [1, 1]], [[1, 1], [-1, 1], [-1, -1]]])
CIRCLE = np.exp(2j * np.pi * np.arange(13) / 12).view(float).reshape(-1, 2)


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


def legend(context: Context, entries: list[tuple[str, Colour]], scale: float) -> None:
    left, right = viewport.clear_span(context.area)
    for i, (name, colour) in enumerate(entries):
        x = (left + right) / 2 + (90 * i - 45 * (len(entries) - 1)) * scale
        text(name, np.array([x, 24 * scale]), colour, scale)


def text(words: str, middle: Array, colour: Colour, scale: float) -> None:
    blf.size(0, TEXT_PX * scale)
    blf.color(0, *colour)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, *BLACK)
    blf.shadow_offset(0, 0, 0)
    x, y = middle - np.array(blf.dimensions(0, words)) / 2
    blf.position(0, x, y, 0)
    blf.draw(0, words)
    blf.disable(0, blf.SHADOW)
    gpu.state.blend_set("ALPHA")


def caption(words: str, middle: Array, scale: float) -> None:
    """Draw white words on a dark plate, so that they can be read over teeth."""
    blf.size(0, TEXT_PX * scale)
    half = np.array(blf.dimensions(0, words)) / 2 + TEXT_PX * scale / 2
    fill(middle + half * SQUARE, BLACK)
    text(words, middle, WHITE, scale)


def lines(ends: Array, colour: Colour, width_px: float) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", cast(Any, gpu.state).viewport_get()[2:])
    shader.uniform_float("lineWidth", width_px)
    _draw(shader, "LINES", ends, colour)


def discs(middles: Array, radius_px: float, colour: Colour) -> None:
    fan = np.stack([0 * CIRCLE[1:], CIRCLE[:-1], CIRCLE[1:]], axis=1)
    fill(middles[:, None, None] + radius_px * fan, colour)


def fill(triangles: Array, colour: Colour) -> None:
    _draw(gpu.shader.from_builtin("UNIFORM_COLOR"), "TRIS", triangles, colour)


def _draw(shader: gpu.types.GPUShader, kind: str, points: Array, colour: Colour) -> None:
    if points.size:
        shader.uniform_float("color", colour)
        positions: Any = np.pad(points.reshape(-1, 2), ((0, 0), (0, 1))).astype(np.float32)
        batch_for_shader(shader, kind, {"pos": positions}).draw(shader)
