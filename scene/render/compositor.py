"""The compositor that stacks a view's layers on its footage."""

import bpy

from ..nodes import Graph
from .plate import add_plate
from .shot import Shot

SHADOW_BLUR = 0.02
"""Its radius, in heights of the pelvis. A shadow needs no more than that, and the denoiser costs far more."""
FAINT_TO_DARK = 0.15, 0.4
FAINTEST_SHADOW = 0.03
"""The sky's shadow never quite ends. This much is taken off, so that the footage around it stays exactly as it is."""


def compositor_of(view: bpy.types.Scene) -> bpy.types.NodeTree:
    return view.node_tree if bpy.app.version < (5, 0) else view.compositing_node_group


def stack_layers(view: bpy.types.Scene, shot: Shot, height_px: float) -> None:
    graph, output = _new_compositor(view)
    *upper, picture = (graph.node("CompositorNodeRLayers", scene=view, layer=each.name) for each in view.view_layers)
    if shot.catches_shadow:
        picture = _clean_shadow(graph, picture.outputs["Alpha"], max(SHADOW_BLUR * height_px, 2))
    for layer in upper:
        covered = graph.math("GREATER_THAN", layer.outputs["Alpha"], 0)  # the denoiser spills beyond it
        picture = _over(graph, graph.node("CompositorNodeSetAlpha", layer, covered), picture)
    if shot.over_footage:
        picture = _over(graph, picture, add_plate(graph, view, shot.decoded))
    graph.output(output, picture)


def _clean_shadow(graph: Graph, alpha: bpy.types.NodeSocket, radius_px: float) -> bpy.types.Node:
    """The faint shadow of the sky has most of the grain and no detail, so it is blurred further."""
    fine, broad = (graph.node("CompositorNodeBlur", alpha, 2 * [times * radius_px]) for times in (1, 4))
    darkness = graph.node("ShaderNodeMapRange", fine, *FAINT_TO_DARK, 0, 1)
    mixed = graph.node("ShaderNodeMapRange", darkness, 0, 1, broad, fine)
    return graph.node("CompositorNodeCombineColor", 0, 0, 0, graph.node("ShaderNodeMapRange", mixed, FAINTEST_SHADOW))


def _new_compositor(view: bpy.types.Scene) -> tuple[Graph, str]:
    """Its empty graph, and the kind of node that ends it."""
    view.render.compositor_device = "CPU"  # a render node may have no graphics driver
    if bpy.app.version < (5, 0):
        view.use_nodes = True
        view.node_tree.nodes.clear()
        return Graph(view.node_tree), "CompositorNodeComposite"
    tree = view.compositing_node_group = bpy.data.node_groups.new(view.name, "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    return Graph(tree), "NodeGroupOutput"


def _over(graph: Graph, front: bpy.types.Node, back: bpy.types.Node) -> bpy.types.Node:
    return graph.node("CompositorNodeAlphaOver", *((1, back, front) if bpy.app.version < (5, 0) else (back, front)))
