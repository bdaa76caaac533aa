"""The viewport's quick stand-in: some of the Gaussians, as small opaque triangles.

Solid shading shows no attribute while it shows the horse's texture, so each looks its colour up in a palette.
"""

from typing import Any

import bpy
import numpy as np

from ..nodes import GeometryGraph, new_geometry_graph, new_shader
from ..splats.quads import active_eye

MOST_DOTS = 40_000
DOT_MM, WIDEST_MM = 0.1, 12.0
"""A dot's radius on the camera's sensor, small enough for the footage to show, and the shortest lens that counts."""
LEVELS = 32
"""Of each colour in the palette. Red runs across a tile, green up, and blue from tile to tile."""
GAMMA = 2.2
PALETTE = "Hoofprint Palette"


def thinned(graph: GeometryGraph, vertices: Any) -> bpy.types.Node:
    """About `MOST_DOTS`, and always the same ones."""
    count = graph.node("GeometryNodeAttributeDomainSize", vertices)
    share = graph.math("DIVIDE", MOST_DOTS, count)
    chosen = graph.node("FunctionNodeRandomValue", share, data_type="BOOLEAN")
    return graph.node("GeometryNodeSeparateGeometry", vertices, chosen)


def dots_group(name: str) -> bpy.types.NodeTree:
    """It takes points. Their triangles lean back from the scene's camera, so that they show from above too."""
    graph, points = new_geometry_graph(name)
    colour, position = graph.read("colour"), graph.node("GeometryNodeInputPosition")
    levels = graph.vector("POWER", graph.vector("MAXIMUM", colour, [0] * 3), [1 / GAMMA] * 3)
    levels = graph.vector("MULTIPLY_ADD", graph.vector("MINIMUM", levels, [1] * 3), [LEVELS - 1] * 3, [0.5] * 3)
    steps = (1 / LEVELS**2, 0, 0), (0, 1 / LEVELS, 0), (1 / LEVELS, 0, 0)
    place = graph.weighted_sum((0.5 / LEVELS**2, 0.5 / LEVELS, 0), graph.vector("FLOOR", levels), *steps)
    points = graph.write(graph.write(points, "place", place), "centre", position)
    camera = graph.node("GeometryNodeInputActiveCamera")
    eye = graph.node("GeometryNodeObjectInfo", camera, transform_space="RELATIVE").outputs["Location"]
    lens_mm = graph.math("MAXIMUM", graph.node("GeometryNodeCameraInfo", camera).outputs["Focal Length"], WIDEST_MM)
    size = graph.math("MULTIPLY", graph.vector("DISTANCE", position, eye), graph.math("DIVIDE", DOT_MM, lens_mm))
    points = graph.without(graph.write(points, "size", size, "FLOAT"), "rotation", "scale", "colour")

    leaning = graph.vector("ADD", graph.vector("NORMALIZE", active_eye(graph).backwards), (0, 0, 0.7))
    turn = graph.node("FunctionNodeAlignRotationToVector", named={"Vector": leaning}, axis="Z")
    triangle = graph.node("GeometryNodeMeshCircle", 3, fill_type="NGON")
    triangle = graph.write(triangle, "corner", graph.node("FunctionNodeRotateVector", position, turn))
    instances = graph.node("GeometryNodeInstanceOnPoints", points, None, triangle)
    corner = graph.vector("MULTIPLY_ADD", graph.read("corner"), graph.read("size", "FLOAT"), graph.read("centre"))
    mesh = graph.node("GeometryNodeRealizeInstances", instances)
    mesh = graph.node("GeometryNodeSetPosition", mesh, named={"Position": corner})
    mapped = graph.write(mesh, "UVMap", graph.read("place"), "FLOAT2")
    mapped.domain = "CORNER"
    graph.output("NodeGroupOutput", graph.painted(mapped, bpy.data.materials.get(PALETTE) or _palette_material()))
    return graph.tree


def _palette_material() -> bpy.types.Material:
    green, blue, red = np.indices((LEVELS,) * 3) / (LEVELS - 1)
    image = bpy.data.images.new(PALETTE, LEVELS**2, LEVELS)
    image.pixels.foreach_set(np.stack([red, green, blue, np.ones_like(red)], axis=-1).astype(np.float32).ravel())
    image.pack()
    material, graph = new_shader(bpy.data.materials, PALETTE)
    texture = graph.node("ShaderNodeTexImage", image=image, interpolation="Closest")
    graph.output("ShaderNodeOutputMaterial", texture)
    return material
