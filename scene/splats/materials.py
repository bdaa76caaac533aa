"""How splats shine or are lit, and the unseen body that casts the quads' shadow.

Quads that are turned to the camera would cast none under a lamp from the side, and lit ones would blacken each other.
"""

from typing import Any

import bpy

from ..coat import SHORT_HAIR, finished
from ..nodes import Graph, new_shader

NEIGHBOURHOOD_M = 0.08
"""Light on its way to a lit splat passes through the others within this distance."""


def filmed_quad_material(name: str) -> bpy.types.Material:
    material, graph, colour, alpha = _quad_material(name)
    _fade(graph, graph.node("ShaderNodeEmission", colour), alpha)
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"  # or Cycles would treat each quad as a lamp
    return material


def relit_quad_material(name: str) -> bpy.types.Material:
    material, graph, colour, alpha = _quad_material(name)
    surface = finished(graph, colour, SHORT_HAIR)
    # In Cycles a ray stops at one quad, by chance. That is faster and less grainy than lighting each that it crosses.
    chance = graph.node("ShaderNodeTexWhiteNoise", graph.node("ShaderNodeNewGeometry"))
    _fade(
        graph, surface, graph.math("MULTIPLY", graph.math("GREATER_THAN", alpha, chance), _from_afar(graph)), "CYCLES"
    )
    _fade(graph, surface, alpha, "EEVEE")
    return material


def relit_native_material(name: str) -> bpy.types.Material:
    material, graph = new_shader(bpy.data.materials, name)
    surface = finished(graph, graph.node("ShaderNodeAttribute", attribute_name="colour"), SHORT_HAIR)
    _fade(graph, surface, _from_afar(graph), "CYCLES")
    graph.output("ShaderNodeOutputMaterial", surface, target="EEVEE")
    return material


def shadow_material(name: str) -> bpy.types.Material:
    """It stops shadow rays alone, and spares the splats that lie just under the skin."""
    material, graph = new_shader(bpy.data.materials, name)
    shadow_ray = graph.node("ShaderNodeLightPath").outputs["Is Shadow Ray"]
    inside = graph.node("ShaderNodeNewGeometry").outputs["Backfacing"]
    # Cycles looks from the splat to the lamp, and EEVEE from the lamp.
    for engine, side in (("CYCLES", graph.math("SUBTRACT", 1, inside)), ("EEVEE", inside)):
        _fade(graph, None, graph.math("MULTIPLY", shadow_ray, side), engine)
    return material


def _quad_material(name: str) -> tuple[bpy.types.Material, Graph, bpy.types.Node, bpy.types.Node]:
    """With its graph, the splat's colour, and its alpha, which is 0 for shadow rays."""
    material, graph = new_shader(bpy.data.materials, name)
    material.surface_render_method = "BLENDED"
    sigmas = graph.node("ShaderNodeAttribute", attribute_name="sigmas").outputs["Vector"]
    colour = graph.node("ShaderNodeAttribute", attribute_name="colour")
    falloff = graph.math("EXPONENT", graph.math("MULTIPLY", graph.vector("DOT_PRODUCT", sigmas, sigmas), -0.5))
    seen = graph.math("SUBTRACT", 1, graph.node("ShaderNodeLightPath").outputs["Is Shadow Ray"])
    return (
        material,
        graph,
        colour,
        graph.math("MULTIPLY", graph.math("MULTIPLY", falloff, colour.outputs["Alpha"]), seen),
    )


def _from_afar(graph: Graph) -> bpy.types.Node:
    ray = graph.node("ShaderNodeLightPath").outputs
    return graph.math("MAXIMUM", graph.math("GREATER_THAN", ray["Ray Length"], NEIGHBOURHOOD_M), ray["Is Camera Ray"])


def _fade(graph: Graph, surface: Any, alpha: Any, engine: str = "ALL") -> None:
    faded = graph.node("ShaderNodeMixShader", alpha, graph.node("ShaderNodeBsdfTransparent"), surface)
    graph.output("ShaderNodeOutputMaterial", faded, target=engine)
