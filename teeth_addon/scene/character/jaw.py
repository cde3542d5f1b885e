"""Moving a character's own jaw, which is either a control bone or shape keys."""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import FCurve, Object
from mathutils import Matrix, Vector
from scipy.spatial.transform import Rotation

from ....core.bridge.scene import HINGE_MM, MOVEMENT_LIMITS, REACH_MM, Array, apply, moved_jaw, rigid
from ...blender.arrays import read_array
from ...blender.curves import curves_of, key_curve, key_poses, keyed_frames
from ...blender.types import MeshObject
from ...state import parts
from ...state.mouth import Collection
from .. import shapes
from ..rig import in_units, movements_of
from .survey import Character

INCISORS_MM = HINGE_MM * [1, 1, 0] - [0, REACH_MM, 0]
INCISORS_REACH_MM = 6.0
CHIN = 0.6
"""The skin that moves at least this share as far as any does is taken to lie on the jaw."""
RIGID = 0.06
"""Skin tells where the jaw's pivot is if it strays from a rigid motion by less than this share of its travel."""

Moves = dict[str, tuple[Array, Array]]
"""By a shape key's name, points in the world and the steps that the key gives them."""


def pose_of(mouth: Collection, character: Character, movements: Array) -> list[tuple[object, str, object]]:
    """Return the settings that put the character's jaw these radians open, mm forward and mm to the left."""
    if character.keyed is None:
        bone = character.root.pose.bones[character.control]
        basis = _basis(mouth, _rig_from_control(mouth, character), movements)
        # The channels come first so that whoever borrows them gets back the very numbers, not a matrix's reading.
        channels = ("location", "rotation_euler", "rotation_quaternion", "scale")
        return [*((bone, name, getattr(bone, name).copy()) for name in channels), (bone, "matrix_basis", basis)]
    weights = _weights(mouth, movements)
    return [(key, "value", weights[name]) for name, key in character.jaw_keys]


def is_animated(character: Character) -> bool:
    owner, paths = _channels(character)
    drivers = owner.animation_data.drivers if owner.animation_data else ()
    in_strips = owner.animation_data and any(track.strips for track in owner.animation_data.nla_tracks)
    return bool(in_strips) or any(curve.data_path.startswith(paths) for curve in (*curves_of(owner), *drivers))


def track_curves(mouth: Collection) -> list[FCurve]:
    """Return the curves that key the mouth's own jaw."""
    path = f'pose.bones["{parts.JAW_BONE}"].'
    return [curve for curve in curves_of(parts.find(mouth, parts.RIG)) if curve.data_path.startswith(path)]


def key_from_track(mouth: Collection, character: Character) -> None:
    """Key the character's jaw, frame by frame, to do what the mouth's own is keyed to do."""
    frames = keyed_frames(track_curves(mouth))
    track = list(_tracked(mouth, frames))
    if character.keyed is None:
        control = _rig_from_control(mouth, character)
        bases = [_basis(mouth, control, movements) for movements in track]
        key_poses(character.root.pose.bones[character.control], frames, bases)
        return
    weights = [_weights(mouth, movements) for movements in track]
    for name, key in character.jaw_keys:
        key_curve(key.id_data, key.path_from_id("value"), 0, frames, [each[name] for each in weights])


def bone_motions(mouth: Collection, character: Character) -> dict[str, Matrix]:
    """Return what each of ARKit's shapes would do to a jaw that is a bone, in the rig's frame."""
    pivot = _rig_from_control(mouth, character).translation
    return {name: _about(mouth, pivot, np.array(full)) for name, full in shapes.MOVEMENTS.items()}


def key_motions(mouth: Collection, character: Character, lower_row: Moves) -> dict[str, Matrix]:
    """Return what each of the character's linked keys does to its jaw, in the rig's frame. Call it at rest.

    That is what it does to the old lower row, or else to the chin.
    """
    in_mm = np.array(parts.root(mouth).matrix_world.inverted())
    in_mm[:3] /= mouth.cuspid.units_per_mm
    motions = {}
    for name, theirs in character.links.items():
        points, steps = lower_row.get(theirs) or _skin_moves(character.meshes_with(theirs)[0], theirs)
        points, steps = apply(in_mm, points), steps @ in_mm[:3, :3].T
        if theirs in lower_row:
            motions[name] = in_units(mouth, _row_motion(points, steps))
        else:
            motions[name] = in_units(mouth, _jaw_motion(points, steps, np.array(shapes.MOVEMENTS[name])))
    return motions


def _skin_moves(mesh: MeshObject, name: str) -> tuple[Array, Array]:
    key = mesh.data.shape_keys.key_blocks[name]
    start, end = (apply(np.array(mesh.matrix_world), read_array(each.data, "co")) for each in (key.relative_key, key))
    return start, end - start


def _rigid_fit(points: Array, steps: Array) -> Array:
    centre, shift = points.mean(axis=0), steps.mean(axis=0)
    rotation = Rotation.align_vectors(points + steps - centre - shift, points - centre)[0]
    return rigid(rotation.as_rotvec(), shift, centre)


def _row_motion(points: Array, steps: Array) -> Array:
    """Fit a rigid motion to a row that a key may also bend. It is true at the incisors, which show most."""
    motion = _rigid_fit(points, steps)
    distances = np.linalg.norm(points - INCISORS_MM, axis=1)
    front = distances < distances.min() + INCISORS_REACH_MM
    motion[:3, 3] += (points + steps - apply(motion, points))[front].mean(axis=0)
    return motion


def _jaw_motion(points: Array, steps: Array, typical: Array) -> Array:
    """Fit a rigid motion to the points that move most. If none fits, scale and shift a typical jaw's to match."""
    lengths = np.linalg.norm(steps, axis=1)
    points, steps = (values[lengths >= CHIN * lengths.max()] for values in (points, steps))
    kept = np.ones(len(points), bool)
    while kept.sum() >= max(0.3 * len(points), 8) and lengths.any():
        motion = _rigid_fit(points[kept], steps[kept])
        errors = np.linalg.norm(apply(motion, points) - points - steps, axis=1)
        if errors[kept].max() < RIGID * lengths.max():
            return motion
        kept &= errors < np.quantile(errors[kept], 0.8)
    usual = (apply(moved_jaw(typical), points) - points).mean(axis=0)
    motion = moved_jaw(typical * (steps.mean(axis=0) @ usual) / (usual @ usual))
    motion[:3, 3] += (points + steps - apply(motion, points)).mean(axis=0)
    return motion


def _weights(mouth: Collection, movements: Array) -> dict[str, float]:
    """Return the value of each shape key that takes the lower incisors as far along its axis as these movements do."""
    wanted = (apply(moved_jaw(movements * [1, 0, 0]), INCISORS_MM) - INCISORS_MM) * [0, 0, 1]
    wanted += [movements[2], -movements[1], 0]
    incisors, weights = Vector(INCISORS_MM * mouth.cuspid.units_per_mm), dict.fromkeys(shapes.MOVEMENTS, 0.0)
    motions = shapes.motions_of(mouth)
    for name, motion in ((name, motions[name]) for name in weights if name in motions):
        axis = {"jawOpen": 2, "jawForward": 1}.get(name, 0)
        reach = (motion @ incisors - incisors)[axis] / mouth.cuspid.units_per_mm
        weights[name] = float(np.clip(wanted[axis] / reach, 0, 1)) if reach else 0.0
    return weights


def _rig_from_control(mouth: Collection, character: Character) -> Matrix:
    """Return the transform from the control's rest frame to the rig's. No pose of the character changes it."""
    rig, armature = parts.root(mouth), character.root
    bpy.context.view_layer.update()
    upper = armature.pose.bones[character.upper]
    rig_from_rest = (
        rig.matrix_world.inverted() @ armature.matrix_world @ upper.matrix @ upper.bone.matrix_local.inverted()
    )
    return rig_from_rest @ armature.data.bones[character.control].matrix_local


def _about(mouth: Collection, pivot: Vector, movements: Array) -> Matrix:
    """Return these movements for a jaw that rotates about `pivot`, in the rig's frame, and does not glide."""
    opening, forward_mm, left_mm = movements
    pivot_mm = np.array(pivot) / mouth.cuspid.units_per_mm
    reach_mm = max(pivot_mm[1] - INCISORS_MM[1], REACH_MM / 2)
    return in_units(mouth, rigid(np.array([opening, 0, left_mm / reach_mm]), np.array([0, -forward_mm, 0]), pivot_mm))


def _basis(mouth: Collection, rig_from_control: Matrix, movements: Array) -> Matrix:
    return rig_from_control.inverted() @ _about(mouth, rig_from_control.translation, movements) @ rig_from_control


def _tracked(mouth: Collection, frames: range) -> Iterator[Array]:
    curves = {(curve.data_path.rpartition(".")[2], curve.array_index): curve for curve in track_curves(mouth)}
    for frame in frames:
        location, rotation = (
            [curves[name, i].evaluate(frame) if (name, i) in curves else 0 for i in range(3)]
            for name in ("location", "rotation_euler")
        )
        yield np.clip(movements_of(mouth, location, rotation), *MOVEMENT_LIMITS)


def _channels(character: Character) -> tuple[Object | bpy.types.Key, tuple[str, ...]]:
    if character.keyed is None:
        return character.root, (character.root.pose.bones[character.control].path_from_id() + ".",)
    return character.keyed.data.shape_keys, tuple(key.path_from_id() for _, key in character.jaw_keys)
