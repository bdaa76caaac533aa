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
from ..rig import ROOT
from ..roles import Role, armature_of, find_part
from ..scratch import scratch_scene
from ..timing import set_rate
from ..tracked_camera import metres_per_unit
from .choices import Choices
from .copies import bind, lent_names, named_copy, placement, plain_copy, strip_rig

UNSEEN = "hoofprint_unseen"
"""The custom property that flags the filled-in frames of an export: JSON of {take: [[first, last], ...]} in seconds."""


@dataclass(frozen=True)
class Double:
    scene: bpy.types.Scene
    armature: bpy.types.Object
    body: bpy.types.Object
    clips: list[Clip]
    actions: list[bpy.types.Action]
    """One for each clip. It plays the first."""


@contextmanager
def double_of(
    horse: bpy.types.Collection,
    scene: bpy.types.Scene,
    clips: list[Clip],
    choices: Choices,
    camera: bpy.types.Object | None,
) -> Iterator[Double]:
    armature, body = armature_of(horse), find_part(horse, Role.MESH)
    if not body:
        raise HoofprintError(f"{horse.name} has lost its mesh. Undo, or import its result file again.")
    T_metres_world = np.diag([*3 * [metres_per_unit(scene)], 1])
    size = np.cbrt(abs(np.linalg.det(T_metres_world @ clips[0].Ts_world_armature[0])))
    tolerance_m = None if choices.thin_mm is None else checked_mm(choices.thin_mm) / 1000
    materials = [slot.material for slot in body.material_slots]
    actions = [bpy.data.actions.get(clip.name) for clip in clips]
    named = [horse, armature, armature.data, body, body.data, *materials, *actions, camera, camera and camera.data]
    with lent_names(named) as names, scratch_scene() as scratch:
        copy = bpy.data.collections.new(names[horse])
        scratch.name = names[horse]
        scratch.collection.children.link(copy)
        rig, skin = plain_copy(armature, copy, names), plain_copy(body, copy, names)
        for slot, material in zip(skin.material_slots, materials, strict=True):
            slot.material = material and named_copy(material, names)
        if camera:
            scratch.camera = plain_copy(camera, copy, names)
        strip_rig(rig, size)
        bind(skin, rig, Matrix.Scale(size, 4) @ placement(body, armature))
        clips = [_carried(clip, skeleton_of(rig), T_metres_world, size) for clip in clips]
        if choices.ik:
            add_ik_bones(rig)
        written = [write_clip(copy, replace(c, has_ik=choices.ik), c.name, tolerance_m) for c in clips[::-1]][::-1]
        if unseen := {clip.name: spans for clip in clips if (spans := _unseen_s(clip))}:
            rig[UNSEEN] = skin[UNSEEN] = json.dumps(unseen)
        set_rate(scratch, clips[0].fps)
        scratch.frame_start, scratch.frame_end = clips[0].frames[[0, -1]].tolist()
        scratch.frame_set(scratch.frame_start)
        yield Double(scratch, rig, skin, clips, written)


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
