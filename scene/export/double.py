"""A double of the horse for Blender's exporters: in metres, with everything baked, alone in a scene of its own."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import HoofprintError
from ...core.notices import runs_of
from ..actions.clip import Clip
from ..actions.ik import add_ik_bones
from ..actions.skeleton import Skeleton, skeleton_of
from ..actions.thinning import checked_mm
from ..actions.writing import write_clip
from ..rig import ROOT, editing
from ..roles import Role, armature_of, find_part
from ..scratch import scratch_scene
from ..timing import set_rate
from ..tracked_camera import metres_per_unit
from .choices import Choices

UNSEEN = "hoofprint_unseen"
"""The custom property that flags the filled-in frames of an export: JSON of {take: [[first, last], ...]} in seconds."""


@dataclass(frozen=True)
class Double:
    scene: bpy.types.Scene
    horse: bpy.types.Collection
    armature: bpy.types.Object
    body: bpy.types.Object
    clips: list[Clip]
    actions: list[bpy.types.Action]
    """One for each clip. It plays the first."""


@contextmanager
def double_of(
    horse: bpy.types.Collection, scene: bpy.types.Scene, clips: list[Clip], choices: Choices
) -> Iterator[Double]:
    armature, body = armature_of(horse), find_part(horse, Role.MESH)
    if not body:
        raise HoofprintError(f"{horse.name} has lost its mesh. Undo, or import its result file again.")
    T_metres_world = np.diag([*3 * [metres_per_unit(scene)], 1])
    size = np.cbrt(abs(np.linalg.det(T_metres_world @ clips[0].Ts_world_armature[0])))
    tolerance_m = None if choices.thin_mm is None else checked_mm(choices.thin_mm) / 1000
    actions = [action for clip in clips if (action := bpy.data.actions.get(clip.name))]
    named = [horse, armature, armature.data, body, body.data, *actions]
    with _lent_names(named) as names, scratch_scene() as scratch:
        copy = bpy.data.collections.new("Double")
        scratch.collection.children.link(copy)
        rig, skin = _plain_copy(armature, copy), _plain_copy(body, copy)
        for block, name in zip((copy, rig, rig.data, skin, skin.data), names, strict=False):
            block.name = name
        _strip_rig(rig, size)
        _bind(skin, rig, Matrix.Scale(size, 4) @ _placement(body, armature))
        clips = [_carried(clip, skeleton_of(rig), T_metres_world, size) for clip in clips]
        if choices.ik:
            add_ik_bones(rig)
        written = [write_clip(copy, replace(c, has_ik=choices.ik), c.name, tolerance_m) for c in clips[::-1]][::-1]
        if unseen := {clip.name: spans for clip in clips if (spans := _unseen_s(clip))}:
            rig[UNSEEN] = skin[UNSEEN] = json.dumps(unseen)
        set_rate(scratch, clips[0].fps)
        scratch.frame_start, scratch.frame_end = clips[0].frames[[0, -1]].tolist()
        scratch.frame_set(scratch.frame_start)
        yield Double(scratch, copy, rig, skin, clips, written)


@contextmanager
def _lent_names(blocks: list[bpy.types.ID]) -> Iterator[list[str]]:
    """Exporters name things as Blender does, which would call each copy "Horse.001"."""
    names = [block.name for block in blocks]
    lenders = {block: block.name for block in blocks if not block.library}
    try:
        for block in lenders:
            block.name = "Lent"
        yield names
    finally:
        for block, name in lenders.items():
            block.name = name


def _plain_copy(original: bpy.types.Object, collection: bpy.types.Collection) -> bpy.types.Object:
    copy = original.copy()
    copy.data, copy.parent, copy.hide_viewport, copy.hide_render = original.data.copy(), None, False, False
    copy.delta_location, copy.delta_scale = (0, 0, 0), (1, 1, 1)
    copy.delta_rotation_euler, copy.delta_rotation_quaternion = (0, 0, 0), (1, 0, 0, 0)
    copy.matrix_basis = Matrix()
    copy.constraints.clear()
    copy.animation_data_clear()
    collection.objects.link(copy)
    return copy


def _strip_rig(rig: bpy.types.Object, size: float) -> None:
    """Down to the root and the bones that deform, which follow their keys alone."""
    rig.data.pose_position = "POSE"
    for bone in rig.pose.bones:
        bone.rotation_mode, bone.matrix_basis = "QUATERNION", Matrix()
        for constraint in list(bone.constraints):
            bone.constraints.remove(constraint)
    with editing(rig) as bones:
        for bone in list(bones):
            bone.use_inherit_rotation, bone.inherit_scale, bone.use_local_location = True, "FULL", True
            if not bone.use_deform and bone.name != ROOT:
                bones.remove(bone)
    rig.data.transform(Matrix.Scale(size, 4))


def _placement(body: bpy.types.Object, armature: bpy.types.Object) -> Matrix:
    """Blender does not keep the world matrix of a hidden object up to date."""
    if body.parent == armature:
        return body.matrix_parent_inverse @ body.matrix_basis
    return armature.matrix_world.inverted() @ body.matrix_world


def _bind(skin: bpy.types.Object, rig: bpy.types.Object, T_rig_mesh: Matrix) -> None:
    skin.parent, skin.matrix_parent_inverse = rig, Matrix()
    skin.data.transform(T_rig_mesh, shape_keys=True)
    if skin.data.shape_keys:
        skin.data.shape_keys.animation_data_clear()
    for modifier in skin.modifiers:
        if modifier.type == "ARMATURE":
            modifier.object, modifier.show_viewport, modifier.show_render = rig, True, True


def _carried(clip: Clip, skeleton: Skeleton, T_metres_world: np.ndarray, size: float) -> Clip:
    """On the double's skeleton. The root takes over the object's place, so that it alone carries the travel."""
    poses = clip.poses[:, [clip.skeleton.index(name) for name in skeleton.names]]
    poses = (T_metres_world @ clip.Ts_world_armature)[:, None] @ poses @ np.diag([*3 * [1 / size], 1])
    return replace(
        clip,
        skeleton=skeleton,
        values=skeleton.values(poses),
        curves={curve: each for curve, each in clip.curves.items() if curve.muscle or curve.path.startswith('["')},
        travel=None if clip.travel is None else clip.travel * [size, size, 1],
        # An engine leaves a bone as the last animation had it, unless this one keys it.
        keyed=clip.keyed | {(ROOT, "location"), *((name, "rotation_quaternion") for name in skeleton.names)},
        solve=None,
    )


def _unseen_s(clip: Clip) -> list[list[float]]:
    return clip.times_s[runs_of(clip.confidence == 0) - [0, 1]].round(4).tolist()
