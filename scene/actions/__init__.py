"""An animator's tools. Each makes a new action from what the horse plays, and plays it. The source stays as it is."""

import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import HoofprintError
from ..corrections import mark_doubts
from ..hair_keys import check_keyable
from ..keys import Keys, playing_curves
from ..roles import SOLVE, armature_of, find_camera, find_holder
from ..takes import actions_of, play, stash
from ..tracked_camera import metres_per_unit
from .clip import IK, RATE, Clip
from .ik import add_ik_bones, has_ik_bones, ik_bones, remove_ik_bones, with_targets
from .locking import locked
from .looping import looped
from .muscles import play_muscles
from .reading import read_clip
from .skeleton import LEG_BONES
from .thinning import TOLERANCE_MM, checked_mm
from .timing import resampled
from .travel import in_place, travelling
from .writing import key_bones, key_targets, write_clip


def action_named(horse: bpy.types.Collection, name: str) -> bpy.types.Action:
    known = {action.name: action for action in actions_of(armature_of(horse))}
    if name not in known:
        raise HoofprintError(f"{horse.name} has no action called {name}. Choose from: {', '.join(known)}.")
    return known[name]


def switch_to(horse: bpy.types.Collection, action: bpy.types.Action) -> None:
    """Play one of the horse's actions, with its muscles. A bone that only the last action keyed goes to rest.

    Another take brings its markers, and its camera if the scene had the last one's.
    """
    armature, scene, holder, camera = armature_of(horse), bpy.context.scene, find_holder(horse), find_camera(horse)
    check_keyable(armature)
    keyed = {curve.data_path.rpartition(".")[0] for curve in playing_curves(armature)}
    for bone in armature.pose.bones:
        if bone.path_from_id() in keyed:
            bone.matrix_basis = Matrix()
    play(armature, action)
    play_muscles(horse, action)
    armature.update_tag(refresh={"TIME"})
    if find_holder(horse) != holder:
        mark_doubts(horse, scene)
        scene.camera = find_camera(horse) if scene.camera == camera else scene.camera


def fit_range(horse: bpy.types.Collection) -> None:
    """Give the current scene the playing action's frames, less the last of a loop, which repeats its first."""
    scene = bpy.context.scene
    clip = read_clip(horse, scene)
    scene.frame_start, scene.frame_end = round(clip.frames[0]), round(clip.frames[-1]) - clip.is_loop


def make_in_place(horse: bpy.types.Collection) -> bpy.types.Action:
    clip = _playing(horse)
    if clip.travel is not None:
        raise HoofprintError(f"{clip.name} plays in place already. Choose an action that travels.")
    return _derive(horse, in_place(clip), "In Place")


def make_travelling(horse: bpy.types.Collection) -> bpy.types.Action:
    """Undo `make_in_place`, and keep what was changed since."""
    clip = _playing(horse)
    if clip.travel is None:
        raise HoofprintError(f"{clip.name} has no travel to put back. Choose an action that was made In Place.")
    return _derive(horse, travelling(clip), "Travelling")


def lock_hooves(horse: bpy.types.Collection) -> bpy.types.Action:
    return _derive(horse, locked(_playing(horse)), "Locked")


def resample(horse: bpy.types.Collection) -> bpy.types.Action:
    """With a key on each whole frame of the current scene, at the speed of the footage."""
    return _derive(horse, resampled(_playing(horse), _rate()), f"{_rate():.5g} fps")


def make_loop(horse: bpy.types.Collection) -> bpy.types.Action:
    """The best stride, on whole frames, repeating without end. It travels or plays in place as its source does."""
    clip = _playing(horse)
    if clip.is_loop:
        raise HoofprintError(f"{clip.name} is a loop already. Choose another action.")
    return _derive(horse, resampled(looped(clip), _rate()), "Loop")


def thin_keys(horse: bpy.types.Collection, tolerance_mm: float = TOLERANCE_MM) -> bpy.types.Action:
    """With few keys, on smooth curves. On no frame is a bone's tip further than this from where it was."""
    clip = _playing(horse)
    mm_per_unit = 1000 * metres_per_unit(bpy.context.scene) * np.linalg.norm(clip.Ts_world_armature[0, :3, :3], 2)
    return _derive(horse, clip, "Thinned", checked_mm(tolerance_mm) / float(mm_per_unit))


def add_ik(horse: bpy.types.Collection) -> bpy.types.Action:
    """A copy of the action, whose hooves follow targets that are keyed where the hooves were. Other actions stay FK."""
    armature, clip = armature_of(horse), _playing(horse)
    if clip.has_ik:
        raise HoofprintError(f"{clip.name} has IK hooves already. Move their targets in Pose Mode.")
    if not (source := armature.animation_data and armature.animation_data.action):
        raise HoofprintError(f"{horse.name} plays no action to take the hooves' places from. Choose one.")
    if not has_ik_bones(armature):
        remove_ik_bones(armature)  # the user may have deleted some
        add_ik_bones(armature)
    action = source.copy()
    action.name = f"{clip.name} IK"
    for name in set(action.keys()) - {SOLVE, RATE}:
        if name.startswith("hoofprint_"):
            del action[name]
    stash(armature)
    keys = Keys(armature, action)
    keys.remove(ik_bones(armature))
    key_targets(keys, armature, with_targets(clip, armature))
    play_muscles(horse, action)
    return action


def remove_ik(horse: bpy.types.Collection) -> None:
    """Take the targets off the rig. In each action that had them, the legs are keyed as the targets posed them."""
    armature = armature_of(horse)
    if not ik_bones(armature):
        raise HoofprintError(f"{horse.name} has no IK hooves to remove.")
    check_keyable(armature)
    playing = armature.animation_data.action
    clips = {action: read_clip(horse, bpy.context.scene, action) for action in actions_of(armature) if action.get(IK)}
    stash(armature)
    for action, clip in clips.items():
        keys, bones = Keys(armature, action), [bone for bone in armature.pose.bones if bone.name in LEG_BONES]
        keys.remove([*bones, *ik_bones(armature)])
        key_bones(keys, clip, bones)
        del action[IK]
    remove_ik_bones(armature)
    if playing:
        play(armature, playing)
    else:
        armature.animation_data.action = None


def _playing(horse: bpy.types.Collection) -> Clip:
    check_keyable(armature_of(horse))
    return read_clip(horse, bpy.context.scene)


def _derive(horse: bpy.types.Collection, clip: Clip, suffix: str, tolerance: float | None = None) -> bpy.types.Action:
    return write_clip(horse, clip, f"{clip.name} {suffix}", tolerance)


def _rate() -> float:
    return bpy.context.scene.render.fps / bpy.context.scene.render.fps_base
