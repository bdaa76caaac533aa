"""From points to what Blender draws."""

from typing import Any

import bpy

from ..nodes import GeometryGraph, new_geometry_graph
from ..splats.materials import filmed_quad_material
from ..splats.quads import QUAD_SIGMAS, active_eye, sorted_quads
from ..splats.switches import GAUSSIANS
from .looks import HIDE_BELOW, SHOW_CONFIDENCE

CONFIDENCE_COLOURS = (0.7, 0.02, 0.02, 1.0), (0.9, 0.75, 0.15, 1.0), (0.02, 0.2, 0.7, 1.0)
"""Linear, at 0, a half and 1."""
VIEW_MARGIN = 1.2
"""In picture sizes: room for depth of field and motion blur."""
FAR, FARTHEST = 0.7, 0.98
"""Of the camera's clip end. All that lies beyond the first is drawn closer, between the two."""


def by_confidence(graph: GeometryGraph, points: Any, inputs: bpy.types.Node) -> bpy.types.Node:
    """Hidden or coloured as the group's `inputs` ask."""
    confidence, colour = graph.read("confidence", "FLOAT"), graph.read("colour", "FLOAT_COLOR")
    doubtful = graph.math("LESS_THAN", confidence, inputs.outputs[HIDE_BELOW])
    points = graph.node("GeometryNodeDeleteGeometry", points, doubtful)
    ramp = graph.node("ShaderNodeValToRGB", confidence)
    ramp.color_ramp.elements.new(0.5)
    for element, stop in zip(ramp.color_ramp.elements, CONFIDENCE_COLOURS, strict=True):
        element.color = stop
    tinted = graph.write(points, "colour", graph.rgba(ramp, graph.alpha(colour)), "FLOAT_COLOR")
    points = graph.without(graph.switch("GEOMETRY", inputs.outputs[SHOW_CONFIDENCE], points, tinted), "confidence")
    return graph.node("NodeReroute", points, name=GAUSSIANS, label=GAUSSIANS)


def quads_group(name: str) -> bpy.types.NodeTree:
    """It takes points. A render gets quads for those in view, and a viewport, which may look from anywhere, for all."""
    graph, points = new_geometry_graph(name)
    camera, eye = graph.node("GeometryNodeInputActiveCamera"), active_eye(graph)
    placed = graph.node("GeometryNodeObjectInfo", camera, transform_space="RELATIVE").outputs
    optics = graph.node("GeometryNodeCameraInfo", camera).outputs
    sight = graph.vector("SUBTRACT", graph.node("GeometryNodeInputPosition"), placed["Location"])
    seen = graph.node("FunctionNodeRotateVector", sight, graph.node("FunctionNodeInvertRotation", placed["Rotation"]))

    framed = graph.node("GeometryNodeDeleteGeometry", points, _out_of_view(graph, seen, optics["Projection Matrix"]))
    # A Gaussian that shrinks towards the camera looks the same.
    shrink = graph.switch("FLOAT", optics["Is Orthographic"], _shrink(graph, seen, optics["Clip End"]), 1.0)
    framed = graph.write(framed, "scale", graph.vector("SCALE", graph.read("scale"), shrink))
    closer = graph.vector("SCALE", sight, graph.math("SUBTRACT", shrink, 1))
    framed = graph.node("GeometryNodeSetPosition", framed, named={"Offset": closer})

    points = graph.switch("GEOMETRY", graph.node("GeometryNodeIsViewport"), framed, points)
    quads = sorted_quads(graph, graph.write(points, "facing", eye.backwards), eye)
    material = filmed_quad_material(name)
    material.surface_render_method = "DITHERED"  # EEVEE orders blended objects whole, and the horse stands among these
    graph.output("NodeGroupOutput", graph.painted(quads, material))
    return graph.tree


def _out_of_view(graph: GeometryGraph, seen: Any, projection: Any) -> bpy.types.Node:
    """`seen` is a mean in the camera's axes."""
    reach = graph.vector("SCALE", (QUAD_SIGMAS, QUAD_SIGMAS, 0), graph.vector("LENGTH", graph.read("scale")))
    inwards = graph.vector("MAXIMUM", graph.vector("MINIMUM", seen, reach), graph.vector("SCALE", reach, -1))
    innermost = graph.node("FunctionNodeProjectPoint", graph.vector("SUBTRACT", seen, inwards), projection)
    across, up, _ = graph.components(graph.vector("ABSOLUTE", innermost))
    beside = graph.math("GREATER_THAN", graph.math("MAXIMUM", across, up), VIEW_MARGIN)
    return graph.math("MAXIMUM", beside, graph.math("GREATER_THAN", graph.components(seen)[2], 0))


def _shrink(graph: GeometryGraph, seen: Any, clip_end: Any) -> bpy.types.Node:
    """The factor on its distance that keeps the sky inside any camera's range, and all in order."""
    size = graph.node("GeometryNodeObjectInfo", graph.node("GeometryNodeSelfObject")).outputs["Scale"]
    depth = graph.math("ABSOLUTE", graph.math("MULTIPLY", graph.components(seen)[2], size))
    share = graph.math("MINIMUM", graph.math("DIVIDE", graph.math("MULTIPLY", clip_end, FAR), depth), 1)
    return graph.math("MULTIPLY", share, graph.node("ShaderNodeMapRange", share, 0, 1, FARTHEST / FAR, 1))
