"""A retargeted rig as glTF or FBX. This uses the rig up, so it is for a file that is not kept open."""

from pathlib import Path

import bpy
import numpy as np

from ..export.exporters import write_fbx, write_gltf
from ..keys import Keys
from ..poses import bases_of, key_bone, played
from ..rig import editing
from ..timing import set_rate
from .geometry import nearest_rotations
from .rig_files import parts_of
from .rigify_bones import DEFORMING, ORIGINAL, is_generated
from .skeleton import meshes_of


def export_rig(rig: bpy.types.Object, path: Path) -> None:
    """With the action that it plays, over the scene's range. Rigify's rig keeps its root and deforming bones only."""
    scene, name = bpy.context.scene, rig.animation_data.action.name
    if is_generated(rig):
        _bake_deforming_bones(rig, np.arange(scene.frame_start, scene.frame_end + 1.0))
    stage = bpy.data.scenes.new(name)
    for each in parts_of(rig):
        stage.collection.objects.link(each)
    set_rate(stage, scene.render.fps / scene.render.fps_base)
    stage.frame_start, stage.frame_end = scene.frame_start, scene.frame_end
    stage.unit_settings.scale_length = scene.unit_settings.scale_length
    for track in list(rig.animation_data.nla_tracks):
        rig.animation_data.nla_tracks.remove(track)
    weighted = {group.name for mesh in meshes_of(rig) for group in mesh.vertex_groups}
    for bone in rig.data.bones:  # the exporters leave out the others
        bone.use_deform |= bone.name not in weighted
    if path.suffix.lower() == ".fbx":
        _rest_before(rig, stage)
        write_fbx(stage, path)
    else:
        write_gltf(stage, path, [name], baked=not any(bone.constraints for bone in rig.pose.bones))


def _rest_before(rig: bpy.types.Object, stage: bpy.types.Scene) -> None:
    """FBX takes the present pose for the rest pose of bones that no mesh is bound to. Outside its strip, a rig rests."""
    animation = rig.animation_data
    strip = animation.nla_tracks.new().strips.new(stage.name, stage.frame_start, animation.action)
    strip.action_slot, strip.extrapolation = animation.action_slot, "NOTHING"
    animation.action, animation.use_nla = None, True
    for scene in (stage, bpy.context.scene):  # only the window's scene writes its poses back
        scene.frame_set(stage.frame_end + 2)


def _bake_deforming_bones(rig: bpy.types.Object, frames: np.ndarray) -> None:
    """Without their stretch: these formats cannot undo a parent's uneven scale, which would shift the hooves."""
    action, names = rig.animation_data.action, [b.name for b in rig.data.bones if b.use_deform or b.name == "root"]
    poses = np.linalg.inv(np.array(rig.matrix_world)) @ played(rig, frames, names)
    poses[..., :3, :3] = nearest_rotations(poses)
    for owner in (rig, rig.data):
        owner.animation_data_clear()
    for bone in rig.pose.bones:
        for step in list(bone.constraints):
            bone.constraints.remove(step)
    with editing(rig) as bones:
        parents = {}
        for name in names:
            above = (each.name.replace(ORIGINAL, DEFORMING, 1) for each in bones[name].parent_recursive)
            parents[name] = next((each for each in above if each in names and each != name), None)
        for bone in [bone for bone in bones if bone.name not in names]:
            bones.remove(bone)
        for name, parent in parents.items():
            bones[name].use_connect, bones[name].parent = False, parent and bones[parent]
    rig.data = rig.data  # makes Blender drop the removed bones' poses
    title, keys = action.name, Keys(rig)
    bpy.data.actions.remove(action)
    keys.action.name, tracks = title, dict(zip(names, poses.swapaxes(0, 1), strict=True))
    for bone in rig.pose.bones:
        bone.rotation_mode, parent = "QUATERNION", bone.parent and tracks[bone.parent.name]
        key_bone(keys, bone, frames, bases_of(bone.bone, tracks[bone.name], parent), moves=True)
