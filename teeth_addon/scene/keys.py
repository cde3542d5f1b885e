"""A track as keys on the rig's head and jaw, and its confidence as a curve beside them."""

from collections.abc import Sequence

import numpy as np
from mathutils import Matrix

from ...core.bridge.scene import moved_jaw, separate_rows
from ...core.errors import InputError
from ..blender.curves import curves_of, key_poses, key_share
from ..state import parts
from ..state.mouth import Collection
from ..state.parts import CONFIDENCE, HEAD_BONE, JAW_BONE
from .character.binding import follow_track
from .meshes import read_mouth
from .rig import allow_jaw, in_bone_axes, in_units, movements_of


def key_rig(
    mouth: Collection,
    frames: Sequence[int],
    heads: Sequence[Matrix],
    jaws: Sequence[Matrix],
    confidence: Sequence[float],
) -> None:
    """Key motions that are given in the rig's frame. Keys outside these frames stay as they are."""
    rig = parts.root(mouth)
    allow_jaw(rig, jaws)
    for name, motions in ((HEAD_BONE, heads), (JAW_BONE, jaws)):
        rig.pose.bones[name].rotation_mode = "XYZ"
        key_poses(rig.pose.bones[name], frames, (in_bone_axes(rig, name, motion) for motion in motions))
    key_share(rig, CONFIDENCE, "In the track. 0 where no teeth were seen", frames, confidence)


def part_rows(mouth: Collection) -> int:
    """Open the jaw's keys wherever the teeth would now pass through each other, and return how many were opened."""
    rig = parts.root(mouth)
    paths = [f'pose.bones["{JAW_BONE}"].{name}' for name in ("location", "rotation_euler")]
    keyed = (curve for curve in curves_of(rig) if curve.data_path in paths and curve.keyframe_points)
    if len(curves := sorted(keyed, key=lambda curve: (curve.data_path, curve.array_index))) < 6:
        raise InputError("its jaw has no keys", "press Track first", rig.name)
    frames = [point.co.x for point in curves[3].keyframe_points]
    channels = np.array([[curve.evaluate(frame) for curve in curves] for frame in frames])
    before = np.array([movements_of(mouth, each[:3], each[3:]) for each in channels])
    after = separate_rows(before, {fdi: tooth.vertices for fdi, tooth in read_mouth(mouth).teeth.items()})
    opened = np.flatnonzero(after[:, 0] > before[:, 0] + 1e-5)
    for i in opened:
        basis = in_bone_axes(rig, JAW_BONE, in_units(mouth, moved_jaw(after[i])))
        for curve, value in zip(curves, [*basis.translation[:], *basis.to_euler()[:]], strict=True):
            curve.keyframe_points.insert(frames[i], value, options={"FAST"})
    for curve in curves:
        curve.update()
    follow_track(mouth)
    return len(opened)
