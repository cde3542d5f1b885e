"""A track as keys on the rig's head and jaw, and its confidence as a curve beside them."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Collection
from mathutils import Matrix

from ..core.errors import InputError
from ..core.model.jaw import moved_jaw
from . import parts
from .curves import curves_of, key_curve, key_poses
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
        rig.pose.bones[name].rotation_mode = "XYZ"
        key_poses(rig.pose.bones[name], frames, (in_bone_axes(rig, name, motion) for motion in motions))
    rig[CONFIDENCE] = 0.0
    rig.id_properties_ui(CONFIDENCE).update(min=0, max=1, description="In the track. 0 where no teeth were seen")
    key_curve(rig, f'["{CONFIDENCE}"]', 0, frames, confidence)


def part_rows(mouth: Collection) -> int:
    """Open the jaw's keys wherever the teeth, as they now are, would pass through each other. Returns how many."""
    from ..core.track.bite import kept_apart  # Loads the ray caster, which keying does not need.

    rig = parts.root(mouth)
    paths = [f'pose.bones["{JAW_BONE}"].{name}' for name in ("location", "rotation_euler")]
    keyed = (curve for curve in curves_of(rig) if curve.data_path in paths and curve.keyframe_points)
    if len(curves := sorted(keyed, key=lambda curve: (curve.data_path, curve.array_index))) < 6:
        raise InputError(f"{rig.name}: its jaw has no keys", "press Track first")
    frames = [point.co.x for point in curves[3].keyframe_points]
    channels = np.array([[curve.evaluate(frame) for curve in curves] for frame in frames])
    before = np.array([movements_of(mouth, each[:3], each[3:]) for each in channels])
    after = kept_apart(before, {fdi: tooth.vertices for fdi, tooth in read_mouth(mouth).teeth.items()})
    opened = np.flatnonzero(after[:, 0] > before[:, 0] + 1e-5)
    for i in opened:
        basis = in_bone_axes(rig, JAW_BONE, in_units(mouth, moved_jaw(after[i])))
        for curve, value in zip(curves, [*basis.translation, *basis.to_euler()], strict=True):
            curve.keyframe_points.insert(frames[i], value, options={"FAST"})
    for curve in curves:
        curve.update()
    follow_character(mouth)
    return len(opened)


def follow_character(mouth: Collection) -> None:
    """New keys also move the jaw of a character that the mouth is attached to."""
    if mouth.cuspid_delivery.attached.is_bound:
        from .character.attach import follow_track  # Loads scipy.

        follow_track(mouth)
