"""The skinned mesh."""

import bpy
import numpy as np

from ..core.result import Horse
from .roles import Role, add_part

ATTRIBUTE_FIELDS = {"FLOAT_VECTOR": "vector", "FLOAT_COLOR": "color"}


def add_mesh(horse: Horse, armature: bpy.types.Object, collection: bpy.types.Collection) -> bpy.types.Object:
    mesh = bpy.data.meshes.new(f"{collection.name} Mesh")
    mesh.from_pydata(horse.vertices.tolist(), [], horse.faces.tolist(), shade_flat=False)
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", horse.face_uvs.astype(np.float32).ravel())
    body = add_part(collection, Role.MESH, mesh, armature)
    body["landmarks"] = dict(zip(horse.landmark_names.tolist(), horse.landmark_vertices.tolist(), strict=True))
    groups = [body.vertex_groups.new(name=name) for name in horse.joint_names.tolist()]
    for vertex, slot in np.argwhere(horse.skin_weights > 0).tolist():
        groups[horse.skin_joints[vertex, slot]].add([vertex], horse.skin_weights[vertex, slot], "ADD")
    body.modifiers.new("Armature", "ARMATURE").object = armature
    return body


def store_on_vertices(mesh: bpy.types.Mesh, name: str, kind: str, values: np.ndarray) -> None:
    flat = values.astype(np.int32 if kind == "INT" else np.float32).ravel()
    mesh.attributes.new(name, kind, "POINT").data.foreach_set(ATTRIBUTE_FIELDS.get(kind, "value"), flat)


def read_vertices(mesh: bpy.types.Mesh, name: str) -> np.ndarray:
    """[vertices] of a float attribute, or [vertices, components] of a vector, colour or quaternion one."""
    attribute = mesh.attributes[name]
    components = {"FLOAT": (), "FLOAT_VECTOR": (3,)}.get(attribute.data_type, (4,))
    values = np.empty((len(attribute.data), *components), np.float32)
    attribute.data.foreach_get(ATTRIBUTE_FIELDS.get(attribute.data_type, "value"), values.ravel())
    return values
