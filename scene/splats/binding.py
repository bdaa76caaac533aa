"""Each Gaussian is bound to three vertices of the horse.

So it follows any pose, shape key or sculpt, and any modifier that keeps vertex numbers.
"""

from typing import Any

import bpy
import numpy as np

from ...core.result import Avatar, Horse
from ..mesh import store_on_vertices
from ..nodes import GeometryGraph

CORNERS = ("vertex_a", "vertex_b", "vertex_c")
SLACK = 1.25
"""Splats keep their size while the skin around a joint stays within this factor of its own, as it does in poses."""


def bound_vertices(avatar: Avatar, horse: Horse, name: str) -> bpy.types.Mesh:
    corners = horse.faces[avatar.splat_faces]
    a, b, c = resting = horse.vertices[corners.T]
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(corners))
    mesh.vertices.foreach_set("co", np.einsum("sc,csx->sx", avatar.splat_barycentrics, resting).astype("f4").ravel())
    for corner, vertices in zip(CORNERS, corners.T, strict=True):
        store_on_vertices(mesh, corner, "INT", vertices)
    joints = horse.skin_joints[corners[:, 0], horse.skin_weights[corners[:, 0]].argmax(axis=1)]
    areas = np.bincount(joints, np.linalg.norm(np.cross(b - a, c - a), axis=1))[joints]
    albedos = avatar.splat_colours[:, :3] if avatar.splat_albedos is None else avatar.splat_albedos
    store_on_vertices(mesh, "region", "INT", joints)
    store_on_vertices(mesh, "region_area", "FLOAT", areas)
    store_on_vertices(mesh, "barycentrics", "FLOAT_VECTOR", avatar.splat_barycentrics)
    store_on_vertices(mesh, "offset", "FLOAT_VECTOR", avatar.splat_offsets)
    store_on_vertices(mesh, "rotation", "QUATERNION", avatar.splat_quats)
    store_on_vertices(mesh, "scale", "FLOAT_VECTOR", avatar.splat_scales)
    store_on_vertices(mesh, "colour", "FLOAT_COLOR", avatar.splat_colours)
    store_on_vertices(mesh, "albedo", "FLOAT_COLOR", np.c_[albedos, np.ones(len(albedos))])
    return mesh


def posed_points(graph: GeometryGraph, vertices: Any, body: Any) -> bpy.types.Node:
    """The Gaussians on the posed body, as points whose `rotation` and `scale` are in the object's space."""
    a, b, c = _at_corners(graph, body, graph.node("GeometryNodeInputPosition"))
    edge = graph.vector("SUBTRACT", b, a)
    normal = graph.vector("CROSS_PRODUCT", edge, graph.vector("SUBTRACT", c, a))
    face = graph.node("FunctionNodeAxesToRotation", normal, edge, primary_axis="Z", secondary_axis="X")
    vertices = graph.write(vertices, "growth", _growth(graph, graph.vector("LENGTH", normal)), "FLOAT")
    offset, scale = (graph.vector("SCALE", graph.read(n), graph.read("growth", "FLOAT")) for n in ("offset", "scale"))
    rotation = graph.node("FunctionNodeRotateRotation", graph.read("rotation", "QUATERNION"), face)
    vertices = graph.write(graph.write(vertices, "scale", scale), "rotation", rotation, "QUATERNION")
    centre = graph.weighted_sum(
        graph.node("FunctionNodeRotateVector", offset, face), graph.read("barycentrics"), a, b, c
    )
    points = graph.node("GeometryNodeMeshToPoints", vertices, named={"Position": centre})
    return graph.without(points, *CORNERS, "region", "region_area", "growth", "barycentrics", "offset", "albedo")


def at_splats(graph: GeometryGraph, body: Any, field: Any) -> bpy.types.Node:
    """A vector field of the body's vertices, interpolated to each splat."""
    return graph.weighted_sum((0, 0, 0), graph.read("barycentrics"), *_at_corners(graph, body, field))


def _at_corners(graph: GeometryGraph, body: Any, field: Any) -> list[bpy.types.Node]:
    indices = (graph.read(corner, "INT") for corner in CORNERS)
    return [graph.node("GeometryNodeSampleIndex", body, field, index, data_type="FLOAT_VECTOR") for index in indices]


def _growth(graph: GeometryGraph, area: Any) -> bpy.types.Node:
    """The factor by which splats follow a bone that is scaled, or they would leave holes."""
    total = graph.node("GeometryNodeAccumulateField", area, graph.read("region", "INT")).outputs["Total"]
    size = graph.math("SQRT", graph.math("DIVIDE", total, graph.read("region_area", "FLOAT")))
    return graph.math("DIVIDE", size, graph.node("ShaderNodeClamp", size, 1 / SLACK, SLACK))
