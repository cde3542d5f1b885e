"""How a mesh follows a new fit without losing an artist's edits.

Each vertex has an anchor: the place where Cuspid last put it. Blender carries anchors through cuts, subdivision and
deletion, so the artist's edit is always the vertex minus its anchor.
"""

import bpy
import numpy as np
from scipy.spatial import KDTree

from ...core.bridge.scene import Array
from ..blender.arrays import attribute, read_array, shape_keys, write_array

ANCHORS = ".cuspid_anchors"
"""The hidden attribute that holds the anchors, in the object's frame."""
KEY_ROTATIONS = "cuspid_turns"
"""A property of the mesh: the 3x3 rotation of each shape key that moves the jaw, in the object's frame."""
JAW_SHARE = ".cuspid_jaw_share"
"""A hidden attribute of a mesh that stretches: the share of the jaw's motion that each vertex makes."""


def moved_with_jaw(data: bpy.types.Mesh, rest: Array, moved: Array) -> Array:
    """Return what a mesh makes of a rigid motion of the jaw, which takes values per vertex from `rest` to `moved`."""
    if JAW_SHARE not in data.attributes:
        return moved
    return rest + read_array(attribute(data, JAW_SHARE), "value", 1) * (moved - rest)


def anchors_of(data: bpy.types.Mesh) -> Array:
    return read_array(attribute(data, ANCHORS), "vector")


def set_anchors(data: bpy.types.Mesh, anchors: Array) -> None:
    write_array(attribute(data, ANCHORS, "FLOAT_VECTOR"), "vector", anchors)


def move_vertices(data: bpy.types.Mesh, change: Array) -> None:
    """Add `change` to every vertex, and to every shape key."""
    positions = attribute(data, "position")  # This is several times as quick as `vertices`.
    write_array(positions, "vector", read_array(positions, "vector") + change)
    for key in shape_keys(data):
        rotation = np.reshape(data.get(KEY_ROTATIONS, {}).get(key.name, np.eye(3)), (3, 3))
        write_array(key.data, "co", read_array(key.data, "co") + moved_with_jaw(data, change, change @ rotation.T))
    data.update()


def nearest(points: Array, queries: Array) -> Array:
    """Return the index of the nearest point to each query."""
    if points.shape == queries.shape and np.abs(points - queries).max() <= 1e-4 * np.ptp(points):
        return np.arange(len(points))
    return KDTree(points).query(queries)[1]
