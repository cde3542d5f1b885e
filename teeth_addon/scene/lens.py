"""A photo's lens distortion, which Blender's cameras lack, as compositor nodes that act for its camera alone."""

import zlib

import bpy
import numpy as np
from bpy.types import Image, NodeSocket, NodeTree, Object

from ...core.bridge.scene import Array, Camera, pixel_grid
from ..blender.arrays import fill_image
from ..blender.borrowed import assign, has_property
from ..blender.curves import add_driver
from ..blender.nodes import Builder, Node, use_compositor
from ..state.settings import Scene

LENS, LENS_ID = "cuspid_lens", "cuspid_lens_id"
"""Properties of a camera whose photo is distorted: its K and distortion, and a number that a driver knows it by."""
SWITCH, MAP = "Cuspid Lens", "Cuspid Lens Map"
MAP_PX = 256
"""The ST map has this many pixels along each side, which is accurate to a hundredth of a photo's pixel."""


def set_lens(camera: Object, fitted: Camera) -> None:
    if fitted.distortion.any():
        values = np.r_[fitted.K.ravel(), fitted.distortion]
        camera[LENS] = values.tolist()
        camera[LENS_ID] = 1 + zlib.crc32(values.tobytes()) % 2**22
    elif has_property(camera, LENS):
        del camera[LENS], camera[LENS_ID]


def lens_of(camera: Object) -> tuple[Array, Array]:
    values = np.array(camera[LENS])
    return values[:9].reshape(3, 3), values[9:]


def distort_renders(scene: Scene, camera: Object, size: tuple[int, int]) -> None:
    """Distort this camera's renders, with nodes that come straight after the render and before the artist's."""
    if not has_property(camera, LENS):
        return
    tree = use_compositor(scene)
    if SWITCH not in tree.nodes or MAP not in tree.nodes:
        _add_nodes(tree)
    node: Node = tree.nodes[MAP]
    old, node.image = node.image, st_map(*lens_of(camera), size)
    if old and old.name.startswith(MAP) and not old.users:
        bpy.data.images.remove(old)
    switch = tree.nodes[SWITCH].inputs["Switch"]
    driver = add_driver(switch, "default_value")
    variable = driver.variables.new()
    variable.name = "lens"
    assign(variable.targets[0], id_type="SCENE", id=scene, data_path=f'camera["{LENS_ID}"]', use_fallback_value=True)
    driver.expression = f"lens == {camera[LENS_ID]}"


def st_map_socket(b: Builder, image: Image | None, size: tuple[int, int] | None) -> NodeSocket:
    """Add nodes that stretch an ST map over a picture of this size, or of the render's."""
    whole = b.scaled(b.node("CompositorNodeImage", name=MAP, image=image).outputs["Image"], size)
    return b.scaled(whole, [MAP_PX / (MAP_PX - 2)] * 2, "Relative")


def _add_nodes(tree: NodeTree) -> None:
    renders = (node for node in tree.nodes if node.type == "R_LAYERS")
    render = next(renders, None) or tree.nodes.new("CompositorNodeRLayers")
    b = Builder(tree, (render.location.x - 300, render.location.y - 450))
    targets = [link.to_socket for link in render.outputs["Image"].links]
    warp = b.node("CompositorNodeMapUV", render.outputs["Image"], st_map_socket(b, None, None))
    switch = b.node("CompositorNodeSwitch", None, render.outputs["Image"], warp.outputs[0], name=SWITCH, label=SWITCH)
    for target in targets:
        tree.links.new(switch.outputs[0], target)


def st_map(K: Array, distortion: Array, size: tuple[int, int]) -> Image:
    """Return an image of where a pinhole camera shows each point of the photo. Its outer pixels lie just outside."""
    photo = (pixel_grid(MAP_PX, MAP_PX) - 0.5) / (MAP_PX - 2) * size - 0.5
    x, y = np.moveaxis((Camera(K).project(Camera(K, distortion).rays(photo)) + 0.5) / size, -1, 0)
    image = bpy.data.images.new(MAP, MAP_PX, MAP_PX, float_buffer=True, is_data=True)
    return fill_image(image, np.dstack([x, 1 - y, np.ones_like(x), np.ones_like(x)])[::-1])
