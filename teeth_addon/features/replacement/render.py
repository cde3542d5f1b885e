"""One frame of a replacement: the evaluated scene goes to core's compositor, and its layer comes back."""

import textwrap
from dataclasses import replace
from typing import Any, cast

import cv2
import numpy as np
from bpy.types import Depsgraph
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from ....core.bridge import ROWS
from ....core.bridge.rendering import (
    GUM,
    INDEX,
    SET_UP_AGAIN,
    Action,
    Layers,
    Look,
    add_passes,
    composite,
    read_plate,
    version_folder,
)
from ....core.bridge.scene import Array
from ....core.errors import InputError
from ...blender.arrays import world_points
from ...blender.colour_spaces import from_rec709
from ...scene.plates import scene_offset
from ...state.paths import on_disk
from ...state.settings import CuspidReplacement, Scene
from .choices import GROUPS, choices_of
from .dentition import read_dentition
from .light import environment_of
from .materials import Memory
from .pieces import read_pieces
from .shot import StagedShot
from .studio import ALARM, OFFSET, STAGES, output_folder

Patch = tuple[Array, int, int]
"""A premultiplied picture (h, w, 4), top row first, and the x and y of its top left corner."""
BAKED_PX_PER_PX_PER_MM, BAKED_SIZES = 64, (512, 2048)
"""A material is baked with this many texels a side for each pixel per mm of the shot, within these limits."""

_memory = Memory()


def render_layer(graph: Depsgraph, size: tuple[int, int]) -> Patch | None:
    """Return the frame's layer in a render of this size, in the scene's working space. None is a clear layer."""
    scene = cast(Scene, graph.scene.background_set)
    if not (scene and scene.cuspid_replacement.stages):
        raise InputError("this engine is only for Set Up Replacement", "choose another, and press that")
    if (clip := scene.cuspid.footage.clip) and not on_disk(clip.filepath).is_file():
        raise InputError("the clip is missing", "find it with File > External Data", on_disk(clip.filepath))
    if clip and scene_offset(clip) != graph.scene[OFFSET]:
        raise InputError("now starts on another frame", f"track it and {SET_UP_AGAIN}", clip.name)
    output = on_disk(output_folder(scene))
    if not (index := output / STAGES / INDEX).is_file():
        raise InputError("is missing", f"put it back, or {SET_UP_AGAIN}", index)
    shot = _memory.get((index, index.stat().st_mtime_ns), lambda: StagedShot(output / STAGES))
    number = graph.scene.frame_current - graph.scene[OFFSET]
    layers = _layers(graph, scene, shot, number) if number in shot.numbers else None
    if (settings := scene.cuspid_replacement).passes:
        folder = version_folder(output, settings.version or None)
        add_passes(folder, shot.clip(scene), number, layers, {fdi for row in ROWS for fdi in GROUPS[row]})
    return _patch(layers, size) if layers else None


def _layers(graph: Depsgraph, scene: Scene, shot: StagedShot, number: int) -> Layers:
    plate = read_plate(shot.folder, number, shot.surfaces)
    pieces = read_pieces(graph, scene, plate.camera.camera_from_row, shot.original.mouth)
    texels = np.clip(BAKED_PX_PER_PX_PER_MM * plate.window.px_per_mm, *BAKED_SIZES)
    after = read_dentition(scene.cuspid.mouth, pieces, 2 ** round(np.log2(texels)), graph.scene.frame_current, _memory)
    evaluated = cast(Scene, graph.scene_eval.background_set)
    look = _look(evaluated.cuspid_replacement)
    if evaluated.cuspid_replacement.light == "SCENE" and pieces:
        front = min(pieces, key=lambda piece: (piece.number == GUM, piece.number % 10))
        middle = world_points(cast(Any, front.owner)).mean(axis=0)
        look = replace(look, environment=environment_of(graph, evaluated.world, middle, _memory))
    _memory.next_frame()
    return composite(plate, shot.change_to(after, look))


def _patch(layers: Layers, size: tuple[int, int]) -> Patch:
    layer, plate = layers.layer.astype(np.float32), layers.plate
    layer = np.dstack([layer[..., :3] @ np.array(from_rec709(), np.float32).T, layer[..., 3]])
    corner, end = np.rint(np.multiply([plate.window.corner, plate.window.end], size) / plate.size).astype(int)
    return cv2.resize(layer, np.maximum(end - corner, 1).tolist(), interpolation=cv2.INTER_AREA), *corner.tolist()


def alarm(message: str, size: tuple[int, int]) -> Patch:
    """Return a whole frame that says what went wrong."""
    picture = Pillow.new("RGBA", size, tuple(round(255 * each) for each in ALARM))
    font = ImageFont.load_default(max(size[0] // 36, 1))
    ImageDraw.Draw(picture).text((size[0] // 20, size[1] // 10), textwrap.fill(message, 56), "black", font)
    return np.asarray(picture) / np.float32(255), 0, 0


def _look(settings: CuspidReplacement) -> Look:
    red, green, blue = np.linalg.solve(from_rec709(), settings.tint[:]).clip(0, 4).tolist()
    return Look(
        actions=cast(dict[int, Action], choices_of(settings, "keep")),
        in_front={fdi: side == "in_front" for fdi, side in choices_of(settings, "in_front").items()},
        tint=(red, green, blue),
        **{name: getattr(settings, name) for name in ("healed", "exposure", "softness", "grain")},
    )
