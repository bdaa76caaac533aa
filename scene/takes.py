"""The actions of one rig. Those that it does not play are stashed in the NLA, as Blender itself keeps them."""

from pathlib import Path

import bpy
import numpy as np

from ..core.errors import HoofprintError
from ..core.result import Result
from .camera import add_camera
from .hair import key_hair
from .motion_keys import animate_armature
from .poses import at_rest
from .roles import SOLVE, armature_of
from .scratch import whole_or_nothing
from .solves import Solve, keep_solve
from .timing import aspect_of, by_time

SAME_SHAPE_M = 0.001
SOLVED = "hoofprint_solved"
"""The custom property that marks an action with one key for each frame of its solve: "raw" or "corrected"."""


def add_take(
    horse: bpy.types.Collection, result: Result, name: str | None = None, start_frame: int | None = None
) -> bpy.types.Action:
    """Give a horse the motion of another result of the same horse, as a further action with its own camera.

    By default the take has its footage's name, and starts where the current scene does.
    """
    scene, armature = bpy.context.scene, armature_of(horse)
    heads = at_rest(armature, result.horse.joint_names.tolist())[:, :3, 3]
    if np.abs(heads - result.horse.joints).max() > SAME_SHAPE_M:
        raise HoofprintError(
            f"The horse of {result.footage.path} has another shape than {horse.name}. "
            "Reconstruct that footage with --same-horse."
        )
    frames = by_time(result.footage, scene.frame_start if start_frame is None else start_frame, scene)
    stash(armature)
    playing = armature.animation_data.action
    with whole_or_nothing():
        solve = key_take(horse, result, frames, name)
        camera = solve.holder["camera"] = add_camera(result.camera, result.footage, frames, horse, aspect_of(scene))
    action = armature.animation_data.action
    camera.name = camera.data.name = f"{action.name} Camera"
    play(armature, playing or action)
    return action


def key_take(horse: bpy.types.Collection, result: Result, frames: np.ndarray, name: str | None = None) -> Solve:
    """Key the result's motion in a new action, and keep its solve."""
    action = key_motion(armature_of(horse), result, frames)
    action.name, action[SOLVED] = name or action.name, "raw"
    return keep_solve(horse, action, result, frames)


def key_motion(armature: bpy.types.Object, result: Result, frames: np.ndarray) -> bpy.types.Action:
    """A new action with the footage's name."""
    animate_armature(armature, result.horse, result.motion, frames)
    key_hair(armature, result.horse, result.motion, frames)
    armature.animation_data.action.name = Path(result.footage.path).stem
    return armature.animation_data.action


def actions_of(armature: bpy.types.Object) -> list[bpy.types.Action]:
    if not (animation := armature.animation_data):
        return []
    stashed = [strip.action for track in animation.nla_tracks for strip in track.strips]
    return [action for action in dict.fromkeys([*stashed, animation.action]) if action]


def takes_of(armature: bpy.types.Object) -> list[bpy.types.Action]:
    """What an export holds: its actions, less the raw solves that have been corrected, unless it plays one."""
    playing = armature.animation_data and armature.animation_data.action
    actions = actions_of(armature)
    corrected = [action.get(SOLVE) for action in actions if action.get(SOLVED) == "corrected"]
    superseded = [action for action in actions if action.get(SOLVED) == "raw" and action.get(SOLVE) in corrected]
    return [action for action in actions if action == playing or action not in superseded]


def stash(armature: bpy.types.Object) -> None:
    """Keep the action that it plays, so that giving it another loses nothing."""
    animation = armature.animation_data_create()
    action = animation.action
    if action and all(strip.action != action for track in animation.nla_tracks for strip in track.strips):
        track = animation.nla_tracks.new()
        strip = track.strips.new(action.name, int(action.frame_range[0]), action)
        strip.action_slot, strip.use_sync_length = animation.action_slot, True
        track.name, track.mute, track.lock = action.name, True, True


def play(armature: bpy.types.Object, action: bpy.types.Action) -> None:
    stash(armature)
    animation = armature.animation_data
    animation.action = action
    animation.action_slot = animation.action_slot or next(iter(animation.action_suitable_slots), None)
