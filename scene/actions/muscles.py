"""The muscles of a VAREN horse are shape keys, which must play in step with its bones.

Those of its first solve have an action of their own. A derived action keeps them in a second slot.
"""

import bpy

from ..keys import curves_of, slot_for
from ..roles import SOLVE, Role, find_part
from ..takes import actions_of, stash


def shape_keys_of(horse: bpy.types.Collection) -> bpy.types.Key | None:
    body = find_part(horse, Role.MESH)
    return body and body.data.shape_keys


def muscle_curves(horse: bpy.types.Collection, action: bpy.types.Action | None) -> list[bpy.types.FCurve]:
    return curves_of(*_muscles_for(horse, action))


def play_muscles(horse: bpy.types.Collection, action: bpy.types.Action) -> None:
    """They relax for an action that has none."""
    if not (shapes := shape_keys_of(horse)) or not shapes.animation_data:
        return
    (muscles, slot), animation = _muscles_for(horse, action), shapes.animation_data
    for curve in curves_of(animation.action, animation.action_slot):
        if curve.data_path.endswith(".value"):
            shapes.path_resolve(curve.data_path.removesuffix(".value")).value = 0
    stash(shapes)
    animation.action = muscles
    if muscles:
        animation.action_slot = slot


def _muscles_for(
    horse: bpy.types.Collection, action: bpy.types.Action | None
) -> tuple[bpy.types.Action | None, bpy.types.ActionSlot | None]:
    if not action or not (shapes := shape_keys_of(horse)):
        return None, None
    own = [each for each in actions_of(shapes) if all(slot.target_id_type == "KEY" for slot in each.slots)]
    sources = [action, *own] if action.get(SOLVE) == horse.get(SOLVE) else [action]
    return next(((each, slot) for each in sources if (slot := slot_for(shapes, each))), (None, None))
