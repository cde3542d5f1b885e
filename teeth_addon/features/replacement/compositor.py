"""The compositor group that puts rendered teeth into the plate as core's compositor does, and its place in a tree."""

from functools import reduce
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import MovieClip, NodeSocket, NodeTree

from ....core.bridge.scene import GUM_FADE_MM, HOLLOW, HOLLOW_MM, HOLLOW_SIGMA_MM, Track
from ...blender.borrowed import assign
from ...blender.nodes import IS_BLENDER_4, Builder, Node, clear_group, use_compositor
from ...scene.lens import st_map, st_map_socket
from ...state.settings import Scene
from .sequences import PlateSequences
from .studio import FILTER_SIGMA_PX, GUMS, NAME, OTHER_LIGHT, OWN_LIGHT, TEETH

RENDER, WRITER = f"{NAME} Teeth", f"{NAME} Layer"
ALBEDOS = (
    ("DiffCol", "GlossCol", "TransCol", "Emit")
    if IS_BLENDER_4
    else ("Diffuse Color", "Glossy Color", "Transmission Color", "Emission")
)
PASSES = ("Alpha", OWN_LIGHT, OTHER_LIGHT, GUMS, TEETH, *ALBEDOS)
BYPASS = "Bypass"
"""The group's first input takes what fed the nodes after it, and passes that on when the group is muted."""
MUTED = "cuspid_muted"
"""A property of the artist's Render Layers node while we have muted it, because it feeds nothing else."""
RADIUS_PER_SIGMA = 3.0
LAYER_FILES = "layer_######"


def build_group(
    tree: NodeTree | None, sequences: PlateSequences, clip: MovieClip, track: Track, flips: tuple[bool, bool]
) -> NodeTree:
    """Fill the group, or a new one. `flips` make Blender's picture of the clip the one that was tracked."""
    b = Builder(tree := clear_group(tree or bpy.data.node_groups.new(NAME, "CompositorNodeTree")))
    if not tree.interface.items_tree:
        for way, names in (("OUTPUT", ("Composite", "Layer")), ("INPUT", (BYPASS, *PASSES))):
            for name in names:
                kind = "NodeSocketFloat" if name == "Alpha" else "NodeSocketColor"
                tree.interface.new_socket(name, in_out=cast(Any, way), socket_type=kind)
    passes = b.node("NodeGroupInput").outputs
    (behind, painted), (gum, gum_mm), (lips, showing), (plain, _), (noise, _) = _pictures(b, sequences)
    sigmas = np.sqrt(np.maximum(np.square(sequences.each("focus_px")) - FILTER_SIGMA_PX**2, 0))
    radius = b.keyed("Focus", sequences.frames, (RADIUS_PER_SIGMA * sigmas).tolist())
    lens = None
    if track.distortion.any():
        lens = st_map_socket(b, st_map(track.K, track.distortion, track.size), sequences.size)
    blank = b.vector("SCALE", behind, 0)

    def as_shot(rendered: NodeSocket) -> NodeSocket:
        """Crop and distort a pass. A node works on the area of its first input, so later nodes cover only the mouth."""
        rendered = b.scaled(rendered, sequences.size)
        return b.vector("ADD", blank, b.output("CompositorNodeMapUV", rendered, lens) if lens else rendered)

    def focused(sharp: NodeSocket) -> NodeSocket:
        return b.output("CompositorNodeBlur", sharp, radius)

    covered, own, other, gums, teeth = (
        as_shot(passes[name]) for name in ("Alpha", OWN_LIGHT, OTHER_LIGHT, GUMS, TEETH)
    )
    albedo = as_shot(reduce(lambda a, c: b.vector("ADD", a, c), (passes[name] for name in ALBEDOS)))
    (is_gum, distance, _), (shaded, _, _) = (b.separate(each) for each in (gums, teeth))
    is_tooth = b.math("SUBTRACT", covered, is_gum)
    light = b.vector("MULTIPLY", b.vector("MULTIPLY_ADD", plain, other, own), _hollows(b, teeth, sequences))
    light = b.vector("MULTIPLY_ADD", plain, b.math("MAXIMUM", b.math("SUBTRACT", is_tooth, shaded), 0), light)
    teeth = focused(b.vector("MULTIPLY", b.vector("DIVIDE", albedo, covered), light))
    shares = focused(b.combine(is_tooth, is_gum, distance))
    is_tooth, is_gum, distance = b.separate(shares)

    spare_mm = b.math("SUBTRACT", gum_mm, b.math("DIVIDE", distance, is_gum))
    near = b.output("ShaderNodeMapRange", spare_mm, -GUM_FADE_MM, GUM_FADE_MM, interpolation_type="SMOOTHSTEP")
    teeth = b.vector("MULTIPLY", b.vector("SCALE", lips, showing), teeth)
    is_tooth = b.math("MULTIPLY", showing, b.math("MAXIMUM", is_tooth, 0))
    clear = b.math("SUBTRACT", 1, is_tooth)
    colour, alpha = b.vector("MULTIPLY_ADD", behind, clear, teeth), b.math("MULTIPLY_ADD", painted, clear, is_tooth)
    colour = b.vector("MULTIPLY_ADD", gum, b.math("MULTIPLY", near, is_gum), colour)
    lit = b.separate(b.vector("SCALE", colour, alpha))
    root = b.combine(*(b.math("SQRT", each) for each in lit))
    colour = b.vector("MAXIMUM", b.vector("MULTIPLY_ADD", b.vector("SCALE", noise, 2), root, colour), (0, 0, 0))

    layer = b.with_alpha(colour, alpha)
    plate = b.output("CompositorNodeMovieClip", clip=clip)
    if any(flips):
        plate = b.flipped(plate, *flips)
    nothing = b.with_alpha(b.vector("SCALE", plate, 0), 0)
    b.node("NodeGroupOutput", *(b.scaled(b.over(layer, under), None) for under in (plate, nothing)))
    return tree


def insert_group(scene: Scene, layers: str) -> None:
    """Put the group in place of the render, before the artist's nodes. The artist may then rewire its outputs."""
    settings, tree = scene.cuspid_replacement, use_compositor(scene)
    lowest = min((node.location.y for node in tree.nodes), default=0)
    b = Builder(tree, (min((node.location.x for node in tree.nodes), default=0), lowest - 500))
    group: Node = tree.nodes.get(NAME)
    if not group:
        group = b.node("CompositorNodeGroup", name=NAME, node_tree=settings.compositing)
        group.location.x += 350
        _splice(scene, tree, group)
    group.node_tree = settings.compositing
    render: Node = tree.nodes.get(RENDER) or b.node("CompositorNodeRLayers", name=RENDER, label=RENDER)
    render.scene, render.layer = settings.studio, settings.studio.view_layers[0].name
    for name in PASSES:
        tree.links.new(render.outputs[name], group.inputs[name])
    writer = tree.nodes.get(WRITER) or _new_writer(b, group)
    setattr(writer, "base_path" if IS_BLENDER_4 else "directory", layers)


def remove_group(tree: NodeTree) -> None:
    if NAME in tree.nodes:
        group = tree.nodes[NAME]
        targets = [link.to_socket for link in group.outputs["Composite"].links]
        for source in [link.from_socket for link in group.inputs[BYPASS].links]:
            for target in targets:
                tree.links.new(source, target)
    for node in list(tree.nodes):
        if node.name in (NAME, RENDER, WRITER):
            tree.nodes.remove(node)
        elif node.pop(MUTED, False):
            node.mute = False


def other_renders(tree: NodeTree) -> list[Node]:
    return [node for node in tree.nodes if node.type == "R_LAYERS" and node.name != RENDER and not node.mute]


def _pictures(b: Builder, sequences: PlateSequences) -> list[tuple[NodeSocket, NodeSocket]]:
    """Return the colour and the alpha of each of the plate's layers, moved to its place on the plate."""
    x, y, width, height = (np.array(sequences.each(name)) for name in ("x", "y", "width", "height"))
    right = b.keyed("X", sequences.frames, (x + (width - sequences.size[0]) / 2).tolist())
    up = b.keyed("Y", sequences.frames, ((sequences.size[1] - height) / 2 - y).tolist())
    pictures = []
    for name in ("behind", "gum", "lips", "plain", "noise"):
        sequences.show(node := b.node("CompositorNodeImage", label=name.title()), node, name)
        placed = b.output("CompositorNodeTranslate", node.outputs["Image"], right, up)
        pictures.append((placed, b.node("CompositorNodeSeparateColor", placed).outputs["Alpha"]))
    return pictures


def _hollows(b: Builder, teeth: NodeSocket, sequences: PlateSequences) -> NodeSocket:
    """Return the factor by which teeth are darker in their seams, and where other teeth overhang them."""
    radii = RADIUS_PER_SIGMA * HOLLOW_SIGMA_MM * np.array(sequences.each("px_per_mm"))
    around = b.output("CompositorNodeBlur", teeth, b.keyed("Hollows", sequences.frames, radii.tolist()))
    sums = (b.separate(each) for each in (teeth, around))
    behind_mm = b.math("SUBTRACT", *(b.math("DIVIDE", each[1], each[0]) for each in sums))
    share = b.output("ShaderNodeMapRange", behind_mm, 0, HOLLOW_MM)
    return b.combine(*(b.math("POWER", np.exp(log), share) for log in HOLLOW))


def _splice(scene: Scene, tree: NodeTree, group: Node) -> None:
    """Link the group after the scene's render, or after the plate in a tree that has no render, or else last."""
    outputs = [node for node in tree.nodes if node.type in ("COMPOSITE", "GROUP_OUTPUT")]
    if not outputs:
        outputs.append(tree.nodes.new("CompositorNodeComposite" if IS_BLENDER_4 else "NodeGroupOutput"))
    feeding = {link.from_node for link in _upstream([node.inputs[0] for node in outputs])}
    renders = [node for node in other_renders(tree) if node in feeding and node.scene in (scene, None)]
    clips: list[Node] = [node for node in tree.nodes if node in feeding and node.type == "MOVIECLIP"]
    plates = [node for node in clips if node.clip == scene.cuspid.footage.clip]
    source = next((node.outputs[0] for node in (*renders, *plates) if node.outputs[0].links), None)
    targets = [link.to_socket for link in source.links] if source else [node.inputs[0] for node in outputs]
    for link in targets[0].links:
        tree.links.new(link.from_socket, group.inputs[BYPASS])
    for target in targets:
        tree.links.new(group.outputs["Composite"], target)
    for node in renders:
        if all(link.to_node == group for socket in node.outputs for link in socket.links):
            node.mute = node[MUTED] = True


def _upstream(sockets: list[NodeSocket]) -> set[bpy.types.NodeLink]:
    found: set[bpy.types.NodeLink] = set()
    while sockets:
        for link in set(sockets.pop().links) - found:
            found.add(link)
            sockets += link.from_node.inputs
    return found


def _new_writer(b: Builder, group: Node) -> Node:
    writer = b.node("CompositorNodeOutputFile", name=WRITER, label=WRITER)
    if IS_BLENDER_4:
        writer.file_slots[0].path = LAYER_FILES
    else:
        writer.format.media_type, writer.file_name = "IMAGE", LAYER_FILES
        writer.file_output_items.new("RGBA", "")
    assign(writer.format, file_format="OPEN_EXR", color_mode="RGBA", color_depth="16", exr_codec="ZIP")
    writer.location = group.location.x + 300, group.location.y - 150
    b.tree.links.new(group.outputs["Layer"], writer.inputs[0])
    return writer
