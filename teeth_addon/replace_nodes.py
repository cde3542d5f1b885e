"""The compositor's group that lays rendered teeth into the plate, as `Stage.layer` does, and its place in a tree."""

from functools import reduce

import bpy
import numpy as np
from bpy.types import MovieClip, Node, NodeSocket, NodeTree, Scene

from ..core.composite.shot import GUM_FADE_MM, HOLLOW, HOLLOW_MM, HOLLOW_SIGMA_MM
from ..core.model.footage import Track
from .lens import st_map, stretched
from .nodes import IS_OLD, Builder, emptied, use_compositor
from .replace_stages import Stages
from .replace_studio import FILTER_SIGMA_PX, GUMS, NAME, OTHER_LIGHT, OWN_LIGHT, TEETH

RENDER, WRITER = f"{NAME} Teeth", f"{NAME} Layer"
ALBEDOS = (
    ("DiffCol", "GlossCol", "TransCol", "Emit")
    if IS_OLD
    else ("Diffuse Color", "Glossy Color", "Transmission Color", "Emission")
)
PASSES = ("Alpha", OWN_LIGHT, OTHER_LIGHT, GUMS, TEETH, *ALBEDOS)
BYPASS = "Bypass"
"""The group's first input: what used to feed the nodes after it, and does again when it is muted or removed."""
MUTED = "cuspid_muted"
"""On the artist's Render Layers node, while it feeds nothing else and so need not be rendered."""
RADIUS_PER_SIGMA = 3.0
LAYER_FILES = "layer_######"


def build_group(tree: NodeTree | None, stages: Stages, clip: MovieClip, track: Track) -> NodeTree:
    b = Builder(tree := emptied(tree, NAME, "CompositorNodeTree"))
    if not tree.interface.items_tree:
        for way, names in (("OUTPUT", ("Composite", "Layer")), ("INPUT", (BYPASS, *PASSES))):
            for name in names:
                kind = "NodeSocketFloat" if name == "Alpha" else "NodeSocketColor"
                tree.interface.new_socket(name, in_out=way, socket_type=kind)
    passes, pictures = b.node("NodeGroupInput").outputs, _pictures(b, stages)
    (behind, painted), (gum, gum_mm), (lips, showing), (plain, _), (noise, _) = pictures
    sigmas = np.sqrt(np.maximum(np.square(stages.each("focus_px")) - FILTER_SIGMA_PX**2, 0))
    radius = b.keyed("Focus", stages.frames, (RADIUS_PER_SIGMA * sigmas).tolist())
    lens = stretched(b, st_map(track.K, track.distortion, track.size), stages.size) if track.distortion.any() else None

    blank = b.vector("SCALE", behind, 0)

    def as_shot(rendered: NodeSocket) -> NodeSocket:
        """A node works on the area of its first input, so from here on all is as small as the stage."""
        rendered = b.scaled(rendered, stages.size)
        return b.vector("ADD", blank, b.node("CompositorNodeMapUV", rendered, lens).outputs[0] if lens else rendered)

    def focused(sharp: NodeSocket) -> NodeSocket:
        return b.node("CompositorNodeBlur", sharp, radius).outputs[0]

    covered, own, other, gums, teeth = (
        as_shot(passes[name]) for name in ("Alpha", OWN_LIGHT, OTHER_LIGHT, GUMS, TEETH)
    )
    albedo = as_shot(reduce(lambda a, c: b.vector("ADD", a, c), (passes[name] for name in ALBEDOS)))
    (is_gum, distance, _), (shaded, _, _) = (b.node("ShaderNodeSeparateXYZ", each).outputs for each in (gums, teeth))
    is_tooth = b.math("SUBTRACT", covered, is_gum)
    light = b.vector("MULTIPLY", b.vector("MULTIPLY_ADD", plain, other, own), _hollows(b, teeth, stages))
    light = b.vector("MULTIPLY_ADD", plain, b.math("MAXIMUM", b.math("SUBTRACT", is_tooth, shaded), 0), light)
    teeth = focused(b.vector("MULTIPLY", b.vector("DIVIDE", albedo, covered), light))
    shares = focused(b.node("ShaderNodeCombineXYZ", is_tooth, is_gum, distance).outputs[0])
    is_tooth, is_gum, distance = b.node("ShaderNodeSeparateXYZ", shares).outputs

    spare_mm = b.math("SUBTRACT", gum_mm, b.math("DIVIDE", distance, is_gum))
    near = b.node("ShaderNodeMapRange", spare_mm, -GUM_FADE_MM, GUM_FADE_MM, interpolation_type="SMOOTHSTEP").outputs[0]
    teeth = b.vector("MULTIPLY", b.vector("SCALE", lips, showing), teeth)
    is_tooth = b.math("MULTIPLY", showing, b.math("MAXIMUM", is_tooth, 0))
    clear = b.math("SUBTRACT", 1, is_tooth)
    colour, alpha = b.vector("MULTIPLY_ADD", behind, clear, teeth), b.math("MULTIPLY_ADD", painted, clear, is_tooth)
    colour = b.vector("MULTIPLY_ADD", gum, b.math("MULTIPLY", near, is_gum), colour)
    lit = b.node("ShaderNodeSeparateXYZ", b.vector("SCALE", colour, alpha)).outputs
    root = b.node("ShaderNodeCombineXYZ", *(b.math("SQRT", each) for each in lit)).outputs[0]
    colour = b.vector("MAXIMUM", b.vector("MULTIPLY_ADD", b.vector("SCALE", noise, 2), root, colour), (0, 0, 0))

    layer, plate = b.with_alpha(colour, alpha), b.node("CompositorNodeMovieClip", clip=clip).outputs["Image"]
    nothing = b.with_alpha(b.vector("SCALE", plate, 0), 0)
    b.node("NodeGroupOutput", *(b.scaled(b.over(layer, under), None) for under in (plate, nothing)))
    return tree


def insert_group(scene: Scene, layers: str) -> None:
    """In place of the render, ahead of the artist's nodes. Once it is there, its outputs are the artist's to wire."""
    settings, tree = scene.cuspid_replacement, use_compositor(scene)
    lowest = min((node.location.y for node in tree.nodes), default=0)
    b = Builder(tree, (min((node.location.x for node in tree.nodes), default=0), lowest - 500))
    if not (group := tree.nodes.get(NAME)):
        group = b.node("CompositorNodeGroup", name=NAME, node_tree=settings.compositing)
        group.location.x += 350
        _splice(scene, tree, group)
    group.node_tree = settings.compositing
    render = tree.nodes.get(RENDER) or b.node("CompositorNodeRLayers", name=RENDER, label=RENDER)
    render.scene, render.layer = settings.studio, settings.studio.view_layers[0].name
    for name in PASSES:
        tree.links.new(render.outputs[name], group.inputs[name])
    writer = tree.nodes.get(WRITER) or _new_writer(b, group)
    setattr(writer, "base_path" if IS_OLD else "directory", layers)


def remove_group(tree: NodeTree) -> None:
    if group := tree.nodes.get(NAME):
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


def _pictures(b: Builder, stages: Stages) -> list[tuple[NodeSocket, NodeSocket]]:
    """The colour and the alpha of each of a stage's pictures, in its place on the plate."""
    x, y, width, height = (np.array(stages.each(name)) for name in ("x", "y", "width", "height"))
    right = b.keyed("X", stages.frames, (x + (width - stages.size[0]) / 2).tolist())
    up = b.keyed("Y", stages.frames, ((stages.size[1] - height) / 2 - y).tolist())
    pictures = []
    for name in ("behind", "gum", "lips", "plain", "noise"):
        stages.show(node := b.node("CompositorNodeImage", label=name.title()), node, name)
        placed = b.node("CompositorNodeTranslate", node.outputs["Image"], right, up).outputs[0]
        pictures.append((placed, b.node("CompositorNodeSeparateColor", placed).outputs["Alpha"]))
    return pictures


def _hollows(b: Builder, teeth: NodeSocket, stages: Stages) -> NodeSocket:
    """The factor by which teeth are darker in their seams, and where other teeth overhang them."""
    radii = RADIUS_PER_SIGMA * HOLLOW_SIGMA_MM * np.array(stages.each("px_per_mm"))
    around = b.node("CompositorNodeBlur", teeth, b.keyed("Hollows", stages.frames, radii.tolist())).outputs[0]
    sums = (b.node("ShaderNodeSeparateXYZ", each).outputs for each in (teeth, around))
    behind_mm = b.math("SUBTRACT", *(b.math("DIVIDE", each["Y"], each["X"]) for each in sums))
    share = b.node("ShaderNodeMapRange", behind_mm, 0, HOLLOW_MM).outputs[0]
    return b.node("ShaderNodeCombineXYZ", *(b.math("POWER", np.exp(log), share) for log in HOLLOW)).outputs[0]


def _splice(scene: Scene, tree: NodeTree, group: Node) -> None:
    """After the scene's render; or in a tree that has none, after the plate; or else last."""
    outputs = [node for node in tree.nodes if node.type in ("COMPOSITE", "GROUP_OUTPUT")]
    if not outputs:
        outputs.append(tree.nodes.new("CompositorNodeComposite" if IS_OLD else "NodeGroupOutput"))
    feeding = {link.from_node for link in _upstream([node.inputs[0] for node in outputs])}
    renders = [node for node in other_renders(tree) if node in feeding and node.scene in (scene, None)]
    plates = [
        node
        for node in tree.nodes
        if node in feeding and getattr(node, "clip", None) == scene.cuspid.footage.clip and node.type == "MOVIECLIP"
    ]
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
    if IS_OLD:
        writer.file_slots[0].path = LAYER_FILES
    else:
        writer.format.media_type, writer.file_name = "IMAGE", LAYER_FILES
        writer.file_output_items.new("RGBA", "")
    writer.format.file_format = "OPEN_EXR"
    writer.format.color_mode, writer.format.color_depth, writer.format.exr_codec = "RGBA", "16", "ZIP"
    writer.location = group.location.x + 300, group.location.y - 150
    b.tree.links.new(group.outputs["Layer"], writer.inputs[0])
    return writer
