"""How splats shine or are lit, and the unseen body that casts their shadow.

Quads that are turned to the camera cast no shadow under a lamp from the side, and lit ones would blacken each other.
"""

import bpy

from ..nodes import Graph, new_shader

NEIGHBOURHOOD_M = 0.08
"""Light that bounces off a splat passes through the others within this distance."""


def splat_material(name: str, relit: bool) -> bpy.types.Material:
    material, graph = new_shader(bpy.data.materials, name)
    sigmas = graph.node("ShaderNodeAttribute", attribute_name="sigmas").outputs["Vector"]
    colour, ray = graph.node("ShaderNodeAttribute", attribute_name="colour"), graph.node("ShaderNodeLightPath").outputs
    falloff = graph.math("EXPONENT", graph.math("MULTIPLY", graph.vector("DOT_PRODUCT", sigmas, sigmas), -0.5))
    stopped = graph.math("SUBTRACT", 1, ray["Is Shadow Ray"])
    if relit:
        from_afar = graph.math("MULTIPLY", stopped, graph.math("GREATER_THAN", ray["Ray Length"], NEIGHBOURHOOD_M))
        stopped = graph.math("MAXIMUM", from_afar, ray["Is Camera Ray"])
    alpha = graph.math("MULTIPLY", graph.math("MULTIPLY", falloff, colour.outputs["Alpha"]), stopped)
    surface = graph.node("ShaderNodeBsdfDiffuse" if relit else "ShaderNodeEmission", colour)
    graph.output("ShaderNodeOutputMaterial", _faded(graph, surface, alpha))
    material.surface_render_method = "BLENDED"
    if hasattr(material, "cycles"):
        material.cycles.emission_sampling = "NONE"  # or Cycles would treat each quad as a lamp
    return material


def shadow_material(name: str) -> bpy.types.Material:
    """It stops shadow rays alone, and spares the splats that lie just under the skin."""
    material, graph = new_shader(bpy.data.materials, name)
    shadow_ray = graph.node("ShaderNodeLightPath").outputs["Is Shadow Ray"]
    inside = graph.node("ShaderNodeNewGeometry").outputs["Backfacing"]
    black = graph.node("ShaderNodeEmission", (0, 0, 0, 1), 0)
    # Cycles looks from the splat to the lamp, and EEVEE from the lamp.
    for engine, side in (("CYCLES", graph.math("SUBTRACT", 1, inside)), ("EEVEE", inside)):
        alpha = graph.math("MULTIPLY", shadow_ray, side)
        graph.output("ShaderNodeOutputMaterial", _faded(graph, black, alpha), target=engine)
    return material


def _faded(graph: Graph, surface: bpy.types.Node, alpha: bpy.types.Node) -> bpy.types.Node:
    return graph.node("ShaderNodeMixShader", alpha, graph.node("ShaderNodeBsdfTransparent"), surface)
