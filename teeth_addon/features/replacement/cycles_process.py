"""The script of a second Blender, in which Cycles turns a node tree into pictures. It needs no add-on.

Its argument is a folder with `task.json` and `blocks.blend`, to which it adds a .npy file for each picture.
"""

import json
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np

SAMPLES = 4
METALS = ("BSDF_GLOSSY", "BSDF_METALLIC")
PASSING = ("MIX_SHADER", "ADD_SHADER", "GROUP", "GROUP_INPUT", "REROUTE")
"""These nodes only hand shaders on."""


def main(folder: Path) -> None:
    task = json.loads((folder / "task.json").read_text())
    bpy.ops.wm.open_mainfile(filepath=str(folder / "blocks.blend"), load_ui=False, use_scripts=False)
    data: Any = bpy.data
    for i, name in enumerate(task["painted"]):
        pixels = np.load(folder / f"painted{i}.npy")
        data.images[name].scale(*pixels.shape[1::-1])
        data.images[name].pixels.foreach_set(pixels.ravel())
        data.images[name].pack()
    scene = data.scenes.new("Cuspid")
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", SAMPLES, False
    scene.frame_current = task["frame"]
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        (_render_world if "world" in task else _bake_material)(data, scene, task, folder)


def _render_world(data: Any, scene: Any, task: dict[str, Any], folder: Path) -> None:
    """Render a panorama whose middle is +Y, with +Z up."""
    scene.world, scene.camera = data.worlds[task["world"]], data.objects.new("Cuspid", data.cameras.new("Cuspid"))
    scene.collection.objects.link(scene.camera)
    scene.camera.rotation_euler.x = np.pi / 2
    scene.camera.data.type, scene.camera.data.panorama_type = "PANO", "EQUIRECTANGULAR"
    render = scene.render
    render.resolution_x, render.resolution_y, render.filepath = task["size"], task["size"] // 2, str(folder / "a.exr")
    render.image_settings.file_format, scene.world.cycles.sampling_method = "OPEN_EXR", "NONE"
    bpy.ops.render.render(write_still=True, scene=scene.name)
    _save(data.images.load(render.filepath), folder / "world.npy")


def _bake_material(data: Any, scene: Any, task: dict[str, Any], folder: Path) -> None:
    material, things = data.materials[task["material"]], [data.objects[name] for name in task["objects"]]
    other = data.materials.new("Cuspid")
    if other.node_tree is None:
        other.use_nodes = True
    for rig in data.armatures:
        rig.pose_position = "REST"
    for thing in things:
        scene.collection.objects.link(thing)
        thing.hide_viewport = thing.hide_render = thing.hide_select = False
        thing.data.uv_layers.active = next(each for each in thing.data.uv_layers if each.active_render)
        for modifier in [each for each in thing.modifiers if each.type == "SUBSURF"]:
            thing.modifiers.remove(modifier)
        for slot in thing.material_slots:
            slot.material = material if slot.material == material else other
    _target(data, other, 1)
    emitters = _add_emitters(data, material) if set(task["pictures"]) - {"normal"} else []
    for name in sorted(task["pictures"], key=lambda name: name != "normal"):
        image = _target(data, material, task["size"])
        for emitter in emitters if name != "normal" else ():
            emitter.show(name)
        with bpy.context.temp_override(selected_objects=things, active_object=things[0], object=things[0]):
            bpy.ops.object.bake(type="NORMAL" if name == "normal" else "EMIT", margin=0, use_clear=False)
        _save(image, folder / f"{name}.npy")


class Emitter:
    """It takes a shader's place, and emits its `colour`, or its `finish`: metallic, roughness and coat."""

    def __init__(self, shader: Any) -> None:
        self.tree, inputs = shader.id_data, shader.inputs
        self.targets = [link.to_socket for link in shader.outputs[0].links]
        self.emission, finish = (self.tree.nodes.new(f"ShaderNode{kind}") for kind in ("Emission", "CombineXYZ"))
        colour = self.tree.nodes.new("ShaderNodeVectorMath")
        self._copy(inputs.get("Base Color") or inputs.get("Color"), colour.inputs[0])
        colour.inputs[1].default_value = 0, 0, 0
        finish.inputs[0].default_value, finish.inputs[1].default_value = shader.type in METALS, 1
        for name, socket in zip(("Metallic", "Roughness", "Coat Weight"), finish.inputs, strict=True):
            self._copy(None if shader.type == "BSDF_DIFFUSE" else inputs.get(name), socket)
        self.pictures = {"colour": colour.outputs[0], "finish": finish.outputs[0]}

    def show(self, picture: str) -> None:
        self.tree.links.new(self.pictures[picture], self.emission.inputs["Color"])
        for target in self.targets:
            self.tree.links.new(self.emission.outputs[0], target)

    def _copy(self, source: Any, target: Any) -> None:
        if source and source.is_linked:
            self.tree.links.new(source.links[0].from_socket, target)
        elif source:
            target.default_value = source.default_value[:3] if source.type == "RGBA" else source.default_value


def _add_emitters(data: Any, material: Any) -> list[Emitter]:
    nodes = [node for tree in (material.node_tree, *data.node_groups) for node in tree.nodes]
    shaders = (node for node in nodes if node.outputs and node.outputs[0].type == "SHADER")
    return [Emitter(node) for node in shaders if node.type not in PASSING and not node.mute]


def _target(data: Any, material: Any, size: int) -> Any:
    """Give a material a clear image to be baked into."""
    node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = data.images.new("Cuspid", size, size, alpha=True, float_buffer=True, is_data=True)
    node.image.generated_color = 0, 0, 0, 0
    material.node_tree.nodes.active = node
    return node.image


def _save(image: Any, path: Path) -> None:
    pixels = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    np.save(path, pixels[::-1])


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
