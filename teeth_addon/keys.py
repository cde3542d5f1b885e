"""A track as keys on the rig's head and jaw, and its confidence as a curve beside them."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, Object
from mathutils import Euler, Matrix

from . import parts
from .parts import CONFIDENCE, HEAD_BONE, JAW_BONE
from .rig import allow_jaw, in_bone_axes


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


def _key(rig: Object, path: str, index: int, frames: Sequence[int], values: Sequence[float]) -> None:
    animation = rig.animation_data or rig.animation_data_create()
    animation.action = animation.action or bpy.data.actions.new("Cuspid Track")
    curve = animation.action.fcurve_ensure_for_datablock(rig, path, index=index)
    points = curve.keyframe_points
    for i in reversed(range(len(points))):
        if frames[0] <= points[i].co.x <= frames[-1]:
            points.remove(points[i], fast=True)
    kept = [tuple(point.co) for point in points]
    points.add(len(frames))
    points.foreach_set("co", np.ravel([*kept, *zip(frames, values, strict=True)]))
    curve.update()
