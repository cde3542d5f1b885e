"""Enamel and gum: plain Principled shaders, which exporters understand, fed by the baked maps."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image, Material, NodeSocket, NodeTree
from PIL import Image as Pillow

from ...core.bridge import MOST_TRANSMISSION
from ...core.bridge.scene import texture_path
from ..blender.borrowed import assign
from ..blender.nodes import Builder, Node, add_node, main_shader, mix_for_cycles, nodes_of, set_inputs
from ..state import parts
from ..state.mouth import Collection
from . import images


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
    """`lighter` and `darker` are the changes in log colour at the two ends of the tissue's shade slider."""


ENAMEL = Tissue(
    name="Enamel",
    atlas="teeth",
    colour=(0.76, 0.68, 0.54, 1),
    roughness=0.3,
    ior=1.62,
    subsurface=1.0,
    scatter_mm=(5.0, 4.0, 3.0),
    lighter=(0.1, 0.17, 0.29),
    darker=(-0.14, -0.3, -0.68),
)
GUM = Tissue(
    name="Gum",
    atlas="gums",
    colour=(0.58, 0.19, 0.19, 1),
    roughness=0.4,
    ior=1.4,
    subsurface=0.8,
    scatter_mm=(5.0, 2.8, 2.3),
    lighter=(0.18, 0.42, 0.4),
    darker=(-1.15, -1.0, -0.9),
)

SALIVA = {"Coat Weight": (0, 1), "Coat Roughness": (0.12, 0.02), "Specular IOR Level": (0.12, 0.32)}
"""Each socket's value when dry and when wet. Water reflects sharply, over the broad sheen of a moist surface."""

SOCKETS = {"colour": "Base Color", "roughness": "Roughness", "normal": "Normal"}
SOCKETS |= {"metallic": "Metallic", "translucency": "Transmission Weight"}
"""Only teeth have these two maps, and not in every result."""
NODE_STEP, CORNER = 300, (0, 700)
GLOW = (0.66, 0.55, 0.4, 1)
"""Each face of a tooth lets this much of a lamp's light by.

Cycles scatters light only within one object, so contacts and teeth under an overbite would else be grey.
"""
CLEAR_BELOW = 0.25
"""Where OPAQUE is more than this no lamp shines through, or the gum's margin would glow."""
OPAQUE = "cuspid_opaque"
"""An attribute of a tooth that reduces subsurface scattering at its neck.

Light there would be lost to the buried root, which would leave a grey line along the gum.
"""
SHADE, TRANSLUCENCY = "Cuspid Shade", "Cuspid Translucency"
MIX_A, MIX_B, MIX_RESULT = 6, 7, 2
"""The indices of the Mix node's colour sockets, whose names it also uses for other types."""


def material(mouth: Collection, tissue: Tissue) -> Material:
    """Return the mouth's material for a tissue, making it if need be. After that, its settings are the artist's."""
    if existing := parts.find(mouth, parts.MATERIAL, tissue.atlas):
        return existing
    made = bpy.data.materials.new(f"Cuspid {tissue.name}")
    shader = main_shader(assign(made, diffuse_color=tissue.colour, roughness=tissue.roughness))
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
    set_inputs(shader, settings)
    _wet(shader, mouth.cuspid_delivery.wetness)
    if tissue is ENAMEL:
        _scatter_above_neck(shader)
        b = Builder(made.node_tree, CORNER)
        is_shadow = b.node("ShaderNodeLightPath").outputs["Is Shadow Ray"]
        neck = b.node("ShaderNodeAttribute", attribute_name=OPAQUE).outputs[2]
        passes = b.math("MULTIPLY", is_shadow, b.math("LESS_THAN", neck, CLEAR_BELOW))
        mix_for_cycles(b, made, passes, shader.outputs[0], b.output("ShaderNodeBsdfTransparent", GLOW))
    parts.remember(mouth, parts.MATERIAL, tissue.atlas, made)
    return made


def update_textures(mouth: Collection, folder: Path, tissues: Iterable[Tissue] = (ENAMEL, GUM)) -> None:
    """Pack a result's maps in place of the last ones. Only the first bake adds nodes."""
    for tissue in tissues:
        for row, channel in enumerate(channels_in(folder, tissue)):
            first = parts.find(mouth, parts.TEXTURE, f"{tissue.atlas}_{channel}") is None
            if first and channel == "metallic" and _is_black(texture_path(folder, tissue.atlas, channel)):
                continue  # The slider stays the artist's.
            image = pack_map(mouth, folder, tissue, channel)
            for shader in _shaders(material(mouth, tissue)):
                if first:
                    _connect_if_free(shader, channel, image, row)


def retextured(mouth: Collection, tissue: Tissue, prefix: str) -> Material:
    """Return a copy of the mouth's material that has the maps with this prefix in place of its own."""
    copy = material(mouth, tissue).copy()
    for row, channel in enumerate(SOCKETS):
        own, image = (parts.find(mouth, parts.TEXTURE, f"{each}{tissue.atlas}_{channel}") for each in ("", prefix))
        if image and own:
            for node in (node for node in nodes_of(copy, "TEX_IMAGE") if node.image == own):
                node.image = image
        elif image:
            for shader in _shaders(copy):
                _connect_if_free(shader, channel, image, row)
    return copy


def _connect_if_free(shader: Node, channel: str, image: Image, row: int) -> None:
    socket = shader.inputs[SOCKETS[channel]]
    if socket.is_linked and socket.links[0].from_node.name == SHADE:
        socket = socket.links[0].from_node.inputs[MIX_A]
    if not socket.is_linked:
        connect_map(shader, socket, channel, image, row)


def channels_in(folder: Path, tissue: Tissue) -> list[str]:
    return [channel for channel in SOCKETS if texture_path(folder, tissue.atlas, channel).is_file()]


def pack_map(mouth: Collection, folder: Path, tissue: Tissue, channel: str, prefix: str = "") -> Image:
    data = texture_path(folder, tissue.atlas, channel).read_bytes()
    image = images.pack_part(mouth, parts.TEXTURE, f"{prefix}{tissue.atlas}_{channel}", data)
    if channel != "colour":
        image.colorspace_settings.is_data = True
    return image


def apply_shades(mouth: Collection, tissues: Iterable[Tissue] = (ENAMEL, GUM)) -> None:
    """Multiply each tissue's colour by its slider's shade, in a node that exists only while the slider is not 0."""
    for tissue in tissues:
        amount = mouth.cuspid_delivery.shade if tissue is ENAMEL else mouth.cuspid_delivery.gum_shade
        owner = material(mouth, tissue)
        tree = owner.node_tree
        gain = np.exp(abs(amount) * np.array(tissue.darker if amount > 0 else tissue.lighter))
        if amount and SHADE not in tree.nodes:
            for shader in _shaders(owner)[:1]:
                _insert_shade(shader)
        if amount and SHADE in tree.nodes:
            set_inputs(tree.nodes[SHADE], {MIX_B: (*gain, 1)})
        elif SHADE in tree.nodes:
            _remove_shade(tree)


def apply_wetness(mouth: Collection, tissues: Iterable[Tissue] = (ENAMEL, GUM)) -> None:
    for tissue in tissues:
        for shader in _shaders(material(mouth, tissue)):
            _wet(shader, mouth.cuspid_delivery.wetness)


def scale_scattering(mouth: Collection, factor: float) -> None:
    """Scale how far light travels under the surface, which is in world units and so does not grow with the rig."""
    for owner in parts.find_all(mouth, parts.MATERIAL).values():
        for shader in _shaders(owner):
            shader.inputs["Subsurface Scale"].default_value *= factor


def flatten(owner: Material, folder: Path, metres_per_unit: float) -> list[Image]:
    """Prepare a copy of a material for export, and return its maps, which become files in `folder` with the shade."""
    gains, written = {}, []
    for shade in (node for node in nodes_of(owner, "MIX") if node.name == SHADE):
        gain = np.array(shade.inputs[MIX_B].default_value[:3])
        gains = {link.from_node: gain for link in shade.inputs[MIX_A].links}
        for link in shade.outputs[MIX_RESULT].links:
            link.to_socket.default_value = *np.minimum(gain * shade.inputs[MIX_A].default_value[:3], 1), 1
        _remove_shade(owner.node_tree)
    for node in nodes_of(owner, "TEX_IMAGE"):
        if node.image and node.image.source in ("FILE", "GENERATED"):
            node.image = images.copy_to_file(node.image, folder, gains.get(node))
            written.append(node.image)
            for link in node.outputs["Color"].links:
                if link.to_socket.name == "Base Color":  # FBX keeps this too, and its readers multiply the map by it.
                    link.to_socket.default_value = 1, 1, 1, 1
    for shader in _shaders(owner):
        shader.inputs["Subsurface Scale"].default_value *= metres_per_unit
    return written


def _is_black(path: Path) -> bool:
    with Pillow.open(path) as picture:
        return not picture.getbbox()


def _add_before(shader: Node, column: int, row: int, kind: str, **settings: object) -> Node:
    """Add a node this many columns to the left of the shader, and rows below it."""
    location = shader.location.x - column * NODE_STEP, shader.location.y - row * NODE_STEP
    return add_node(shader.id_data, kind, location=location, **settings)


def _scatter_above_neck(shader: Node) -> None:
    tree = shader.id_data
    neck = _add_before(shader, 2, len(SOCKETS), "ShaderNodeAttribute", attribute_name=OPAQUE)
    weight = _add_before(shader, 1, len(SOCKETS), "ShaderNodeMath", operation="SUBTRACT", label="Subsurface Weight")
    weight.inputs[0].default_value = shader.inputs["Subsurface Weight"].default_value
    tree.links.new(neck.outputs[2], weight.inputs[1])
    tree.links.new(weight.outputs[0], shader.inputs["Subsurface Weight"])


def _insert_shade(shader: Node) -> None:
    tree, colour = shader.id_data, shader.inputs["Base Color"]
    shade = _add_before(shader, 1, 0, "ShaderNodeMix", name=SHADE, label=SHADE)
    assign(shade, data_type="RGBA", blend_type="MULTIPLY", clamp_result=True)
    set_inputs(shade, {0: 1, MIX_A: colour.default_value})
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
    set_inputs(shader, {socket: dry + (wet - dry) * wetness for socket, (dry, wet) in SALIVA.items()})


def _shaders(owner: Material) -> list[Node]:
    return nodes_of(owner, "BSDF_PRINCIPLED")


def connect_map(shader: Node, socket: NodeSocket, channel: str, image: Image | None, row: int) -> None:
    tree = shader.id_data
    texture = _add_before(shader, 2, row, "ShaderNodeTexImage", image=image)
    output = texture.outputs["Color"]
    if channel == "colour":
        tree.nodes.active = texture  # The one that solid shading shows and painting changes.
    if channel == "normal":
        normal = _add_before(shader, 1, row, "ShaderNodeNormalMap")
        tree.links.new(output, normal.inputs["Color"])
        output = normal.outputs["Normal"]
        tree.links.new(output, shader.inputs["Coat Normal"])
    if channel == "translucency":
        amount = _add_before(
            shader, 1, row, "ShaderNodeMath", operation="MULTIPLY", name=TRANSLUCENCY, label=TRANSLUCENCY
        )
        tree.links.new(output, amount.inputs[0])
        amount.inputs[1].default_value, output = MOST_TRANSMISSION, amount.outputs[0]
    tree.links.new(output, socket)
