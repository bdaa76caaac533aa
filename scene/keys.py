"""Keyframes, written a whole curve at a time."""

import bpy
import numpy as np

CONSTANT, LINEAR = 0, 1
"""Blender's numbers for these interpolations."""
KEYFRAME, EXTREME = 0, 1
"""And for these types of key. It draws the second large and red."""


class Keys:
    """A new action on an object or on its data."""

    def __init__(self, owner: bpy.types.ID) -> None:
        action = bpy.data.actions.new(owner.name)
        slot = action.slots.new(id_type=owner.id_type, name=owner.name)
        self._bag = action.layers.new("Layer").strips.new(type="KEYFRAME").channelbag(slot, ensure=True)
        animation = owner.animation_data_create()
        animation.action, animation.action_slot = action, slot

    def add(
        self, part: bpy.types.bpy_struct, name: str, frames: np.ndarray, values: np.ndarray, interpolation: int = LINEAR
    ) -> None:
        """Key a property of the owner, or of a part of it, with [frames] or [frames, components] values."""
        count = len(frames)
        for index, component in enumerate(values.reshape(count, -1).T):
            curve = self._bag.fcurves.new(part.path_from_id(name), index=index)
            if isinstance(part, bpy.types.PoseBone):
                curve.group = self._bag.groups.get(part.name) or self._bag.groups.new(part.name)
            curve.keyframe_points.add(count)
            curve.keyframe_points.foreach_set("co", np.c_[frames, component].astype(np.float32).ravel())
            curve.keyframe_points.foreach_set("interpolation", np.full(count, interpolation, np.int32))
            curve.update()

    def mark(self, marked: np.ndarray) -> None:
        """Make some of the keys of every curve stand out. Each curve has a key for each of the flags."""
        for curve in self._bag.fcurves:
            curve.keyframe_points.foreach_set("type", np.where(marked, EXTREME, KEYFRAME).astype(np.int32))


def without_flips(quats: np.ndarray) -> np.ndarray:
    """[frames, 4], with signs that make Blender turn the short way from each key to the next."""
    signs = np.where((quats[1:] * quats[:-1]).sum(1) < 0, -1, 1)
    return quats * np.r_[1, signs].cumprod()[:, None]
