"""The compositor group that lays the rendered layer over the plate, and its place in the artist's tree."""

from typing import Any, cast

import bpy
from bpy.types import MovieClip, NodeSocket, NodeTree

from ...blender.borrowed import assign
from ...blender.nodes import IS_BLENDER_4, Builder, Node, clear_group, compositor_of, use_compositor
from ...state.settings import Scene
from . import NAME

RENDER, WRITER = f"{NAME} Teeth", f"{NAME} Layer"
BYPASS, TEETH = "Bypass", "Teeth"
"""The group's first input takes what fed the nodes after it, and passes that on when the group is muted."""
MUTED = "cuspid_muted"
"""A property of the artist's Render Layers node while we have muted it, because it feeds nothing else."""
LAYER_FILES = "layer_######"


def build_group(tree: NodeTree | None, clip: MovieClip, flips: tuple[bool, bool]) -> NodeTree:
    """Fill the group, or a new one. `flips` make Blender's picture of the clip the one that was tracked."""
    b = Builder(tree := clear_group(tree or bpy.data.node_groups.new(NAME, "CompositorNodeTree")))
    wanted = {"Composite": "OUTPUT", "Layer": "OUTPUT", BYPASS: "INPUT", TEETH: "INPUT"}
    sockets: Any = tree.interface.items_tree
    for socket in [each for each in sockets if each.name not in wanted]:
        tree.interface.remove(socket)
    for name, way in wanted.items():
        if name not in sockets:
            tree.interface.new_socket(name, in_out=cast(Any, way), socket_type="NodeSocketColor")
    layer = b.node("NodeGroupInput").outputs[TEETH]
    plate = b.output("CompositorNodeMovieClip", clip=clip)
    if any(flips):
        plate = b.flipped(plate, *flips)
    b.node("NodeGroupOutput", b.over(layer, b.scaled(plate, None)), layer)
    return tree


def insert_group(scene: Scene) -> None:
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
    tree.links.new(render.outputs["Image"], group.inputs[TEETH])
    if WRITER not in tree.nodes:
        _add_writer(b, group)


def write_layers_to(scene: Scene, folder: str) -> None:
    if (tree := compositor_of(scene)) and WRITER in tree.nodes:
        # Blender would read a word in single braces as a variable.
        literal = folder.replace("{", "{{").replace("}", "}}")
        setattr(tree.nodes[WRITER], "base_path" if IS_BLENDER_4 else "directory", literal)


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


def _other_renders(tree: NodeTree) -> list[Node]:
    return [node for node in tree.nodes if node.type == "R_LAYERS" and node.name != RENDER and not node.mute]


def _splice(scene: Scene, tree: NodeTree, group: Node) -> None:
    """Link the group after the scene's render, or after the plate in a tree that has no render, or else last."""
    outputs = [node for node in tree.nodes if node.type in ("COMPOSITE", "GROUP_OUTPUT")]
    if not outputs:
        outputs.append(tree.nodes.new("CompositorNodeComposite" if IS_BLENDER_4 else "NodeGroupOutput"))
    feeding = {link.from_node for link in _upstream([node.inputs[0] for node in outputs])}
    renders = [node for node in _other_renders(tree) if node in feeding and node.scene in (scene, None)]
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


def _add_writer(b: Builder, group: Node) -> None:
    writer = b.node("CompositorNodeOutputFile", name=WRITER, label=WRITER)
    if IS_BLENDER_4:
        writer.file_slots[0].path = LAYER_FILES
    else:
        writer.format.media_type, writer.file_name = "IMAGE", LAYER_FILES
        writer.file_output_items.new("RGBA", "")
    assign(writer.format, file_format="OPEN_EXR", color_mode="RGBA", color_depth="16", exr_codec="ZIP")
    writer.location = group.location.x + 300, group.location.y - 150
    b.tree.links.new(group.outputs["Layer"], writer.inputs[0])
