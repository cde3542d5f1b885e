"""Animation curves, written in bulk."""

from collections.abc import Iterable, Sequence

import bpy
import numpy as np
from bpy.types import ID, FCurve, PoseBone
from bpy_extras.anim_utils import action_get_channelbag_for_slot
from mathutils import Euler, Matrix, Quaternion


def curves_of(block: ID | None) -> list[FCurve]:
    """The curves of a datablock's active action."""
    animation = block.animation_data if block else None
    bag = animation and animation.action and action_get_channelbag_for_slot(animation.action, animation.action_slot)
    return list(bag.fcurves) if bag else []


def keyed_frames(curves: Iterable[FCurve]) -> range:
    """From the first key to the last. Empty if there are none."""
    ends = [end for curve in curves if curve.keyframe_points for end in curve.range()]
    return range(round(min(ends)), round(max(ends)) + 1) if ends else range(0)


def key_curve(block: ID, path: str, index: int, frames: Sequence[int], values: Sequence[float]) -> None:
    """Keys before the first frame and after the last stay as they are."""
    animation = block.animation_data or block.animation_data_create()
    animation.action = animation.action or bpy.data.actions.new("Cuspid Track")
    curve = animation.action.fcurve_ensure_for_datablock(block, path, index=index)
    points = curve.keyframe_points
    for i in reversed(range(len(points))):
        if frames[0] <= points[i].co.x <= frames[-1]:
            points.remove(points[i], fast=True)
    kept = [tuple(point.co) for point in points]
    points.add(len(frames))
    points.foreach_set("co", np.ravel([*kept, *zip(frames, values, strict=True)]))
    curve.update()


def key_poses(owner: PoseBone | bpy.types.Object, frames: Sequence[int], bases: Iterable[Matrix]) -> None:
    """Key location and rotation, in whichever way the bone or object keeps its rotation."""
    mode, euler, previous, channels = owner.rotation_mode, Euler(), Quaternion(), []
    name = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")
    for basis in bases:
        location, turn, _ = basis.decompose()
        turn.make_compatible(previous)
        previous = turn
        if name == "rotation_euler":
            turn = euler = turn.to_euler(mode, euler)
        elif mode == "AXIS_ANGLE":
            turn = turn.angle, *turn.axis
        channels.append([*location, *turn])
    for i, values in enumerate(zip(*channels, strict=True)):
        path, index = ("location", i) if i < 3 else (name, i - 3)
        key_curve(owner.id_data, owner.path_from_id(path), index, frames, values)
