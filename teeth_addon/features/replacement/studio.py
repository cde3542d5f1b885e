"""The scene in which a replacement's teeth are rendered: the same objects and camera, and none of the artist's lights.

No light is traced there. It gives each material's albedo and, through one node in each, the light that the plate has.
"""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import LayerCollection, Material, NodeSocket, NodeTree

from ...blender.borrowed import assign
from ...blender.curves import key_curve
from ...blender.nodes import Builder, Node, add_node, clear_group, set_inputs
from ...scene.materials import GUM
from ...state import parts
from ...state.mouth import Collection
from ...state.settings import Scene
from .sequences import PlateSequences

NAME = "Cuspid Replacement"
OWN_LIGHT, OTHER_LIGHT, GUMS, TEETH = "Cuspid Own Light", "Cuspid Other Light", "Cuspid Gums", "Cuspid Teeth"
"""The names of four passes. The first two are the light on teeth with Cuspid's texture coordinates, and on others.

The last two hold the share of a pixel that is that tissue, and that share times its distance.
"""
FOREIGN = "cuspid_foreign"
"""A property of an object that Cuspid did not make, whose texture coordinates therefore mean nothing."""
FILTER_SIGMA_PX, WIDTH_PER_SIGMA = 0.8, 4
"""The pixel filter does this much of the plate's blur, because the Blur node has no radius below a pixel."""
FINER_PX_PER_MM, SAMPLES = (6.0, 20.0), (64, 32, 16)
"""At each of these scales one more level of subdivision is rendered, with fewer samples, as noise matters less."""


def build_studio(scene: Scene, mouth: Collection, sequences: PlateSequences) -> None:
    settings = scene.cuspid_replacement
    fineness = int(np.searchsorted(FINER_PX_PER_MM, max(sequences.each("px_per_mm"))))
    if not settings.studio:
        settings.studio = _new_studio(SAMPLES[fineness])
    studio, rig = settings.studio, parts.root(mouth)
    for child in list(studio.collection.children):
        studio.collection.children.unlink(child)
    for each in list(studio.collection.objects):
        studio.collection.objects.unlink(each)
    studio.collection.children.link(mouth)
    for extra in {*rig.children_recursive, scene.camera} - set(mouth.all_objects):
        studio.collection.objects.link(extra)
    studio.view_layers[0].update()
    excluded = {each.collection for each in _layers(scene.view_layers[0].layer_collection) if each.exclude} - {mouth}
    for layer in _layers(studio.view_layers[0].layer_collection):
        layer.exclude = bool(layer.collection in excluded or any(map(layer.collection.get, (parts.LIPS, parts.SOFT))))
    studio.view_layers[0].update()
    studio.camera = scene.camera
    render = studio.render
    for name in ("resolution_x", "resolution_y", "pixel_aspect_x", "pixel_aspect_y", "fps", "fps_base"):
        setattr(render, name, getattr(scene.render, name))
    render.simplify_subdivision_render = fineness
    key_curve(studio, "render.motion_blur_shutter", 0, sequences.frames, sequences.each("shutter"))
    widths = WIDTH_PER_SIGMA * np.clip(sequences.each("focus_px"), 0.3, FILTER_SIGMA_PX)
    key_curve(studio, "cycles.filter_width", 0, sequences.frames, widths.tolist())

    mm_per_unit = 1 / (rig.matrix_world.median_scale * mouth.cuspid.units_per_mm)
    settings.shading = _shading(settings.shading, sequences, mm_per_unit)
    ours = {part.block for part in mouth.cuspid.parts}
    gums = parts.find_all(mouth, parts.GUM).values()
    gum_materials = {each for key, each in parts.find_all(mouth, parts.MATERIAL).items() if key.endswith(GUM.atlas)}
    for each in studio.view_layers[0].objects:
        if each not in ours and not each.library and each.material_slots:
            each[FOREIGN] = 1.0
        for slot in each.material_slots:
            _add_shading(slot.material, settings.shading, slot.material in gum_materials or each in gums)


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
        bpy.data.node_groups.remove(clear_group(settings.shading))


def _new_studio(samples: int) -> bpy.types.Scene:
    """Make the scene. After that, its settings are the artist's."""
    studio = bpy.data.scenes.new(NAME)
    assign(studio.render, engine="CYCLES", film_transparent=True, use_motion_blur=True, use_simplify=True)
    assign(studio.cycles, samples=samples, max_bounces=0, pixel_filter_type="GAUSSIAN")
    studio.render.use_compositing = studio.cycles.use_denoising = studio.cycles.use_adaptive_sampling = False
    layer = studio.view_layers[0]
    layer.use_pass_diffuse_color = layer.use_pass_glossy_color = layer.use_pass_transmission_color = True
    layer.use_pass_emit = True
    for name in (OWN_LIGHT, OTHER_LIGHT, GUMS, TEETH):
        assign(layer.aovs.add(), name=name, type="COLOR")
    return studio


def _layers(layer: LayerCollection) -> Iterator[LayerCollection]:
    for child in layer.children:
        yield child
        yield from _layers(child)


def _add_shading(material: Material | None, shading: NodeTree, is_gum: bool) -> None:
    """Add the lighting group to a material. It has no output, so it changes no other render."""
    if not (material and material.node_tree) or material.library:
        return
    nodes = material.node_tree.nodes
    node: Node = nodes.get(NAME)
    if not node:
        active, lowest = nodes.active, min((each.location.y for each in nodes), default=0)
        node = add_node(material.node_tree, "ShaderNodeGroup", name=NAME, location=(0, lowest - 500), select=False)
        nodes.active = active
    set_inputs(assign(node, node_tree=shading), {"Gum": is_gum})


def _shading(tree: NodeTree | None, sequences: PlateSequences, mm_per_unit: float) -> NodeTree:
    b = Builder(tree := clear_group(tree or bpy.data.node_groups.new(f"{NAME} Light", "ShaderNodeTree")))
    if not tree.interface.items_tree:
        tree.interface.new_socket("Gum", in_out="INPUT", socket_type="NodeSocketFloat")

    def looked_up(name: str, at: NodeSocket) -> NodeSocket:
        node = b.node("ShaderNodeTexImage", at, extension="EXTEND")
        sequences.show(node, node.image_user, name)
        return node.outputs["Color"]

    gum = b.node("NodeGroupInput").outputs["Gum"]
    normal = b.node("ShaderNodeNewGeometry").outputs["Normal"]
    normal = b.output(
        "ShaderNodeVectorTransform", normal, vector_type="NORMAL", convert_from="WORLD", convert_to="CAMERA"
    )
    at = b.vector("MULTIPLY_ADD", normal, (0.5, 0.5, 0), (0.5, 0.5, 0))
    tooth = b.math("SUBTRACT", 1, gum)
    sphere = b.vector("SCALE", looked_up("sphere", at), tooth)
    foreign = b.node("ShaderNodeAttribute", attribute_type="OBJECT", attribute_name=FOREIGN).outputs[2]
    other = b.vector("SCALE", sphere, foreign)
    spots = looked_up("spots", b.node("ShaderNodeTexCoord").outputs["UV"])
    own = b.vector("MULTIPLY", b.vector("SUBTRACT", sphere, other), spots)
    distance = b.math("MULTIPLY", b.node("ShaderNodeCameraData").outputs["View Distance"], mm_per_unit)
    distance = b.math("SUBTRACT", distance, b.keyed("Distance, mm", sequences.frames, sequences.each("distance_mm")))
    tissue = b.combine(1, distance, 0)
    gums, teeth = (b.vector("SCALE", tissue, share) for share in (gum, tooth))
    for name, value in ((OWN_LIGHT, own), (OTHER_LIGHT, other), (GUMS, gums), (TEETH, teeth)):
        b.node("ShaderNodeOutputAOV", value, aov_name=name)
    return tree
