"""The hair's weights and keys, and its secondary motion baked onto any animation."""

from dataclasses import fields

import bpy
import numpy as np

from ..core.body.skeleton import JOINT_NAMES
from ..core.errors import HoofprintError
from ..core.hair.swing import carry, swing, unit
from ..core.result import Horse, Motion, Strands
from .hair_keys import check_keyable, key_strands, keyed_by_hand
from .poses import at_rest, played
from .rig import hair_bones
from .roles import Role, find_part

STRANDS = "hoofprint_strands"
"""The custom property in which an armature's data keeps its `Strands`."""
FLOOR_MEMORY_S = 1.0
"""The floor is as low as the horse gets within this time, before or after."""


def add_hair(armature: bpy.types.Object, body: bpy.types.Object, horse: Horse) -> None:
    """Hand the loose hair over to its bones. A horse without `hair` is left as it is."""
    if not (hair := horse.hair):
        return
    armature.data[STRANDS] = {
        name: {"shape": values.shape, "values": values.ravel().tolist()} for name, values in vars(hair.strands).items()
    }
    weights = hair.weights.reshape(len(hair.vertices), -1)
    for vertex, loose in zip(hair.vertices.tolist(), weights.sum(1).tolist(), strict=True):
        for group, weight in [(member.group, member.weight) for member in body.data.vertices[vertex].groups]:
            if loose < 1 - 1e-6:
                body.vertex_groups[group].add([vertex], weight * (1 - loose), "REPLACE")
            else:
                body.vertex_groups[group].remove([vertex])
    groups = [body.vertex_groups.new(name=name) for name in hair_bones(hair.strands).ravel().tolist()]
    for row, bone in np.argwhere(weights > 0).tolist():
        groups[bone].add([int(hair.vertices[row])], weights[row, bone], "REPLACE")


def key_hair(armature: bpy.types.Object, horse: Horse, motion: Motion, frames: np.ndarray) -> None:
    if horse.hair and STRANDS in armature.data and motion.hair_quats is not None and motion.hair_shifts is not None:
        key_strands(armature, hair_bones(horse.hair.strands), frames, motion.hair_quats, motion.hair_shifts)


def has_hair_bones(horse: bpy.types.Collection) -> bool:
    armature = find_part(horse, Role.ARMATURE)
    return armature is not None and STRANDS in armature.data


def bake_hair(
    horse: bpy.types.Collection, first: int | None = None, last: int | None = None, headwind: float = 0.0
) -> list[str]:
    """Key the swing of mane, forelock and tail on each frame from `first` to `last`, by default the current scene's.

    It follows the armature as Blender plays it, and replaces only the hair's earlier keys in that range. `headwind`
    is in metres a second, for a gait that is animated in place. Returns the strands that were left as they are,
    because they have keys of the user's in the range.
    """
    scene, armature = bpy.context.scene, find_part(horse, Role.ARMATURE)
    if armature is None or not has_hair_bones(horse):
        raise HoofprintError(f"{horse.name} has no hair bones. Reconstruct its footage again to get them.")
    first, last = int(scene.frame_start if first is None else first), int(scene.frame_end if last is None else last)
    if last < first:
        raise HoofprintError(f"{horse.name} has no frames from {first} to {last}. Give the earlier frame first.")
    strands, frames = _strands_of(armature), np.arange(first, last + 1)
    names = hair_bones(strands)
    if missing := [name for name in (*JOINT_NAMES, *names.ravel()) if name not in armature.data.bones]:
        raise HoofprintError(f"{armature.name} has lost its bone {missing[0]}. Give it that name again, or undo.")
    check_keyable(armature)

    T_armature_rest = _rest_placement(armature, names, strands)
    Ts = played(armature, frames, JOINT_NAMES) @ np.linalg.inv(at_rest(armature, JOINT_NAMES)) @ T_armature_rest
    scale = np.median(np.cbrt(np.abs(np.linalg.det(Ts[:, 0, :3, :3]))))
    if not np.abs(np.linalg.det(Ts[..., :3, :3])).min() > 1e-6 * scale**3:
        raise HoofprintError(f"{armature.name} is scaled to nothing in frames {first} to {last}. Bake other frames.")
    Ts, fps = Ts[:, :, :3] / scale, scene.render.fps / scene.render.fps_base
    wind = -headwind * unit(Ts[:, 0, :, 0] * [1, 1, 0])
    quats, shifts = swing(strands, Ts, frames / fps, _floor(strands, Ts, fps), wind)

    linear = T_armature_rest[:3, :3]
    quats[..., 1:] = quats[..., 1:] @ linear.T / np.cbrt(np.linalg.det(linear))
    free = np.array([not keyed_by_hand(armature, chain, first, last) for chain in names.tolist()])
    key_strands(armature, names[free], frames, quats[:, free], shifts[:, free] @ linear.T)
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return strands.names[~free].tolist()


def _strands_of(armature: bpy.types.Object) -> Strands:
    stored = armature.data[STRANDS].to_dict()
    return Strands(
        *(np.reshape(stored[field.name]["values"], stored[field.name]["shape"]) for field in fields(Strands))
    )


def _rest_placement(armature: bpy.types.Object, names: np.ndarray, strands: Strands) -> np.ndarray:
    """[4, 4] From the resting horse to the armature's own space. They differ once a transform has been applied."""
    heads = np.array([armature.data.bones[name].head_local for name in names.ravel().tolist()])
    resting = np.c_[strands.points[:, :-1].reshape(-1, 3), np.ones(len(heads))]
    return np.r_[np.linalg.lstsq(resting, heads, rcond=None)[0].T, [[0, 0, 0, 1]]]


def _floor(strands: Strands, Ts_world_rest: np.ndarray, fps: float) -> np.ndarray:
    lowest = np.array([carry(Ts, strands.skin_points, strands.skin_weights)[:, 2].min() for Ts in Ts_world_rest])
    reach = round(FLOOR_MEMORY_S * fps)
    return np.lib.stride_tricks.sliding_window_view(np.pad(lowest, reach, "edge"), 2 * reach + 1).min(1)
