"""Reading animation curves, and writing them in bulk."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Driver, FCurve, PoseBone, bpy_struct
from bpy_extras.anim_utils import action_get_channelbag_for_slot
from mathutils import Euler, Matrix, Quaternion


def curves_of(block: Any) -> list[FCurve]:
    """Return the curves of a datablock's active action."""
    animation = block.animation_data if block else None
    has_action = animation and animation.action
    bag = cast(Any, action_get_channelbag_for_slot)(animation.action, animation.action_slot) if has_action else None
    return list(bag.fcurves) if bag else []


def keyed_frames(curves: Iterable[FCurve]) -> range:
    """Return the frames from the first key to the last, or an empty range if there are no keys."""
    ends = [end for curve in curves if curve.keyframe_points for end in curve.range()[:]]
    return range(round(min(ends)), round(max(ends)) + 1) if ends else range(0)


def key_curve(block: Any, path: str, index: int, frames: Sequence[int], values: Sequence[float]) -> None:
    """Replace a property's keys from the first of these frames to the last. Keys outside them stay as they are."""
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


def set_share(block: Any, name: str, about: str, value: float) -> None:
    """Set a custom property that runs from 0 to 1."""
    block[name] = float(value)
    block.id_properties_ui(name).update(min=0, max=1, description=about)


def key_share(block: Any, name: str, about: str, frames: Sequence[int], values: Sequence[float]) -> None:
    """Key a custom property that runs from 0 to 1."""
    set_share(block, name, about, 0)
    key_curve(block, f'["{name}"]', 0, frames, values)


def add_driver(owner: bpy_struct, name: str) -> Driver:
    """Give a property a new driver, in place of any that it had."""
    owner.driver_remove(name)
    return cast(FCurve, owner.driver_add(name)).driver


def key_poses(owner: PoseBone | bpy.types.Object, frames: Sequence[int], bases: Iterable[Matrix]) -> None:
    """Key location and rotation, in whichever way the bone or object keeps its rotation."""
    mode = owner.rotation_mode
    euler, previous = Euler(), Quaternion()
    channels = []
    name = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}.get(mode, "rotation_euler")
    for basis in bases:
        location, rotation, _ = basis.decompose()
        rotation.make_compatible(previous)
        previous = rotation
        if name == "rotation_euler":
            euler = rotation.to_euler(mode, euler)
            channels.append([*location[:], *euler[:]])
        else:
            values = (rotation.angle, *rotation.axis[:]) if mode == "AXIS_ANGLE" else rotation[:]
            channels.append([*location[:], *values])
    for i, values in enumerate(zip(*channels, strict=True)):
        path, index = ("location", i) if i < 3 else (name, i - 3)
        key_curve(owner.id_data, owner.path_from_id(path), index, frames, values)
