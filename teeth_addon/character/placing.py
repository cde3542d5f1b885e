"""Placing a mouth by a character's old teeth, which are then hidden, or by the corners of its lips."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Matrix

from ...core.errors import InputError
from ...core.geometry.arrays import Array, unit
from ...core.geometry.transforms import apply
from ..anchors import world_points
from ..borrowed import borrowed
from ..rig import units_per_mm
from . import cuts, seat
from .binding import carrier
from .survey import CORNER_BONES, Character, islands

OLD_TEETH = "Cuspid Old Teeth"
"""The name of the mask and the vertex group that hide teeth which are part of a larger mesh."""


def corners_at_rest(character: Character, picked: Sequence[Sequence[float]] | None, has_teeth: bool) -> Array | None:
    """In the world, with the character at rest. None if the old teeth are to place the mouth."""
    root = character.root
    if picked is not None:
        corners = np.array(picked, float)
        if not np.isfinite(corners).all() or not np.ptp(corners, axis=0).any():
            raise InputError("the mouth's corners must be two different points", "pick one at each side")
        if root.type != "ARMATURE" or not (name := character.upper or carrier(character, corners.mean(axis=0))):
            return corners
        bone = root.pose.bones[name]
        unposed = root.matrix_world @ bone.bone.matrix_local @ (root.matrix_world @ bone.matrix).inverted()
        return apply(np.array(unposed), corners)
    if has_teeth:
        return None
    if root.type == "ARMATURE" and all(name in root.data.bones for name in CORNER_BONES):
        return np.array([root.matrix_world @ root.data.bones[name].tail_local for name in CORNER_BONES])
    raise InputError(
        f"{root.name}: has no teeth that Cuspid can find", "choose its Old Teeth, or pick the mouth's corners"
    )


def placement_of(
    scene: Scene,
    mouth: Collection,
    character: Character,
    old: dict[Object, Array],
    corners: Array | None,
    crowns: Array,
) -> Matrix:
    """The rig's matrix in the world. This hides the old teeth, which are no part of the lips."""
    state, root, own = mouth.cuspid_delivery.attached, character.root, seat.arch_of(crowns)
    frame = unit(np.array(root.matrix_world)[:3, :3].T).T
    real = units_per_mm(scene)
    sizes = real * root.matrix_world.median_scale, real
    points, pieces = _points_of(old)
    _hide(mouth, old)
    if corners is None:
        found, guide = seat.on_teeth(own, points, pieces, frame, sizes), "old teeth"
    else:
        skin, guide = cuts.skin_of(character), "mouth's corners"
        found = seat.clear_of_lips(seat.behind_corners(corners, skin, frame, sizes), crowns - own.incisors, skin)
    state.summary = f"Attached to {root.name} by its {guide}, at {found.size / real:.0%} of real size."
    placement = Matrix((found.axes * found.size / mouth.cuspid.units_per_mm).tolist()).to_4x4()
    placement.translation = found.incisors - found.axes @ own.incisors * found.size
    return placement


def show_old_teeth(mouth: Collection) -> None:
    for entry in mouth.cuspid_delivery.attached.hidden:
        if entry.mesh and (mask := entry.mesh.modifiers.get(OLD_TEETH)):
            entry.mesh.modifiers.remove(mask)
            if group := entry.mesh.vertex_groups.get(OLD_TEETH):
                entry.mesh.vertex_groups.remove(group)
        elif entry.mesh:
            entry.mesh.hide_viewport, entry.mesh.hide_render = entry.hide_viewport, entry.hide_render


def _points_of(old: dict[Object, Array]) -> tuple[Array, Array]:
    """The old teeth's vertices in the world, with their modifiers where they are whole objects; and their pieces."""
    points, pieces, count = [np.empty((0, 3))], [np.empty(0, int)], 0
    with borrowed((mesh, "hide_viewport", False) for mesh in old):
        graph = bpy.context.evaluated_depsgraph_get()
        for mesh, chosen in old.items():
            source, kept = (mesh.evaluated_get(graph), slice(None)) if chosen.all() else (mesh, chosen)
            pieces.append(count + islands(source.data)[kept])
            points.append(world_points(source)[kept])
            count += len(source.data.vertices)
    return np.vstack(points), np.concatenate(pieces)


def _hide(mouth: Collection, old: dict[Object, Array]) -> None:
    for mesh, chosen in old.items():
        entry = mouth.cuspid_delivery.attached.hidden.add()
        entry.mesh, entry.hide_viewport, entry.hide_render = mesh, mesh.hide_viewport, mesh.hide_render
        if chosen.all():
            mesh.hide_viewport = mesh.hide_render = True
        else:
            mesh.vertex_groups.new(name=OLD_TEETH).add(np.flatnonzero(chosen).tolist(), 1, "REPLACE")
            mask = mesh.modifiers.new(OLD_TEETH, "MASK")
            mask.vertex_group, mask.invert_vertex_group = OLD_TEETH, True
