"""The mesh's material: the avatar's texture, or a plain bay coat."""

import bpy
import numpy as np

from ..core.body.skeleton import Part
from ..core.result import Avatar, Horse
from .mesh import store_on_vertices
from .nodes import new_shader

BAY, BLACK_HAIR = (0.21, 0.075, 0.03, 1.0), (0.015, 0.012, 0.01, 1.0)
PLAIN_COLOURS = {Part.SKIN: BAY, Part.HOOF: (0.06, 0.05, 0.04, 1.0)}
"""Linear RGBA. The other parts are black."""


def add_coat(mesh: bpy.types.Mesh, horse: Horse, avatar: Avatar | None, name: str) -> None:
    material, graph = new_shader(bpy.data.materials, name)
    if avatar:
        colour = graph.node("ShaderNodeTexImage", image=_packed_image(avatar.texture, name), extension="EXTEND")
    else:
        palette = np.array([PLAIN_COLOURS.get(part, BLACK_HAIR) for part in Part])
        store_on_vertices(mesh, "Coat", "FLOAT_COLOR", palette[horse.part])
        colour = graph.node("ShaderNodeVertexColor", layer_name="Coat")
    # A texture made from footage holds its highlights already.
    finish = {"Base Color": colour, "Roughness": 0.55, "Specular IOR Level": 0.1 if avatar else 0.3}
    graph.output("ShaderNodeOutputMaterial", graph.node("ShaderNodeBsdfPrincipled", named=finish))
    material.diffuse_color = BAY
    mesh.materials.append(material)


def _packed_image(texture: np.ndarray, name: str) -> bpy.types.Image:
    height, width, _ = texture.shape
    rgba = np.ones((height, width, 4), np.float32)
    rgba[::-1, :, :3] = texture / np.float32(255)
    image = bpy.data.images.new(name, width, height)
    image.pixels.foreach_set(rgba.ravel())
    image.pack()
    return image
