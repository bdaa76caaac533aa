"""Gaussians as Blender 5.3's own kind of point cloud."""

from typing import Any

import bpy

from ..nodes import GeometryGraph, new_geometry_graph
from .materials import relit_native_material

HARMONIC_0 = 0.28209479177387814


def native_group(name: str) -> bpy.types.NodeTree:
    """It takes the points and whether they are relit. Without a material, native splats shine."""
    graph, inputs = new_geometry_graph(name, "Relit")
    colour = graph.read("colour", "FLOAT_COLOR")
    radiance = graph.rgba(harmonics(graph, colour), graph.alpha(colour))
    points = graph.write(inputs, "radiance:base", radiance, "FLOAT_COLOR")
    splats = graph.node("GeometryNodePointsSetType", points, "3D Gaussian Splat")
    relit = graph.painted(splats, relit_native_material(f"{name} Relit"))
    graph.output("NodeGroupOutput", graph.switch("GEOMETRY", inputs.outputs["Relit"], splats, relit))
    return graph.tree


def harmonics(graph: GeometryGraph, linear: Any) -> bpy.types.Node:
    """A linear colour as 3DGS keeps it: the spherical harmonics of degree 0 of its sRGB values, less a half."""
    curve = graph.vector("POWER", graph.vector("MAXIMUM", linear, [0.0031308] * 3), [1 / 2.4] * 3)
    curve = graph.vector("MULTIPLY_ADD", curve, [1.055] * 3, [-0.055] * 3)
    srgb = graph.vector("MINIMUM", graph.vector("SCALE", linear, 12.92), curve)
    return graph.vector("SCALE", graph.vector("SUBTRACT", srgb, [0.5] * 3), 1 / HARMONIC_0)
