"""Building node trees as formulas, in the same words for Blender 4.5 and 5."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
from bpy.types import Material, NodeSocket, NodeTree, World

from .borrowed import assign
from .curves import key_curve

Node = Any
"""A node's sockets and settings depend on its kind and on Blender's version, so no stub can check them."""
Value = NodeSocket | float | Sequence[float]
STEP = (220, 240)
"""The distance between columns, and between the nodes of one."""
IS_BLENDER_4 = bpy.app.version < (5, 0)


class Builder:
    """It adds nodes to a tree, each in the column after those that feed it."""

    def __init__(self, tree: NodeTree, corner: tuple[float, float] = (0, 0)) -> None:
        self.tree = tree
        self._corner = corner
        self._columns: dict[str, int] = {}

    def node(self, kind: str, *inputs: Value | None, **settings: object) -> Node:
        """Add a node, whose sockets take the `inputs` in order. None leaves a socket as it is."""
        node: Node = assign(self.tree.nodes.new(kind), **settings)
        for socket, value in zip([each for each in node.inputs if each.enabled], inputs, strict=False):
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        sources = (self._columns.get(each.node.name, 0) for each in inputs if isinstance(each, NodeSocket))
        column = max(sources, default=-1) + 1
        row = list(self._columns.values()).count(column)
        self._columns[node.name] = column
        node.location = self._corner[0] + STEP[0] * column, self._corner[1] - STEP[1] * row
        return node

    def output(self, kind: str, *inputs: Value | None, **settings: object) -> NodeSocket:
        """Add a node, and return its first output."""
        return self.node(kind, *inputs, **settings).outputs[0]

    def math(self, operation: str, *inputs: Value) -> NodeSocket:
        return self.output("ShaderNodeMath", *inputs, operation=operation)

    def vector(self, operation: str, *inputs: Value) -> NodeSocket:
        """Add a Vector Math node. It works on colours too, and drops their alpha."""
        return self.output("ShaderNodeVectorMath", *inputs, operation=operation)

    def separate(self, vector: NodeSocket) -> list[NodeSocket]:
        return list(self.node("ShaderNodeSeparateXYZ", vector).outputs)

    def combine(self, *channels: Value) -> NodeSocket:
        return self.output("ShaderNodeCombineXYZ", *channels)

    def keyed(self, label: str, frames: Sequence[int], values: Sequence[float]) -> NodeSocket:
        socket = self.output("ShaderNodeValue", label=label)
        key_curve(self.tree, socket.path_from_id("default_value"), 0, frames, values)
        return socket

    def scaled(self, image: NodeSocket, size: Sequence[float] | None, space: str = "Absolute") -> NodeSocket:
        """Scale an image to this size, or without one to the render's."""
        node = _with_mode(self.node("CompositorNodeScale", image), "space", space if size else "Render Size")
        if size:
            set_inputs(node, dict(zip("XY", size, strict=True)))
        return node.outputs[0]

    def flipped(self, image: NodeSocket, x: bool, y: bool) -> NodeSocket:
        return set_inputs(self.node("CompositorNodeFlip", image), {"Flip X": x, "Flip Y": y}).outputs[0]

    def with_alpha(self, colour: NodeSocket, alpha: Value) -> NodeSocket:
        return _with_mode(self.node("CompositorNodeSetAlpha", colour, alpha), "mode", "Replace Alpha").outputs[0]

    def over(self, layer: NodeSocket, under: NodeSocket) -> NodeSocket:
        return self.output("CompositorNodeAlphaOver", *([None] if IS_BLENDER_4 else []), under, layer)


def _with_mode(node: Node, setting: str, label: str) -> Node:
    """Choose what was this setting of the node in Blender 4, and is its Type socket in Blender 5."""
    if IS_BLENDER_4:
        return assign(node, **{setting: label.upper().replace(" ", "_")})
    return set_inputs(node, {"Type": label})


def set_inputs(node: Node, values: Mapping[Any, object]) -> Node:
    """Set sockets by name or by index, and return the node."""
    for socket, value in values.items():
        node.inputs[socket].default_value = value
    return node


def add_node(tree: NodeTree, kind: str, **settings: object) -> Node:
    return assign(tree.nodes.new(kind), **settings)


def nodes_of(owner: Material | World, *kinds: str) -> list[Node]:
    return [node for node in owner.node_tree.nodes if node.type in kinds] if owner.node_tree else []


def main_shader(owner: Material | World) -> Node:
    """Return the shader of a new material or world. Blender 4 gives it nodes only when it is asked to."""
    if owner.node_tree is None:
        owner.use_nodes = True
    return nodes_of(owner, "BSDF_PRINCIPLED", "BACKGROUND")[0]


def mix_for_cycles(b: Builder, owner: Material, share: NodeSocket, first: NodeSocket, second: NodeSocket) -> None:
    """Give Cycles an output of its own, which mixes two shaders. Exporters and EEVEE keep the plain one."""
    plain = nodes_of(owner, "OUTPUT_MATERIAL")[0]
    mixed = b.output("ShaderNodeMixShader", share, first, second)
    b.node("ShaderNodeOutputMaterial", mixed, target="CYCLES", label="Output for Cycles")
    assign(plain, is_active_output=True, label="Output for EEVEE and Export")


def compositor_of(scene: Any) -> NodeTree | None:
    return scene.node_tree if IS_BLENDER_4 else scene.compositing_node_group


def use_compositor(scene: Any) -> NodeTree:
    """Return the scene's compositor tree. If it has none, it gets one that passes the render through."""
    if IS_BLENDER_4:
        scene.use_nodes = True
    elif not scene.compositing_node_group:
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Compositor Nodes", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        output = add_node(tree, "NodeGroupOutput", location=(600, 0))
        tree.links.new(add_node(tree, "CompositorNodeRLayers").outputs["Image"], output.inputs[0])
        scene.render.compositor_device = "CPU"
    return compositor_of(scene)


def clear_group(tree: NodeTree) -> NodeTree:
    """Remove a group's nodes, their keys and their images. Its sockets stay, and so do the links to them."""
    if tree.animation_data and tree.animation_data.action:
        bpy.data.actions.remove(tree.animation_data.action)
    used = [image for node in tree.nodes if (image := getattr(node, "image", None))]
    tree.nodes.clear()
    bpy.data.batch_remove([image for image in used if not image.users])
    return tree


def source_of(socket: Any) -> Node:
    """Return the node that feeds a socket, or None."""
    return socket.links[0].from_node if socket.is_linked else None
