"""Shader and geometry node trees, written as expressions."""

from collections import Counter
from typing import Any

import bpy

COLUMN_PX, ROW_PX = 220, 240


class Graph:
    """Fills a node tree. An input is a value, a socket, or a node, which stands for its first output."""

    def __init__(self, tree: bpy.types.NodeTree) -> None:
        self.tree = tree
        tree.nodes.clear()

    def node(self, kind: str, *inputs: Any, named: dict[str, Any] | None = None, **settings: Any) -> bpy.types.Node:
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        sockets = [socket for socket in node.inputs if socket.enabled]
        feeds = [*zip(sockets, inputs, strict=False), *((node.inputs[name], v) for name, v in (named or {}).items())]
        for socket, source in feeds:
            if isinstance(source, bpy.types.Node):
                source = next(output for output in source.outputs if output.enabled)
            if isinstance(source, bpy.types.NodeSocket):
                self.tree.links.new(source, socket)
            else:
                socket.default_value = source
        return node

    def math(self, operation: str, *inputs: Any) -> bpy.types.Node:
        return self.node("ShaderNodeMath", *inputs, operation=operation)

    def vector(self, operation: str, *inputs: Any) -> bpy.types.Node:
        return self.node("ShaderNodeVectorMath", *inputs, operation=operation)

    def output(self, kind: str, source: Any) -> None:
        """End the tree, and lay each node out in a column to the left of all that it feeds."""
        self.node(kind, source)
        columns, filled = Counter(), Counter()
        for link in reversed(self.tree.links.values()):
            columns[link.from_node] = max(columns[link.from_node], columns[link.to_node] + 1)
        for node in self.tree.nodes:
            node.location, node.select = (-COLUMN_PX * columns[node], -ROW_PX * filled[columns[node]]), False
            filled[columns[node]] += 1


def new_shader(kind: bpy.types.bpy_prop_collection, name: str) -> tuple[bpy.types.ID, Graph]:
    """A material or a world, from `bpy.data.materials` or `bpy.data.worlds`, and its empty graph."""
    owner = kind.new(name)
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner, Graph(owner.node_tree)
