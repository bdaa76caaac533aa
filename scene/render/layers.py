"""A view's layers, and the compositor that stacks them.

Quads that shine as filmed are slow to trace but have no grain, and the floor is quick but grainy. So each gets a
layer: the horse takes few samples, and only the floor is denoised.
"""

import bpy

from ..nodes import Graph
from .plate import add_plate
from .shot import Backdrop, Shot

FLOOR_SAMPLES = 4
SHARP_PX = 300
"""A horse of this height is smooth at one sample. A smaller one has splats within a pixel, and gets more."""
FAINTEST_SHADOW = 0.03
"""The sky's shadow never quite ends. This much is taken off, so that the footage around it stays exactly as it is."""


def add_layers(view: bpy.types.Scene, shot: Shot, horse: str, floor: str, shining_px: float | None) -> None:
    """`horse` and `floor` name the view's collections. `shining_px` is the height of a horse of shining quads."""
    first = view.view_layers[0]
    first.name, view.cycles.samples = "Horse", shot.samples or view.cycles.samples
    if shot.backdrop == Backdrop.NONE or shining_px:
        first.layer_collection.children[floor].holdout = True
    if shining_px:
        view.cycles.samples = shot.samples or FLOOR_SAMPLES
        first.samples = shot.samples or min(max(round((SHARP_PX / shining_px) ** 2), 1), 16)
        first.cycles.use_denoising = False
        if shot.backdrop != Backdrop.NONE:
            view.view_layers.new("Floor").layer_collection.children[horse].indirect_only = True
    _stack(view, shot)


def compositor_of(view: bpy.types.Scene) -> bpy.types.NodeTree:
    return view.node_tree if bpy.app.version < (5, 0) else view.compositing_node_group


def _stack(view: bpy.types.Scene, shot: Shot) -> None:
    graph, output = _new_compositor(view)
    with_sky = shot.opaque and not shot.filmed
    view.view_layers[-1].use_pass_environment = with_sky
    *upper, picture = (graph.node("CompositorNodeRLayers", scene=view, layer=each.name) for each in view.view_layers)
    if with_sky:
        sky = next(each for each in picture.outputs if each.name.startswith("Env"))
        picture = graph.vector("ADD", picture, sky)
    elif shot.catches_shadow:
        alpha = graph.node("ShaderNodeMapRange", picture.outputs["Alpha"], FAINTEST_SHADOW, 1, 0, 1)
        rgb = graph.node("CompositorNodeSeparateColor", picture).outputs[:3]
        picture = graph.node("CompositorNodeCombineColor", *rgb, alpha)
    for layer in upper:
        picture = _over(graph, layer, picture)
    if shot.over_footage:
        picture = _over(graph, picture, add_plate(graph, view.camera))
    graph.output(output, picture)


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
