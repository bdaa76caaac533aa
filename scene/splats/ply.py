"""Splats as Blender evaluates them, in the PLY format of 3D Gaussian Splatting."""

from collections.abc import Sequence
from math import pi
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import HoofprintError
from ..mesh import read_vertices
from ..nodes import GeometryGraph
from ..roles import Role, find_part
from ..scratch import scratch_scene
from ..tracked_camera import metres_per_unit
from .native import harmonics
from .switches import GAUSSIANS, MODIFIER, modifier_of

PROPERTIES = (
    *("x", "y", "z", "nx", "ny", "nz", "f_dc_0", "f_dc_1", "f_dc_2", "opacity"),
    *("scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3"),
)
Y_DOWN = Matrix.Rotation(pi / 2, 4, "X")
"""From Blender's world to that of 3DGS files, which is COLMAP's."""
TINY = 1e-6
"""Keeps the logarithms finite."""


def write_splats(scene: bpy.types.Scene, horses: Sequence[bpy.types.Collection], paths: dict[int, Path]) -> None:
    """One file for each frame. A scene of its own evaluates the splats, so that the user's stays as it is."""
    if not (horses := [horse for horse in horses if find_part(horse, Role.SPLATS)]):
        raise HoofprintError(f"{bpy.data.filepath or scene.name} has no splats. Reconstruct the horse with an avatar.")
    with scratch_scene() as scratch:
        scratch.render.fps, scratch.render.fps_base = scene.render.fps, scene.render.fps_base
        scratch.camera = scene.camera
        for marker in scene.timeline_markers:  # they may cut to other cameras, and gloss depends on the camera
            scratch.timeline_markers.new(marker.name, frame=marker.frame).camera = marker.camera
        probes = [_probe(horse, scratch, Y_DOWN @ Matrix.Scale(metres_per_unit(scene), 4)) for horse in horses]
        for frame, path in paths.items():
            scratch.frame_set(frame)
            depsgraph = scratch.view_layers[0].depsgraph
            path.write_bytes(_encoded(np.vstack([_rows(probe.evaluated_get(depsgraph).data) for probe in probes])))


def _probe(horse: bpy.types.Collection, scene: bpy.types.Scene, T_file_world: Matrix) -> bpy.types.Object:
    """A copy of the splats object that stops short of drawing: a vertex for each Gaussian, in the file's space."""
    probe = modifier_of(horse).id_data.copy()
    probe.hide_viewport = False
    modifier = probe.modifiers[MODIFIER]
    for later in probe.modifiers[probe.modifiers.find(MODIFIER) + 1 :]:
        probe.modifiers.remove(later)
    modifier.show_viewport, modifier.node_group = True, modifier.node_group.copy()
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
