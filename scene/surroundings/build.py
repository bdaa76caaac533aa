"""Give a horse its surroundings, or take them away."""

import bpy
import numpy as np
from mathutils import Matrix

from ...core.body.skeleton import SADDLE_JOINT
from ...core.result import Surroundings
from ..nodes import new_geometry_graph
from ..roles import NOTICES, SOLVE, Role, add_part, armature_of, find_part
from ..scratch import all_data, whole_or_nothing
from ..solves import Solve, solve_of
from ..splats import let_rays_through
from ..stage import show_floor
from .attributes import mesh_of
from .drawing import drawn
from .looks import Look, input_name
from .moments import moving_points, static_points
from .parts import KIND, MODIFIER, Kind, parts_of


def set_surroundings(
    horse: bpy.types.Collection, surroundings: Surroundings, scene: bpy.types.Scene, solve: Solve | None = None
) -> None:
    """Add those of a solve, by default of the take that the horse plays, in place of any that it has."""
    solve, earlier = solve or solve_of(horse), parts_of(horse)
    with whole_or_nothing():
        for kind in Kind:
            if getattr(surroundings, kind):
                part = _add_part(horse, surroundings, kind, solve.frames)
                part[SOLVE] = solve.holder
    let_rays_through(scene)
    show_floor(scene, False)  # it would cut the ground's quads in half


def _add_part(
    horse: bpy.types.Collection, surroundings: Surroundings, kind: Kind, frames: np.ndarray
) -> bpy.types.Object:
    name, armature = f"{horse.name} {kind.title()}", armature_of(horse)
    part = add_part(horse, Role.SURROUNDINGS, mesh_of(getattr(surroundings, kind), name))
    part[KIND] = kind.value
    if kind == Kind.RIDER:
        bone = armature.data.bones[SADDLE_JOINT]
        part.parent, part.parent_type, part.parent_bone = armature, "BONE", SADDLE_JOINT
        part.matrix_parent_inverse = (bone.matrix_local @ Matrix.Translation((0, bone.length, 0))).inverted()
    else:  # beside the armature, so that the horse can be moved about in them
        part.parent, part.matrix_parent_inverse = armature.parent, armature.matrix_parent_inverse
        part.matrix_basis = armature.matrix_basis
    part.visible_shadow = part.visible_diffuse = part.visible_glossy = False
    if hasattr(part, "cycles"):
        part.cycles.use_deform_motion = False
    graph, inputs = new_geometry_graph(name)
    for choice, usual in Look()._asdict().items():
        socket = graph.tree.interface.new_socket(
            input_name(choice), socket_type=f"NodeSocket{type(usual).__name__.title()}"
        )
        socket.default_value = usual
    if kind == Kind.STATIC:
        points = static_points(
            graph, inputs, surroundings, frames, find_part(horse, Role.MESH), inputs.outputs["Shadow"]
        )
    else:
        points = moving_points(graph, inputs, frames)
    graph.output("NodeGroupOutput", drawn(graph, points, inputs.outputs, name))
    part.modifiers.new(MODIFIER, "NODES").node_group = graph.tree
    return part
