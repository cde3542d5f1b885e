"""The poses in which a mouth is tried in a character: the range of its jaw, and its smile."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import radians
from typing import Any

import numpy as np
from mathutils import Vector

from ....core.bridge.scene import Array, apply, unit
from ....core.errors import InputError
from ...blender.borrowed import borrowed
from ...scene.character.binding import bound_character
from ...scene.character.jaw import INCISORS_MM, pose_of
from ...scene.character.survey import Character, expression_keys
from ...state import parts
from ...state.mouth import Collection
from .arch import Arch
from .controls import smile_keys
from .skin import flesh_near, outer_skin
from .surface import Surface, points_of, read_surface

POSES = {
    "Closed": (0, 0, 0),
    "Open 8°": (radians(8), 0, 0),
    "Open 16°": (radians(16), 0, 0),
    "Open 24°": (radians(24), 0, 0),
    "Left": (radians(4), 0, 8),
    "Right": (radians(4), 0, -8),
    "Forward": (radians(3), 9, 0),
    "Smile": (0, 0, 0),
    "Laugh": (radians(10), 0, 0),
}
"""Each pose is radians open, mm forward and mm to the left. Teeth must part a little before they can slide."""
SMILING = ("Smile", "Laugh")
ARCH_MM = 60.0
"""The width of a typical arch."""
CORNER_CONTROLS = (("lips.L", "lips.R"), ("lip_end.L.001", "lip_end.R.001"))
"""The bones that move the corners of the mouth in Rigify's two faces."""
SMILE_MM = np.array([6.0, 7.0, 5.0])
"""A broad smile draws each corner this far out, back and up."""

Settings = list[tuple[object, str, Any]]


@dataclass(frozen=True, eq=False)
class Face:
    """A character as it shows with its jaw closed, where our `arch` is in it, and the settings that make it `smile`.

    `near` masks the triangles of its flesh round the mouth, and `outer` masks those among them that are outer skin.
    """

    character: Character
    surface: Surface
    arch: Arch
    near: Array
    outer: Array
    smile: Settings

    @property
    def poses(self) -> list[str]:
        return [name for name in POSES if self.smile or name not in SMILING]


def read_face(mouth: Collection, character: Character) -> Face:
    with borrowed(_settings(mouth, character, "Closed", [])):
        surface = read_surface([mesh for mesh in character.meshes if not (mesh.hide_render or mesh.hide_viewport)])
        world_from_mm = np.array(parts.root(mouth).matrix_world) * [*[mouth.cuspid.units_per_mm] * 3, 1]
        axes, width = unit(world_from_mm[:3, :3].T).T, ARCH_MM * float(np.linalg.norm(world_from_mm[:3, 0]))
        nothing = np.zeros(len(surface.triangles), bool)
        arch = Arch(axes, apply(world_from_mm, INCISORS_MM), width, surface.pieces, nothing)
        near = flesh_near(surface, arch)
        return Face(character, surface, arch, near, outer_skin(surface, arch)[near], _smile(character, surface, arch))


@contextmanager
def posed(mouth: Collection, face: Face, pose: str) -> Iterator[Array]:
    """Pose the character until the context ends. Give its `near` triangles (m, 3, 3) in the arch's frame."""
    with borrowed(_settings(mouth, face.character, pose, face.smile)):
        yield face.arch.local(points_of(face.surface.spans))[face.surface.triangles[face.near]]


def pose_character(mouth: Collection, pose: str) -> None:
    """Leave the character in one of the poses that the check tries."""
    if pose not in POSES:
        raise InputError("is no pose of the check", f"choose among {', '.join(POSES)}", pose)
    face = read_face(mouth, bound_character(mouth))
    for owner, name, value in _settings(mouth, face.character, pose, face.smile):
        setattr(owner, name, value)


def _settings(mouth: Collection, character: Character, pose: str, smile: Settings) -> Settings:
    relaxed: Settings = [(key, "value", 0.0) for key in expression_keys(character) if key.value]
    if pose not in SMILING:
        smile = [(owner, name, 0 * value) for owner, name, value in smile]
    return [*relaxed, *smile, *pose_of(mouth, character, np.array(POSES[pose]))]


def _smile(character: Character, surface: Surface, arch: Arch) -> Settings:
    """Return the settings for a smile, by shape keys or else by Rigify's controls. There may be none."""
    if names := smile_keys(character, surface, arch):
        return [(key, "value", 1.0) for name in names for key in character.keys(name)]
    bones = {bone.name: bone for bone in character.root.pose.bones} if character.root.pose else {}
    pair = next((pair for pair in CORNER_CONTROLS if all(name in bones for name in pair)), ())
    settings: Settings = []
    for name, side in zip(pair, (1, -1), strict=False):
        step = Vector((arch.axes @ (SMILE_MM * [side, 1, 1]) * arch.width / ARCH_MM).tolist())
        unmoved = character.root.matrix_world @ bones[name].matrix @ bones[name].matrix_basis.inverted_safe()
        settings.append((bones[name], "location", unmoved.inverted_safe().to_3x3() @ step))
    return settings
