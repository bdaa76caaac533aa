"""The hair bones' keys, in an action that may hold the user's own.

Ours have the type Generated. A key keeps its type when it is edited or keyed over, so each also holds its value in
`back`, which a linear key does not use.
"""

from typing import Any

import bpy
import numpy as np

from ..core.errors import HoofprintError
from .keys import LINEAR, without_flips

GENERATED = 5
"""Blender's number for that type of key."""


def check_keyable(armature: bpy.types.Object) -> None:
    """Keys must go where they play as they are written."""
    animation = armature.animation_data
    action = animation and animation.action
    if not armature.is_editable or (action and not action.is_editable):
        raise HoofprintError(f"{armature.name} or its action is linked from another file. Make it local.")
    if animation and animation.use_tweak_mode:
        raise HoofprintError(f"{armature.name} has an NLA strip open for tweaking. Press Tab in the NLA editor.")
    if animation and (animation.action_blend_type != "REPLACE" or animation.action_influence < 1):
        raise HoofprintError(
            f"{armature.name} blends its action with the NLA, which would weaken or double new keys. "
            "Push the action down, and set the action's Blending to Replace and its Influence to 1."
        )


def keyed_by_hand(armature: bpy.types.Object, bones: list[str], first: float, last: float) -> bool:
    if not (armature.animation_data and armature.animation_data.action):
        return False
    paths = tuple(armature.pose.bones[name].path_from_id() for name in bones)
    curves = [curve for curve in _channels(armature).fcurves if curve.data_path.startswith(paths)]
    return any((_within(curve, first, last) & ~_ours(curve)).any() for curve in curves)


def key_strands(
    armature: bpy.types.Object, names: np.ndarray, frames: np.ndarray, quats: np.ndarray, shifts: np.ndarray
) -> None:
    """Key [strands, bones] as `Motion.hair_quats` and `hair_shifts` say, in place of their keys over these frames."""
    channels = _channels(armature)
    for (strand, link), name in np.ndenumerate(names):
        bone, turns = armature.pose.bones[str(name)], without_flips(quats[:, strand, link])
        R_rest_bone, bone.rotation_mode = np.array(bone.bone.matrix_local)[:3, :3], "QUATERNION"
        values = {"rotation_quaternion": np.c_[turns[:, 0], turns[:, 1:] @ R_rest_bone]}
        if link == 0:
            values["location"] = shifts[:, strand] @ R_rest_bone
        for path, components in ((bone.path_from_id(each), array.T) for each, array in values.items()):
            for index, component in enumerate(components):
                if not (curve := channels.fcurves.find(path, index=index)):
                    curve = channels.fcurves.new(path, index=index)
                    curve.group = channels.groups.get(bone.name) or channels.groups.new(bone.name)
                _replace_keys(curve, frames, component)


def _channels(armature: bpy.types.Object) -> Any:
    """Those of the active action. An armature that has none, or only NLA strips, gets one."""
    animation = armature.animation_data_create()
    action = animation.action = animation.action or bpy.data.actions.new(f"{armature.name} Hair")
    slot = animation.action_slot = animation.action_slot or action.slots.new("OBJECT", armature.name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    return (layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")).channelbag(slot, ensure=True)


def _replace_keys(curve: bpy.types.FCurve, frames: np.ndarray, values: np.ndarray) -> None:
    keys, stale = curve.keyframe_points, _within(curve, frames[0], frames[-1])
    if stale.all():
        keys.clear()
    else:
        for index in np.flatnonzero(stale)[::-1].tolist():
            keys.remove(keys[index], fast=True)
    new = {
        "co": np.c_[frames, values].ravel(),
        "interpolation": [LINEAR] * len(frames),
        "type": [GENERATED] * len(frames),
        "back": values,
    }
    kept = {name: _read(curve, name) for name in new}
    keys.add(len(frames))
    for name, old in kept.items():
        keys.foreach_set(name, np.append(old, new[name]).astype(old.dtype))
    curve.update()


def _within(curve: bpy.types.FCurve, first: float, last: float) -> np.ndarray:
    frames = _read(curve, "co")[::2]
    return (frames >= first) & (frames <= last)


def _ours(curve: bpy.types.FCurve) -> np.ndarray:
    return (_read(curve, "type") == GENERATED) & (_read(curve, "back") == _read(curve, "co")[1::2])


def _read(curve: bpy.types.FCurve, name: str) -> np.ndarray:
    width, kind = {"co": (2, np.float32), "back": (1, np.float32)}.get(name, (1, np.int32))
    values = np.empty(width * len(curve.keyframe_points), kind)
    curve.keyframe_points.foreach_get(name, values)
    return values
