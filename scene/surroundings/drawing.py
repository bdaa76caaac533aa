"""From points to what Blender draws."""

from typing import Any

import bpy

from ..nodes import GeometryGraph
from ..splats.materials import filmed_quad_material
from ..splats.quads import QUAD_SIGMAS, active_eye, sorted_quads
from ..splats.switches import GAUSSIANS

CONFIDENCE_COLOURS = (0.7, 0.02, 0.02, 1.0), (0.9, 0.75, 0.15, 1.0), (0.02, 0.2, 0.7, 1.0)
"""Linear, at 0, a half and 1."""
VIEW_MARGIN = 1.2
"""In picture sizes: room for depth of field and motion blur."""


def drawn(graph: GeometryGraph, points: Any, inputs: Any, name: str) -> bpy.types.Node:
    """`inputs` are the group's, with those of a `Look`."""
    confidence, colour = graph.read("confidence", "FLOAT"), graph.read("colour", "FLOAT_COLOR")
    points = graph.node("GeometryNodeDeleteGeometry", points, graph.math("LESS_THAN", confidence, inputs["Hide Below"]))
    tinted = graph.write(points, "colour", graph.rgba(_ramp(graph, confidence), graph.alpha(colour)), "FLOAT_COLOR")
    points = graph.without(graph.switch("GEOMETRY", inputs["Show Confidence"], points, tinted), "confidence")
    points = graph.node("NodeReroute", points, name=GAUSSIANS, label=GAUSSIANS)
    eye = active_eye(graph)
    quads = sorted_quads(graph, graph.write(_in_view(graph, points), "facing", eye.backwards), eye)
    material = filmed_quad_material(name)
    return graph.painted(quads, material)


def _ramp(graph: GeometryGraph, confidence: Any) -> bpy.types.Node:
    ramp = graph.node("ShaderNodeValToRGB", confidence)
    ramp.color_ramp.elements.new(0.5)
    for element, colour in zip(ramp.color_ramp.elements, CONFIDENCE_COLOURS, strict=True):
        element.color = colour
    return ramp


def _in_view(graph: GeometryGraph, points: Any) -> bpy.types.Node:
    """Those that may reach into the camera's picture."""
    camera = graph.node("GeometryNodeInputActiveCamera")
    placed = graph.node("GeometryNodeObjectInfo", camera, transform_space="RELATIVE").outputs
    to_camera = graph.node("FunctionNodeInvertRotation", placed["Rotation"])
    sight = graph.vector("SUBTRACT", graph.node("GeometryNodeInputPosition"), placed["Location"])
    seen = graph.node("FunctionNodeRotateVector", sight, to_camera)
    reach = graph.vector("SCALE", (QUAD_SIGMAS, QUAD_SIGMAS, 0), graph.vector("LENGTH", graph.read("scale")))
    inwards = graph.vector("MAXIMUM", graph.vector("MINIMUM", seen, reach), graph.vector("SCALE", reach, -1))
    lens = graph.node("GeometryNodeCameraInfo", camera).outputs["Projection Matrix"]
    nearest = graph.node("FunctionNodeProjectPoint", graph.vector("SUBTRACT", seen, inwards), lens)
    x, y, _ = graph.components(graph.vector("ABSOLUTE", nearest))
    outside = graph.math("GREATER_THAN", graph.math("MAXIMUM", x, y), VIEW_MARGIN)
    behind = graph.math("GREATER_THAN", graph.components(seen)[2], 0)
    return graph.node("GeometryNodeDeleteGeometry", points, graph.math("MAXIMUM", outside, behind))
