"""Making a mouth move with a character.

The rig is parented to the upper bone, so the artist can still nudge it. Its jaw follows the lower bone through a
constraint, or the lower meshes follow the head's shape keys through drivers.
"""

import bpy
import numpy as np
from bpy.types import Collection, FCurve, Object
from mathutils import Matrix, Vector

from ...core.errors import InputError
from ...core.geometry.arrays import Array
from .. import materials, parts, shapes
from ..anchors import get
from ..curves import curves_of
from ..rig import meshes_of
from . import jaw
from .survey import Character, jaw_shapes, survey

FOLLOWER = "follower"
"""The kind of part that is an empty on the character's lower bone."""
CONSTRAINT = "Cuspid Character"
OWN_MOTION = ("location", "rotation_", "scale", f'pose.bones["{parts.HEAD_BONE}"]', f'pose.bones["{parts.JAW_BONE}"]')
"""The rig's curves that would carry the teeth out of the head."""


def bind(mouth: Collection, character: Character, old: dict[Object, Array], placement: Matrix) -> None:
    """At this `placement` in the world, with the character at rest. Its `old` teeth may show how its jaw moves."""
    state, rig, root = mouth.cuspid_delivery.attached, parts.root(mouth), character.root
    state.parent, state.parent_bone = rig.parent, rig.parent_bone if rig.parent_type == "BONE" else ""
    state.parent_inverse, state.basis = (np.array(m).T.tolist() for m in (rig.matrix_parent_inverse, rig.matrix_basis))
    state.scale = placement.median_scale / rig.matrix_world.median_scale
    upper = character.upper or (carrier(character, np.array(placement.translation)) if root.type == "ARMATURE" else "")
    state.is_bound, state.root, state.keyed = True, root, character.keyed
    state.upper, state.lower = upper, character.lower
    materials.scale_scattering(mouth, state.scale)
    hold_still(mouth)
    _carry(rig, root if upper or not character.keyed else character.keyed, upper, placement)
    if character.keyed or shapes.motions_of(mouth):
        shapes.add_shape_keys(mouth, jaw.shape_motions(mouth, character, old))
    if character.keyed:
        _drive(mouth, character.keyed)
        return
    follower = bpy.data.objects.new("Cuspid Jaw Follower", None)
    mouth.objects.link(follower)
    parts.remember(mouth, FOLLOWER, "", follower)
    follower.empty_display_size, follower.hide_select = 0, True
    _carry(follower, root, character.lower, root.matrix_world @ root.data.bones[upper].matrix_local)
    # At rest the follower lies on the upper bone, so in that bone's space it is just the jaw's own motion.
    follow = rig.pose.bones[parts.JAW_BONE].constraints.new("COPY_TRANSFORMS")
    follow.name, follow.target, follow.mix_mode = CONSTRAINT, follower, "BEFORE_FULL"
    follow.owner_space = follow.target_space = "CUSTOM"
    follow.space_object, follow.space_subtarget = root, upper


def unbind(mouth: Collection) -> None:
    state, rig = mouth.cuspid_delivery.attached, parts.root(mouth)
    if follower := parts.find(mouth, FOLLOWER):
        bpy.data.objects.remove(follower)
    parts.forget(mouth, FOLLOWER, "")
    if (bone := rig.pose.bones.get(parts.JAW_BONE)) and CONSTRAINT in bone.constraints:
        bone.constraints.remove(bone.constraints[CONSTRAINT])
    if state.keyed:
        for key in (key for part in meshes_of(mouth, "lower") for key in shapes.jaw_keys(part)):
            key.driver_remove("value")
            key.value = 0
    for curve in _own_motion(rig):
        curve.mute = False
    _parent(rig, state.parent, state.parent_bone)
    rig.matrix_parent_inverse, rig.matrix_basis = state.parent_inverse, state.basis
    materials.scale_scattering(mouth, 1 / state.scale)


def bound_character(mouth: Collection) -> Character:
    state = mouth.cuspid_delivery.attached
    if not (state.is_bound and state.root and state.root.users_collection):
        raise InputError(f"{mouth.name}: is not attached to a character", "attach it first")
    return survey(mouth, state.keyed or state.root, state.upper, state.lower)


def carrier(character: Character, near: Array) -> str:
    """The bone that carries a head whose jaw is only shape keys."""
    head, bones = character.keyed, character.root.data.bones
    assert head
    if head.parent_type == "BONE":
        return str(head.parent_bone)
    local = np.array(head.matrix_world.inverted() @ Vector(near))
    vertex = head.data.vertices[int(np.linalg.norm(get(head.data.vertices, "co") - local, axis=1).argmin())]
    weights = {head.vertex_groups[member.group].name: member.weight for member in vertex.groups}
    return max((name for name in weights if name in bones), key=weights.__getitem__, default="")


def _parent(child: Object, parent: Object | None, bone: str) -> None:
    child.parent = parent
    child.parent_type, child.parent_bone = "BONE" if parent and bone else "OBJECT", bone


def _carry(child: Object, parent: Object, bone: str, world: Matrix) -> None:
    _parent(child, parent, bone)
    child.matrix_parent_inverse = child.matrix_basis = Matrix()
    bpy.context.view_layer.update()
    child.matrix_parent_inverse, child.matrix_basis = child.matrix_world.inverted_safe(), world
    bpy.context.view_layer.update()


def _drive(mouth: Collection, head: Object) -> None:
    theirs = jaw_shapes(head)
    for key in (key for part in meshes_of(mouth, "lower") for key in shapes.jaw_keys(part) if key.name in theirs):
        key.driver_remove("value")
        key.slider_min, key.slider_max = theirs[key.name].slider_min, theirs[key.name].slider_max
        driver = key.driver_add("value").driver
        driver.type = "SUM"  # An expression would not run where scripts are not trusted.
        target = driver.variables.new().targets[0]
        target.id_type, target.id = "KEY", head.data.shape_keys
        target.data_path = theirs[key.name].path_from_id("value")


def _own_motion(rig: Object) -> list[FCurve]:
    return [curve for curve in curves_of(rig) if curve.data_path.startswith(OWN_MOTION)]


def hold_still(mouth: Collection) -> None:
    """Mute the rig's own motion, so that only the character moves it."""
    rig = parts.root(mouth)
    for curve in _own_motion(rig):
        curve.mute = True
    for name in (parts.HEAD_BONE, parts.JAW_BONE):
        rig.pose.bones[name].matrix_basis = Matrix()
