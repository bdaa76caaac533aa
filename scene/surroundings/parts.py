"""The objects of a horse's surroundings. They lie in a collection inside its own, which a view can leave out."""

from enum import StrEnum

import bpy

from ...core.errors import HoofprintError
from ..roles import ROLE, Role, horse_named, horses_in

KIND = "hoofprint_surroundings"
"""The custom property that marks that collection, and tells its objects apart."""
MODIFIER = "Surroundings"


class Kind(StrEnum):
    """Named as the fields of `core.result.Surroundings`."""

    STATIC = "static"
    RIDER = "rider"
    OTHERS = "others"


def find_group(horse: bpy.types.Collection) -> bpy.types.Collection | None:
    return next((child for child in horse.children if KIND in child), None)


def parts_of(horse: bpy.types.Collection) -> dict[Kind, bpy.types.Object]:
    """Where the user has made copies, the originals."""
    parts = (part for part in reversed(horse.all_objects.values()) if part.get(ROLE) == Role.SURROUNDINGS)
    found = {part.get(KIND): part for part in parts}
    return {kind: found[kind] for kind in Kind if kind in found}


def moving_parts(horse: bpy.types.Collection) -> dict[Kind, bpy.types.Object]:
    """Those that have any Gaussians left."""
    return {kind: part for kind, part in parts_of(horse).items() if kind != Kind.STATIC and part.data.vertices}


def static_of(horse: bpy.types.Collection) -> bpy.types.Object:
    if static := parts_of(horse).get(Kind.STATIC):
        return static
    raise HoofprintError(
        f"{horse.name} in {bpy.data.filepath or 'this scene'} has no surroundings. "
        "Add them with Reconstruct Surroundings, or with `hoofprint surroundings`."
    )


def horse_with_surroundings(scene: bpy.types.Scene, name: str | None = None) -> bpy.types.Collection:
    """It needs no name if it is the only one that has any."""
    candidates = [horse for horse in horses_in(scene) if parts_of(horse)] or horses_in(scene)[:1]
    horse = candidates[0] if len(candidates) == 1 and name is None else horse_named(scene, name)
    static_of(horse)  # refuses one that has none
    return horse


def modifier_of(part: bpy.types.Object) -> bpy.types.NodesModifier:
    if getattr(modifier := part.modifiers.get(MODIFIER), "node_group", None):
        return modifier
    raise HoofprintError(f"{part.name} has lost its nodes. Undo, or reconstruct the surroundings again.")


def leave_out(group: bpy.types.Collection, parent: bpy.types.LayerCollection) -> None:
    """Exclude a collection from a view layer, wherever it lies below this one."""
    for child in parent.children:
        if child.collection == group:
            child.exclude = True
        leave_out(group, child)
