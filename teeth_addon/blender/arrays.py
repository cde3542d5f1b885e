"""Reading and writing mesh data as numpy arrays."""

from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Image, ShapeKey

from ...core.bridge.scene import Array, apply
from .types import MeshObject


def read_array(items: Any, name: str, width: int = 3, dtype: type = np.float32) -> Array:
    """Return one property of every item of a collection, as an array (n, width)."""
    values: Array = np.empty((len(items), width), dtype)
    items.foreach_get(name, values.ravel())
    return values


def write_array(items: Any, name: str, values: Array, dtype: type = np.float32) -> None:
    items.foreach_set(name, values.astype(dtype).ravel())


def fill_image(image: Image, pixels: Array) -> Image:
    """Give a new image these RGBA pixels, bottom row first, and pack it."""
    cast(Any, image.pixels).foreach_set(pixels.astype(np.float32).ravel())
    image.pack()
    return image


def attribute(data: bpy.types.Mesh, name: str, kind: str = "") -> Any:
    """Return the items of a mesh's attribute. With a `kind`, one that is lacking is added, with a value per vertex."""
    attributes: Any = data.attributes
    return (attributes.new(name, kind, "POINT") if kind and name not in attributes else attributes[name]).data


def world_points(mesh: MeshObject) -> Array:
    return apply(np.array(mesh.matrix_world), read_array(mesh.data.vertices, "co"))


def triangles_of(data: bpy.types.Mesh) -> Array:
    return read_array(data.loop_triangles, "vertices", 3, np.int32)


def shape_keys(data: bpy.types.Mesh) -> list[ShapeKey]:
    """Return a mesh's shape keys, with the basis first."""
    return list(data.shape_keys.key_blocks) if data.shape_keys else []
