"""The armature: a head bone for the upper row, a jaw that hinges where a jaw does, and a chain for the tongue."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from math import radians
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ...core.bridge import ROWS, Row, row_of
from ...core.bridge.scene import FROM_MOVEMENTS, HINGE_MM, MAX_OPENING, MOVEMENT_LIMITS, REACH_MM, Array
from ...core.errors import InputError
from ..blender.borrowed import assign, borrowed, has_property
from ..blender.types import MeshObject, RigObject
from ..state import parts
from ..state.mouth import Collection
from ..state.parts import HEAD_BONE, JAW_BONE, TONGUE_BONES
from ..state.settings import Scene
from .anchors import JAW_SHARE

JAW_POSE = "cuspid_jaw"
"""A property of each camera: the lower row's motion in that photo, as a 4x4 matrix in the rig's units."""
JOINTS = "cuspid_joints"
"""A property of the tongue's mesh: the ends of its bones, in the rig's frame."""

SUBDIVISION = "Subdivision"

BONE_MM = 40
HANDLE_MM = np.array([[-32, 62, 52], [-30, 85, 60], [-17, 108, 64], [0, 114, 65]])
"""Half of the arc in front of the chin by which the jaw is picked, in the bone's axes."""

ROTATION_LIMITS = np.array([[0, -radians(3), -radians(8)], [MAX_OPENING, radians(3), radians(8)]])
"""The least and the most that a jaw opens, rolls and swings, in radians."""
SLIDE_LIMITS_MM = np.array([[-10, -2, -1], [10, 22, 8]])
"""The least and the most that a jaw's joints slide to the left, forward and down."""


def build_rig(mouth: Collection) -> None:
    """Add whatever of the rig is lacking, leaving the artist's bones, weights and keys as they are."""
    rig = parts.root(mouth)
    if not _has_bones(rig):
        _add_bones(rig, mouth.cuspid.units_per_mm)
    add_tongue_bones(mouth)
    for row in ROWS:
        for part in meshes_of(mouth, row):
            bind(mouth, part, row)
    allow_jaw(rig, [Matrix(camera[JAW_POSE]) for camera in parts.find_all(mouth, parts.CAMERA).values()])


def separate_meshes(mouth: Collection, row: Row) -> dict[int, MeshObject]:
    """Return a row's teeth by FDI number, and its gum under 0."""
    gum, teeth = parts.find(mouth, parts.GUM, row), parts.find_all(mouth, parts.TOOTH)
    return ({0: gum} if gum else {}) | {int(fdi): tooth for fdi, tooth in teeth.items() if row_of(int(fdi)) == row}


def meshes_of(mouth: Collection, row: Row) -> list[MeshObject]:
    """Return all of a row's meshes, whether they are separate or joined, and shown or hidden.

    The tongue and the lining count as the lower row's, since they move with it.
    """
    whole = parts.find(mouth, parts.ROW, row)
    soft = [part for name, part in parts.find_all(mouth, parts.SOFT).items() if row_of_soft(name) == row]
    return [*separate_meshes(mouth, row).values(), *([whole] if whole else []), *soft]


def row_of_soft(name: str) -> Row:
    return "upper" if name.endswith("upper") else "lower"


def rig_from(mouth: Collection, part: MeshObject) -> Matrix:
    """Return the transform from a mesh's own frame to the rig's."""
    rig = parts.find(mouth, parts.RIG)
    if rig is None or (part.parent == rig and part.parent_type == "OBJECT" and not part.constraints):
        return part.matrix_parent_inverse @ part.matrix_basis  # This needs no update of the scene.
    return rig.matrix_world.inverted_safe() @ part.matrix_world


def add_subdivision(part: MeshObject) -> None:
    assign(part.modifiers.new(SUBDIVISION, "SUBSURF"), levels=0, render_levels=1)


def bind(mouth: Collection, part: MeshObject, row: Row) -> None:
    """Make a mesh follow its row's bone, if the rig is built and the mesh follows no armature yet.

    A mesh that stretches has its own weights.
    """
    rig = parts.root(mouth)
    if _has_bones(rig) and not any(modifier.type == "ARMATURE" for modifier in part.modifiers):
        if JAW_SHARE not in part.data.attributes:
            bone = HEAD_BONE if row == "upper" else JAW_BONE
            group = part.vertex_groups.get(bone) or part.vertex_groups.new(name=bone)
            group.add(range(len(part.data.vertices)), 1.0, "REPLACE")
        assign(part.modifiers.new("Armature", "ARMATURE"), object=rig)
        if (subdivision := part.modifiers.find(SUBDIVISION)) >= 0:
            part.modifiers.move(subdivision, len(part.modifiers) - 1)


def units_per_mm(scene: Scene) -> float:
    return float(0.001 / (1 if scene.unit_settings.system == "NONE" else scene.unit_settings.scale_length))


def in_units(mouth: Collection, matrix_mm: Array) -> Matrix:
    """Convert a transform in mm to the rig's units."""
    matrix = Matrix(matrix_mm.tolist())
    matrix.translation *= mouth.cuspid.units_per_mm
    return matrix


def place_rig(mouth: Collection, world_from_mouth: Array) -> None:
    """Put the mouth where a calibration has it, keeping any transform that the artist has added since."""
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


def movements_of(mouth: Collection, location: Any, rotation: Any) -> Array:
    """Convert the jaw bone's channels to radians open, mm forward and mm to the left."""
    opening = rotation[0]
    slide_mm = np.array(location) / mouth.cuspid.units_per_mm
    glide_mm = -FROM_MOVEMENTS[4, 0] * opening
    return np.array([opening, slide_mm[1] - glide_mm, slide_mm[0] - rotation[2] * REACH_MM])


def move_jaw(mouth: Collection, movement: int, value: float) -> None:
    """Set one of those three movements, within a jaw's limits. As a jaw opens, its joints glide forward and down."""
    jaw = _jaw(mouth)
    now = movements_of(mouth, jaw.location, jaw.rotation_euler)[movement]
    change = FROM_MOVEMENTS[:, movement] * (np.clip(value, *MOVEMENT_LIMITS[:, movement]) - now)
    rotation, slide_mm = change.reshape(2, 3) * [1, -1, -1]
    jaw.rotation_euler = np.array(jaw.rotation_euler) + rotation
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


def _has_bones(rig: RigObject) -> bool:
    return HEAD_BONE in rig.data.bones and JAW_BONE in rig.data.bones


def _can_edit(rig: RigObject) -> bool:
    bpy.context.view_layer.update()
    return rig.name in bpy.context.view_layer.objects and rig.visible_get()


@contextmanager
def _edit_bones(rig: RigObject) -> Iterator[bpy.types.ArmatureEditBones]:
    objects = bpy.context.view_layer.objects
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    active, objects.active = objects.active, rig
    bpy.ops.object.mode_set(mode="EDIT")
    yield rig.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")
    objects.active = active or rig


def add_tongue_bones(mouth: Collection) -> None:
    """Give a rig that has a jaw the tongue's chain. While the rig cannot be edited, the tongue only follows the jaw."""
    rig, tongue = parts.root(mouth), parts.find(mouth, parts.SOFT, "tongue")
    if not (tongue and has_property(tongue.data, JOINTS) and _has_bones(rig)) or any(
        name in rig.data.bones for name in TONGUE_BONES
    ):
        return
    with _shown(rig):
        if _can_edit(rig):
            with _edit_bones(rig) as bones:
                parent = bones[JAW_BONE]
                joints = np.reshape(tongue.data[JOINTS], (-1, 3)).tolist()
                for name, (head, tail) in zip(TONGUE_BONES, pairwise(joints), strict=True):
                    bone = assign(bones.new(name), head=head, tail=tail, parent=parent)
                    bone.use_connect = name != TONGUE_BONES[0]
                    bone.align_roll((0, 0, -1))
                    parent = bone
            for name in TONGUE_BONES:
                rig.pose.bones[name].rotation_mode = "XYZ"


@contextmanager
def _shown(rig: RigObject) -> Iterator[None]:
    with borrowed([(rig, "hide_viewport", False)]):
        if is_hidden := rig.name in bpy.context.view_layer.objects and rig.hide_get():
            rig.hide_set(False)
        yield
        if is_hidden:
            rig.hide_set(True)


def _add_bones(rig: RigObject, units_per_mm: float) -> None:
    if not _can_edit(rig):
        raise InputError("is hidden or in another scene", "show it, then press Build Rig", rig.name)
    hinge = Vector(HINGE_MM * units_per_mm)
    with _edit_bones(rig) as bones:
        # The jaw's own axes are left, forward and down, so that each channel is one of a jaw's movements.
        for name, along, z_axis in ((HEAD_BONE, (0, 0, 1), (0, -1, 0)), (JAW_BONE, (0, -1, 0), (0, 0, -1))):
            if name not in bones:
                bone = bones.new(name)
                bone.head, bone.tail = hinge, hinge + Vector(along) * BONE_MM * units_per_mm
                bone.align_roll(z_axis)
        bones[JAW_BONE].parent = bones[JAW_BONE].parent or bones[HEAD_BONE]
    rig.data.display_type = "STICK"
    jaw = rig.pose.bones[JAW_BONE]
    assign(jaw, rotation_mode="XYZ", lock_scale=(True, True, True), use_custom_shape_bone_size=False)
    jaw.custom_shape = jaw.custom_shape or _handle(units_per_mm)
    if not jaw.constraints:
        rotation, slide = jaw.constraints.new("LIMIT_ROTATION"), jaw.constraints.new("LIMIT_LOCATION")
        _widen(rotation, ROTATION_LIMITS)
        _widen(slide, SLIDE_LIMITS_MM * units_per_mm)
        for limit, switches in ((rotation, ["use_limit"]), (slide, ["use_min", "use_max"])):
            assign(limit, owner_space="LOCAL", use_transform_limit=True)
            assign(limit, **{f"{switch}_{axis}": True for switch in switches for axis in "xyz"})


def _handle(units_per_mm: float) -> Object:
    points = np.vstack([HANDLE_MM, HANDLE_MM[-2::-1] * [-1, 1, 1]]) * units_per_mm
    wire = bpy.data.meshes.new("Cuspid Jaw Handle")
    wire.from_pydata(points.tolist(), [(i, i + 1) for i in range(len(points) - 1)], [])
    return bpy.data.objects.new(wire.name, wire)


def allow_jaw(rig: RigObject, motions: Iterable[Matrix]) -> None:
    """Widen the jaw's limits so that it can make these motions, which pictures show it making."""
    for motion in motions:
        pose = in_bone_axes(rig, JAW_BONE, motion)
        for limit in rig.pose.bones[JAW_BONE].constraints:
            if limit.type in ("LIMIT_ROTATION", "LIMIT_LOCATION"):
                _widen(limit, np.array([pose.to_euler() if limit.type == "LIMIT_ROTATION" else pose.translation]))


def _widen(limit: bpy.types.Constraint, poses: Array) -> None:
    for axis, values in zip("xyz", poses.T, strict=True):
        setattr(limit, f"min_{axis}", min(getattr(limit, f"min_{axis}"), *values))
        setattr(limit, f"max_{axis}", max(getattr(limit, f"max_{axis}"), *values))


def in_bone_axes(rig: RigObject, bone: str, motion: Matrix) -> Matrix:
    rest = rig.data.bones[bone].matrix_local
    return rest.inverted() @ motion @ rest
