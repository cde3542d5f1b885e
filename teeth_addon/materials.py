"""Enamel and gum: plain Principled shaders, which exporters understand, fed by the baked maps."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Collection, Image, Material, Node, NodeSocket, NodeTree

from ..core.surface.textures import texture_path
from . import images, parts


@dataclass(frozen=True)
class Tissue:
    """How a tissue looks before it has maps, and how far red, green and blue light travel inside it."""

    name: str
    atlas: str
    colour: tuple[float, float, float, float]
    roughness: float
    ior: float
    subsurface: float
    scatter_mm: tuple[float, float, float]
    lighter: tuple[float, float, float]
    darker: tuple[float, float, float]
    """The change in log colour at each end of its shade slider."""


ENAMEL = Tissue(
    "Enamel", "teeth", (0.76, 0.68, 0.54, 1), 0.3, 1.62, 1.0, (9.0, 7.8, 6.2), (0.1, 0.17, 0.29), (-0.14, -0.3, -0.68)
)
GUM = Tissue(
    "Gum", "gums", (0.58, 0.19, 0.19, 1), 0.4, 1.4, 0.8, (5.0, 2.8, 2.3), (0.18, 0.42, 0.4), (-1.15, -1.0, -0.9)
)

SALIVA = {"Coat Weight": (0, 1), "Coat Roughness": (0.12, 0.02), "Specular IOR Level": (0.12, 0.32)}
"""Dry and wet. A film of water reflects sharply, over the broader sheen of a moist surface."""

SOCKETS = {"colour": "Base Color", "roughness": "Roughness", "normal": "Normal"}
NODE_STEP = 300
OPAQUE = "cuspid_opaque"
"""An attribute of a tooth, which takes away subsurface scattering. At the neck, light would be lost to the buried root
and leave a grey line along the gum; the edge keeps it all, and is translucent."""
SHADE = "Cuspid Shade"
MIX_A, MIX_B, MIX_RESULT = 6, 7, 2
"""The Mix node has sockets of the same name for each type. These are the colours."""


def material(mouth: Collection, tissue: Tissue) -> Material:
    """The mouth's material for a tissue. Once made, its settings are the artist's."""
    if existing := parts.find(mouth, parts.MATERIAL, tissue.atlas):
        return existing
    made = bpy.data.materials.new(f"Cuspid {tissue.name}")
    if made.node_tree is None:
        made.use_nodes = True
    made.diffuse_color, made.roughness = tissue.colour, tissue.roughness
    shader = _shaders(made)[0]
    shader.subsurface_method = "BURLEY"  # A random walk differs between versions, and leaks if a root is cut off.
    settings = {
        "Base Color": tissue.colour,
        "Roughness": tissue.roughness,
        "IOR": tissue.ior,
        "Coat IOR": 1.34,
        "Subsurface Weight": tissue.subsurface,
        "Subsurface Radius": tissue.scatter_mm,
        "Subsurface Scale": mouth.cuspid.units_per_mm,
    }
    for socket, value in settings.items():
        shader.inputs[socket].default_value = value
    _wet(shader, mouth.cuspid_delivery.wetness)
    if tissue is ENAMEL:
        _scatter_above_neck(shader)
    parts.remember(mouth, parts.MATERIAL, tissue.atlas, made)
    return made


def update_textures(mouth: Collection, folder: Path) -> None:
    """Pack a result's maps in place of the last ones. Only the first bake adds nodes."""
    for tissue in (ENAMEL, GUM):
        for row, channel in enumerate(SOCKETS):
            key = f"{tissue.atlas}_{channel}"
            first = parts.find(mouth, parts.TEXTURE, key) is None
            image = images.replace(mouth, parts.TEXTURE, key, texture_path(folder, tissue.atlas, channel).read_bytes())
            if channel != "colour":
                image.colorspace_settings.is_data = True
            for shader in _shaders(material(mouth, tissue)):
                socket = shader.inputs[SOCKETS[channel]]
                if socket.is_linked and socket.links[0].from_node.name == SHADE:
                    socket = socket.links[0].from_node.inputs[MIX_A]
                if first and not socket.is_linked:
                    _connect(shader, socket, channel, image, row)


def apply_shades(mouth: Collection) -> None:
    """Multiply each tissue's colour by its slider's shade, through a node that is there only while one is off zero."""
    for tissue, amount in ((ENAMEL, mouth.cuspid_delivery.shade), (GUM, mouth.cuspid_delivery.gum_shade)):
        owner = material(mouth, tissue)
        tree, gain = owner.node_tree, np.exp(abs(amount) * np.array(tissue.darker if amount > 0 else tissue.lighter))
        if amount and SHADE not in tree.nodes:
            for shader in _shaders(owner)[:1]:
                _insert_shade(shader)
        if amount and SHADE in tree.nodes:
            tree.nodes[SHADE].inputs[MIX_B].default_value = *gain, 1
        elif SHADE in tree.nodes:
            _remove_shade(tree)


def apply_wetness(mouth: Collection) -> None:
    for tissue in (ENAMEL, GUM):
        for shader in _shaders(material(mouth, tissue)):
            _wet(shader, mouth.cuspid_delivery.wetness)


def scale_scattering(mouth: Collection, factor: float) -> None:
    """Light's reach under the surface is in the world's units, so it does not grow with the rig."""
    for owner in parts.find_all(mouth, parts.MATERIAL).values():
        for shader in _shaders(owner):
            shader.inputs["Subsurface Scale"].default_value *= factor


def flatten(owner: Material, folder: Path, metres_per_unit: float) -> list[Image]:
    """Make a copy of a material fit to export: the maps that it returns are files in `folder`, with the shade."""
    tree, gains, written = owner.node_tree, {}, []
    if tree is None:
        return []
    if shade := tree.nodes.get(SHADE):
        gain = np.array(shade.inputs[MIX_B].default_value[:3])
        gains = {link.from_node: gain for link in shade.inputs[MIX_A].links}
        for link in shade.outputs[MIX_RESULT].links:
            link.to_socket.default_value = *np.minimum(gain * shade.inputs[MIX_A].default_value[:3], 1), 1
        _remove_shade(tree)
    for node in tree.nodes:
        if node.type == "TEX_IMAGE" and node.image and node.image.source in ("FILE", "GENERATED"):
            node.image = images.as_file(node.image, folder, gains.get(node))
            written.append(node.image)
            for link in node.outputs["Color"].links:
                if link.to_socket.name == "Base Color":  # FBX keeps this too, and its readers multiply the map by it.
                    link.to_socket.default_value = 1, 1, 1, 1
    for shader in _shaders(owner):
        shader.inputs["Subsurface Scale"].default_value *= metres_per_unit
    return written


def _scatter_above_neck(shader: Node) -> None:
    tree, (x, y) = shader.id_data, shader.location
    neck, weight = tree.nodes.new("ShaderNodeAttribute"), tree.nodes.new("ShaderNodeMath")
    neck.attribute_name, neck.location = OPAQUE, (x - 2 * NODE_STEP, y - 3 * NODE_STEP)
    weight.operation, weight.location, weight.label = (
        "SUBTRACT",
        (x - NODE_STEP, y - 3 * NODE_STEP),
        "Subsurface Weight",
    )
    weight.inputs[0].default_value = shader.inputs["Subsurface Weight"].default_value
    tree.links.new(neck.outputs[2], weight.inputs[1])
    tree.links.new(weight.outputs[0], shader.inputs["Subsurface Weight"])


def _insert_shade(shader: Node) -> None:
    tree, colour = shader.id_data, shader.inputs["Base Color"]
    shade = tree.nodes.new("ShaderNodeMix")
    shade.name, shade.label, shade.location = SHADE, SHADE, (shader.location.x - NODE_STEP, shader.location.y)
    shade.data_type, shade.blend_type, shade.clamp_result = "RGBA", "MULTIPLY", True
    shade.inputs[0].default_value, shade.inputs[MIX_A].default_value = 1, colour.default_value
    for link in colour.links:
        tree.links.new(link.from_socket, shade.inputs[MIX_A])
    tree.links.new(shade.outputs[MIX_RESULT], colour)


def _remove_shade(tree: NodeTree) -> None:
    shade = tree.nodes[SHADE]
    sources = [link.from_socket for link in shade.inputs[MIX_A].links]
    targets = [link.to_socket for link in shade.outputs[MIX_RESULT].links]
    tree.nodes.remove(shade)
    for source, target in product(sources, targets):
        tree.links.new(source, target)


def _wet(shader: Node, wetness: float) -> None:
    for socket, (dry, wet) in SALIVA.items():
        shader.inputs[socket].default_value = dry + (wet - dry) * wetness


def _shaders(owner: Material) -> list[Node]:
    return [node for node in owner.node_tree.nodes if node.type == "BSDF_PRINCIPLED"]


def _connect(shader: Node, socket: NodeSocket, channel: str, image: Image, row: int) -> None:
    tree, (x, y) = shader.id_data, shader.location
    texture = tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.location = image, (x - 2 * NODE_STEP, y - row * NODE_STEP)
    output = texture.outputs["Color"]
    if channel == "colour":
        tree.nodes.active = texture  # The one that solid shading shows and painting changes.
    if channel == "normal":
        normal = tree.nodes.new("ShaderNodeNormalMap")
        normal.location = x - NODE_STEP, y - row * NODE_STEP
        tree.links.new(output, normal.inputs["Color"])
        output = normal.outputs["Normal"]
        tree.links.new(output, shader.inputs["Coat Normal"])
    tree.links.new(output, socket)
