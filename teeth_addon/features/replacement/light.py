"""The scene's lamps and world, as the light that reaches the mouth from each direction."""

from typing import Any

import cv2
import numpy as np
from bpy.types import Depsgraph, World

from ....core.bridge.rendering import directions, looked_up
from ....core.bridge.scene import Array, unit
from ....core.errors import InputError
from ...blender.colour_spaces import from_rec709
from ...blender.nodes import Node, source_of
from ...scene.cameras import OPENCV_FROM_BLENDER, unscaled
from .baking import run_cycles, tree_key
from .materials import Memory

SIZE, PANORAMA_PX = (128, 64), 1024
"""The map has this size. A world is first rendered this wide, so that its sun is not missed."""
SMALLEST_RADIANS = 0.05
"""A lamp is at least this wide, which is about a pixel of the map."""
PANORAMA_FROM_WORLD = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


def environment_of(graph: Depsgraph, world: World | None, mouth: Array, memory: Memory) -> Array:
    """Return the map that `Look.environment` is, at this point of the world."""
    world_from_camera = (np.array(unscaled(graph.scene_eval.camera.matrix_world)) @ OPENCV_FROM_BLENDER)[:3, :3]
    towards, angles = directions(SIZE)
    towards = (towards @ world_from_camera.T).astype(np.float32)
    light = np.zeros_like(towards)
    if world:
        rays = (towards.reshape(-1, 3) @ PANORAMA_FROM_WORLD.T).astype(np.float32)
        light += looked_up(_panorama(world, graph.scene.frame_current, memory), rays).reshape(light.shape)
    for each in graph.object_instances:
        if each.object.type == "LIGHT":
            way, radians, irradiance = _lamp(each.object.data, np.array(each.matrix_world), mouth)
            spot = np.exp((towards @ way - 1) * 4 / max(radians, SMALLEST_RADIANS) ** 2)
            light += (spot / (spot * angles).sum())[..., None] * irradiance
    if not light.any():
        raise InputError("the scene has no lamp and no lit world", "add one, or set Light to Plate")
    return np.maximum(cv2.transform(light, np.linalg.inv(from_rec709())), 0)


def _panorama(world: World, frame: int, memory: Memory) -> Array:
    output: Node = world.node_tree and world.node_tree.get_output_node("CYCLES")
    if not (shader := output and source_of(output.inputs["Surface"])):
        return np.full((2, 2, 3), 0 if output else world.color[:], np.float32)
    if shader.type == "BACKGROUND" and not any(each.is_linked for each in shader.inputs):
        colour, strength = (shader.inputs[name].default_value for name in ("Color", "Strength"))
        return np.full((2, 2, 3), np.multiply(colour[:3], strength), np.float32)

    def rendered() -> Array:
        panorama = run_cycles(world, [], {"world": world.name, "size": PANORAMA_PX, "frame": frame}, ["world"])["world"]
        return cv2.resize(panorama[..., :3], SIZE, interpolation=cv2.INTER_AREA)

    return memory.get(tree_key(world.node_tree, frame), rendered)


def _lamp(lamp: Any, matrix: Array, point: Array) -> tuple[Array, float, Array]:
    """Return the direction of a lamp from a point, its angular radius, and its irradiance there as Cycles has it."""
    power = lamp.energy * 2**lamp.exposure * np.array(lamp.color)
    if lamp.use_temperature:
        power *= lamp.temperature_color[:]
    back = unit(matrix[:3, 2])
    if lamp.type == "SUN":
        return back, lamp.angle / 2, power
    distance = max(float(np.linalg.norm(matrix[:3, 3] - point)), 1e-6)
    way = (matrix[:3, 3] - point) / distance
    if lamp.type == "AREA":
        area = lamp.size * (lamp.size_y if lamp.shape in ("RECTANGLE", "ELLIPSE") else lamp.size)
        area *= np.linalg.norm(np.cross(matrix[:3, 0], matrix[:3, 1]))
        irradiance = power * max(way @ back, 0) / (np.pi * distance**2 + area)
        return way, np.arctan(np.sqrt(area / np.pi) / distance), irradiance
    if lamp.type == "SPOT":
        rim = np.cos(lamp.spot_size / 2)
        power *= np.clip((way @ back - rim) / max((1 - rim) * lamp.spot_blend, 1e-6), 0, 1)
    return way, np.arctan(lamp.shadow_soft_size / distance), power / (4 * np.pi * distance**2)
