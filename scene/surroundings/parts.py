"""Which of a horse's objects are its surroundings."""

from enum import StrEnum

import bpy

from ...core.errors import HoofprintError
from ..roles import ROLE, Role

KIND = "hoofprint_surroundings"
"""The custom property that tells them apart."""
MODIFIER = "Surroundings"


class Kind(StrEnum):
    """Named as the fields of `core.result.Surroundings`."""

    STATIC = "static"
    RIDER = "rider"
    OTHERS = "others"


def parts_of(horse: bpy.types.Collection) -> dict[Kind, bpy.types.Object]:
    found = {part.get(KIND): part for part in reversed(horse.objects.values()) if part.get(ROLE) == Role.SURROUNDINGS}
    return {kind: found[kind] for kind in Kind if kind in found}


def static_of(horse: bpy.types.Collection) -> bpy.types.Object:
    if static := parts_of(horse).get(Kind.STATIC):
        return static
    raise HoofprintError(
        f"{horse.name} in {bpy.data.filepath or 'this scene'} has no surroundings. Add them with "
        "Reconstruct Surroundings, or with `hoofprint surroundings`."
    )


def modifier_of(part: bpy.types.Object) -> bpy.types.NodesModifier:
    if getattr(modifier := part.modifiers.get(MODIFIER), "node_group", None):
        return modifier
    raise HoofprintError(f"{part.name} has lost its nodes. Undo, or reconstruct the surroundings again.")
