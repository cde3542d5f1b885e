"""Making a mouth move with a character.

The rig is parented to the upper bone, so the artist can still nudge it. Its jaw follows the lower bone through a
constraint, or the lower meshes follow the head's shape keys through drivers.
"""

from dataclasses import replace

import bpy
import numpy as np
from bpy.types import FCurve, Object, PoseBone, ShapeKey
from mathutils import Matrix

from ....core.bridge import ROWS
from ....core.errors import InputError
from ...blender.arrays import shape_keys
from ...blender.borrowed import assign
from ...blender.curves import add_driver, curves_of
from ...blender.types import MeshObject
from ...state import parts
from ...state.mouth import Collection
from .. import materials, shapes
from ..anchors import KEY_ROTATIONS
from ..rig import meshes_of
from . import jaw
from .survey import Character, survey

CONSTRAINT = "Cuspid Character"
FIT = "Cuspid Fit"
"""The shape key that fits our tissue into the character."""
OWN_MOTION = ("location", "rotation_", "scale", f'pose.bones["{parts.HEAD_BONE}"]', f'pose.bones["{parts.JAW_BONE}"]')
"""Curves of the rig with these paths would carry the teeth out of the head."""


def bind(mouth: Collection, character: Character, lower_row: jaw.Moves, placement: Matrix) -> None:
    """Bind the mouth at this world `placement` to a character at rest, given how its keys move its old lower row."""
    state, rig, root = mouth.cuspid_delivery.attached, parts.root(mouth), character.root
    state.parent, state.parent_bone = rig.parent, rig.parent_bone if rig.parent_type == "BONE" else ""
    state.parent_inverse, state.basis = (np.array(m).T.tolist() for m in (rig.matrix_parent_inverse, rig.matrix_basis))
    state.scale = placement.median_scale / rig.matrix_world.median_scale
    upper = character.upper
    assign(state, is_bound=True, root=root, keyed=character.keyed, upper=upper, lower=character.lower)
    materials.scale_scattering(mouth, state.scale)
    _mute_own_motion(mouth)
    _parent_in_place(rig, root if upper or not character.keyed else character.keyed, upper, placement)
    had = shapes.motions_of(mouth)
    motions = jaw.bone_motions(mouth, character) if had and character.lower else {}
    if motions := motions | jaw.key_motions(mouth, character, lower_row):
        shapes.add_shape_keys(mouth, motions)
    for name, theirs in character.links.items():
        link(mouth, name, character.keys(theirs)[0], is_added=name not in had)
    if character.keyed:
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
    linked = state.links.keys() or (shapes.MOVEMENTS if state.keyed else ())
    for key in (key for name in linked for key in _our_keys(mouth, name)):
        key.driver_remove("value")
        key.value = 0
    for name in (FIT, *(entry.name for entry in state.links if entry.is_added)):
        remove_key(mouth, name)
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
    character = survey(mouth, state.keyed or state.root, state.upper, state.lower)
    links = {entry.name: entry.theirs for entry in state.links if character.keys(entry.theirs)}
    character = replace(character, links=character.links | links)
    if not (character.lower or character.keyed):
        raise InputError("has lost the shape key that opens its jaw", "attach the mouth again", state.root.name)
    return character


def link(mouth: Collection, name: str, theirs: ShapeKey, is_added: bool = False) -> None:
    """Drive our shape keys of this name by one of the character's. Detach removes a key that `is_added` for it."""
    assign(mouth.cuspid_delivery.attached.links.add(), name=name, theirs=theirs.name, is_added=is_added)
    for key in _our_keys(mouth, name):
        key.slider_min, key.slider_max = theirs.slider_min, theirs.slider_max
        driver = add_driver(key, "value")
        driver.type = "SUM"  # An expression would not run where scripts are not trusted.
        target = driver.variables.new().targets[0]
        assign(target, id_type="KEY", id=theirs.id_data, data_path=theirs.path_from_id("value"))


def remove_key(mouth: Collection, name: str) -> None:
    """Remove one of our shape keys from all of the mouth's meshes."""
    for part in all_meshes(mouth):
        is_listed = name in part.data.get(KEY_ROTATIONS, {})
        if is_listed:
            del part.data[KEY_ROTATIONS][name]
        for key in shape_keys(part.data):
            if key.name == name and (is_listed or name == FIT):  # A row that was joined later may not list that.
                part.shape_key_remove(key)
                if len(shape_keys(part.data)) == 1:
                    part.shape_key_clear()
                break
    if name in mouth.get(shapes.MOTIONS, {}):
        del mouth[shapes.MOTIONS][name]


def all_meshes(mouth: Collection) -> list[MeshObject]:
    """Return the meshes that the rig moves, whether they are separate or joined, and shown or hidden."""
    return [part for row in ROWS for part in meshes_of(mouth, row)]


def _our_keys(mouth: Collection, name: str) -> list[ShapeKey]:
    keys_of = (lambda part: shape_keys(part.data)) if name == parts.TONGUE_OUT else shapes.jaw_keys
    return [key for part in all_meshes(mouth) for key in keys_of(part) if key.name == name]


def _parent(child: Object, parent: Object | None, bone: str) -> None:
    child.parent = parent
    child.parent_type, child.parent_bone = "BONE" if parent and bone else "OBJECT", bone


def _parent_in_place(child: Object, parent: Object, bone: str, world: Matrix) -> None:
    _parent(child, parent, bone)
    child.matrix_parent_inverse = child.matrix_basis = Matrix()
    bpy.context.view_layer.update()
    child.matrix_parent_inverse, child.matrix_basis = child.matrix_world.inverted_safe(), world
    bpy.context.view_layer.update()


def _own_motion(rig: Object) -> list[FCurve]:
    return [curve for curve in curves_of(rig) if curve.data_path.startswith(OWN_MOTION)]


def _mute_own_motion(mouth: Collection) -> None:
    """Mute the rig's own motion, so that only the character moves it."""
    rig = parts.root(mouth)
    for curve in _own_motion(rig):
        curve.mute = True
    for name in (parts.HEAD_BONE, parts.JAW_BONE):
        rig.pose.bones[name].matrix_basis = Matrix()
