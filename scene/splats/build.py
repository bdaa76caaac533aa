"""The splats object and its node tree."""

import bpy

from ...core.result import Avatar, Horse
from ..mesh import store_on_vertices
from ..nodes import GeometryGraph, new_geometry_graph
from ..roles import Role, add_part
from .binding import at_splats, bound_vertices, posed_points
from .light import shading, with_normals
from .materials import filmed_quad_material, relit_quad_material, shadow_material
from .quads import Eye, active_eye, sorted_quads
from .switches import GAUSSIANS, MODIFIER, RELIT, native_or

MOST_LAYERS = 1024
"""Cycles' limit on transparent bounces. With its default of 8, rays stop inside the coat and leave it black."""
SURE_LAYERS = 24
"""Cycles ends a ray at random after this many. At its default of 0 the coat is grainy, and more only cost time."""


def add_splats(
    avatar: Avatar, horse: Horse, body: bpy.types.Object, collection: bpy.types.Collection
) -> bpy.types.Object:
    name = f"{collection.name} Splats"
    if avatar.bumps is not None:
        store_on_vertices(body.data, "bump", "FLOAT", avatar.bumps)
    splats = add_part(collection, Role.SPLATS, bound_vertices(avatar, horse, name), body.parent)
    splats.modifiers.new(MODIFIER, "NODES").node_group = _node_group(avatar, horse, body, name)
    if hasattr(splats, "cycles"):  # Cycles is an add-on, and may be off
        splats.cycles.use_deform_motion = False  # sorting renumbers the quads, so they would blur into each other
    return splats


def let_rays_through(scene: bpy.types.Scene) -> None:
    """Raise the two render settings that splats cannot do without. They touch only what is transparent."""
    if hasattr(scene, "cycles"):
        scene.cycles.transparent_max_bounces = MOST_LAYERS
        scene.cycles.min_transparent_bounces = max(scene.cycles.min_transparent_bounces, SURE_LAYERS)


def _node_group(avatar: Avatar, horse: Horse, body: bpy.types.Object, name: str) -> bpy.types.NodeTree:
    graph, inputs = new_geometry_graph(name, RELIT)
    relit, eye = inputs.outputs[RELIT], active_eye(graph)
    posed = graph.node("GeometryNodeObjectInfo", body, transform_space="RELATIVE").outputs["Geometry"]

    surface = with_normals(graph, posed)
    filmed = _as_filmed(graph, avatar, horse, surface, eye)
    rgb = graph.switch("VECTOR", relit, filmed, graph.read("albedo"))
    colour = graph.rgba(rgb, graph.alpha(graph.read("colour", "FLOAT_COLOR")))
    # A lit quad lies along the body, since Cycles lights no face from behind. Others lie across the view, in one order.
    normal = graph.switch("VECTOR", relit, eye.backwards, at_splats(graph, surface, graph.read("bumped_normal")))
    vertices = graph.write(graph.write(inputs, "colour", colour, "FLOAT_COLOR"), "facing", normal)
    points = graph.node("NodeReroute", posed_points(graph, vertices, posed), name=GAUSSIANS, label=GAUSSIANS)

    materials = filmed_quad_material(f"{name} As Filmed"), relit_quad_material(f"{name} Relit")
    quads = graph.painted(sorted_quads(graph, points, eye), graph.switch("MATERIAL", relit, *materials))
    caster = graph.node("GeometryNodeGeometryToInstance", graph.painted(posed, shadow_material(f"{name} Shadow")))
    with_shadow = graph.node("GeometryNodeJoinGeometry", quads)
    graph.feed(with_shadow.inputs[0], caster)
    graph.output("NodeGroupOutput", native_or(graph, with_shadow))
    return graph.tree


def _as_filmed(graph: GeometryGraph, avatar: Avatar, horse: Horse, surface: bpy.types.Node, eye: Eye) -> bpy.types.Node:
    colour = graph.read("colour")
    if avatar.light is None:
        return colour
    shaded = shading(graph, surface, avatar.light, horse.withers_height, eye.direction)
    diffuse, gloss = (at_splats(graph, shaded, graph.read(name)) for name in ("diffuse", "gloss"))
    return graph.vector("MULTIPLY_ADD", colour, diffuse, gloss)
