"""The scene in which a replacement's teeth are rendered: the same objects and camera, and none of the artist's lights.

No light is traced there. It gives each material's albedo and, through one node in each, the light that the plate has.
"""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Collection, LayerCollection, Material, NodeSocket, NodeTree, Object, Scene

from . import parts
from .curves import key_curve
from .lips import LIPS
from .materials import GUM
from .nodes import Builder, emptied
from .replace_stages import Stages

NAME = "Cuspid Replacement"
OWN_LIGHT, OTHER_LIGHT, GUMS, TEETH = "Cuspid Own Light", "Cuspid Other Light", "Cuspid Gums", "Cuspid Teeth"
"""Passes: the light on teeth that have Cuspid's texture coordinates, and on others. The last two hold the share
of a pixel that is that tissue, and that times its distance."""
FOREIGN = "cuspid_foreign"
"""On an object that Cuspid did not make, whose texture coordinates therefore mean nothing."""
FILTER_SIGMA_PX, WIDTH_PER_SIGMA = 0.8, 4
"""So much of the focus's blur is left to the pixel filter, as the Blur node has no radius below a pixel."""
FINER_PX_PER_MM, SAMPLES = (6.0, 20.0), (64, 32, 16)
"""From each of these scales one more level of subdivision shows, and one pixel's noise matters less."""


def build_studio(scene: Scene, mouth: Collection, stages: Stages) -> None:
    settings = scene.cuspid_replacement
    fineness = int(np.searchsorted(FINER_PX_PER_MM, max(stages.each("px_per_mm"))))
    if not settings.studio:
        settings.studio = _new_studio(SAMPLES[fineness])
    studio, rig = settings.studio, parts.root(mouth)
    for links in (studio.collection.children, studio.collection.objects):
        for each in list(links):
            links.unlink(each)
    studio.collection.children.link(mouth)
    for extra in {*rig.children_recursive, scene.camera} - set(mouth.all_objects):
        studio.collection.objects.link(extra)
    studio.view_layers[0].update()
    excluded = {each.collection for each in _layers(scene.view_layers[0].layer_collection) if each.exclude} - {mouth}
    for layer in _layers(studio.view_layers[0].layer_collection):
        layer.exclude = bool(layer.collection in excluded or layer.collection.get(LIPS))
    studio.view_layers[0].update()
    studio.camera, render = scene.camera, studio.render
    for name in ("resolution_x", "resolution_y", "pixel_aspect_x", "pixel_aspect_y", "fps", "fps_base"):
        setattr(render, name, getattr(scene.render, name))
    render.simplify_subdivision_render = fineness
    key_curve(studio, "render.motion_blur_shutter", 0, stages.frames, stages.each("shutter"))
    widths = WIDTH_PER_SIGMA * np.clip(stages.each("focus_px"), 0.3, FILTER_SIGMA_PX)
    key_curve(studio, "cycles.filter_width", 0, stages.frames, widths.tolist())

    mm_per_unit = 1 / (rig.matrix_world.median_scale * mouth.cuspid.units_per_mm)
    settings.shading = _shading(settings.shading, stages, mm_per_unit)
    ours, gums = {part.block for part in mouth.cuspid.parts}, _gum_materials(mouth)
    for each in studio.view_layers[0].objects:
        if each not in ours and not each.library and each.material_slots:
            each[FOREIGN] = 1.0
        for slot in each.material_slots:
            _add_shading(slot.material, settings.shading, slot.material in gums or _is_gum(mouth, each))


def remove_studio(scene: Scene) -> None:
    settings = scene.cuspid_replacement
    if settings.studio:
        for each in settings.studio.objects:
            each.pop(FOREIGN, None)
        bpy.data.batch_remove([settings.studio.animation_data.action, settings.studio])
    if settings.shading:
        for tree in (material.node_tree for material in bpy.data.materials if material.node_tree):
            for node in [node for node in tree.nodes if getattr(node, "node_tree", None) == settings.shading]:
                tree.nodes.remove(node)
        bpy.data.node_groups.remove(emptied(settings.shading, NAME, "ShaderNodeTree"))


def _new_studio(samples: int) -> Scene:
    """Once made, its settings are the artist's."""
    studio = bpy.data.scenes.new(NAME)
    render, cycles, layer = studio.render, studio.cycles, studio.view_layers[0]
    render.engine, render.film_transparent, render.use_motion_blur, render.use_simplify = "CYCLES", True, True, True
    render.use_compositing = cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.samples, cycles.max_bounces = samples, 0
    cycles.pixel_filter_type = "GAUSSIAN"
    layer.use_pass_diffuse_color = layer.use_pass_glossy_color = layer.use_pass_transmission_color = True
    layer.use_pass_emit = True
    for name in (OWN_LIGHT, OTHER_LIGHT, GUMS, TEETH):
        aov = layer.aovs.add()
        aov.name, aov.type = name, "COLOR"
    return studio


def _layers(layer: LayerCollection) -> Iterator[LayerCollection]:
    for child in layer.children:
        yield child
        yield from _layers(child)


def _gum_materials(mouth: Collection) -> set[Material]:
    return {each for key, each in parts.find_all(mouth, parts.MATERIAL).items() if key.endswith(GUM.atlas)}


def _is_gum(mouth: Collection, part: Object) -> bool:
    return part in parts.find_all(mouth, parts.GUM).values()


def _add_shading(material: Material | None, shading: NodeTree, is_gum: bool) -> None:
    """The node has no output, so it changes no other render."""
    if not (material and material.node_tree) or material.library:
        return
    nodes = material.node_tree.nodes
    if not (node := nodes.get(NAME)):
        active, lowest = nodes.active, min((each.location.y for each in nodes), default=0)
        node, nodes.active = nodes.new("ShaderNodeGroup"), active
        node.name, node.location.y, node.select = NAME, lowest - 500, False
    node.node_tree = shading
    node.inputs["Gum"].default_value = is_gum


def _shading(tree: NodeTree | None, stages: Stages, mm_per_unit: float) -> NodeTree:
    b = Builder(tree := emptied(tree, f"{NAME} Light", "ShaderNodeTree"))
    if not tree.interface.items_tree:
        tree.interface.new_socket("Gum", in_out="INPUT", socket_type="NodeSocketFloat")

    def looked_up(name: str, at: NodeSocket) -> NodeSocket:
        node = b.node("ShaderNodeTexImage", at, extension="EXTEND")
        stages.show(node, node.image_user, name)
        return node.outputs["Color"]

    gum = b.node("NodeGroupInput").outputs["Gum"]
    normal = b.node("ShaderNodeNewGeometry").outputs["Normal"]
    normal = b.node(
        "ShaderNodeVectorTransform", normal, vector_type="NORMAL", convert_from="WORLD", convert_to="CAMERA"
    )
    at = b.vector("MULTIPLY_ADD", normal.outputs[0], (0.5, 0.5, 0), (0.5, 0.5, 0))
    tooth = b.math("SUBTRACT", 1, gum)
    sphere = b.vector("SCALE", looked_up("sphere", at), tooth)
    foreign = b.node("ShaderNodeAttribute", attribute_type="OBJECT", attribute_name=FOREIGN).outputs[2]
    other = b.vector("SCALE", sphere, foreign)
    spots = looked_up("spots", b.node("ShaderNodeTexCoord").outputs["UV"])
    own = b.vector("MULTIPLY", b.vector("SUBTRACT", sphere, other), spots)
    distance = b.math("MULTIPLY", b.node("ShaderNodeCameraData").outputs["View Distance"], mm_per_unit)
    distance = b.math("SUBTRACT", distance, b.keyed("Distance, mm", stages.frames, stages.each("distance_mm")))
    tissue = b.node("ShaderNodeCombineXYZ", 1, distance, 0).outputs[0]
    gums, teeth = (b.vector("SCALE", tissue, share) for share in (gum, tooth))
    for name, value in ((OWN_LIGHT, own), (OTHER_LIGHT, other), (GUMS, gums), (TEETH, teeth)):
        b.node("ShaderNodeOutputAOV", value, aov_name=name)
    return tree
