"""The Gaussians at the current frame: `core.surroundings.moments`, in nodes."""

from typing import Any

import bpy
import numpy as np

from ...core.result import Surroundings
from ..keys import Keys
from ..nodes import GeometryGraph
from .attributes import ATTRIBUTES, LAST, ROWS, TRAVEL

ROW, GAIN, HAZE, SHADE, SUN = "Row", "Gain", "Haze", "Shade", "Towards Sun"
"""The nodes that hold what is not in attributes. All but the last are keyed."""
LONGEST_SHADOW_M = 1000.0
SPLIT_AND_JOIN = {
    "QUATERNION": ("FunctionNodeRotationToQuaternion", "FunctionNodeQuaternionToRotation"),
    "FLOAT_VECTOR": ("ShaderNodeSeparateXYZ", "ShaderNodeCombineXYZ"),
    "FLOAT_COLOR": ("FunctionNodeSeparateColor", "FunctionNodeCombineColor"),
}
"""Values are mixed number by number: Blender's mix of colours leaves out alpha, and that of rotations is curved."""


def static_points(
    graph: GeometryGraph, vertices: Any, surroundings: Surroundings, frames: np.ndarray, body: Any, shadow: Any
) -> bpy.types.Node:
    """As the camera exposed them, and if `shadow` is true, with that of the `body` object."""
    keys = Keys(graph.tree)
    gain, haze, shade, sun = (graph.node("FunctionNodeInputVector", name=n, label=n) for n in (GAIN, HAZE, SHADE, SUN))
    gains, hazes = surroundings.exposures.swapaxes(0, 1)
    for node, values in ((gain, gains), (haze, hazes), (shade, surroundings.shades)):
        node.vector = values[0]
        keys.add(node, "vector", frames, values)
    sun.vector = surroundings.towards_sun
    posed = graph.node("GeometryNodeObjectInfo", body, transform_space="RELATIVE").outputs["Geometry"]
    shadowed = graph.node("GeometryNodeRaycast", posed, named={"Ray Direction": sun, "Ray Length": LONGEST_SHADOW_M})
    darkened = graph.switch("VECTOR", shadowed, gain, graph.vector("MULTIPLY", gain, shade))
    factor = graph.switch("VECTOR", shadow, gain, darkened)
    colour = graph.read("colour", "FLOAT_COLOR")
    exposed = graph.rgba(graph.vector("MULTIPLY_ADD", colour, factor, haze), graph.alpha(colour))
    points = graph.write(graph.node("GeometryNodeMeshToPoints", vertices), "colour", exposed, "FLOAT_COLOR")
    rotation = _joined(graph, _components(graph, "rotation", "QUATERNION"), "QUATERNION")
    return graph.write(points, "rotation", rotation, "QUATERNION")


def moving_points(graph: GeometryGraph, vertices: Any, frames: np.ndarray) -> bpy.types.Node:
    """Those that show at the keyed row. Beyond its first and last keys, the row stays."""
    row = graph.node("ShaderNodeValue", name=ROW, label=ROW)
    Keys(graph.tree).add(row.outputs[0], "default_value", frames, np.arange(len(frames)))
    first, last = (graph.read(name, "FLOAT") for name in ROWS)
    alive = graph.math("SUBTRACT", graph.math("LESS_THAN", row, last), graph.math("LESS_THAN", row, first))
    share = graph.node("ShaderNodeMapRange", row, first, last)
    centre = graph.vector("MULTIPLY_ADD", graph.read(TRAVEL), share, graph.node("GeometryNodeInputPosition"))
    points = graph.node("GeometryNodeMeshToPoints", vertices, alive, centre)
    for name, kind in ATTRIBUTES.values():
        ends = zip(_components(graph, name, kind), _components(graph, LAST + name, kind), strict=True)
        between = [graph.node("ShaderNodeMix", share, *pair) for pair in ends]
        points = graph.without(graph.write(points, name, _joined(graph, between, kind), kind), LAST + name)
    return graph.without(points, TRAVEL, *ROWS)


def _components(graph: GeometryGraph, name: str, kind: str) -> list[Any]:
    value = graph.read(name, kind)
    return list(graph.node(SPLIT_AND_JOIN[kind][0], value).outputs) if kind in SPLIT_AND_JOIN else [value]


def _joined(graph: GeometryGraph, components: list[Any], kind: str) -> bpy.types.Node:
    """A rotation comes out with unit length."""
    return graph.node(SPLIT_AND_JOIN[kind][1], *components) if kind in SPLIT_AND_JOIN else components[0]
