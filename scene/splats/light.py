"""The footage's light on the posed body: `core.avatar.light.shade`, in nodes. It is fixed in the object's space."""

from typing import Any

import bpy

from ...core.result import Light
from ..nodes import GeometryGraph

WIDE_POWER, NARROW_POWER = 8, 48
SHADOW_LIFT = 0.02
"""In withers heights."""


def shading(graph: GeometryGraph, body: Any, light: Light, withers_height: float, to_eye: Any) -> bpy.types.Node:
    """To a body `with_normals`, add `diffuse`, the factor on the coat's colour, and `gloss`, which is added after."""
    math, vector = graph.math, graph.vector
    towards_sun, sun, sky, ground = (each.tolist() for each in (light.towards_sun, light.sun, light.sky, light.ground))
    wide, narrow, mirror, rim = light.gloss.tolist()
    normal, direct = graph.read("bumped_normal"), graph.read("direct", "FLOAT")
    to_sun, facing = vector("DOT_PRODUCT", normal, towards_sun), vector("DOT_PRODUCT", normal, to_eye)
    upward = graph.components(normal)[2]

    lift = vector("SCALE", graph.read("smooth_normal"), SHADOW_LIFT * withers_height)
    start = vector("ADD", graph.node("GeometryNodeInputPosition"), lift)
    shadowed = graph.node("GeometryNodeRaycast", body, named={"Source Position": start, "Ray Direction": towards_sun})
    body = graph.write(body, "direct", math("MULTIPLY", to_sun, math("SUBTRACT", 1, shadowed)), "FLOAT")
    graph.feed(body.inputs["Selection"], math("GREATER_THAN", to_sun, 0))  # the others cast no ray, and get 0

    skyward = math("MULTIPLY_ADD", upward, 0.5, 0.5)
    ambient = vector("MULTIPLY_ADD", skyward, vector("SUBTRACT", sky, ground), ground)
    body = graph.write(body, "diffuse", vector("MULTIPLY_ADD", direct, sun, ambient))

    half_angle = math("SQRT", math("MULTIPLY_ADD", vector("DOT_PRODUCT", to_eye, towards_sun), 0.5, 0.5001))
    halfway = math("MAXIMUM", math("DIVIDE", math("ADD", to_sun, facing), math("MULTIPLY", half_angle, 2)), 0.2)
    lobes = math("MULTIPLY", math("POWER", halfway, WIDE_POWER), wide)
    lobes = math("MULTIPLY_ADD", math("POWER", halfway, NARROW_POWER), narrow, lobes)
    glint = math("DIVIDE", math("MULTIPLY", direct, lobes), math("MAXIMUM", half_angle, 0.3))
    gloss = vector("MULTIPLY_ADD", glint, sun, light.haze.tolist())
    mirrored_up = math("MULTIPLY_ADD", math("MULTIPLY", facing, upward), 2, 0.3)
    mirrored_up = graph.node("ShaderNodeClamp", math("SUBTRACT", mirrored_up, graph.components(to_eye)[2]))
    gloss = vector("MULTIPLY_ADD", math("MULTIPLY", mirrored_up, mirror), sky, gloss)
    glancing = math("POWER", math("SUBTRACT", 1, math("ABSOLUTE", facing)), 3)
    gloss = vector("MULTIPLY_ADD", math("MULTIPLY", glancing, rim), vector("ADD", sky, ground), gloss)
    return graph.write(body, "gloss", gloss)


def with_normals(graph: GeometryGraph, body: Any) -> bpy.types.Node:
    """The body with its `smooth_normal`, and the `bumped_normal` that it would have if each `bump` moved its vertex."""
    body = graph.write(body, "smooth_normal", _vertex_normals(graph))
    rise = graph.vector("SCALE", graph.read("smooth_normal"), graph.read("bump", "FLOAT"))
    bumped, index = (
        graph.node("GeometryNodeSetPosition", body, named={"Offset": rise}),
        graph.node("GeometryNodeInputIndex"),
    )
    normal = graph.node("GeometryNodeSampleIndex", bumped, _vertex_normals(graph), index, data_type="FLOAT_VECTOR")
    return graph.write(body, "bumped_normal", normal)


def _vertex_normals(graph: GeometryGraph) -> bpy.types.Node:
    """Weighted by area, as `core`'s are. Blender's own are weighted by angle."""
    weighted = graph.vector("SCALE", graph.node("GeometryNodeInputNormal"), graph.node("GeometryNodeInputMeshFaceArea"))
    mean = graph.node("GeometryNodeFieldOnDomain", weighted, domain="FACE", data_type="FLOAT_VECTOR")
    return graph.vector("NORMALIZE", mean)
