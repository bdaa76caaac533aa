"""Shader and geometry node trees, written as expressions."""

from collections import Counter
from typing import Any

import bpy

COLUMN_PX, ROW_PX = 220, 240
INPUTS = "Group Input"
"""That node's name, which Blender would translate."""


class Graph:
    """Adds to a node tree. An input is a value, a socket, or a node, which stands for its first output."""

    def __init__(self, tree: bpy.types.NodeTree) -> None:
        self.tree = tree

    def node(self, kind: str, *inputs: Any, named: dict[str, Any] | None = None, **settings: Any) -> bpy.types.Node:
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        sockets = [socket for socket in node.inputs if socket.enabled]
        feeds = [*zip(sockets, inputs, strict=False), *((node.inputs[name], v) for name, v in (named or {}).items())]
        for socket, source in feeds:
            self.feed(socket, source)
        return node

    def feed(self, socket: bpy.types.NodeSocket, source: Any) -> None:
        if isinstance(source, bpy.types.Node):
            source = next(output for output in source.outputs if output.enabled)
        if isinstance(source, bpy.types.NodeSocket):
            self.tree.links.new(source, socket)
        elif source is not None:
            socket.default_value = source

    def math(self, operation: str, *inputs: Any) -> bpy.types.Node:
        return self.node("ShaderNodeMath", *inputs, operation=operation)

    def vector(self, operation: str, *inputs: Any) -> bpy.types.Node:
        return self.node("ShaderNodeVectorMath", *inputs, operation=operation)

    def components(self, vector: Any) -> list[bpy.types.NodeSocket]:
        return list(self.node("ShaderNodeSeparateXYZ", vector).outputs)

    def output(self, kind: str, source: Any, **settings: Any) -> None:
        """End the tree, and lay each node out in a column to the left of all that it feeds."""
        self.node(kind, source, **settings)
        columns, filled = Counter(), Counter()
        for link in reversed(self.tree.links.values()):
            columns[link.from_node] = max(columns[link.from_node], columns[link.to_node] + 1)
        places = []
        for node in self.tree.nodes:
            places += -COLUMN_PX * columns[node], -ROW_PX * filled[columns[node]]
            filled[columns[node]] += 1
        self.tree.nodes.foreach_set("location", places)  # one by one, each would update the whole tree
        self.tree.nodes.foreach_set("select", [False] * len(self.tree.nodes))


class GeometryGraph(Graph):
    def read(self, name: str, kind: str = "FLOAT_VECTOR") -> bpy.types.Node:
        return self.node("GeometryNodeInputNamedAttribute", name, data_type=kind)

    def write(self, geometry: Any, name: str, value: Any, kind: str = "FLOAT_VECTOR") -> bpy.types.Node:
        named = {"Name": name, "Value": value}
        return self.node("GeometryNodeStoreNamedAttribute", geometry, named=named, data_type=kind)

    def without(self, geometry: Any, *names: str) -> bpy.types.Node:
        for name in names:
            geometry = self.node("GeometryNodeRemoveAttribute", geometry, named={"Name": name})
        return geometry

    def painted(self, geometry: Any, material: Any) -> bpy.types.Node:
        return self.node("GeometryNodeSetMaterial", geometry, named={"Material": material})

    def switch(self, kind: str, condition: Any, if_false: Any, if_true: Any) -> bpy.types.Node:
        """Blender computes only the side that is chosen."""
        return self.node("GeometryNodeSwitch", condition, if_false, if_true, input_type=kind)

    def weighted_sum(self, total: Any, weights: Any, *vectors: Any) -> bpy.types.Node:
        """`total`, plus each vector times the matching component of `weights`."""
        for weight, vector in zip(self.components(weights), vectors, strict=False):
            total = self.vector("MULTIPLY_ADD", vector, weight, total)
        return total

    def rgba(self, rgb: Any, alpha: Any) -> bpy.types.Node:
        return self.node("FunctionNodeCombineColor", *self.components(rgb), alpha)

    def alpha(self, colour: Any) -> bpy.types.NodeSocket:
        return self.node("FunctionNodeSeparateColor", colour).outputs["Alpha"]


def new_geometry_graph(name: str, *checkboxes: str) -> tuple[GeometryGraph, bpy.types.Node]:
    """A group that takes a geometry and gives one, and its input node."""
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    for checkbox in checkboxes:
        tree.interface.new_socket(checkbox, socket_type="NodeSocketBool")
    graph = GeometryGraph(tree)
    return graph, graph.node("NodeGroupInput", name=INPUTS)


def get_input(modifier: bpy.types.NodesModifier, name: str) -> Any:
    key = modifier.node_group.interface.items_tree[name].identifier
    return modifier[key] if bpy.app.version < (5, 2) else getattr(modifier.properties.inputs, key).value


def set_input(modifier: bpy.types.NodesModifier, name: str, value: Any) -> None:
    """If it has one of that name."""
    if not (socket := modifier.node_group.interface.items_tree.get(name)):
        return
    if bpy.app.version < (5, 2):
        modifier[socket.identifier] = value
    else:
        getattr(modifier.properties.inputs, socket.identifier).value = value
    modifier.id_data.update_tag()


def new_shader(kind: bpy.types.bpy_prop_collection, name: str) -> tuple[bpy.types.ID, Graph]:
    """A material or a world, from `bpy.data.materials` or `bpy.data.worlds`, and its empty graph."""
    owner = kind.new(name)
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    return owner, Graph(owner.node_tree)
