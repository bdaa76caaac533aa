"""The two steps that Blender does for the recipe: decimation and unwrapping."""

from typing import Any

import bpy
import numpy as np

from .clay import Array
from .mesh import Mesh

_bpy: Any = bpy  # the module has no type stubs


def _active_object(mesh: Mesh) -> Any:
    data = _bpy.data.meshes.new("horse")
    data.from_pydata((mesh.vertices / 1000).tolist(), [], mesh.faces.tolist())
    for old in list(_bpy.data.objects):
        _bpy.data.objects.remove(old)
    horse = _bpy.data.objects.new("horse", data)
    _bpy.context.scene.collection.objects.link(horse)
    _bpy.context.view_layer.objects.active = horse
    horse.select_set(True)
    return horse


def decimate(mesh: Mesh, vertex_count: int) -> Mesh:
    horse = _active_object(mesh)
    horse.modifiers.new("decimate", "DECIMATE").ratio = vertex_count / len(mesh.vertices)
    data = horse.evaluated_get(_bpy.context.evaluated_depsgraph_get()).data
    vertices = np.array([vertex.co for vertex in data.vertices], float) * 1000
    return Mesh(vertices, np.array([face.vertices for face in data.polygons]))


def unwrap(mesh: Mesh, seams: set[tuple[int, int]]) -> Array:
    """UVs [faces, 3, 2] of the mesh cut along `seams`, each a sorted pair of vertices."""
    data = _active_object(mesh).data
    for edge in data.edges:
        edge.use_seam = tuple(sorted(edge.vertices)) in seams
    _bpy.ops.object.mode_set(mode="EDIT")
    _bpy.ops.mesh.select_all(action="SELECT")
    _bpy.ops.uv.unwrap(method="MINIMUM_STRETCH", fill_holes=False, no_flip=True, iterations=20)
    _bpy.ops.object.mode_set(mode="OBJECT")
    return np.array([corner.vector for corner in data.uv_layers[0].uv], float).reshape(-1, 3, 2)
