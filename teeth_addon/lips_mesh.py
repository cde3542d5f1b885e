"""The lips as one mesh on the head bone, with a shape for each frame: a holdout that casts shadows on the teeth."""

import bpy
import numpy as np
from bpy.types import Collection, Material, Object

from ..core.geometry.transforms import apply
from ..core.model.footage import Track
from . import meshes, parts
from .curves import curves_of, key_curve
from .lips import HELD, LIPS
from .rig import bind

SHIFT = "cuspid_shift"
"""On the object: what was added to the plate's numbers to get the scene's frames."""
FLESH = (0.35, 0.1, 0.08, 1)
"""The camera never sees it, but the light that it throws back on the teeth has this colour."""


def show_lips(mouth: Collection, track: Track, shift: int) -> None:
    """Build the track's lips round the teeth as they now are. Those of another track are hidden, never left to show."""
    if not track.lips:
        parts.retire(mouth, LIPS, [""])
        return
    from ..core.lips.surface import QUADS, surfaces  # Loads the ray caster.

    lips = parts.find(mouth, LIPS) or _new_lips(mouth)
    _clear(lips)
    for frame, vertices in surfaces(track, meshes.read_mouth(mouth)):
        points = apply(np.linalg.inv(track.moments[frame].upper), vertices) * mouth.cuspid.units_per_mm
        if not lips.data.vertices:
            lips.data.from_pydata(points.tolist(), [], QUADS.tolist(), shade_flat=False)
        shape = lips.shape_key_add(name=str(frame), from_mix=False)
        shape.interpolation = "KEY_LINEAR"
        shape.points.foreach_set("co", points.astype(np.float32).ravel())
    shapes, frames = lips.data.shape_keys, [frame + shift for frame in track.lips]
    shapes.use_relative = False
    key_curve(shapes, "eval_time", 0, frames, [shape.frame for shape in shapes.key_blocks])
    lips[HELD], lips[SHIFT] = 0.0, shift
    lips.id_properties_ui(HELD).update(min=0, max=1, description="1 where the face moves too little to tell its relief")
    key_curve(lips, f'["{HELD}"]', 0, frames, [float(each.held) for each in track.lips.values()])
    bind(mouth, lips, "upper")


def refit_lips(mouth: Collection, track: Track) -> None:
    """After the teeth have changed."""
    if lips := parts.find(mouth, LIPS):
        show_lips(mouth, track, lips.get(SHIFT, 0))


def _new_lips(mouth: Collection) -> Object:
    """In a collection of its own, so that a view layer can leave it out."""
    lips = parts.add_object(mouth, LIPS, "", bpy.data.meshes.new("Cuspid Lips"))
    if not (own := next((child for child in mouth.children if child.get(LIPS)), None)):
        mouth.children.link(own := bpy.data.collections.new("Cuspid Lips"))
        own[LIPS] = True
    own.objects.link(lips)
    mouth.objects.unlink(lips)
    lips.is_holdout, lips.display_type = True, "WIRE"
    lips.data.materials.append(_flesh())
    return lips


def _clear(lips: Object) -> None:
    """Its materials, its visibility and the artist's modifiers stay."""
    for block in (lips.data.shape_keys, lips):
        for curve in curves_of(block):
            if curve.data_path in ("eval_time", f'["{HELD}"]'):
                curve.keyframe_points.clear()
    lips.shape_key_clear()
    lips.data.clear_geometry()
    for modifier in [each for each in lips.modifiers if each.type == "ARMATURE"]:
        lips.modifiers.remove(modifier)


def _flesh() -> Material:
    material = bpy.data.materials.new("Cuspid Lips")
    if not material.node_tree:
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    material.diffuse_color = shader.inputs["Base Color"].default_value = FLESH
    return material
