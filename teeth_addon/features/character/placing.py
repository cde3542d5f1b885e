"""Placing a mouth by a character's old teeth, which are then hidden, or by the corners of its lips."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Matrix

from ....core.bridge.scene import Array, apply, unit
from ....core.errors import InputError
from ...blender.arrays import world_points
from ...blender.borrowed import assign, borrowed
from ...blender.types import MeshObject
from ...scene.character.binding import upper_bone
from ...scene.character.survey import CORNER_BONES, Character, islands
from ...scene.rig import units_per_mm
from ...state.mouth import Collection
from ...state.settings import Scene
from . import cuts, seat

OLD_TEETH = "Cuspid Old Teeth"
"""The name of the mask and the vertex group that hide teeth which are part of a larger mesh."""


def corners_at_rest(character: Character, picked: Sequence[Sequence[float]] | None, has_teeth: bool) -> Array | None:
    """Return the mouth's corners in the world with the character at rest, or None if its old teeth are to be used."""
    root = character.root
    if picked is not None:
        corners = np.array(picked, float)
        if not np.isfinite(corners).all() or not np.ptp(corners, axis=0).any():
            raise InputError("the mouth's corners must be two different points", "pick one at each side")
        if not (name := upper_bone(character, corners.mean(axis=0))):
            return corners
        bone = root.pose.bones[name]
        unposed = root.matrix_world @ bone.bone.matrix_local @ (root.matrix_world @ bone.matrix).inverted()
        return apply(np.array(unposed), corners)
    if has_teeth:
        return None
    if root.type == "ARMATURE" and all(name in root.data.bones for name in CORNER_BONES):
        return np.array([root.matrix_world @ root.data.bones[name].tail_local for name in CORNER_BONES])
    raise InputError("has no teeth that can be found", "choose its Old Teeth, or pick the mouth's corners", root.name)


def placement_of(
    scene: Scene,
    mouth: Collection,
    character: Character,
    old: dict[MeshObject, Array],
    corners: Array | None,
    crowns: Array,
) -> Matrix:
    """Return the rig's matrix in the world. This also hides the old teeth, so that they are not taken for lips."""
    state, root = mouth.cuspid_delivery.attached, character.root
    own = seat.arch_of(crowns)
    frame = unit(np.array(root.matrix_world)[:3, :3].T).T
    real = units_per_mm(scene)
    sizes = real * root.matrix_world.median_scale, real
    points, pieces = _points_of(old)
    _hide(mouth, old)
    if corners is None:
        found = seat.on_teeth(own, points, pieces, frame, sizes)
    else:
        skin = cuts.skin_of(character)
        found = seat.clear_of_lips(seat.behind_corners(corners, skin, frame, sizes), crowns - own.incisors, skin)
    guide = "old teeth" if corners is None else "mouth's corners"
    state.summary = f"Attached to {root.name} by its {guide}, at {found.size / real:.0%} of real size."
    placement = Matrix((found.axes * found.size / mouth.cuspid.units_per_mm).tolist()).to_4x4()
    placement.translation = found.incisors - found.axes @ own.incisors * found.size
    return placement


def show_old_teeth(mouth: Collection) -> None:
    for entry in mouth.cuspid_delivery.attached.hidden:
        if entry.mesh and OLD_TEETH in entry.mesh.modifiers:
            entry.mesh.modifiers.remove(entry.mesh.modifiers[OLD_TEETH])
            if OLD_TEETH in entry.mesh.vertex_groups:
                entry.mesh.vertex_groups.remove(entry.mesh.vertex_groups[OLD_TEETH])
        elif entry.mesh:
            entry.mesh.hide_viewport, entry.mesh.hide_render = entry.hide_viewport, entry.hide_render


def _points_of(old: dict[MeshObject, Array]) -> tuple[Array, Array]:
    """Return the old teeth's vertices in the world, and each one's piece. Whole objects keep their modifiers."""
    points, pieces = [np.empty((0, 3))], [np.empty(0, int)]
    count = 0
    with borrowed((mesh, "hide_viewport", False) for mesh in old):
        graph = bpy.context.evaluated_depsgraph_get()
        for mesh, chosen in old.items():
            source, kept = (mesh.evaluated_get(graph), slice(None)) if chosen.all() else (mesh, chosen)
            pieces.append(count + islands(source.data)[kept])
            points.append(world_points(source)[kept])
            count += len(source.data.vertices)
    return np.vstack(points), np.concatenate(pieces)


def _hide(mouth: Collection, old: dict[MeshObject, Array]) -> None:
    for mesh, chosen in old.items():
        entry = mouth.cuspid_delivery.attached.hidden.add()
        assign(entry, mesh=mesh, hide_viewport=mesh.hide_viewport, hide_render=mesh.hide_render)
        if chosen.all():
            mesh.hide_viewport = mesh.hide_render = True
        else:
            mesh.vertex_groups.new(name=OLD_TEETH).add(np.flatnonzero(chosen).tolist(), 1, "REPLACE")
            assign(mesh.modifiers.new(OLD_TEETH, "MASK"), vertex_group=OLD_TEETH, invert_vertex_group=True)
