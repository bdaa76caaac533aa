"""A clip, as keys."""

from collections.abc import Iterable

import bpy
import numpy as np

from ..keys import CONSTANT, LINEAR, Keys, mark_keys, repeat, set_slopes
from ..poses import bases_of, key_bone
from ..roles import SOLVE, armature_of
from ..takes import stash
from .clip import IK, RATE, TRAVEL, Clip
from .ik import SWITCH, TARGETS, ik_bones, widen_limits, with_targets
from .muscles import play_muscles, shape_keys_of
from .skeleton import CHANNELS, UNPOSED
from .thinning import slopes_of, thinned

AT_REST = 1e-4


def write_clip(horse: bpy.types.Collection, clip: Clip, name: str, tolerance: float | None = None) -> bpy.types.Action:
    """A new action, which the horse then plays. With a `tolerance`, in the armature's units, its keys are thinned."""
    armature = armature_of(horse)
    clip = with_targets(clip, armature) if clip.has_ik else clip
    kept = thinned(clip, tolerance) if tolerance and len(clip.frames) > 1 else None
    stash(armature)
    keys = Keys(armature)
    action = keys.action
    action.name = name
    controls = ik_bones(armature)
    key_bones(keys, clip, [bone for bone in armature.pose.bones if bone not in controls], kept)
    if clip.has_ik:
        key_targets(keys, armature, clip, kept)
    if clip.travel is not None:
        armature[TRAVEL] = clip.travel[0].tolist()
        _repeat(keys.add(armature, f'["{TRAVEL}"]', clip.frames, clip.travel), clip)
    if clip.solve:
        action[SOLVE] = clip.solve
    if clip.is_retimed:
        action[RATE] = clip.fps
    if clip.is_loop:
        action.use_frame_range, action.use_cyclic = True, True
        action.frame_start, action.frame_end = clip.frames[[0, -1]]
    play_muscles(horse, action)
    muscles = Keys(shape_keys_of(horse), action) if any(curve.muscle for curve in clip.curves) else keys
    for curve, values in clip.curves.items():
        rows = np.diff(values, prepend=np.inf) != 0 if curve.stepped else np.ones(len(values), bool)
        rows[-1] = True
        written = (muscles if curve.muscle else keys).add_curve(
            curve.path, curve.component, clip.frames[rows], values[rows], CONSTANT if curve.stepped else LINEAR
        )
        _repeat([written], clip)
    return action


def key_targets(keys: Keys, armature: bpy.types.Object, clip: Clip, kept: np.ndarray | None = None) -> None:
    """Of a clip from `with_targets`. The action's hooves follow them from now on."""
    targets = [armature.pose.bones[name] for name in TARGETS.values()]
    key_bones(keys, clip, targets, kept)
    for target in targets:
        keys.add(target, f'["{SWITCH}"]', clip.frames[:1], np.ones(1))
    widen_limits(armature, clip)
    keys.action[IK] = True


def key_bones(keys: Keys, clip: Clip, bones: Iterable[bpy.types.PoseBone], kept: np.ndarray | None = None) -> None:
    slopes, unseen = None if kept is None else slopes_of(clip), clip.confidence == 0
    for bone in bones:
        index = clip.skeleton.index(bone.name)
        if not _is_plain(bone):
            _key_as_it_is_set(keys, clip, bone)
            continue
        for channel, (name, span) in enumerate(CHANNELS.items()):
            values = clip.values[:, index, span]
            if (bone.name, name) not in clip.keyed and np.abs(values - UNPOSED[span]).max() < AT_REST:
                continue
            rows = slice(None) if kept is None else kept[:, index, channel]
            curves = keys.add(bone, name, clip.frames[rows], values[rows])
            for component, curve in enumerate(curves, span.start):
                mark_keys(curve, unseen[rows])
                if slopes is not None:
                    set_slopes(curve, slopes[rows, index, component])
            _repeat(curves, clip)


def _is_plain(bone: bpy.types.PoseBone) -> bool:
    """As a clip's values take it to be."""
    rest = bone.bone
    inherits = rest.use_inherit_rotation and rest.inherit_scale == "FULL" and rest.use_local_location
    return inherits and bone.rotation_mode == "QUATERNION"


def _key_as_it_is_set(keys: Keys, clip: Clip, bone: bpy.types.PoseBone) -> None:
    poses, index, path = clip.poses, clip.skeleton.index(bone.name), bone.path_from_id()
    above = poses[:, clip.skeleton.parents[index]] if bone.parent else None
    key_bone(keys, bone, clip.frames, bases_of(bone.bone, poses[:, index], above), moves=not bone.bone.use_connect)
    _repeat([curve for curve in keys.curves if curve.data_path.startswith(path)], clip)


def _repeat(curves: list[bpy.types.FCurve], clip: Clip) -> None:
    """Each lap of a loop goes on from the last one's end, which moves only the curves that carry travel."""
    for curve in curves if clip.is_loop else ():
        repeat(curve)
