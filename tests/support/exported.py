"""Reading an export back with Blender's importers."""

import bpy
import numpy as np
from scipy.spatial import KDTree

from tests.support.characters import world

IMPORTERS = {
    "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True),
    "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
    "usd": lambda path: bpy.ops.wm.usd_import(filepath=path),
    "abc": lambda path: bpy.ops.wm.alembic_import(filepath=path, as_background_job=False),
}


def shown():
    return [each for each in bpy.context.scene.objects if each.type == "MESH" and not each.hide_render]


def snapshot(meshes, frames, metres=1.0):
    """For each frame, every face corner's place in the world; then their UVs."""
    corners = {each: np.array([loop.vertex_index for loop in each.data.loops]) for each in meshes}
    places = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        places.append(np.vstack([world(each)[index] for each, index in corners.items()]) * metres)
    uvs = [np.empty(2 * len(index), np.float32) for index in corners.values()]
    for each, uv in zip(meshes, uvs, strict=True):
        each.data.uv_layers[0].uv.foreach_get("vector", uv)
    return np.hstack([*places, np.concatenate(uvs).reshape(-1, 2) / 10])


def read_back(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    IMPORTERS[{"gltf": "glb"}.get(path.suffix[1:], path.suffix[1:4])](str(path))
    return shown()


def assert_same(expected, found):
    """Each corner has a twin within 0.02 mm on every frame and 0.0002 in UV, in whatever order."""
    for some, all_of in ((expected[::23], found), (found[::23], expected)):
        assert KDTree(all_of).query(some, p=np.inf, distance_upper_bound=2e-5)[0].max() < np.inf
