"""Gaussians as sorted, transparent quads, which every Blender and both of its engines can draw."""

from typing import Any, NamedTuple

import bpy

from ..nodes import GeometryGraph

QUAD_SIGMAS = 2.6
"""Cycles' time goes with the quads' area, and the rest of a Gaussian does not show."""
LEAST_FACING = 0.3
"""The cosine between a quad's normal and its line of sight. One that would be more oblique is turned to the eye."""


class Eye(NamedTuple):
    """The scene's camera, in the object's space."""

    backwards: bpy.types.Node
    direction: bpy.types.Node
    """A field: the unit vector towards it from each point."""


def active_eye(graph: GeometryGraph) -> Eye:
    camera = graph.node("GeometryNodeInputActiveCamera")
    placed = graph.node("GeometryNodeObjectInfo", camera, transform_space="RELATIVE").outputs
    backwards = graph.node("FunctionNodeTransformDirection", (0, 0, 1), placed["Transform"])
    sight = graph.vector("SUBTRACT", placed["Location"], graph.node("GeometryNodeInputPosition"))
    parallel = graph.node("GeometryNodeCameraInfo", camera).outputs["Is Orthographic"]
    return Eye(backwards, graph.vector("NORMALIZE", graph.switch("VECTOR", parallel, sight, backwards)))


def sorted_quads(graph: GeometryGraph, points: Any, eye: Eye) -> bpy.types.Node:
    """A quad over each point's Gaussian as the eye sees it, about at right angles to its `facing`. Farthest first."""
    rotation, scale = graph.read("rotation", "QUATERNION"), graph.read("scale")
    position, plane = graph.node("GeometryNodeInputPosition"), graph.read("facing")
    points = graph.write(points, "facing", _turned_to(graph, plane, eye.direction))
    # Where the Gaussian is a unit sphere, any two axes at right angles to the line of sight span its outline.
    unturned = graph.node("FunctionNodeInvertRotation", rotation)
    sphere_sight = graph.vector("DIVIDE", graph.node("FunctionNodeRotateVector", eye.direction, unturned), scale)
    to_sight = graph.node("FunctionNodeAlignRotationToVector", named={"Vector": sphere_sight}, axis="Z")
    for name, axis in (("u", (1, 0, 0)), ("v", (0, 1, 0))):
        stretched = graph.vector("MULTIPLY", graph.node("FunctionNodeRotateVector", axis, to_sight), scale)
        turned = graph.node("FunctionNodeRotateVector", stretched, rotation)
        along = graph.math("DIVIDE", *(graph.vector("DOT_PRODUCT", each, plane) for each in (turned, eye.direction)))
        points = graph.write(
            points, name, graph.vector("SUBTRACT", turned, graph.vector("SCALE", eye.direction, along))
        )
    points = graph.without(graph.write(points, "centre", position), "rotation", "scale", "facing")
    nearness = graph.vector("DOT_PRODUCT", position, eye.backwards)
    points = graph.node("GeometryNodeSortElements", points, named={"Sort Weight": nearness})
    quad = graph.write(graph.node("GeometryNodeMeshGrid", 2 * QUAD_SIGMAS, 2 * QUAD_SIGMAS, 2, 2), "sigmas", position)
    instances = graph.node("GeometryNodeInstanceOnPoints", points, named={"Instance": quad})
    corner = graph.weighted_sum(*(graph.read(name) for name in ("centre", "sigmas", "u", "v")))
    quads = graph.node("GeometryNodeRealizeInstances", instances)
    return graph.node("GeometryNodeSetPosition", quads, named={"Position": corner})


def _turned_to(graph: GeometryGraph, normal: Any, sight: Any) -> bpy.types.Node:
    """One that faces well away is reversed: a lock of hair has two sides."""
    normal = graph.vector("NORMALIZE", normal)
    reversed_ = graph.math("LESS_THAN", graph.vector("DOT_PRODUCT", normal, sight), -LEAST_FACING)
    normal = graph.vector("SCALE", normal, graph.math("MULTIPLY_ADD", reversed_, -2, 1))
    missing = graph.math("SUBTRACT", LEAST_FACING, graph.vector("DOT_PRODUCT", normal, sight))
    return graph.vector("MULTIPLY_ADD", sight, graph.math("MAXIMUM", missing, 0), normal)
