"""The armature: a head bone for the upper row, and a jaw that hinges where a jaw does."""

import math
from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Collection, Object
from mathutils import Matrix, Vector

from ..core.errors import InputError
from ..core.geometry.arrays import Array
from ..core.model.jaw import HINGE_MM, MAX_OPENING
from ..core.model.numbers import ROWS, Row, row_of
from . import parts
from .parts import HEAD_BONE, JAW_BONE

JAW_POSE = "cuspid_jaw"
"""On each camera: the lower row's motion in that photo, a 4x4 matrix in the rig's units."""

BONE_MM = 40

TURN_LIMITS = np.array([[0, -math.radians(3), -math.radians(8)], [MAX_OPENING, math.radians(3), math.radians(8)]])
"""The least and most that a jaw opens, rolls and swings."""
SLIDE_LIMITS_MM = np.array([[-10, -2, -1], [10, 15, 8]])
"""The least and most that its joints slide to the left, forward and down."""


def build_rig(mouth: Collection) -> None:
    """Add whatever of the rig is lacking, leaving the artist's bones, weights and keys as they are."""
    rig = parts.root(mouth)
    if not _has_bones(rig):
        _add_bones(rig, mouth.cuspid.units_per_mm)
    for fdi, tooth in parts.find_all(mouth, parts.TOOTH).items():
        bind(mouth, tooth, row_of(int(fdi)))
    for row in ROWS:
        if gum := parts.find(mouth, parts.GUM, row):
            bind(mouth, gum, row)
    allow_jaw(rig, [Matrix(camera[JAW_POSE]) for camera in parts.find_all(mouth, parts.CAMERA).values()])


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


def _has_bones(rig: Object) -> bool:
    return HEAD_BONE in rig.data.bones and JAW_BONE in rig.data.bones


def _add_bones(rig: Object, units_per_mm: float) -> None:
    layer = bpy.context.view_layer
    layer.update()
    if rig.name not in layer.objects or not rig.visible_get():
        raise InputError(f"{rig.name}: is hidden or in another scene; show it, then press Build Rig")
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
    if not jaw.constraints:
        turn, slide = jaw.constraints.new("LIMIT_ROTATION"), jaw.constraints.new("LIMIT_LOCATION")
        _widen(turn, TURN_LIMITS)
        _widen(slide, SLIDE_LIMITS_MM * units_per_mm)
        turn.use_limit_x = turn.use_limit_y = turn.use_limit_z = True
        slide.use_min_x = slide.use_min_y = slide.use_min_z = slide.use_max_x = slide.use_max_y = slide.use_max_z = True
        for limit in (turn, slide):
            limit.owner_space, limit.use_transform_limit = "LOCAL", True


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
