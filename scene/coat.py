"""The mesh's materials: short hair, locks, horn and eyes, over the avatar's texture or a plain bay.

The colour goes straight into Base Color and the other inputs are constants, which is what exporters can read.
"""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..core.body.skeleton import Part
from ..core.result import Avatar, Horse
from .mesh import store_on_vertices
from .nodes import Graph, new_shader
from .texture import packed_image

BAY, BLACK_HAIR = (0.21, 0.075, 0.03, 1.0), (0.015, 0.012, 0.01, 1.0)
PLAIN_COLOURS = {Part.SKIN: BAY, Part.HOOF: (0.06, 0.05, 0.04, 1.0)}
"""Linear RGBA. The other parts are black."""
FILMED_GLOSS = 0.3
"""How much of its gloss is added to a texture that holds the footage's highlights already."""


@dataclass(frozen=True)
class Finish:
    name: str
    roughness: float
    gloss: float
    """Blender's Specular IOR Level."""
    sheen: float = 0.0
    """The light that the tips of short hairs scatter at the outline."""
    streak: float = 0.0
    """How far highlights spread across the hairs, which run along v."""
    grain: tuple[float, float] = (0, 0)
    """Its frequencies along u and v."""
    relief_m: float = 0.0


SHORT_HAIR = Finish("Coat", 0.44, 0.3, sheen=0.08, streak=0.45, grain=(700, 120), relief_m=0.0009)
LOCKS = Finish("Hair", 0.42, 0.25, streak=0.75, grain=(600, 7), relief_m=0.005)
HORN = Finish("Hoof", 0.42, 0.4, grain=(40, 400), relief_m=0.0006)
WET = Finish("Eye", 0.06, 0.7)
FINISHES = {Part.SKIN: SHORT_HAIR, Part.HOOF: HORN, Part.EYE: WET}
"""The other parts are locks."""


def add_coat(mesh: bpy.types.Mesh, horse: Horse, avatar: Avatar | None, name: str) -> None:
    """`name` is the horse's."""
    image = packed_image(avatar.texture, f"{name} Coat") if avatar else None
    if not avatar:
        palette = np.array([PLAIN_COLOURS.get(part, BLACK_HAIR) for part in Part])
        store_on_vertices(mesh, "Coat", "FLOAT_COLOR", palette[horse.part])
    finishes = [*FINISHES.values(), LOCKS]
    for finish in finishes:
        material, graph = new_shader(bpy.data.materials, f"{name} {finish.name}")
        if image:
            colour = graph.node("ShaderNodeTexImage", image=image, extension="EXTEND")
        else:
            colour = graph.node("ShaderNodeVertexColor", layer_name="Coat")
        surface = finished(graph, colour, finish, FILMED_GLOSS if avatar and not avatar.light else 1.0)
        if finish.relief_m:
            _add_grain(graph, surface, finish)
        graph.output("ShaderNodeOutputMaterial", surface)
        material.diffuse_color = BAY
        mesh.materials.append(material)
    slots = np.array([finishes.index(FINISHES.get(part, LOCKS)) for part in Part], np.int32)
    mesh.polygons.foreach_set("material_index", slots[horse.part[horse.faces].min(axis=1)])


def finished(graph: Graph, colour: Any, finish: Finish, gloss: float = 1.0) -> bpy.types.Node:
    """The surface without its grain, which needs UVs."""
    inputs = {"Base Color": colour, "Roughness": finish.roughness, "Specular IOR Level": gloss * finish.gloss}
    if finish.sheen:  # glTF has a tint and no weight
        inputs |= {"Sheen Weight": 1, "Sheen Roughness": 0.35, "Sheen Tint": (*3 * [gloss * finish.sheen], 1)}
    return graph.node("ShaderNodeBsdfPrincipled", named=inputs)


def _add_grain(graph: Graph, surface: bpy.types.Node, finish: Finish) -> None:
    place = graph.vector("MULTIPLY", graph.node("ShaderNodeUVMap", uv_map="UVMap"), (*finish.grain, 0))
    noise = graph.node("ShaderNodeTexNoise", place, named={"Scale": 1, "Detail": 1}, noise_dimensions="2D")
    bump = graph.node("ShaderNodeBump", named={"Height": noise, "Distance": finish.relief_m})
    graph.feed(surface.inputs["Normal"], bump)
    if finish.streak:
        across = graph.node("ShaderNodeTangent", direction_type="UV_MAP", uv_map="UVMap")
        graph.feed(surface.inputs["Tangent"], across)
        graph.feed(surface.inputs["Anisotropic"], finish.streak)
