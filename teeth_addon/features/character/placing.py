"""Placing a mouth by a character's old teeth, or by the corners of its lips."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import bpy
import numpy as np
from mathutils import Matrix

from ....core.bridge.scene import Array, apply
from ....core.errors import InputError
from ...blender.types import MeshObject
from ...scene.character.survey import CORNER_BONES, Character, at_rest, expression_keys
from ...scene.rig import units_per_mm
from ...state.mouth import Collection
from ...state.settings import Scene
from . import seat
from .controls import Motion
from .cuts import cutting
from .finding import OldMouth, find_jaw_by_skin, find_mouth, own_axes, read_character
from .surface import Surface


@dataclass(frozen=True, eq=False)
class Plan:
    """A character with the controls of its jaw, its `old` mouth if it has one, and the rig's `placement` at rest."""

    character: Character
    old: OldMouth | None
    placement: Matrix
    summary: str


def plan(
    scene: Scene,
    mouth: Collection,
    character: Character,
    upper: dict[int, Array],
    picked: Sequence[Sequence[float]] | None,
) -> Plan:
    """Work out where these upper crowns, in mm, belong, and what is to move them. This changes nothing."""
    root, old_teeth = character.root, mouth.cuspid_delivery.old_teeth
    real = units_per_mm(scene)
    sizes = real * root.matrix_world.median_scale, real
    crowns = np.vstack(list(upper.values()))
    edge = seat.incisal_edge(crowns)
    if 11 in upper and 21 in upper:
        edge[0] = (upper[11][:, 0].max() + upper[21][:, 0].min()) / 2
    corners = None if picked is None else _unposed(character, np.array(picked, float))
    character, surface, old = _find_at_rest(character, old_teeth)
    with at_rest(character):
        if old and corners is None:
            guide, found = "old teeth", seat.on_teeth(crowns - edge, old.upper_row, old.arch.axes)
            found = seat.nearer_real_size(found, sizes, partial(_cuts, old, [each - edge for each in upper.values()]))
        else:
            skin = surface.corners[~old.triangles] if old else surface.corners
            corners = _corner_bones(character) if corners is None else corners
            guide, found = "mouth's corners", seat.behind_corners(corners, skin, own_axes(character), sizes)
            found = seat.clear_of_lips(found, crowns - edge, skin)
        if not old:
            width = float(np.ptp(crowns[:, 0])) * found.size
            character = find_jaw_by_skin(character, surface, found.axes, found.incisors, width)
    if not (character.lower or character.keyed):
        remedy = "pick its head and jaw bones" if root.type == "ARMATURE" else "choose its armature, or give it one"
        raise InputError("has no jaw bone that can be found, and no jawOpen shape key", remedy, root.name)
    placement = Matrix((found.axes * found.size / mouth.cuspid.units_per_mm).tolist()).to_4x4()
    placement.translation = found.incisors - found.axes @ edge * found.size
    summary = f"Attached to {root.name} by its {guide}, at {found.size / real:.0%} of real size."
    return Plan(character, old, placement, summary)


def _find_at_rest(character: Character, old_teeth: MeshObject | None) -> tuple[Character, Surface, OldMouth | None]:
    """Find the old mouth, and find it again if a key that has turned out to move the jaw was holding it open."""
    with at_rest(character):
        bpy.context.view_layer.update()
        surface = read_character(character, old_teeth)
        found, old = find_mouth(character, surface, old_teeth)
        if any(key.value and not key.mute for key in expression_keys(found)):
            return _find_at_rest(found, old_teeth)
    for mesh, chosen in old.everything.items() if old else ():
        if not (mesh.is_editable and (chosen.all() or mesh.data.is_editable)):
            raise InputError("is linked from another file, so its teeth cannot be hidden", "make it local", mesh.name)
    return found, surface, old


def _cuts(old: OldMouth, crowns_mm: list[Array], found: seat.Seat) -> bool:
    """Return whether any of these upper crowns would come through the skin, at rest or in a smile."""
    crowns = {i: found.incisors + crown @ found.axes.T * found.size for i, crown in enumerate(crowns_mm)}
    return any(cutting(crowns, skin, old.arch, depth_mm=0) for skin in old.skins)


def _unposed(character: Character, corners: Array) -> Array:
    """Return where corners that were picked on the posed character are at rest: they go with the skin above them."""
    if not np.isfinite(corners).all() or not np.ptp(corners, axis=0).any():
        raise InputError("the mouth's corners must be two different points", "pick one at each side")
    root, name = character.root, character.upper
    if root.type == "ARMATURE" and not name:
        surface = read_character(character, None)
        near = np.linalg.norm(surface.points - corners.mean(axis=0), axis=1) < np.linalg.norm(corners[0] - corners[1])
        bones = {root.data.bones[each] for each in Motion(character, surface, near).main_bones()}
        name = min(bones, key=lambda bone: len(bone.parent_recursive)).name if bones else ""
    if not name:
        return corners
    bone = root.pose.bones[name]
    unposed = root.matrix_world @ bone.bone.matrix_local @ (root.matrix_world @ bone.matrix).inverted()
    return apply(np.array(unposed), corners)


def _corner_bones(character: Character) -> Array:
    root = character.root
    if root.type == "ARMATURE" and all(name in root.data.bones for name in CORNER_BONES):
        return np.array([root.matrix_world @ root.data.bones[name].tail_local for name in CORNER_BONES])
    raise InputError("has no teeth that can be found", "choose its Old Teeth, or pick the mouth's corners", root.name)
