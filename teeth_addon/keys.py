"""A track as keys on the rig's head and jaw, and its confidence as a curve beside them."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, FCurve, Object
from mathutils import Euler, Matrix

from ..core.errors import InputError
from ..core.model.jaw import moved_jaw
from . import parts
from .meshes import read_mouth
from .parts import CONFIDENCE, HEAD_BONE, JAW_BONE
from .rig import allow_jaw, in_bone_axes, in_units, movements_of


def key_rig(
    mouth: Collection,
    frames: Sequence[int],
    heads: Sequence[Matrix],
    jaws: Sequence[Matrix],
    confidence: Sequence[float],
) -> None:
    """Key motions, given in the rig's frame. Keys before the first frame and after the last stay as they are."""
    rig = parts.root(mouth)
    allow_jaw(rig, jaws)
    for name, motions in ((HEAD_BONE, heads), (JAW_BONE, jaws)):
        bone, turn, channels = rig.pose.bones[name], Euler(), []
        bone.rotation_mode = "XYZ"
        for motion in motions:
            basis = in_bone_axes(rig, name, motion)
            turn = basis.to_euler("XYZ", turn)
            channels.append([*basis.translation, *turn])
        for i, values in enumerate(zip(*channels, strict=True)):
            _key(rig, bone.path_from_id(("location", "rotation_euler")[i // 3]), i % 3, frames, values)
    rig[CONFIDENCE] = 0.0
    rig.id_properties_ui(CONFIDENCE).update(min=0, max=1, description="In the track. 0 where no teeth were seen")
    _key(rig, f'["{CONFIDENCE}"]', 0, frames, confidence)


def part_rows(mouth: Collection) -> int:
    """Open the jaw's keys wherever the teeth, as they now are, would pass through each other. Returns how many."""
    from ..core.track.bite import kept_apart  # Loads the ray caster, which keying does not need.

    rig = parts.root(mouth)
    if not (rig.animation_data and rig.animation_data.action and CONFIDENCE in rig):
        raise InputError(f"{rig.name}: has no tracked keys; press Track first")
    paths = [rig.pose.bones[JAW_BONE].path_from_id(name) for name in ("location", "rotation_euler")]
    curves = [_curve(rig, path, axis) for path in paths for axis in range(3)]
    frames = [point.co.x for point in curves[3].keyframe_points]
    channels = np.array([[curve.evaluate(frame) for curve in curves] for frame in frames]).reshape(-1, 6)
    before = np.array([movements_of(mouth, each[:3], each[3:]) for each in channels]).reshape(-1, 3)
    after = kept_apart(before, {fdi: tooth.vertices for fdi, tooth in read_mouth(mouth).teeth.items()})
    opened = np.flatnonzero(after[:, 0] > before[:, 0] + 1e-5)
    for i in opened:
        basis = in_bone_axes(rig, JAW_BONE, in_units(mouth, moved_jaw(after[i])))
        for curve, value in zip(curves, [*basis.translation, *basis.to_euler()], strict=True):
            curve.keyframe_points.insert(frames[i], value, options={"FAST"})
    for curve in curves:
        curve.update()
    return len(opened)


def _curve(rig: Object, path: str, index: int) -> FCurve:
    animation = rig.animation_data or rig.animation_data_create()
    animation.action = animation.action or bpy.data.actions.new("Cuspid Track")
    return animation.action.fcurve_ensure_for_datablock(rig, path, index=index)


def _key(rig: Object, path: str, index: int, frames: Sequence[int], values: Sequence[float]) -> None:
    curve = _curve(rig, path, index)
    points = curve.keyframe_points
    for i in reversed(range(len(points))):
        if frames[0] <= points[i].co.x <= frames[-1]:
            points.remove(points[i], fast=True)
    kept = [tuple(point.co) for point in points]
    points.add(len(frames))
    points.foreach_set("co", np.ravel([*kept, *zip(frames, values, strict=True)]))
    curve.update()
