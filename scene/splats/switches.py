"""As filmed or relit, and quads or native. Both choices are plain data of the splats' modifier."""

from typing import Any

import bpy

from ...core.errors import HoofprintError
from ..nodes import COLUMN_PX, INPUTS, GeometryGraph, Graph, get_input, set_input
from ..roles import Role, find_part
from ..surroundings.parts import parts_of
from .native import native_group

HAS_NATIVE = hasattr(bpy.types, "GeometryNodePointsSetType")
"""Whether this Blender has splats of its own."""
MODIFIER, RELIT = "Splats", "Relit"
"""The modifier, and its checkbox."""
GAUSSIANS, NATIVE, NATIVE_SLOT = "Gaussians", "Native", "Native Slot"
"""Its nodes: the posed and shaded points, those as native splats, and the node that counts the latter."""


def set_relit(horse: bpy.types.Collection, relit: bool) -> None:
    """Light the horse's splats by the scene's lamps, or have them shine as they were filmed."""
    set_input(modifier_of(horse), RELIT, relit)


def is_relit(horse: bpy.types.Collection) -> bool:
    return bool(get_input(modifier_of(horse), RELIT))


def set_native(horse: bpy.types.Collection, native: bool) -> None:
    """Draw its splats and surroundings as Blender 5.3's own splats, or as quads. An older Blender draws quads."""
    if native and not HAS_NATIVE:
        raise HoofprintError(
            f"{horse.name} cannot have native splats in Blender {bpy.app.version_string}. Use 5.3 or newer, or quads."
        )
    for modifier in (modifier_of(horse), *(each for part in parts_of(horse).values() for each in part.modifiers)):
        if (tree := getattr(modifier, "node_group", None)) and NATIVE_SLOT in tree.nodes:
            _fill_slot(tree, native)


def native_or(graph: GeometryGraph, quads: Any) -> bpy.types.Node:
    """The slot is empty until it is filled, and again in a Blender that does not know the node which fills it."""
    slot = graph.node("GeometryNodeAttributeDomainSize", name=NATIVE_SLOT, component="POINTCLOUD")
    return graph.switch("GEOMETRY", slot, quads, None)


def is_native(horse: bpy.types.Collection) -> bool:
    return HAS_NATIVE and NATIVE in modifier_of(horse).node_group.nodes


def is_switchable(horse: bpy.types.Collection) -> bool:
    """False without splats, and for those of a scene that was saved before they had switches."""
    splats = find_part(horse, Role.SPLATS)
    tree = getattr(splats.modifiers.get(MODIFIER), "node_group", None) if splats else None
    return bool(tree) and GAUSSIANS in tree.nodes


def modifier_of(horse: bpy.types.Collection) -> bpy.types.NodesModifier:
    if not (splats := find_part(horse, Role.SPLATS)):
        raise HoofprintError(f"{horse.name} has no splats. Reconstruct it with an avatar.")
    if not is_switchable(horse):
        raise HoofprintError(
            f"{splats.name} is from an older Hoofprint, or has lost its nodes. Import the horse's result file again."
        )
    return splats.modifiers[MODIFIER]


def _fill_slot(tree: bpy.types.NodeTree, native: bool) -> None:
    if native and NATIVE not in tree.nodes:
        graph, slot = Graph(tree), tree.nodes[NATIVE_SLOT]
        group, relit = native_group(f"{tree.name} Native"), tree.nodes[INPUTS].outputs.get(RELIT)
        node = graph.node("GeometryNodeGroup", tree.nodes[GAUSSIANS], relit, node_tree=group, name=NATIVE)
        node.location = slot.location.x - COLUMN_PX, slot.location.y + COLUMN_PX
        graph.feed(slot.outputs["Point Count"].links[0].to_node.inputs["True"], node)
        graph.feed(slot.inputs[0], node)
    elif not native and NATIVE in tree.nodes:
        group = tree.nodes[NATIVE].node_tree
        tree.nodes.remove(tree.nodes[NATIVE])
        if not group.users:
            materials = [each.inputs["Material"].default_value for each in group.nodes if each.type == "SET_MATERIAL"]
            bpy.data.batch_remove([group, *(material for material in materials if material and material.users == 1)])
