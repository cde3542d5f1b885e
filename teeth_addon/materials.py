"""Enamel and gum: plain Principled shaders, which exporters understand, fed by the baked maps."""

from dataclasses import dataclass
from pathlib import Path

import bpy
from bpy.types import Collection, Material, Node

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


# More subsurface would draw a dark line along the gums, where it loses light to the buried root.
ENAMEL = Tissue("Enamel", "teeth", (0.76, 0.68, 0.54, 1), 0.3, 1.62, 0.6, (3.0, 2.5, 1.8))
GUM = Tissue("Gum", "gums", (0.58, 0.19, 0.19, 1), 0.4, 1.4, 0.4, (2.0, 1.0, 0.8))

SALIVA = {"Coat Weight": 0.5, "Coat IOR": 1.34, "Coat Roughness": 0.06, "Specular IOR Level": 0.25}
"""A film of water reflects sharply, and dulls the reflection of the surface under it."""

SOCKETS = {"colour": "Base Color", "roughness": "Roughness", "normal": "Normal"}
NODE_STEP = 300


def material(mouth: Collection, tissue: Tissue) -> Material:
    """The mouth's material for a tissue. Once made, its settings are the artist's."""
    if existing := parts.find(mouth, parts.MATERIAL, tissue.atlas):
        return existing
    made = bpy.data.materials.new(f"Cuspid {tissue.name}")
    if made.node_tree is None:
        made.use_nodes = True
    made.diffuse_color, made.roughness = tissue.colour, tissue.roughness
    shader = _shaders(made)[0]
    shader.subsurface_method = "BURLEY"  # A random walk takes twice as long, and leaks if a root is cut off.
    settings = {
        "Base Color": tissue.colour,
        "Roughness": tissue.roughness,
        "IOR": tissue.ior,
        "Subsurface Weight": tissue.subsurface,
        "Subsurface Radius": tissue.scatter_mm,
        "Subsurface Scale": mouth.cuspid.units_per_mm,
    }
    for socket, value in (settings | SALIVA).items():
        shader.inputs[socket].default_value = value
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
                if first and not shader.inputs[SOCKETS[channel]].is_linked:
                    _connect(shader, channel, image, row)


def _shaders(owner: Material) -> list[Node]:
    return [node for node in owner.node_tree.nodes if node.type == "BSDF_PRINCIPLED"]


def _connect(shader: Node, channel: str, image: bpy.types.Image, row: int) -> None:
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
    tree.links.new(output, shader.inputs[SOCKETS[channel]])
