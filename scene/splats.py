"""Gaussians that ride on the mesh, drawn as sorted quads by stock Geometry Nodes.

The splats object is a mesh of loose vertices, one for each Gaussian. Its attributes bind each to three
vertices of the horse, so it follows any pose, shape key or sculpt, and any modifier that keeps vertex numbers.
"""

from typing import NamedTuple

import bpy
import numpy as np

from ..core.result import Avatar, Horse
from .mesh import store_on_vertices
from .nodes import Graph, new_shader
from .roles import Role, add_part

CORNERS = ("vertex_a", "vertex_b", "vertex_c")
QUAD_SIGMAS = 3.0
TRANSPARENT_BOUNCES = 256
"""With Cycles' default of 8, rays stop inside the coat and leave it black."""


class _Gaussian(NamedTuple):
    centre: bpy.types.Node
    rotation: bpy.types.Node
    scale: bpy.types.Node


def add_splats(
    avatar: Avatar, horse: Horse, body: bpy.types.Object, collection: bpy.types.Collection
) -> bpy.types.Object:
    corners, name = horse.faces[avatar.splat_faces], f"{collection.name} Splats"
    resting = np.einsum("sc,scx->sx", avatar.splat_barycentrics, horse.vertices[corners])
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(corners))
    mesh.vertices.foreach_set("co", resting.astype(np.float32).ravel())
    for corner, vertices in zip(CORNERS, corners.T, strict=True):
        store_on_vertices(mesh, corner, "INT", vertices)
    store_on_vertices(mesh, "barycentrics", "FLOAT_VECTOR", avatar.splat_barycentrics)
    store_on_vertices(mesh, "offset", "FLOAT_VECTOR", avatar.splat_offsets)
    store_on_vertices(mesh, "rotation", "QUATERNION", avatar.splat_quats)
    store_on_vertices(mesh, "scale", "FLOAT_VECTOR", avatar.splat_scales)
    store_on_vertices(mesh, "colour", "FLOAT_COLOR", avatar.splat_colours)
    splats = add_part(collection, Role.SPLATS, mesh, body.parent)
    splats.modifiers.new("Splats", "NODES").node_group = _node_group(body, _material(name), name)
    return splats


def let_rays_through(scene: bpy.types.Scene) -> None:
    """Raise the one render setting that splats cannot do without."""
    if hasattr(scene, "cycles"):  # Cycles is an add-on, and may be off
        scene.cycles.transparent_max_bounces = max(scene.cycles.transparent_max_bounces, TRANSPARENT_BOUNCES)


def _node_group(body: bpy.types.Object, material: bpy.types.Material, name: str) -> bpy.types.NodeTree:
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    graph = Graph(tree)
    quads = _quads(graph, graph.node("NodeGroupInput"), _posed_gaussian(graph, body))
    graph.output("NodeGroupOutput", graph.node("GeometryNodeSetMaterial", quads, named={"Material": material}))
    return tree


def _posed_gaussian(graph: Graph, body: bpy.types.Object) -> _Gaussian:
    posed = graph.node("GeometryNodeObjectInfo", body, transform_space="RELATIVE").outputs["Geometry"]
    position = graph.node("GeometryNodeInputPosition")
    a, b, c = (
        graph.node("GeometryNodeSampleIndex", posed, position, _read(graph, corner, "INT"), data_type="FLOAT_VECTOR")
        for corner in CORNERS
    )
    edge = graph.vector("SUBTRACT", b, a)
    normal = graph.vector("CROSS_PRODUCT", edge, graph.vector("SUBTRACT", c, a))
    face = graph.node("FunctionNodeAxesToRotation", normal, edge, primary_axis="Z", secondary_axis="X")
    offset = graph.node("FunctionNodeRotateVector", _read(graph, "offset"), face)
    return _Gaussian(
        centre=_weighted_sum(graph, offset, _read(graph, "barycentrics"), a, b, c),
        rotation=graph.node("FunctionNodeRotateRotation", _read(graph, "rotation", "QUATERNION"), face),
        scale=_read(graph, "scale"),
    )


def _quads(graph: Graph, vertices: bpy.types.Node, gaussian: _Gaussian) -> bpy.types.Node:
    """A quad across each Gaussian as the scene's camera sees it, the farthest first."""
    camera = graph.node("GeometryNodeInputActiveCamera")
    eye = graph.node("GeometryNodeObjectInfo", camera, transform_space="RELATIVE").outputs["Location"]
    sight = graph.vector("SUBTRACT", eye, gaussian.centre)
    towards_eye = graph.vector("NORMALIZE", sight)
    # Where the Gaussian is a unit sphere, any two axes at right angles to the line of sight span its outline.
    unturned = graph.node("FunctionNodeInvertRotation", gaussian.rotation)
    sphere_sight = graph.vector("DIVIDE", graph.node("FunctionNodeRotateVector", towards_eye, unturned), gaussian.scale)
    facing = graph.node("FunctionNodeAlignRotationToVector", named={"Vector": sphere_sight}, axis="Z")
    for name, axis in (("u", (1, 0, 0)), ("v", (0, 1, 0))):
        stretched = graph.vector("MULTIPLY", graph.node("FunctionNodeRotateVector", axis, facing), gaussian.scale)
        turned = graph.node("FunctionNodeRotateVector", stretched, gaussian.rotation)
        flattened = graph.vector("SUBTRACT", turned, graph.vector("PROJECT", turned, towards_eye))
        vertices = _write(graph, vertices, name, flattened)
    position = graph.node("GeometryNodeInputPosition")
    points = graph.node("GeometryNodeMeshToPoints", vertices, named={"Position": gaussian.centre})
    nearness = graph.math("MULTIPLY", graph.vector("DISTANCE", eye, position), -1)
    points = graph.node("GeometryNodeSortElements", points, named={"Sort Weight": nearness})
    points = _write(graph, points, "centre", position)
    quad = _write(graph, graph.node("GeometryNodeMeshGrid", 2 * QUAD_SIGMAS, 2 * QUAD_SIGMAS, 2, 2), "sigmas", position)
    instances = graph.node("GeometryNodeInstanceOnPoints", points, named={"Instance": quad})
    corner = _weighted_sum(graph, *(_read(graph, name) for name in ("centre", "sigmas", "u", "v")))
    quads = graph.node("GeometryNodeRealizeInstances", instances)
    return graph.node("GeometryNodeSetPosition", quads, named={"Position": corner})


def _material(name: str) -> bpy.types.Material:
    material, graph = new_shader(bpy.data.materials, name)
    sigmas = graph.node("ShaderNodeAttribute", attribute_name="sigmas").outputs["Vector"]
    colour = graph.node("ShaderNodeAttribute", attribute_name="colour")
    falloff = graph.math("EXPONENT", graph.math("MULTIPLY", graph.vector("DOT_PRODUCT", sigmas, sigmas), -0.5))
    alpha = graph.math("MULTIPLY", falloff, colour.outputs["Alpha"])
    shaders = graph.node("ShaderNodeBsdfTransparent"), graph.node("ShaderNodeEmission", colour)
    graph.output("ShaderNodeOutputMaterial", graph.node("ShaderNodeMixShader", alpha, *shaders))
    material.surface_render_method = "BLENDED"
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"  # or Cycles would treat each quad as a lamp
    return material


def _read(graph: Graph, name: str, kind: str = "FLOAT_VECTOR") -> bpy.types.Node:
    return graph.node("GeometryNodeInputNamedAttribute", name, data_type=kind)


def _write(graph: Graph, geometry: bpy.types.Node, name: str, vector: bpy.types.Node) -> bpy.types.Node:
    named = {"Name": name, "Value": vector}
    return graph.node("GeometryNodeStoreNamedAttribute", geometry, named=named, data_type="FLOAT_VECTOR")


def _weighted_sum(
    graph: Graph, total: bpy.types.Node, weights: bpy.types.Node, *vectors: bpy.types.Node
) -> bpy.types.Node:
    """`total`, plus each vector times the matching component of `weights`."""
    for weight, vector in zip(graph.node("ShaderNodeSeparateXYZ", weights).outputs, vectors, strict=False):
        total = graph.vector("MULTIPLY_ADD", vector, weight, total)
    return total
