"""The lips as one mesh on the head bone, with a shape for each frame: a holdout that casts shadows on the teeth."""

import bpy
import numpy as np

from ...core.bridge.scene import LIP_QUADS, Track, apply, lip_surfaces
from ..blender.arrays import write_array
from ..blender.borrowed import assign
from ..blender.curves import curves_of, key_curve, key_share
from ..blender.nodes import main_shader, set_inputs
from ..blender.types import MeshObject
from ..state import parts
from ..state.mouth import Collection
from . import meshes
from .rig import bind
from .soft import meshes as soft

OFFSET = "cuspid_shift"
"""A property of the object: what was added to the plate's numbers to get the scene's frames."""
FLESH = (0.35, 0.1, 0.08, 1)
"""The camera never sees the lips, but the light that they reflect onto the teeth has this colour."""


def show_lips(mouth: Collection, track: Track, offset: int) -> None:
    """Build the track's lips round the teeth as they are now. If it has none, an earlier track's are hidden."""
    if not track.lips:
        parts.retire(mouth, parts.LIPS, [""])
        return
    lips = parts.find(mouth, parts.LIPS) or _new_lips(mouth)
    _clear(lips)
    for frame, vertices in lip_surfaces(track, meshes.read_mouth(mouth)):
        points = apply(np.linalg.inv(track.moments[frame].upper), vertices) * mouth.cuspid.units_per_mm
        if not lips.data.vertices:
            lips.data.from_pydata(points.tolist(), [], LIP_QUADS.tolist(), shade_flat=False)
        shape = lips.shape_key_add(name=str(frame), from_mix=False)
        shape.interpolation = "KEY_LINEAR"
        write_array(shape.points, "co", points)
    shapes = lips.data.shape_keys
    frames = [frame + offset for frame in track.lips]
    shapes.use_relative = False
    key_curve(shapes, "eval_time", 0, frames, [shape.frame for shape in shapes.key_blocks])
    lips[OFFSET] = offset
    held = [float(each.held) for each in track.lips.values()]
    key_share(lips, parts.HELD, "1 where the face moves too little to tell its relief", frames, held)
    bind(mouth, lips, "upper")


def refit_lips(mouth: Collection, track: Track) -> None:
    """Build the lips again after the teeth have changed, if there are any."""
    if lips := parts.find(mouth, parts.LIPS):
        show_lips(mouth, track, lips.get(OFFSET, 0))


def _new_lips(mouth: Collection) -> MeshObject:
    """Add the lips. They are for laying teeth over a plate, which has its own tongue and cheeks, so ours go off."""
    lips = parts.add_object(mouth, parts.LIPS, "", bpy.data.meshes.new("Cuspid Lips"))
    parts.move_apart(mouth, lips, parts.LIPS, "Cuspid Lips")
    mouth.cuspid_soft.switch_off(soft.INTERIOR)
    soft.show(mouth)
    assign(lips, is_holdout=True, display_type="WIRE")
    flesh = assign(bpy.data.materials.new("Cuspid Lips"), diffuse_color=FLESH)
    set_inputs(main_shader(flesh), {"Base Color": FLESH})
    lips.data.materials.append(flesh)
    return lips


def _clear(lips: MeshObject) -> None:
    """Remove the lips' shape and keys. Their materials, their visibility and the artist's modifiers stay."""
    for block in (lips.data.shape_keys, lips):
        for curve in curves_of(block):
            if curve.data_path in ("eval_time", f'["{parts.HELD}"]'):
                curve.keyframe_points.clear()
    lips.shape_key_clear()
    lips.data.clear_geometry()
    for modifier in [each for each in lips.modifiers if each.type == "ARMATURE"]:
        lips.modifiers.remove(modifier)
