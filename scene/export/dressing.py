"""What other programs need of the double: few weights, plain materials, textures as files, and a baked camera."""

from pathlib import Path

import bpy
import numpy as np

from ..actions.reading import stand_in
from ..actions.skeleton import LOCATION, ROTATION, decomposed
from ..keys import Keys
from ..mesh import read_vertices
from ..poses import evaluated_at
from ..tracked_camera import metres_per_unit
from .double import UNSEEN, Double

MOST_WEIGHTS = 4


def limit_weights(body: bpy.types.Object, armature: bpy.types.Object) -> None:
    """Each vertex keeps its strongest bones, whose weights add up to 1."""
    for group in [group for group in body.vertex_groups if group.name not in armature.data.bones]:
        body.vertex_groups.remove(group)
    for vertex in body.data.vertices:
        members = sorted(vertex.groups, key=lambda member: -member.weight)
        if total := sum(member.weight for member in members[:MOST_WEIGHTS]):
            for member in members[:MOST_WEIGHTS]:
                member.weight /= total
        for group in [member.group for member in members[MOST_WEIGHTS:]]:
            body.vertex_groups[group].remove([vertex.index])


def drop_properties(double: Double, *others: str) -> None:
    """Those that mean something to Hoofprint alone, and those whose names start as these `others`."""
    for block in (double.armature, double.armature.data, double.body, *double.actions):
        for name in set(block.keys()) - {UNSEEN}:
            if name.startswith(("hoofprint_", "landmarks", *others)):
                del block[name]


def plain_materials(body: bpy.types.Object) -> list[bpy.types.Node]:
    """Take out the procedural grain, which no format holds. Returns the image nodes."""
    textures = []
    for number, slot in enumerate(body.material_slots):
        if not (slot.material and slot.material.node_tree):
            continue
        tree = slot.material.node_tree
        for link in [link for link in tree.links if link.from_node.type in ("BUMP", "TANGENT")]:
            if link.from_node.type == "TANGENT" and "Anisotropic" in link.to_node.inputs:
                link.to_node.inputs["Anisotropic"].default_value = 0
            tree.links.remove(link)
        for link in tree.links:
            if link.from_node.type == "VERTEX_COLOR" and link.to_socket.type == "RGBA":
                _fall_back_on_one_colour(link, body.data, number)
        textures += [node for node in tree.nodes if node.type == "TEX_IMAGE" and node.image]
    return textures


def _fall_back_on_one_colour(link: bpy.types.NodeLink, mesh: bpy.types.Mesh, material: int) -> None:
    """A horse without an avatar has its colours on its vertices, where FBX and USD materials do not look."""
    colours = mesh.color_attributes.get(link.from_node.layer_name)
    vertices = [face.vertices[0] for face in mesh.polygons if face.material_index == material]
    if colours and colours.domain == "POINT" and vertices:
        link.to_socket.default_value = np.median(read_vertices(mesh, colours.name)[vertices], axis=0)


def unpack_beside(textures: list[bpy.types.Node], path: Path) -> None:
    """Named after the export, so that those of two exports in one folder stay apart."""
    for image in {node.image for node in textures if node.image.packed_file}:
        name = f"{path.stem}_{path.suffix[1:]}_{bpy.path.clean_name(image.name)}"
        file = path.with_name(name + (Path(image.filepath).suffix or ".png"))
        file.write_bytes(image.packed_file.data)
        unpacked = bpy.data.images.load(str(file))
        unpacked.colorspace_settings.name = image.colorspace_settings.name
        for node in textures:
            if node.image == image:
                node.image = unpacked


def bake_camera(double: Double, camera: bpy.types.Object, scene: bpy.types.Scene, frames: np.ndarray) -> None:
    """As it is at these frames of the user's scene, one for each of the double's."""
    with stand_in(camera, scene) as copy:
        evaluated = evaluated_at(copy, copy.users_scene[0], frames)
        samples = [(np.array(each.matrix_world), each.data.lens) for each in evaluated]
    matrices, lenses = map(np.array, zip(*samples, strict=True))
    values, keyed_at = decomposed(matrices), double.clips[0].frames
    baked = double.scene.camera
    optics = baked.data
    optics.animation_data_clear()
    optics.background_images.clear()
    optics.dof.focus_object = None
    Keys(optics).add(optics, "lens", keyed_at, lenses)
    baked.rotation_mode, keys = "QUATERNION", Keys(baked, double.actions[0])
    keys.add(baked, "location", keyed_at, values[:, LOCATION] * metres_per_unit(scene))
    keys.add(baked, "rotation_quaternion", keyed_at, values[:, ROTATION])
    for name in ("resolution_x", "resolution_y", "pixel_aspect_x", "pixel_aspect_y"):
        setattr(double.scene.render, name, getattr(scene.render, name))
    double.scene.frame_set(double.scene.frame_start)
