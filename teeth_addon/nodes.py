"""Building node trees as formulas, in the same words for Blender 4.5 and 5."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import Node, NodeSocket, NodeTree, Scene

from .curves import key_curve

Value = NodeSocket | float | Sequence[float]
STEP = (220, 240)
"""Between columns, and between the nodes of one."""
IS_OLD = bpy.app.version < (5, 0)


class Builder:
    """Adds nodes to a tree, each in the column after those that feed it."""

    def __init__(self, tree: NodeTree, corner: tuple[float, float] = (0, 0)) -> None:
        self.tree, self._corner = tree, corner
        self._columns: dict[str, int] = {}

    def node(self, kind: str, *inputs: Value | None, **settings: Any) -> Node:
        """`inputs` go to its sockets in order."""
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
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

    def math(self, operation: str, *inputs: Value) -> NodeSocket:
        return self.node("ShaderNodeMath", *inputs, operation=operation).outputs[0]

    def vector(self, operation: str, *inputs: Value) -> NodeSocket:
        """On colours too, whose alpha it drops."""
        return self.node("ShaderNodeVectorMath", *inputs, operation=operation).outputs[0]

    def keyed(self, label: str, frames: Sequence[int], values: Sequence[float]) -> NodeSocket:
        socket = self.node("ShaderNodeValue", label=label).outputs[0]
        key_curve(self.tree, socket.path_from_id("default_value"), 0, frames, values)
        return socket

    def scaled(self, image: NodeSocket, size: Sequence[float] | None, space: str = "Absolute") -> NodeSocket:
        """Without a size, to that of the render."""
        node, space = self.node("CompositorNodeScale", image), space if size else "Render Size"
        if IS_OLD:
            node.space = space.upper().replace(" ", "_")
        else:
            node.inputs["Type"].default_value = space
        if size:
            node.inputs["X"].default_value, node.inputs["Y"].default_value = size
        return node.outputs[0]

    def with_alpha(self, colour: NodeSocket, alpha: Value) -> NodeSocket:
        node = self.node("CompositorNodeSetAlpha", colour, alpha)
        if IS_OLD:
            node.mode = "REPLACE_ALPHA"
        else:
            node.inputs["Type"].default_value = "Replace Alpha"
        return node.outputs[0]

    def over(self, layer: NodeSocket, under: NodeSocket) -> NodeSocket:
        return self.node("CompositorNodeAlphaOver", *[None] * IS_OLD, under, layer).outputs[0]


def compositor_of(scene: Scene) -> NodeTree | None:
    return scene.node_tree if IS_OLD else scene.compositing_node_group


def use_compositor(scene: Scene) -> NodeTree:
    """The scene's tree, or else a new one that passes the render through."""
    if IS_OLD:
        scene.use_nodes = True
    elif not scene.compositing_node_group:
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Compositor Nodes", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        render, output = tree.nodes.new("CompositorNodeRLayers"), tree.nodes.new("NodeGroupOutput")
        tree.links.new(render.outputs["Image"], output.inputs[0])
        output.location.x, scene.render.compositor_device = 600, "CPU"
    return compositor_of(scene)


def emptied(tree: NodeTree | None, name: str, kind: str) -> NodeTree:
    """A group without its nodes and their keys, or else a new one. Its sockets stay, and so do the links to them."""
    tree = tree or bpy.data.node_groups.new(name, kind)
    if tree.animation_data and tree.animation_data.action:
        bpy.data.actions.remove(tree.animation_data.action)
    used = [node.image for node in tree.nodes if getattr(node, "image", None)]
    tree.nodes.clear()
    bpy.data.batch_remove([image for image in used if not image.users])
    return tree
