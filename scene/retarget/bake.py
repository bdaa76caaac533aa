"""Retarget: what one armature plays becomes a new action of another."""

from dataclasses import dataclass

import bpy
import numpy as np

from ...core.body.skeleton import LEGS
from ...core.errors import HoofprintError
from ..hair import STRANDS, bake_hair, has_hair_bones
from ..keys import CONSTANT, Keys, playing_curves, repeat
from ..poses import played
from ..roles import armature_of, horses_in
from ..takes import stash
from .body import Body, body_of
from .bone_map import BoneMap, check_map
from .controls import controls_of
from .guess import guess_map
from .keying import errors_of, key_controls, poses_of
from .performance import Performance, frames_played, repeats, trying, watch
from .rigify_bones import is_generated
from .skeleton import read_skeleton
from .transfer import transfer

ASTRAY_TURN, ASTRAY_SHIFT = 0.25, 0.03
"""Radians, and lengths of the leg."""


@dataclass(frozen=True)
class Retargeted:
    action: bpy.types.Action
    notices: list[str]


def retarget(
    source: bpy.types.Object,
    target: bpy.types.Object,
    target_map: BoneMap | None = None,
    source_map: BoneMap | None = None,
    action: bpy.types.Action | None = None,
) -> Retargeted:
    """Give `target` a new action, and stash the one it had. A map that is not given is guessed.

    `source` is read as it plays now, or as it would play `action`. A Hoofprint horse gets its mane and tail baked too.
    """
    scene = bpy.context.scene
    if source == target:
        raise HoofprintError(f"{target.name} is both the source and the target. Choose another rig.")
    theirs, ours = _body(source, source_map), _body(target, target_map)
    _check_playable(source, target)
    with trying(source, action):
        frames, name = frames_played(source), (source.animation_data.action or source).name
        is_loop = repeats(source)
        solved = transfer(watch(source, theirs, frames), ours)

    stash(target)
    keys = key_controls(target, ours, controls_of(target, solved), frames)
    keys.action.name = f"{name} on {target.name}"
    notices = _settle(keys, target, solved, frames)
    for horse in horses_in(scene):
        if armature_of(horse) == target:
            _key_contacts(keys, target, frames, solved.contacts)
            if has_hair_bones(horse):
                _swing_hair(horse, frames)
    if is_loop:
        _repeat(target, frames)
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return Retargeted(keys.action, notices)


def _body(rig: bpy.types.Object, bones: BoneMap | None) -> Body:
    skeleton = read_skeleton(rig)
    bones = guess_map(rig, skeleton) if bones is None else bones
    check_map(bones, rig)
    if strangers := [bone for bone in bones.values() if bone not in skeleton.heads]:
        raise HoofprintError(f"{strangers[0]} is no ORG bone of {rig.name}. Map those: their controls get the keys.")
    return body_of(skeleton, bones)


def _check_playable(source: bpy.types.Object, target: bpy.types.Object) -> None:
    for rig in (source, target):
        if rig.data.pose_position == "REST":
            raise HoofprintError(f"{rig.name} is held in its Rest Position. Switch it to Pose Position.")
    animation = target.animation_data
    if not target.is_editable:
        raise HoofprintError(f"{target.name} is linked from another file. Make a library override of it.")
    if animation and (animation.use_tweak_mode or any(track.is_solo for track in animation.nla_tracks)):
        raise HoofprintError(f"{target.name} has an NLA track soloed or open for tweaking. End that in the NLA editor.")
    if animation and (animation.action_blend_type != "REPLACE" or animation.action_influence < 1):
        raise HoofprintError(f"{target.name} blends its action with the NLA. Set Blending to Replace, Influence to 1.")
    played(target, np.array([bpy.context.scene.frame_current_final]), [])


def _settle(keys: Keys, rig: bpy.types.Object, solved: Performance, frames: np.ndarray) -> list[str]:
    """Constraints that hold bones elsewhere, as to objects that stay behind, are keyed off. Returns the notices."""
    body = solved.body
    legs = [bone for leg in body.legs for bone in leg.bones.values()]
    poses = poses_of(rig, body, {bone: solved.moves[bone] for bone in (legs if is_generated(rig) else solved.moves)})

    def astray() -> list[str]:
        errors = zip(poses, *errors_of(rig, frames, poses), strict=True)
        return [bone for bone, turn, shift in errors if turn > ASTRAY_TURN or shift > ASTRAY_SHIFT * body.leg_units]

    notices, bones = [], astray()
    if held := [bone for bone in bones if rig.pose.bones[bone].constraints and not is_generated(rig)]:
        for step in (step for bone in held for step in rig.pose.bones[bone].constraints):
            keys.add(step, "influence", frames[:1], np.zeros(1), CONSTANT)
        notices.append(
            f"The constraints of {', '.join(held)} held them back, so this action keys their Influence to 0."
        )
        bones = astray()
    if bones:
        notices.append(f"{rig.name} does not let {', '.join(bones[:4])} follow closely. Check its constraints and map.")
    return notices


def _repeat(rig: bpy.types.Object, frames: np.ndarray) -> None:
    action = rig.animation_data.action
    action.use_frame_range, action.use_cyclic, action.frame_range = True, True, frames[[0, -1]].tolist()
    for curve in playing_curves(rig):
        repeat(curve, with_offset=curve.data_path.endswith("location"))


def _swing_hair(horse: bpy.types.Collection, frames: np.ndarray) -> None:
    """The keys that hold the hair at rest go first, or they would be spared as the user's own."""
    armature = armature_of(horse)
    strands = tuple(f'pose.bones["{name}_' for name in armature.data[STRANDS]["names"]["values"])
    curves = armature.animation_data.action.layers[0].strips[0].channelbags[0].fcurves
    for curve in [curve for curve in curves if curve.data_path.startswith(strands)]:
        curves.remove(curve)
    bake_hair(horse, int(np.floor(frames[0])), int(np.ceil(frames[-1])))


def _key_contacts(keys: Keys, armature: bpy.types.Object, frames: np.ndarray, contacts: np.ndarray) -> None:
    for leg, column in zip(LEGS, contacts.T, strict=True):
        armature[f"contact_{leg}"] = bool(column[0])
        keys.add(armature, f'["contact_{leg}"]', frames, column, CONSTANT)
