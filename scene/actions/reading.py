"""What a rig plays, as a clip. A copy plays it, so the user's frame and unkeyed poses stay as they are."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import HoofprintError
from ..keys import keys_of, playing_curves
from ..poses import evaluated_at
from ..roles import SOLVE, armature_of
from ..scratch import scratch_scene
from ..solves import Solve
from .clip import IK, RATE, SAME_FRAME, TRAVEL, Clip, Curve
from .ik import has_ik_bones, ik_bones
from .muscles import muscle_curves
from .skeleton import CHANNELS, skeleton_of

POSE_PROPERTIES = (*CHANNELS, "rotation_euler", "rotation_axis_angle")


def read_clip(horse: bpy.types.Collection, scene: bpy.types.Scene, action: bpy.types.Action | None = None) -> Clip:
    """What the horse plays, with its constraints and its NLA; or another of its actions, alone."""
    armature = armature_of(horse)
    if armature.data.is_editmode:
        raise HoofprintError(f"{armature.name} is in Edit Mode, where it does not move. Press Tab.")
    skeleton = skeleton_of(armature)
    with stand_in(armature, scene) as rig:
        animation = rig.animation_data_create()
        animation.use_tweak_mode = False
        if action and action != animation.action:
            _play_alone(rig, action)
        action, curves = animation.action, playing_curves(rig)
        frames, times_s, fps = _timing(animation, curves, scene)
        poses, Ts_world_armature = np.empty((len(frames), len(rig.pose.bones), 4, 4), np.float32), []
        for pose, evaluated in zip(poses, evaluated_at(rig, rig.users_scene[0], frames), strict=True):
            evaluated.pose.bones.foreach_get("matrix", pose.ravel())
            Ts_world_armature.append(np.array(evaluated.matrix_world))
        poses = poses[:, [rig.pose.bones.find(name) for name in skeleton.names]].swapaxes(2, 3).astype(float)
    if not np.abs(np.linalg.det(np.array(Ts_world_armature)[:, None] @ poses)).min() > 0:
        raise HoofprintError(f"{armature.name} or one of its bones is scaled to nothing. Give it a size.")

    controls = tuple(bone.path_from_id() for bone in ik_bones(armature))
    curves = [curve for curve in curves if len(curve.keyframe_points) and not curve.data_path.startswith(controls)]
    posing = {bone.path_from_id(name): (bone.name, name) for bone in armature.pose.bones for name in POSE_PROPERTIES}
    others = _sampled([curve for curve in curves if curve.data_path not in posing and not curve.mute], frames, False)
    travel = [others.pop(curve) for curve in sorted(others) if curve.path == f'["{TRAVEL}"]']
    return Clip(
        action.name if action else horse.name,
        skeleton,
        frames,
        times_s,
        fps,
        skeleton.values(poses),
        np.array(Ts_world_armature),
        keyed=frozenset(posing[curve.data_path] for curve in curves if curve.data_path in posing),
        curves=others | _sampled(muscle_curves(horse, action), frames, True),
        travel=np.stack(travel, 1) if len(travel) == 3 else None,
        is_loop=bool(action and action.use_cyclic and len(frames) > 1),
        is_retimed=bool(action and RATE in action),
        has_ik=bool(action and action.get(IK) and has_ik_bones(armature)),
        solve=action and action.get(SOLVE),
    )


@contextmanager
def stand_in(original: bpy.types.Object, scene: bpy.types.Scene) -> Iterator[bpy.types.Object]:
    """A copy, alone in a scene of the same rate."""
    with scratch_scene() as scratch:
        scratch.render.fps, scratch.render.fps_base = scene.render.fps, scene.render.fps_base
        copy = original.copy()
        copy.hide_viewport = False
        scratch.collection.objects.link(copy)
        yield copy


def _play_alone(rig: bpy.types.Object, action: bpy.types.Action) -> None:
    animation = rig.animation_data
    animation.action, animation.use_nla = action, False
    animation.action_slot = animation.action_slot or next(iter(animation.action_suitable_slots), None)
    for bone in rig.pose.bones:
        bone.matrix_basis = Matrix()


def _timing(
    animation: bpy.types.AnimData, curves: list[bpy.types.FCurve], scene: bpy.types.Scene
) -> tuple[np.ndarray, np.ndarray, float]:
    """The frames that hold all of the motion, their times, and its own rate.

    An action that still lies on its solve's frames takes the footage's times, which may be uneven.
    """
    action, tracks = animation.action, [track for track in animation.nla_tracks if animation.use_nla and not track.mute]
    ends = [end for track in tracks for strip in track.strips for end in (strip.frame_start, strip.frame_end)]
    keys = np.concatenate([[], *(keys_of(curve)[:, 0] for curve in curves)])
    if len(keys):
        ends += action.frame_range[:] if action.use_frame_range else [keys.min(), keys.max()]
    first, last = min(ends, default=scene.frame_current), max(ends, default=scene.frame_current)
    solve = Solve(action[SOLVE]) if action and action.get(SOLVE) and RATE not in action else None
    if solve and np.allclose(solve.frames[[0, -1]], (first, last), rtol=0, atol=SAME_FRAME):
        frames, footage = _filled(np.r_[keys, solve.frames].clip(first, last)), solve.raw().footage
        return frames, np.interp(frames, solve.frames, footage.times_s - footage.times_s[0]), footage.fps
    frames = _filled(np.r_[first, keys, last].clip(first, last))
    fps = (action and action.get(RATE)) or scene.render.fps / scene.render.fps_base
    return frames, (frames - first) / fps, fps


def _filled(frames: np.ndarray) -> np.ndarray:
    """In order, each once, and about a frame apart at most."""
    frames = np.unique(frames)
    frames = frames[np.diff(frames, prepend=-np.inf) > SAME_FRAME]
    rows = np.r_[0, np.diff(frames).round().clip(1).cumsum()]
    return np.interp(np.arange(rows[-1] + 1), rows, frames)


def _sampled(curves: list[bpy.types.FCurve], frames: np.ndarray, muscle: bool) -> dict[Curve, np.ndarray]:
    return {
        Curve(each.data_path, each.array_index, each.keyframe_points[0].interpolation == "CONSTANT", muscle): np.array(
            [each.evaluate(frame) for frame in frames.tolist()]
        )
        for each in curves
        if len(each.keyframe_points)
    }
