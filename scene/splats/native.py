"""Gaussians as Blender 5.3's own kind of point cloud."""

from typing import Any

import bpy

from ..nodes import GeometryGraph, new_geometry_graph

HARMONIC_0 = 0.28209479177387814


def native_group(name: str) -> bpy.types.NodeTree:
    graph, points = new_geometry_graph(name)
    colour = graph.read("colour", "FLOAT_COLOR")
    points = graph.write(
        points, "radiance:base", graph.rgba(harmonics(graph, colour), graph.alpha(colour)), "FLOAT_COLOR"
    )
    points = graph.write(points, "colour", graph.rgba(colour, 1), "FLOAT_COLOR")  # or the material would fade it again
    graph.output("NodeGroupOutput", graph.node("GeometryNodePointsSetType", points, "3D Gaussian Splat"))
    return graph.tree


def harmonics(graph: GeometryGraph, linear: Any) -> bpy.types.Node:
    """A linear colour as 3DGS keeps it: the spherical harmonics of degree 0 of its sRGB values, less a half."""
    curve = graph.vector("POWER", graph.vector("MAXIMUM", linear, [0.0031308] * 3), [1 / 2.4] * 3)
    curve = graph.vector("MULTIPLY_ADD", curve, [1.055] * 3, [-0.055] * 3)
    srgb = graph.vector("MINIMUM", graph.vector("SCALE", linear, 12.92), curve)
    return graph.vector("SCALE", graph.vector("SUBTRACT", srgb, [0.5] * 3), 1 / HARMONIC_0)
