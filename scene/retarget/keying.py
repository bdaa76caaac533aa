"""Write controls' poses as a new action, and see that Blender plays them."""

from contextlib import suppress
from math import dist

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ..keys import CONSTANT, Keys, curves_of
from ..poses import at_rest, bases_of, key_bone, played
from ..takes import actions_of
from .body import Body
from .controls import Controls
from .geometry import move_of
from .performance import Moves

PROBES, CORRECTIONS, EXACT = 7, 3, 2e-3
ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def poses_of(rig: bpy.types.Object, body: Body, moves: Moves) -> Moves:
    """In the armature's own space."""
    T_body_armature = body.skeleton.T_space_armature
    T_armature_floor = np.linalg.inv(body.T_world_armature) @ move_of(np.eye(3), np.zeros(3), body.origin)
    return {bone: T_armature_floor @ Ts @ T_body_armature @ at_rest(rig, [bone]) for bone, Ts in moves.items()}


def errors_of(rig: bpy.types.Object, frames: np.ndarray, poses: Moves) -> tuple[np.ndarray, np.ndarray]:
    """[bones] How far each is turned and shifted from its pose, at worst, in a few frames that Blender plays."""
    rows = np.unique(np.linspace(0, len(frames) - 1, PROBES).astype(int))
    seen, wanted = _seen(rig, frames[rows], list(poses)), np.stack([Ts[rows] for Ts in poses.values()], 1)
    axes = seen[..., :3, :3] / np.linalg.norm(seen[..., :3, :3], axis=-2, keepdims=True).clip(1e-9)
    shifts = np.linalg.norm(seen[..., :3, 3] - wanted[..., :3, 3], axis=-1)
    return np.linalg.norm(axes - wanted[..., :3, :3], axis=-2).max((0, 2)), shifts.max(0)


def key_controls(rig: bpy.types.Object, body: Body, controls: Controls, frames: np.ndarray) -> Keys:
    """The rig's own constraints may move a control's parent. Those parents are then read from Blender."""
    poses, bones = poses_of(rig, body, controls.moves), rig.pose.bones
    known = poses_of(rig, body, controls.followers) | poses
    parents = {name: _parent_poses(bones[name].bone, known) for name in poses}
    unkeyed = {name: parent.name for name in poses if (parent := bones[name].parent) and parent.name not in known}
    size = body.leg_units
    stale = _stale_paths(rig)
    for correction in range(CORRECTIONS + 1):
        keys = Keys(rig)
        _key_poses(keys, rig, frames, poses, parents, controls.turning, size)
        _key_the_rest(keys, rig, frames[:1], stale, controls)
        turns, shifts = errors_of(rig, frames, {name: poses[name] for name in unkeyed}) if unkeyed else ([], [])
        off = [
            name
            for name, turn, shift in zip(unkeyed, turns, shifts, strict=True)
            if (turn > 5 * EXACT or (shift > EXACT * size and name not in controls.turning))
            and not bones[name].constraints
        ]
        if not off or correction == CORRECTIONS:
            break
        seen = _seen(rig, frames, list(unkeyed.values()))
        parents |= dict(zip(unkeyed, seen.swapaxes(0, 1), strict=True))
        bpy.data.actions.remove(keys.action)
    return keys  # pyright: ignore[reportPossiblyUnboundVariable]


def _seen(rig: bpy.types.Object, frames: np.ndarray, bones: list[str]) -> np.ndarray:
    return np.linalg.inv(np.array(rig.matrix_world)) @ played(rig, frames, bones)


def _parent_poses(bone: bpy.types.Bone, poses: Moves) -> np.ndarray | None:
    """As it would be if nothing but its own keyed ancestors moved it."""
    if not bone.parent:
        return None
    rest, count = np.array(bone.parent.matrix_local), len(poses[bone.name])
    keyed = next((each for each in bone.parent_recursive if each.name in poses), None)
    return poses[keyed.name] @ np.linalg.inv(keyed.matrix_local) @ rest if keyed else np.tile(rest, (count, 1, 1))


def _key_poses(
    keys: Keys, rig: bpy.types.Object, frames: np.ndarray, poses: Moves, parents: dict, turning: set[str], size: float
) -> None:
    bases = {name: bases_of(rig.data.bones[name], Ts, parents[name]) for name, Ts in poses.items()}
    for name, own in bases.items():
        bone = rig.pose.bones[name]
        for step in bone.constraints:  # chains that curl add the turn of the bone before
            if step.type == "COPY_ROTATION" and step.mix_mode == "BEFORE" and step.subtarget in bases:
                axes = step.use_x, step.use_y, step.use_z
                own = [
                    _only(axes, added).inverted() @ each for added, each in zip(bases[step.subtarget], own, strict=True)
                ]
        shifts = name not in turning and max(basis.translation.length for basis in own) > 1e-5 * size
        key_bone(keys, bone, frames, own, shifts)


def _only(axes: tuple[bool, ...], basis: Matrix) -> Matrix:
    return Euler([angle * used for angle, used in zip(basis.to_euler(), axes, strict=True)]).to_matrix().to_4x4()


def _stale_paths(rig: bpy.types.Object) -> set[str]:
    """What its other actions animate."""
    return {curve.data_path for action in actions_of(rig) for slot in action.slots for curve in curves_of(action, slot)}


def _key_the_rest(keys: Keys, rig: bpy.types.Object, frame: np.ndarray, stale: set[str], controls: Controls) -> None:
    """A channel with no key would keep whatever another action left in it."""
    keyed = {curve.data_path for curve in keys.curves}
    keyed |= {driver.data_path for driver in rig.animation_data.drivers}
    for bone in rig.pose.bones:
        for name in ("location", ROTATIONS.get(bone.rotation_mode, "rotation_euler"), "scale"):
            path, rest = bone.path_from_id(name), bone.bl_rna.properties[name].default_array[:]
            posed = bone.name in controls.resting and dist(getattr(bone, name), rest) > 1e-5
            if path not in keyed and (path in stale or posed):
                keys.add(bone, name, frame, np.array([rest]))
    for (name, setting), value in controls.settings.items():
        with suppress(KeyError):
            bone = rig.pose.bones[name]
            if bone[setting] != value or bone.path_from_id(f'["{setting}"]') in stale:
                keys.add(bone, f'["{setting}"]', frame, np.array([value]), CONSTANT)
