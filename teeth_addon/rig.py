"""The armature: a head bone for the upper row, and a jaw that hinges where a jaw does."""

import math
from collections.abc import Iterable, Sequence

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Matrix, Vector

from ..core.errors import InputError
from ..core.geometry.arrays import Array
from ..core.model.jaw import FROM_MOVEMENTS, HINGE_MM, MAX_OPENING, MOVEMENT_LIMITS, REACH_MM
from ..core.model.numbers import ROWS, Row, row_of
from . import parts
from .parts import HEAD_BONE, JAW_BONE

JAW_POSE = "cuspid_jaw"
"""On each camera: the lower row's motion in that photo, a 4x4 matrix in the rig's units."""

ROW = "row"
"""The kind of part that is a whole row in one mesh."""

BONE_MM = 40
HANDLE_MM = np.array([[-32, 62, 52], [-30, 85, 60], [-17, 108, 64], [0, 114, 65]])
"""Half of the jaw's handle, in the bone's axes: an arc in front of the chin, clear of the teeth."""

TURN_LIMITS = np.array([[0, -math.radians(3), -math.radians(8)], [MAX_OPENING, math.radians(3), math.radians(8)]])
"""The least and most that a jaw opens, rolls and swings."""
SLIDE_LIMITS_MM = np.array([[-10, -2, -1], [10, 22, 8]])
"""The least and most that its joints slide to the left, forward and down."""


def build_rig(mouth: Collection) -> None:
    """Add whatever of the rig is lacking, leaving the artist's bones, weights and keys as they are."""
    rig = parts.root(mouth)
    if not _has_bones(rig):
        _add_bones(rig, mouth.cuspid.units_per_mm)
    for row in ROWS:
        for part in meshes_of(mouth, row):
            bind(mouth, part, row)
    allow_jaw(rig, [Matrix(camera[JAW_POSE]) for camera in parts.find_all(mouth, parts.CAMERA).values()])


def separate_meshes(mouth: Collection, row: Row) -> dict[int, Object]:
    """A row's gum, under 0, and its teeth by FDI number."""
    gum, teeth = parts.find(mouth, parts.GUM, row), parts.find_all(mouth, parts.TOOTH)
    return ({0: gum} if gum else {}) | {int(fdi): tooth for fdi, tooth in teeth.items() if row_of(int(fdi)) == row}


def meshes_of(mouth: Collection, row: Row) -> list[Object]:
    """All of a row's meshes, separate or joined, shown or not."""
    whole = parts.find(mouth, ROW, row)
    return [*separate_meshes(mouth, row).values(), *([whole] if whole else [])]


def rig_from(mouth: Collection, part: Object) -> Matrix:
    """From a mesh's own frame to the rig's."""
    rig = parts.find(mouth, parts.RIG)
    if rig is None or (part.parent == rig and part.parent_type == "OBJECT" and not part.constraints):
        return part.matrix_parent_inverse @ part.matrix_basis  # This needs no update of the scene.
    return rig.matrix_world.inverted_safe() @ part.matrix_world


def add_subdivision(part: Object) -> None:
    subdivision = part.modifiers.new(parts.SUBDIVISION, "SUBSURF")
    subdivision.levels, subdivision.render_levels = 0, 1


def bind(mouth: Collection, part: Object, row: Row) -> None:
    """Make a mesh follow its row's bone, if the rig is built and the mesh follows no armature yet."""
    rig = parts.root(mouth)
    if _has_bones(rig) and not any(modifier.type == "ARMATURE" for modifier in part.modifiers):
        bone = HEAD_BONE if row == "upper" else JAW_BONE
        group = part.vertex_groups.get(bone) or part.vertex_groups.new(name=bone)
        group.add(range(len(part.data.vertices)), 1.0, "REPLACE")
        part.modifiers.new("Armature", "ARMATURE").object = rig
        if (subdivision := part.modifiers.find(parts.SUBDIVISION)) >= 0:
            part.modifiers.move(subdivision, len(part.modifiers) - 1)


def units_per_mm(scene: Scene) -> float:
    return float(0.001 / (1 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length))


def in_units(mouth: Collection, matrix_mm: Array) -> Matrix:
    """A transform in mm, in the rig's units."""
    matrix = Matrix(matrix_mm.tolist())
    matrix.translation *= mouth.cuspid.units_per_mm
    return matrix


def place_rig(mouth: Collection, world_from_mouth: Array) -> None:
    """Put the mouth where a calibration has it, keeping whatever the artist has since done to that space."""
    placement = in_units(mouth, world_from_mouth)
    parts.root(mouth).matrix_basis @= mouth.cuspid.placement.inverted() @ placement
    mouth.cuspid.placement = placement


def pose_jaw(mouth: Collection, motion: Matrix) -> None:
    """Move the lower row by `motion`, which is in the rig's frame."""
    rig = parts.root(mouth)
    rig.pose.bones[JAW_BONE].matrix_basis = in_bone_axes(rig, JAW_BONE, motion)


def release_jaw(mouth: Collection) -> None:
    """Give an attached mouth's jaw back to its character, after `pose_jaw` has set it as in a photo."""
    if mouth.cuspid_delivery.attached.is_bound:
        pose_jaw(mouth, Matrix())


def movements_of(mouth: Collection, location: Sequence[float], turn: Sequence[float]) -> Array:
    """The jaw bone's channels, as radians open, mm forward and mm to the left."""
    opening, slide_mm = turn[0], np.array(location) / mouth.cuspid.units_per_mm
    glide_mm = -FROM_MOVEMENTS[4, 0] * opening
    return np.array([opening, slide_mm[1] - glide_mm, slide_mm[0] - turn[2] * REACH_MM])


def move_jaw(mouth: Collection, movement: int, value: float) -> None:
    """Set one of those movements, within a jaw's limits. As a jaw opens, its joints glide forward and down."""
    jaw = _jaw(mouth)
    now = movements_of(mouth, jaw.location, jaw.rotation_euler)[movement]
    change = FROM_MOVEMENTS[:, movement] * (np.clip(value, *MOVEMENT_LIMITS[:, movement]) - now)
    turn, slide_mm = change.reshape(2, 3) * [1, -1, -1]
    jaw.rotation_euler = np.array(jaw.rotation_euler) + turn
    jaw.location += Vector(slide_mm * mouth.cuspid.units_per_mm)
    if bpy.context.scene.tool_settings.use_keyframe_insert_auto:
        key_jaw(mouth)


def key_jaw(mouth: Collection) -> None:
    for channel in ("location", "rotation_euler"):
        _jaw(mouth).keyframe_insert(channel, group=JAW_BONE)


def _jaw(mouth: Collection) -> bpy.types.PoseBone:
    if not _has_bones(rig := parts.root(mouth)):
        build_rig(mouth)
    return rig.pose.bones[JAW_BONE]


def _has_bones(rig: Object) -> bool:
    return HEAD_BONE in rig.data.bones and JAW_BONE in rig.data.bones


def _add_bones(rig: Object, units_per_mm: float) -> None:
    layer = bpy.context.view_layer
    layer.update()
    if rig.name not in layer.objects or not rig.visible_get():
        raise InputError(f"{rig.name}: is hidden or in another scene", "show it, then press Build Rig")
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    active, layer.objects.active = layer.objects.active, rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones, hinge = rig.data.edit_bones, Vector(HINGE_MM * units_per_mm)
    # The jaw's own axes are left, forward and down, so that each channel is one of a jaw's movements.
    for name, along, z_axis in ((HEAD_BONE, (0, 0, 1), (0, -1, 0)), (JAW_BONE, (0, -1, 0), (0, 0, -1))):
        if name not in bones:
            bone = bones.new(name)
            bone.head, bone.tail = hinge, hinge + Vector(along) * BONE_MM * units_per_mm
            bone.align_roll(z_axis)
    bones[JAW_BONE].parent = bones[JAW_BONE].parent or bones[HEAD_BONE]
    bpy.ops.object.mode_set(mode="OBJECT")
    layer.objects.active = active or rig
    rig.data.display_type = "STICK"
    jaw = rig.pose.bones[JAW_BONE]
    jaw.rotation_mode, jaw.lock_scale = "XYZ", (True, True, True)
    jaw.custom_shape, jaw.use_custom_shape_bone_size = jaw.custom_shape or _handle(units_per_mm), False
    if not jaw.constraints:
        turn, slide = jaw.constraints.new("LIMIT_ROTATION"), jaw.constraints.new("LIMIT_LOCATION")
        _widen(turn, TURN_LIMITS)
        _widen(slide, SLIDE_LIMITS_MM * units_per_mm)
        turn.use_limit_x = turn.use_limit_y = turn.use_limit_z = True
        slide.use_min_x = slide.use_min_y = slide.use_min_z = slide.use_max_x = slide.use_max_y = slide.use_max_z = True
        for limit in (turn, slide):
            limit.owner_space, limit.use_transform_limit = "LOCAL", True


def _handle(units_per_mm: float) -> Object:
    points = np.vstack([HANDLE_MM, HANDLE_MM[-2::-1] * [-1, 1, 1]]) * units_per_mm
    wire = bpy.data.meshes.new("Cuspid Jaw Handle")
    wire.from_pydata(points.tolist(), [(i, i + 1) for i in range(len(points) - 1)], [])
    return bpy.data.objects.new(wire.name, wire)


def allow_jaw(rig: Object, motions: Iterable[Matrix]) -> None:
    """The jaw can do whatever a picture shows it doing."""
    for motion in motions:
        pose = in_bone_axes(rig, JAW_BONE, motion)
        for limit in rig.pose.bones[JAW_BONE].constraints:
            if limit.type in ("LIMIT_ROTATION", "LIMIT_LOCATION"):
                _widen(limit, np.array([pose.to_euler() if limit.type == "LIMIT_ROTATION" else pose.translation]))


def _widen(limit: bpy.types.Constraint, poses: Array) -> None:
    for axis, values in zip("xyz", poses.T, strict=True):
        setattr(limit, f"min_{axis}", min(getattr(limit, f"min_{axis}"), *values))
        setattr(limit, f"max_{axis}", max(getattr(limit, f"max_{axis}"), *values))


def in_bone_axes(rig: Object, bone: str, motion: Matrix) -> Matrix:
    rest = rig.data.bones[bone].matrix_local
    return rest.inverted() @ motion @ rest
