"""Making a mouth move with a character.

The rig is parented to the upper bone, so the artist can still nudge it. Its jaw follows the lower bone through a
constraint, or the lower meshes follow the head's shape keys through drivers.
"""

import bpy
import numpy as np
from bpy.types import FCurve, Object, PoseBone
from mathutils import Matrix, Vector

from ....core.bridge.scene import Array
from ....core.errors import InputError
from ...blender.arrays import read_array
from ...blender.borrowed import assign
from ...blender.curves import add_driver, curves_of
from ...blender.types import MeshObject
from ...state import parts
from ...state.mouth import Collection
from .. import materials, shapes
from ..rig import meshes_of
from . import jaw
from .survey import Character, jaw_shapes, survey

CONSTRAINT = "Cuspid Character"
OWN_MOTION = ("location", "rotation_", "scale", f'pose.bones["{parts.HEAD_BONE}"]', f'pose.bones["{parts.JAW_BONE}"]')
"""Curves of the rig with these paths would carry the teeth out of the head."""


def bind(mouth: Collection, character: Character, old: dict[MeshObject, Array], placement: Matrix) -> None:
    """Bind the mouth at this world `placement` to a character at rest, whose `old` teeth may show how its jaw moves."""
    state, rig, root = mouth.cuspid_delivery.attached, parts.root(mouth), character.root
    state.parent, state.parent_bone = rig.parent, rig.parent_bone if rig.parent_type == "BONE" else ""
    state.parent_inverse, state.basis = (np.array(m).T.tolist() for m in (rig.matrix_parent_inverse, rig.matrix_basis))
    state.scale = placement.median_scale / rig.matrix_world.median_scale
    upper = upper_bone(character, np.array(placement.translation))
    assign(state, is_bound=True, root=root, keyed=character.keyed, upper=upper, lower=character.lower)
    materials.scale_scattering(mouth, state.scale)
    _mute_own_motion(mouth)
    _parent_in_place(rig, root if upper or not character.keyed else character.keyed, upper, placement)
    if character.keyed or shapes.motions_of(mouth):
        shapes.add_shape_keys(mouth, jaw.shape_motions(mouth, character, old))
    if character.keyed:
        _drive(mouth, character.keyed)
        return
    follower = bpy.data.objects.new("Cuspid Jaw Follower", None)
    mouth.objects.link(follower)
    parts.remember(mouth, parts.FOLLOWER, "", follower)
    assign(follower, empty_display_size=0, hide_select=True)
    _parent_in_place(follower, root, character.lower, root.matrix_world @ root.data.bones[upper].matrix_local)
    # At rest the follower lies on the upper bone, so in that bone's space it is just the jaw's own motion.
    follow = rig.pose.bones[parts.JAW_BONE].constraints.new("COPY_TRANSFORMS")
    assign(follow, name=CONSTRAINT, target=follower, mix_mode="BEFORE_FULL", owner_space="CUSTOM")
    assign(follow, target_space="CUSTOM", space_object=root, space_subtarget=upper)


def unbind(mouth: Collection) -> None:
    state, rig = mouth.cuspid_delivery.attached, parts.root(mouth)
    if follower := parts.find(mouth, parts.FOLLOWER):
        bpy.data.objects.remove(follower)
    parts.forget(mouth, parts.FOLLOWER)
    bone: PoseBone | None = rig.pose.bones.get(parts.JAW_BONE)
    if bone and CONSTRAINT in bone.constraints:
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


def follow_track(mouth: Collection) -> None:
    """After a new track, keep an attached mouth in its head, and key the character's jaw unless the artist has."""
    state = mouth.cuspid_delivery.attached
    if state.is_bound and state.root:
        _mute_own_motion(mouth)
        if state.keys_character or not jaw.is_animated(bound_character(mouth)):
            key_character(mouth)


def key_character(mouth: Collection) -> None:
    """Key the character's jaw from the mouth's track, in place of any keys on those frames."""
    if not jaw.track_curves(mouth):
        raise InputError("its jaw has no keys", "track a clip first", mouth.name)
    jaw.key_from_track(mouth, bound_character(mouth))
    mouth.cuspid_delivery.attached.keys_character = True


def bound_character(mouth: Collection) -> Character:
    state = mouth.cuspid_delivery.attached
    if not (state.is_bound and state.root and state.root.users_collection):
        raise InputError("is not attached to a character", "attach it first", mouth.name)
    return survey(mouth, state.keyed or state.root, state.upper, state.lower)


def upper_bone(character: Character, near: Array) -> str:
    """Return the bone that carries the upper teeth, or "". For a head of shape keys, it is the skin's `near` them."""
    if character.upper or character.root.type != "ARMATURE":
        return character.upper
    head, bones = character.keyed, character.root.data.bones
    if head.parent_type == "BONE":
        return head.parent_bone
    local = np.array(head.matrix_world.inverted() @ Vector(near.tolist()))
    vertex = head.data.vertices[int(np.linalg.norm(read_array(head.data.vertices, "co") - local, axis=1).argmin())]
    weights = {head.vertex_groups[member.group].name: member.weight for member in vertex.groups}
    return max((name for name in weights if name in bones), key=weights.__getitem__, default="")


def _parent(child: Object, parent: Object | None, bone: str) -> None:
    child.parent = parent
    child.parent_type, child.parent_bone = "BONE" if parent and bone else "OBJECT", bone


def _parent_in_place(child: Object, parent: Object, bone: str, world: Matrix) -> None:
    _parent(child, parent, bone)
    child.matrix_parent_inverse = child.matrix_basis = Matrix()
    bpy.context.view_layer.update()
    child.matrix_parent_inverse, child.matrix_basis = child.matrix_world.inverted_safe(), world
    bpy.context.view_layer.update()


def _drive(mouth: Collection, head: MeshObject) -> None:
    theirs = jaw_shapes(head)
    for key in (key for part in meshes_of(mouth, "lower") for key in shapes.jaw_keys(part) if key.name in theirs):
        key.slider_min, key.slider_max = theirs[key.name].slider_min, theirs[key.name].slider_max
        driver = add_driver(key, "value")
        driver.type = "SUM"  # An expression would not run where scripts are not trusted.
        path = theirs[key.name].path_from_id("value")
        assign(driver.variables.new().targets[0], id_type="KEY", id=head.data.shape_keys, data_path=path)


def _own_motion(rig: Object) -> list[FCurve]:
    return [curve for curve in curves_of(rig) if curve.data_path.startswith(OWN_MOTION)]


def _mute_own_motion(mouth: Collection) -> None:
    """Mute the rig's own motion, so that only the character moves it."""
    rig = parts.root(mouth)
    for curve in _own_motion(rig):
        curve.mute = True
    for name in (parts.HEAD_BONE, parts.JAW_BONE):
        rig.pose.bones[name].matrix_basis = Matrix()
