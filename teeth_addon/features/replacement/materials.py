"""A material as core's maps. Constants and plain images are read as they are, and Cycles bakes all else."""

import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import bpy
import cv2
import numpy as np
from bpy.types import Image, Material, Object
from scipy.ndimage import distance_transform_edt

from ....core.bridge.rendering import Maps
from ....core.bridge.scene import Array, to_linear, to_srgb
from ....core.errors import InputError
from ...blender.arrays import attribute, read_array
from ...blender.colour_spaces import from_rec709, srgb_name
from ...blender.nodes import Node
from ...scene.materials import MIX_A, MIX_B, SALIVA
from ...state.mouth import WETNESS
from .baking import image_key, pixels_of, run_cycles, tree_key

T = TypeVar("T")
FLAT = (0.5, 0.5, 1.0)
SOCKETS = {"colour": "Base Color", "metallic": "Metallic", "roughness": "Roughness", "normal": "Normal"}
BAKED: dict[str, tuple[str, int | slice]] = {name: (name, slice(3)) for name in ("colour", "normal")}
BAKED |= {"metallic": ("finish", 0), "roughness": ("finish", 1)}
"""For each map: the picture that Cycles bakes it into, and its channel there."""
SHEEN = ("Coat Weight", "Specular IOR Level")
"""Wetness is the mean of these inputs, each as a share of what a new mouth has."""
PER_VERTEX = {"FLOAT": ("value", 1), "FLOAT2": ("vector", 2), "FLOAT_VECTOR": ("vector", 3)}
PER_VERTEX |= dict.fromkeys(("FLOAT_COLOR", "BYTE_COLOR"), ("color", 4))
"""The field and the width of each type of attribute that a material may read."""


class Memory:
    """It keeps what was asked for in the last frame, as the next will likely ask for it too."""

    def __init__(self) -> None:
        self._earlier: dict[Hashable, Any] = {}
        self._now: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._now:
            self._now[key] = self._earlier[key] if key in self._earlier else make()
        return cast(T, self._now[key])

    def next_frame(self) -> None:
        self._earlier, self._now = self._now, {}


@dataclass(frozen=True)
class Plain:
    """An input that is this `value`, times an image if it has one. A normal map's value is its strength."""

    value: tuple[float, ...]
    image: Image | None = None


def constant_maps(colour: Sequence[float], roughness: float, metallic: float = 0.0) -> Maps:
    values = {"colour": colour[:3], "normal": [1], "roughness": [roughness], "metallic": [metallic]}
    return Maps(**{name: _picture(name, Plain(tuple(value))) for name, value in values.items()})


def read_material(
    material: Material | None, things: Sequence[Object], size: int, frame: int, memory: Memory
) -> tuple[Maps, float]:
    """Return the maps and the wetness of an evaluated material on these objects. A bake is of this `size`."""
    output: Node = material and material.node_tree and material.node_tree.get_output_node("CYCLES")
    if not (material and output and _source(output.inputs["Surface"])):
        own = (material.diffuse_color[:], material.roughness, material.metallic) if material else ((0.8,) * 3, 0.5, 0)
        return memory.get(own, lambda: constant_maps(*own)), 1.0
    shader = _principled(output.inputs["Surface"])
    plain = {name: shader and _plain(shader.inputs[socket]) for name, socket in SOCKETS.items()}
    if _source(output.inputs["Displacement"]):
        plain["normal"] = None
    keys = {name: (name, each.value, each.image and image_key(each.image)) for name, each in plain.items() if each}
    pictures = {name: memory.get(key, lambda name=name: _picture(name, plain[name])) for name, key in keys.items()}  # type: ignore[misc]
    sheen = {name: shader.inputs[name].default_value for name in SHEEN} if shader else {}
    is_coat_baked = shader and _source(shader.inputs[SHEEN[0]])
    wanted = {BAKED[name][0] for name in plain.keys() - keys.keys()} | ({"finish"} if is_coat_baked else set())
    key: Hashable = None
    if wanted:
        key = tree_key(material.node_tree, frame), size, *map(_mesh_key, things)
        task = {"material": material.name, "objects": [each.name for each in things], "size": size, "frame": frame}
        baked = memory.get(key, lambda: _filled(run_cycles(material, things, task, wanted)))
        pictures = {name: baked[held][..., at] for name, (held, at) in BAKED.items() if held in baked} | pictures
        if is_coat_baked:
            sheen[SHEEN[0]] = baked["finish"][..., 2].mean() / 255
    shares = [value / np.interp(WETNESS, (0, 1), SALIVA[name]) for name, value in sheen.items()]
    return memory.get((key, *keys.values()), lambda: Maps(**pictures)), round(float(np.mean(shares or [1])), 2)


def _source(socket: Any) -> Any:
    """Return the socket that feeds this one, through reroutes and muted nodes, or None."""
    link = next((each for each in socket.links if not each.is_muted), None)
    if link and (link.from_node.mute or link.from_node.type == "REROUTE"):
        inner = (each.from_socket for each in link.from_node.internal_links if each.to_socket == link.from_socket)
        return (feed := next(inner, None)) and _source(feed)
    return link and link.from_socket


def _principled(socket: Any) -> Node:
    """Return the Principled shader, if the surface is that alone or with holes in it."""
    node = (source := _source(socket)) and source.node
    if node and node.type == "MIX_SHADER":
        opaque = [each for each in node.inputs[1:] if (fed := _source(each)) and fed.node.type != "BSDF_TRANSPARENT"]
        return _principled(opaque[0]) if len(opaque) == 1 else None
    return node if node and node.type == "BSDF_PRINCIPLED" else None


def _plain(socket: Any) -> Plain | None:
    """Return what an input is, unless that takes a bake."""
    source = _source(socket)
    if not source and socket.type == "VECTOR":
        return Plain((1,))
    if not source or (source.node.type in ("RGB", "VALUE") and source.type == socket.type):
        value = (source or socket).default_value
        return Plain(tuple(np.linalg.solve(from_rec709(), value[:3])) if socket.type == "RGBA" else (value,))
    node = source.node
    if socket.type == "VECTOR":
        if node.type != "NORMAL_MAP" or node.space != "TANGENT" or getattr(node, "convention", "") == "DIRECTX":
            return None
        strength, picture = _plain(node.inputs["Strength"]), _plain(node.inputs["Color"])
        is_plain = strength and picture and not strength.image and picture.image and picture.value == (1,)
        return Plain(strength.value, picture.image) if is_plain else None
    if node.type == "TEX_IMAGE" and source.name == "Color" and (image := node.image):
        is_known = image.colorspace_settings.is_data or image.colorspace_settings.name == srgb_name() or image.is_float
        is_flat = node.projection == "FLAT" and not _source(node.inputs["Vector"])
        return Plain((1,), image.original) if is_known and is_flat and image.source in ("FILE", "GENERATED") else None
    if node.type == "MIX" and (node.data_type, node.blend_type, socket.type) == ("RGBA", "MULTIPLY", "RGBA"):
        share, first, second = (_plain(node.inputs[i]) for i in (0, MIX_A, MIX_B))
        if share == Plain((1,)) and first and second and not second.image:
            return Plain(tuple(np.multiply(first.value, second.value)), first.image)
    return None


def _picture(name: str, plain: Plain) -> Array:
    """Return an input as the 8-bit map of this name."""
    light = np.full((1, 1, 3), FLAT if name == "normal" else 1, np.float32)
    if image := plain.image:
        light = np.ascontiguousarray(pixels_of(image)[::-1, :, [0, 1, 2] if image.channels > 2 else [0, 0, 0]])
        if not image.colorspace_settings.is_data:
            light = _in_rec709(light) if image.is_float else to_linear(_codes(light))
    if name == "normal":
        return _codes(light if plain.value == (1,) else FLAT + (light - FLAT) * [plain.value[0], plain.value[0], 1])
    light *= np.array(plain.value, np.float32)
    return to_srgb(light) if name == "colour" else _codes(cv2.cvtColor(light, cv2.COLOR_RGB2GRAY))


def _filled(baked: dict[str, Array]) -> dict[str, Array]:
    """Return baked pictures in 8 bits, with the nearest texel's value wherever no face lies."""
    maps = {}
    for name, picture in baked.items():
        nearest = distance_transform_edt(picture[..., 3] < 0.5, return_distances=False, return_indices=True)
        values = picture[*nearest, :3]
        maps[name] = to_srgb(_in_rec709(values)) if name == "colour" else _codes(values)
    return maps


def _in_rec709(light: Array) -> Array:
    return cv2.transform(light, np.linalg.inv(from_rec709()))


def _codes(values: Array) -> Array:
    return cv2.convertScaleAbs(np.maximum(values, 0), alpha=255)


def _mesh_key(thing: Object) -> Hashable:
    """Return a value that changes with a mesh's shape, paint and UVs, but not with its pose."""
    data = thing.original.data
    if not (isinstance(data, bpy.types.Mesh) and data.uv_layers):
        raise InputError("has no UV map, which its material needs", "unwrap it, or give it plain colours", thing.name)
    read = ((each.name, PER_VERTEX[each.data_type]) for each in data.attributes if each.data_type in PER_VERTEX)
    slots = read_array(data.polygons, "material_index", 1, np.int32)
    arrays = [slots, *(read_array(attribute(data, name), *field) for name, field in read)]
    return thing.name, *(zlib.crc32(each.data) for each in arrays if each.size)
