"""Meshes as arrays, and how a mesh follows a new fit without losing an artist's edits.

Each vertex remembers where Cuspid last put it, and Blender carries that through cuts, subdivision and deletion. So an
artist's edit can be told from the fit, and a new fit moves under it.
"""

import numpy as np
from bpy.types import Mesh, Object, ShapeKey, bpy_prop_collection

from ..core.geometry.arrays import Array
from ..core.geometry.transforms import apply

ANCHORS = ".cuspid_anchors"
"""A hidden attribute: where Cuspid last put each vertex, in the object's frame."""
TURNS = "cuspid_turns"
"""A property of the mesh: for each shape key that moves the jaw, its 3x3 turn in the object's frame."""


def get(items: bpy_prop_collection, name: str, width: int = 3, dtype: type = np.float32) -> Array:
    values: Array = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


def put(items: bpy_prop_collection, name: str, values: Array, dtype: type = np.float32) -> None:
    items.foreach_set(name, values.astype(dtype).ravel())


def world_points(evaluated: Object) -> Array:
    return apply(np.array(evaluated.matrix_world), get(evaluated.data.vertices, "co"))


def triangles_of(data: Mesh) -> Array:
    return get(data.loop_triangles, "vertices", 3, np.int32)


def anchors_of(data: Mesh) -> Array:
    return get(data.attributes[ANCHORS].data, "vector")


def set_anchors(data: Mesh, anchors: Array) -> None:
    put((data.attributes.get(ANCHORS) or data.attributes.new(ANCHORS, "FLOAT_VECTOR", "POINT")).data, "vector", anchors)


def shape_keys(data: Mesh) -> list[ShapeKey]:
    """The basis first."""
    return list(data.shape_keys.key_blocks) if data.shape_keys else []


def shift(data: Mesh, change: Array) -> None:
    """Move every vertex, and every shape key with it."""
    positions = data.attributes["position"].data  # Several times as quick as `vertices`.
    put(positions, "vector", get(positions, "vector") + change)
    for key in shape_keys(data):
        turn = np.reshape(data.get(TURNS, {}).get(key.name, np.eye(3)), (3, 3))
        put(key.data, "co", get(key.data, "co") + change @ turn.T)
    data.update()


def nearest(points: Array, queries: Array) -> Array:
    """For each query, the index of the nearest point."""
    if points.shape == queries.shape and np.abs(points - queries).max() <= 1e-4 * np.ptp(points):
        return np.arange(len(points))
    from scipy.spatial import KDTree  # Slow to load, and needed only once a mesh's topology has been edited.

    return KDTree(points).query(queries)[1]
