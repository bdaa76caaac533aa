"""Keyframes, written a whole curve at a time."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy_extras.anim_utils import action_get_channelbag_for_slot  # pyright: ignore[reportMissingImports]

CONSTANT, LINEAR, BEZIER = 0, 1, 2
"""Blender's numbers for these interpolations."""
KEYFRAME, EXTREME = 0, 1
"""And for these types of key. It draws the second large and red."""
ALIGNED = 3
"""And for the type of handle that stays as it is set, in line with its twin."""


class Keys:
    """A new action on an object or on its data, or its slot in an `action` that exists. It plays that action."""

    def __init__(self, owner: bpy.types.ID, action: bpy.types.Action | None = None) -> None:
        self.action: Any = action or bpy.data.actions.new(owner.name)
        slot = slot_for(owner, self.action) or self.action.slots.new(id_type=owner.id_type, name=owner.name)
        layers = self.action.layers
        strip = layers[0].strips[0] if layers else layers.new("Layer").strips.new(type="KEYFRAME")
        self._bag = strip.channelbag(slot, ensure=True)
        self.curves = self._bag.fcurves
        animation = owner.animation_data_create()
        animation.action, animation.action_slot = self.action, slot

    def add(
        self, part: bpy.types.bpy_struct, name: str, frames: np.ndarray, values: np.ndarray, interpolation: int = LINEAR
    ) -> list[bpy.types.FCurve]:
        """Key a property of the owner, or of a part of it, with [frames] or [frames, components] values."""
        path, components = part.path_from_id(name), values.reshape(len(frames), -1).T
        curves = [self.add_curve(path, index, frames, each, interpolation) for index, each in enumerate(components)]
        if isinstance(part, bpy.types.PoseBone):
            for curve in curves:
                curve.group = self._bag.groups.get(part.name) or self._bag.groups.new(part.name)
        return curves

    def add_curve(
        self, path: str, index: int, frames: np.ndarray, values: np.ndarray, interpolation: int = LINEAR
    ) -> bpy.types.FCurve:
        curve = self.curves.new(path, index=index)
        curve.keyframe_points.add(len(frames))
        curve.keyframe_points.foreach_set("co", np.c_[frames, values].astype(np.float32).ravel())
        curve.keyframe_points.foreach_set("interpolation", np.full(len(frames), interpolation, np.int32))
        curve.update()
        return curve

    def remove(self, bones: Iterable[bpy.types.PoseBone]) -> None:
        """All the curves of these bones."""
        paths = tuple(bone.path_from_id() for bone in bones)
        for curve in [curve for curve in self.curves if curve.data_path.startswith(paths)]:
            self.curves.remove(curve)

    def mark(self, marked: np.ndarray) -> None:
        """Make some of the keys of every curve stand out. Each curve has a key for each of the flags."""
        for curve in self.curves:
            mark_keys(curve, marked)


def slot_for(owner: bpy.types.ID, action: bpy.types.Action) -> bpy.types.ActionSlot | None:
    """The action's first for that kind of data."""
    return next((slot for slot in action.slots if slot.target_id_type == owner.id_type), None)


def mark_keys(curve: bpy.types.FCurve, marked: np.ndarray) -> None:
    curve.keyframe_points.foreach_set("type", np.where(marked, EXTREME, KEYFRAME).astype(np.int32))


def keys_of(curve: bpy.types.FCurve) -> np.ndarray:
    """[keys, 2] Frames and values."""
    points = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get("co", points.ravel())
    return points


def curves_of(action: bpy.types.Action | None, slot: bpy.types.ActionSlot | None) -> list[bpy.types.FCurve]:
    bag = action_get_channelbag_for_slot(action, slot)
    return list(bag.fcurves) if bag else []


def playing_curves(owner: bpy.types.ID) -> list[bpy.types.FCurve]:
    animation = owner.animation_data
    return curves_of(animation.action, animation.action_slot) if animation else []


def repeat(curve: bpy.types.FCurve, with_offset: bool = True) -> None:
    """Without end. With the offset, each lap starts where the last one ended."""
    cycles = curve.modifiers.new("CYCLES")
    cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET" if with_offset else "REPEAT"


def set_slopes(curve: bpy.types.FCurve, slopes: np.ndarray) -> None:
    """Make a curve of two keys or more the cubic that passes each at this change per frame."""
    keys, points = curve.keyframe_points, keys_of(curve)
    gaps = np.pad(np.diff(points[:, 0]), 1, "edge")[:, None] / 3
    keys.foreach_set("interpolation", np.full(len(keys), BEZIER, np.int32))
    for side, reaches in (("left", -gaps[:-1]), ("right", gaps[1:])):
        handles = points + reaches * np.c_[np.ones(len(keys)), slopes]
        keys.foreach_set(f"handle_{side}_type", np.full(len(keys), ALIGNED, np.int32))
        keys.foreach_set(f"handle_{side}", handles.astype(np.float32).ravel())


def without_flips(quats: np.ndarray) -> np.ndarray:
    """[frames, ..., 4], with signs that make Blender turn the short way from each key to the next."""
    signs = np.where((quats[1:] * quats[:-1]).sum(-1, keepdims=True) < 0, -1, 1)
    return quats * np.concatenate([np.ones_like(quats[:1, ..., :1], int), signs]).cumprod(0)
