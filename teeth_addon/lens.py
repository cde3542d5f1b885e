"""A photo's lens distortion, which Blender's cameras lack, as compositor nodes that act for its camera alone."""

import zlib

import bpy
import numpy as np
from bpy.types import Image, NodeSocket, NodeTree, Object, Scene

from ..core.geometry.arrays import Array
from ..core.geometry.cameras import pixel_grid, pixel_rays, project
from ..core.model.mouth import Camera
from .nodes import Builder, use_compositor

LENS, LENS_ID = "cuspid_lens", "cuspid_lens_id"
"""On a camera whose photo is distorted: K and the distortion, and a number that a driver can tell it by."""
SWITCH, MAP = "Cuspid Lens", "Cuspid Lens Map"
MAP_PX = 256
"""Along each side of the ST map. A lens is so smooth that this is good to a hundredth of a pixel."""


def set_lens(camera: Object, fitted: Camera) -> None:
    if fitted.distortion.any():
        values = np.r_[fitted.K.ravel(), fitted.distortion]
        camera[LENS], camera[LENS_ID] = values.tolist(), 1 + zlib.crc32(values.tobytes()) % 2**22
    elif LENS in camera:
        del camera[LENS], camera[LENS_ID]


def lens_of(camera: Object) -> tuple[Array, Array]:
    values = np.array(camera[LENS])
    return values[:9].reshape(3, 3), values[9:]


def distort_renders(scene: Scene, camera: Object, size: tuple[int, int]) -> None:
    """Put the nodes straight after the render, ahead of any of the artist's."""
    if LENS not in camera:
        return
    tree = use_compositor(scene)
    if SWITCH not in tree.nodes or MAP not in tree.nodes:
        _add_nodes(tree)
    old, tree.nodes[MAP].image = tree.nodes[MAP].image, st_map(*lens_of(camera), size)
    if old and old.name.startswith(MAP) and not old.users:
        bpy.data.images.remove(old)
    switch = tree.nodes[SWITCH].inputs["Switch"]
    switch.driver_remove("default_value")
    driver = switch.driver_add("default_value").driver
    variable = driver.variables.new()
    target, variable.name, driver.expression = variable.targets[0], "lens", f"lens == {camera[LENS_ID]}"
    target.id_type, target.id, target.data_path, target.use_fallback_value = (
        "SCENE",
        scene,
        f'camera["{LENS_ID}"]',
        True,
    )


def stretched(b: Builder, image: Image | None, size: tuple[int, int] | None) -> NodeSocket:
    """An ST map over a picture of this size, or of the render's."""
    whole = b.scaled(b.node("CompositorNodeImage", name=MAP, image=image).outputs["Image"], size)
    return b.scaled(whole, [MAP_PX / (MAP_PX - 2)] * 2, "Relative")


def _add_nodes(tree: NodeTree) -> None:
    renders = (node for node in tree.nodes if node.type == "R_LAYERS")
    render = next(renders, None) or tree.nodes.new("CompositorNodeRLayers")
    b, afters = Builder(tree, (render.location.x - 300, render.location.y - 450)), render.outputs["Image"].links
    targets = [link.to_socket for link in afters]
    warp = b.node("CompositorNodeMapUV", render.outputs["Image"], stretched(b, None, None))
    switch = b.node("CompositorNodeSwitch", None, render.outputs["Image"], warp.outputs[0], name=SWITCH, label=SWITCH)
    for target in targets:
        tree.links.new(switch.outputs[0], target)


def st_map(K: Array, distortion: Array, size: tuple[int, int]) -> Image:
    """For each point of the photo, where a pinhole camera shows it. Its outermost pixels lie just outside."""
    photo = (pixel_grid(MAP_PX, MAP_PX) - 0.5) / (MAP_PX - 2) * size - 0.5
    x, y = np.moveaxis((project(K, np.zeros(5), pixel_rays(K, distortion, photo)) + 0.5) / size, -1, 0)
    image = bpy.data.images.new(MAP, MAP_PX, MAP_PX, float_buffer=True, is_data=True)
    image.pixels.foreach_set(np.dstack([x, 1 - y, np.ones_like(x), np.ones_like(x)])[::-1].astype(np.float32).ravel())
    image.pack()
    return image
