"""Putting a mouth in a character, and taking it out again.

The rig is parented to the upper bone, so the artist can still nudge it. Its jaw follows the lower bone through a
constraint, or the lower meshes follow the head's shape keys through drivers.
"""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, FCurve, Object, Scene
from mathutils import Matrix, Vector

from ...core.errors import InputError
from ...core.geometry.arrays import Array, unit
from ...core.geometry.transforms import apply
from ...core.model.numbers import row_of
from ...core.model.template import IS_CROWN
from .. import materials, parts, shapes
from ..anchors import get, world_points
from ..borrowed import borrowed
from ..curves import curves_of
from ..meshes import read_mouth
from ..rig import build_rig, meshes_of, release_jaw, units_per_mm
from . import cuts, jaw, seat
from .survey import CORNER_BONES, Character, at_rest, islands, jaw_shapes, old_teeth, survey

FOLLOWER = "follower"
"""The kind of part that is an empty on the character's lower bone."""
CONSTRAINT, OLD_TEETH = "Cuspid Character", "Cuspid Old Teeth"
OWN_MOTION = ("location", "rotation_", "scale", f'pose.bones["{parts.HEAD_BONE}"]', f'pose.bones["{parts.JAW_BONE}"]')
"""The rig's curves that would carry the teeth out of the head."""


def choose(mouth: Collection, character: str, old_teeth: str = "", upper_bone: str = "", lower_bone: str = "") -> None:
    """Fill in the mouth's settings by name."""
    objects, settings = bpy.context.view_layer.objects, mouth.cuspid_delivery
    bpy.context.view_layer.update()
    if unknown := [name for name in (character, old_teeth) if name and name not in objects]:
        raise InputError(f"{unknown[0]}: the scene has no such object; give its name as the Outliner shows it")
    settings.character, settings.old_teeth = objects[character], objects.get(old_teeth)
    settings.upper_bone, settings.lower_bone = upper_bone, lower_bone


def attach(scene: Scene, mouth: Collection, corners: Sequence[Sequence[float]] | None = None) -> None:
    """To the character in the mouth's settings. `corners` are in the world, as the character is posed now."""
    settings = mouth.cuspid_delivery
    if settings.character is None:
        raise InputError("no character is chosen; pick its armature or its head")
    bpy.context.view_layer.update()
    if settings.character.name not in bpy.context.view_layer.objects:
        raise InputError(f"{settings.character.name}: is not in this scene's view layer; choose the character again")
    character = survey(mouth, settings.character, settings.upper_bone, settings.lower_bone)
    build_rig(mouth)
    old, teeth = old_teeth(character, settings.old_teeth), read_mouth(mouth).teeth
    crowns = [tooth.vertices[IS_CROWN] for fdi, tooth in teeth.items() if row_of(fdi) == "upper"]
    if not crowns:
        raise InputError(f"{mouth.name}: has no upper teeth to place it by; fit it again")
    given = _corners(character, corners, bool(old))
    again = settings.attached.root == character.root and settings.attached.keys_character
    detach(mouth)
    with at_rest(character):
        bpy.context.view_layer.update()
        placement = _placement(scene, mouth, character, old, given, np.vstack(crowns))
        _bind(mouth, character, old, placement)
    settings.attached.keys_character = again
    if jaw.track_curves(mouth) and not jaw.is_animated(bound_character(mouth)):
        key_character(mouth)
    scene.frame_set(scene.frame_current)
    check(mouth)


def detach(mouth: Collection) -> None:
    """Back to where the mouth was, with its own animation, and the old teeth shown again."""
    state, rig = mouth.cuspid_delivery.attached, parts.root(mouth)
    if not state.is_bound:
        return
    for entry in state.hidden:
        if entry.mesh and (mask := entry.mesh.modifiers.get(OLD_TEETH)):
            entry.mesh.modifiers.remove(mask)
            if group := entry.mesh.vertex_groups.get(OLD_TEETH):
                entry.mesh.vertex_groups.remove(group)
        elif entry.mesh:
            entry.mesh.hide_viewport, entry.mesh.hide_render = entry.hide_viewport, entry.hide_render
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
    mouth.cuspid_delivery.property_unset("attached")
    bpy.context.view_layer.update()


def follow_track(mouth: Collection) -> None:
    """After a new track: an attached mouth stays in its head, and a jaw that the last track moved follows this one."""
    state = mouth.cuspid_delivery.attached
    if state.is_bound and state.root:
        _still(mouth)
        if state.keys_character or not jaw.is_animated(bound_character(mouth)):
            key_character(mouth)


def key_character(mouth: Collection) -> None:
    """Key the character's jaw from the mouth's track, in place of any keys on those frames."""
    if not jaw.track_curves(mouth):
        raise InputError(f"{mouth.name}: its jaw has no keys; track a clip first")
    jaw.key_from_track(mouth, bound_character(mouth))
    mouth.cuspid_delivery.attached.keys_character = True


def check(mouth: Collection) -> None:
    """Find where teeth cut the lips, and keep that with the mouth."""
    state, character = mouth.cuspid_delivery.attached, bound_character(mouth)
    release_jaw(mouth)
    has_skin = len(cuts.skin_of(character)) > 0
    found = cuts.find_cuts(mouth, character) if has_skin else []
    state.cuts.clear()
    for cut in found or ():
        entry = state.cuts.add()
        entry.name, entry.teeth, entry.place = cut.pose, ", ".join(map(str, cut.teeth)), cut.place
    if found is None:
        state.verdict = "Lips not checked: a constraint or driver holds the jaw."
    elif not has_skin:
        state.verdict = "Lips not checked: the character has no mesh."
    else:
        state.verdict = "Teeth cut the lips:" if found else "No tooth cuts the lips, over the jaw's range."
    bpy.context.view_layer.update()


def report(mouth: Collection) -> list[str]:
    state = mouth.cuspid_delivery.attached
    return [state.summary, state.verdict, *(f"{entry.name}: {entry.teeth}." for entry in state.cuts)]


def pose_character(mouth: Collection, pose: str) -> None:
    """Leave the character's jaw in one of the poses that the check tries."""
    if pose not in cuts.POSES:
        raise InputError(f"{pose}: is no pose of the check; choose among {', '.join(cuts.POSES)}")
    for owner, name, value in jaw.pose_of(mouth, bound_character(mouth), np.array(cuts.POSES[pose])):
        setattr(owner, name, value)


def add_shape_keys(mouth: Collection) -> None:
    """ARKit's four. In a character they move as its jaw does."""
    motions, state = shapes.typical_motions(mouth), mouth.cuspid_delivery.attached
    if state.is_bound:
        motions |= shapes.motions_of(mouth) if state.keyed else jaw.shape_motions(mouth, bound_character(mouth), {})
    shapes.add_shape_keys(mouth, motions)


def bound_character(mouth: Collection) -> Character:
    state = mouth.cuspid_delivery.attached
    if not (state.is_bound and state.root and state.root.users_collection):
        raise InputError(f"{mouth.name}: is not attached to a character; attach it first")
    return survey(mouth, state.keyed or state.root, state.upper, state.lower)


def _corners(character: Character, picked: Sequence[Sequence[float]] | None, has_teeth: bool) -> Array | None:
    """In the world, with the character at rest. None if the old teeth are to place the mouth."""
    root = character.root
    if picked is not None:
        corners = np.array(picked, float)
        if not np.isfinite(corners).all() or not np.ptp(corners, axis=0).any():
            raise InputError("the mouth's corners must be two different points; pick one at each side")
        if root.type != "ARMATURE" or not (name := character.upper or _carrier(character, corners.mean(axis=0))):
            return corners
        bone = root.pose.bones[name]
        unposed = root.matrix_world @ bone.bone.matrix_local @ (root.matrix_world @ bone.matrix).inverted()
        return apply(np.array(unposed), corners)
    if has_teeth:
        return None
    if root.type == "ARMATURE" and all(name in root.data.bones for name in CORNER_BONES):
        return np.array([root.matrix_world @ root.data.bones[name].tail_local for name in CORNER_BONES])
    raise InputError(
        f"{root.name}: has no teeth that Cuspid can find; choose its Old Teeth, or pick the mouth's corners"
    )


def _placement(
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


def _bind(mouth: Collection, character: Character, old: dict[Object, Array], placement: Matrix) -> None:
    state, rig, root = mouth.cuspid_delivery.attached, parts.root(mouth), character.root
    state.parent, state.parent_bone = rig.parent, rig.parent_bone if rig.parent_type == "BONE" else ""
    state.parent_inverse, state.basis = (np.array(m).T.tolist() for m in (rig.matrix_parent_inverse, rig.matrix_basis))
    state.scale = placement.median_scale / rig.matrix_world.median_scale
    upper = character.upper or (_carrier(character, np.array(placement.translation)) if root.type == "ARMATURE" else "")
    state.is_bound, state.root, state.keyed, state.upper, state.lower = (
        True,
        root,
        character.keyed,
        upper,
        character.lower,
    )
    materials.scale_scattering(mouth, state.scale)
    _still(mouth)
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


def _carrier(character: Character, near: Array) -> str:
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
        target.id_type, target.id, target.data_path = (
            "KEY",
            head.data.shape_keys,
            theirs[key.name].path_from_id("value"),
        )


def _own_motion(rig: Object) -> list[FCurve]:
    return [curve for curve in curves_of(rig) if curve.data_path.startswith(OWN_MOTION)]


def _still(mouth: Collection) -> None:
    rig = parts.root(mouth)
    for curve in _own_motion(rig):
        curve.mute = True
    for name in (parts.HEAD_BONE, parts.JAW_BONE):
        rig.pose.bones[name].matrix_basis = Matrix()
