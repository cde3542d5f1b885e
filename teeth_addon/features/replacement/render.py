"""One frame of a replacement: the evaluated scene goes to core's compositor, and its layer comes back."""

import textwrap
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
from bpy.types import Depsgraph
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from ....core.bridge.rendering import (
    ACTIONS,
    GUM,
    INDEX,
    SET_UP_AGAIN,
    Change,
    Dentition,
    Look,
    Surfaces,
    Textures,
    composite,
    read_index,
    read_plate,
)
from ....core.bridge.scene import Array, Mesh
from ....core.errors import InputError
from ...blender.arrays import world_points
from ...blender.colour_spaces import from_rec709
from ...scene import materials as tissues
from ...scene.plates import scene_offset
from ...state.settings import CuspidReplacement, Scene
from .choices import RIVALS, listed_teeth
from .dentition import read_dentition
from .light import environment_of
from .materials import Memory, constant_maps
from .pieces import read_pieces
from .studio import ALARM, OFFSET, stages_folder

Patch = tuple[Array, int, int]
"""A premultiplied picture (h, w, 4), top row first, and the x and y of its top left corner."""
ROUNDING_MM = 0.01
"""Single precision moves a vertex by less than this from one frame to the next."""
BAKED_PX_PER_PX_PER_MM, BAKED_SIZES = 64, (512, 2048)
"""A material is baked with this many texels a side for each pixel per mm of the shot, within these limits."""

_memory = Memory()


class Shot:
    """The stages of a shot, and the last change that was shown in it."""

    def __init__(self, folder: Path) -> None:
        self.original, self.numbers = read_index(folder)
        self.surfaces = Surfaces(self.original.mouth)
        self.plain = Textures(*(constant_maps(each.colour, each.roughness) for each in (tissues.ENAMEL, tissues.GUM)))
        self._last: tuple[Dentition, Change] | None = None

    def change_to(self, after: Dentition, look: Look) -> Change:
        """Return the change, with all that was prepared for the last one if only its grade or light differs."""
        if self._last and _is_same(self._last[0], after) and _choices(self._last[1].look) == _choices(look):
            change = copy(self._last[1])
            change.look = look
        else:
            change = Change(replace(self.original, textures=self.original.textures or self.plain), after, look)
            self._last = None
        self._last = self._last[0] if self._last else after, change
        return change


def render_layer(graph: Depsgraph, size: tuple[int, int]) -> Patch | None:
    """Return the frame's layer in a render of this size, in the scene's working space. None is a clear layer."""
    scene = cast(Scene, graph.scene.background_set)
    if not (scene and scene.cuspid_replacement.stages):
        raise InputError("this engine is only for Set Up Replacement", "choose another, and press that")
    if (clip := scene.cuspid.footage.clip) and scene_offset(clip) != graph.scene[OFFSET]:
        raise InputError("now starts on another frame", f"track it and {SET_UP_AGAIN}", clip.name)
    folder, frame = stages_folder(scene), graph.scene.frame_current
    if not (folder / INDEX).is_file():
        raise InputError("is missing", f"put it back, or {SET_UP_AGAIN}", folder / INDEX)
    shot = _memory.get((folder, (folder / INDEX).stat().st_mtime_ns), lambda: Shot(folder))
    if (number := frame - graph.scene[OFFSET]) not in shot.numbers:
        return None
    plate = read_plate(folder, number, shot.surfaces)
    pieces = read_pieces(graph, scene, plate.camera.camera_from_row, shot.original.mouth)
    texels = np.clip(BAKED_PX_PER_PX_PER_MM * plate.window.px_per_mm, *BAKED_SIZES)
    after = read_dentition(scene.cuspid.mouth, pieces, 2 ** round(np.log2(texels)), frame, _memory)
    evaluated = cast(Scene, graph.scene_eval.background_set)
    look = _look(evaluated.cuspid_replacement)
    if evaluated.cuspid_replacement.light == "SCENE" and pieces:
        front = min(pieces, key=lambda piece: (piece.number == GUM, piece.number % 10))
        middle = world_points(cast(Any, front.owner)).mean(axis=0)
        look = replace(look, environment=environment_of(graph, evaluated.world, middle, _memory))
    layer = composite(plate, shot.change_to(after, look)).layer.astype(np.float32)
    _memory.next_frame()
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
    teeth = {name: listed_teeth(getattr(settings, name)) for group in RIVALS for name in group}
    for group in RIVALS:
        listed = [fdi for name in group for fdi in teeth[name]]
        if twice := [fdi for fdi in listed if listed.count(fdi) > 1]:
            names = " and ".join(name.replace("_", " ").title() for name in group if min(twice) in teeth[name])
            raise InputError(f"tooth {min(twice)} is under both {names}", "take it out of one")
    red, green, blue = np.linalg.solve(from_rec709(), settings.tint[:]).clip(0, 4).tolist()
    return Look(
        actions={fdi: action for action in ACTIONS for fdi in teeth[action]},
        in_front=dict.fromkeys(teeth["in_front"], True) | dict.fromkeys(teeth["behind"], False),
        tint=(red, green, blue),
        **{name: getattr(settings, name) for name in ("healed", "exposure", "softness", "grain")},
    )


def _choices(look: Look) -> object:
    return look.actions, look.in_front, look.healed


def _is_same(old: Dentition, new: Dentition) -> bool:
    def meshes(each: Dentition) -> dict[object, Mesh]:
        return dict([*each.mouth.teeth.items(), *each.mouth.gums.items()])

    def is_alike(a: Mesh, b: Mesh) -> bool:
        has_topology = np.array_equal(a.quads, b.quads) and np.array_equal(a.uv, b.uv)
        return (
            has_topology and a.vertices.shape == b.vertices.shape and abs(a.vertices - b.vertices).max() < ROUNDING_MM
        )

    before, after = meshes(old), meshes(new)
    return (
        all(getattr(old, name) == getattr(new, name) for name in ("shades", "restored", "maps", "wetness"))
        and before.keys() == after.keys()
        and all(is_alike(before[key], mesh) for key, mesh in after.items())
    )
