"""Each object's node tree."""

import bpy
import numpy as np

from ...core.result import Surroundings
from ..nodes import new_geometry_graph
from ..roles import Role, find_part
from ..splats.switches import native_or
from .dots import dots_group, thinned
from .drawing import by_confidence, quads_group
from .looks import HORSE_SHADOW, VIEWPORT_SPLATS, add_inputs
from .moments import moving_points, static_points
from .parts import Kind


def node_groups(
    horse: bpy.types.Collection, surroundings: Surroundings, frames: np.ndarray
) -> dict[Kind, bpy.types.NodeTree]:
    """For the parts that there are. `frames` are the scene's, of each row."""
    drawings, trees = (quads_group(f"{horse.name} Surroundings"), dots_group(f"{horse.name} Dots")), {}
    for kind in (kind for kind in Kind if vars(surroundings)[kind]):
        graph, inputs = new_geometry_graph(f"{horse.name} {kind.title()}")
        add_inputs(graph.tree, shadowed=kind == Kind.STATIC)
        viewport = graph.node("GeometryNodeIsViewport")
        as_dots = graph.node("FunctionNodeBooleanMath", viewport, inputs.outputs[VIEWPORT_SPLATS], operation="NIMPLY")
        if kind == Kind.STATIC:
            vertices = graph.switch("GEOMETRY", as_dots, inputs, thinned(graph, inputs))
            body, shadow = find_part(horse, Role.MESH), inputs.outputs[HORSE_SHADOW]
            points = static_points(graph, vertices, surroundings, frames, body, shadow)
        else:
            points = moving_points(graph, inputs, frames)
        points = by_confidence(graph, points, inputs)
        quads, dots = (graph.node("GeometryNodeGroup", points, node_tree=drawing) for drawing in drawings)
        graph.output("NodeGroupOutput", graph.switch("GEOMETRY", as_dots, native_or(graph, quads), dots))
        trees[kind] = graph.tree
    return trees
