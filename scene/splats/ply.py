"""Splats as Blender evaluates them, in the PLY format of 3D Gaussian Splatting."""

from collections.abc import Sequence
from math import pi
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import HoofprintError
from ..mesh import read_vertices
from ..nodes import GeometryGraph, set_input
from ..roles import Role, find_part
from ..scratch import scratch_like
from ..surroundings import parts
from ..surroundings.looks import HORSE_SHADOW, VIEWPORT_SPLATS
from ..tracked_camera import metres_per_unit
from .native import harmonics
from .switches import GAUSSIANS, modifier_of

PROPERTIES = (
    *("x", "y", "z", "nx", "ny", "nz", "f_dc_0", "f_dc_1", "f_dc_2", "opacity"),
    *("scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"),
)
PARTS = "horse", "surroundings", "static"
"""What a file can be limited to. Surroundings without the horse are without its shadow."""
Y_DOWN = Matrix.Rotation(pi / 2, 4, "X")
"""From Blender's world to that of 3DGS files, which is COLMAP's."""
TINY = 1e-6
"""Keeps the logarithms finite."""


def write_splats(
    scene: bpy.types.Scene, horses: Sequence[bpy.types.Collection], paths: dict[int, Path], only: str | None = None
) -> None:
    """One file for each frame. A scene of its own evaluates the splats, so that the user's stays as it is."""
    modifiers = [modifier for horse in horses for modifier in _modifiers(horse, only)]
    if not modifiers:
        missing, option = ("splats", "an avatar") if only in (None, "horse") else ("surroundings", "--surroundings")
        raise HoofprintError(
            f"{bpy.data.filepath or scene.name} has no {missing}. Reconstruct the horse with {option}."
        )
    with scratch_like(scene) as scratch:  # gloss depends on the camera
        to_file = Y_DOWN @ Matrix.Scale(metres_per_unit(scene), 4)
        probes = [_probe(modifier, scratch, to_file, shadow=not only) for modifier in modifiers]
        for frame, path in paths.items():
            scratch.frame_set(frame)
            depsgraph = scratch.view_layers[0].depsgraph
            path.write_bytes(_encoded(np.vstack([_rows(probe.evaluated_get(depsgraph).data) for probe in probes])))


def _modifiers(horse: bpy.types.Collection, only: str | None) -> list[bpy.types.NodesModifier]:
    own = [modifier_of(horse)] if find_part(horse, Role.SPLATS) and only in (None, "horse") else []
    around = (part for kind, part in parts.parts_of(horse).items() if only in (None, "surroundings", kind))
    return [*own, *(parts.modifier_of(part) for part in around if not part.hide_render)]


def _probe(
    original: bpy.types.NodesModifier, scene: bpy.types.Scene, T_file_world: Matrix, shadow: bool
) -> bpy.types.Object:
    """A copy of the modifier's object that stops short of drawing: a vertex for each Gaussian, in the file's space."""
    probe = original.id_data.copy()
    probe.hide_viewport = False
    modifier = probe.modifiers[original.name]
    for later in probe.modifiers[probe.modifiers.find(original.name) + 1 :]:
        probe.modifiers.remove(later)
    modifier.show_viewport, modifier.node_group = True, modifier.node_group.copy()
    set_input(modifier, VIEWPORT_SPLATS, True)
    if not shadow:
        set_input(modifier, HORSE_SHADOW, False)
    graph = GeometryGraph(modifier.node_group)

    placed = graph.node("GeometryNodeObjectInfo", graph.node("GeometryNodeSelfObject")).outputs["Transform"]
    to_file = graph.node("FunctionNodeCombineMatrix", *np.array(T_file_world).T.ravel().tolist())
    # Blender finds no right rotation in a mirrored transform, and a Gaussian is its own image through its centre.
    scale = graph.vector(
        "SCALE", graph.read("scale"), graph.math("SIGN", graph.node("FunctionNodeMatrixDeterminant", placed))
    )
    local = graph.node("GeometryNodeInputPosition"), graph.read("rotation", "QUATERNION"), scale
    pose = graph.node("FunctionNodeCombineTransform", *local)
    for outer in (placed, to_file):
        pose = graph.node("FunctionNodeMatrixMultiply", outer, pose)
    centre, turn, sigmas = graph.node("FunctionNodeSeparateTransform", pose).outputs
    points = graph.write(graph.tree.nodes[GAUSSIANS], "centre", centre)
    points = graph.write(graph.write(points, "turn", turn, "QUATERNION"), "sigmas", sigmas)
    points = graph.write(points, "harmonics", harmonics(graph, graph.read("colour")))
    output = next(node for node in graph.tree.nodes if node.type == "GROUP_OUTPUT")
    graph.feed(output.inputs[0], graph.node("GeometryNodePointsToVertices", points))
    scene.collection.objects.link(probe)
    return probe


def _rows(mesh: bpy.types.Mesh) -> np.ndarray:
    if not mesh.vertices:  # it has no attributes either
        return np.empty((0, len(PROPERTIES)), np.float32)
    centres, quats, sigmas, dc, colours = (
        read_vertices(mesh, name) for name in ("centre", "turn", "sigmas", "harmonics", "colour")
    )
    opacities = colours[:, 3:].clip(TINY, 1 - TINY)
    logits, log_scales = np.log(opacities / (1 - opacities)), np.log(sigmas.clip(TINY))
    return np.hstack([centres, np.zeros_like(centres), dc, logits, log_scales, quats])


def _encoded(rows: np.ndarray) -> bytes:
    header = "ply", "format binary_little_endian 1.0", f"element vertex {len(rows)}"
    lines = *header, *(f"property float {name}" for name in PROPERTIES), "end_header", ""
    return "\n".join(lines).encode() + rows.astype("<f4").tobytes()
