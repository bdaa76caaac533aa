"""A retargeted rig as glTF or FBX. This uses the rig up, so it is for a file that is not kept open."""

from pathlib import Path

import bpy

from ..export.exporters import write_fbx, write_gltf
from ..rig import editing
from ..timing import set_rate
from .bone_map import BoneMap, check_map
from .rig_files import parts_of
from .rigify_bones import DEFORMING, ORIGINAL, anatomy, is_generated, original, reversed_bones
from .skeleton import meshes_of


def export_rig(rig: bpy.types.Object, path: Path) -> None:
    """With the action that it plays, over the scene's range."""
    scene, name = bpy.context.scene, rig.animation_data.action.name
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
    """FBX takes the present pose for the rest pose of bones with no mesh. Outside its strip, a rig rests."""
    animation = rig.animation_data
    strip = animation.nla_tracks.new().strips.new(stage.name, stage.frame_start, animation.action)
    strip.action_slot, strip.extrapolation = animation.action_slot, "NOTHING"
    animation.action, animation.use_nla = None, True
    for scene in (stage, bpy.context.scene):  # only the window's scene writes its poses back
        scene.frame_set(stage.frame_end + 2)


def strip_controls(rig: bpy.types.Object, bones: BoneMap) -> BoneMap:
    """Make Rigify's rig a plain skeleton of its root and DEF bones, and return its map. Others are left as they are.

    Keyed directly, these do not stretch as under the controls, which neither format could carry to the hooves.
    """
    if not is_generated(rig):
        return bones
    check_map(bones, rig)
    above, flipped = anatomy(rig), reversed_bones(rig)
    kept = {bone.name for bone in rig.data.bones if bone.use_deform} | {"root"}

    def twin(bone: str) -> str:
        return bone.replace(ORIGINAL, DEFORMING, 1)

    def parent_of(bone: bpy.types.Bone) -> str:
        line = [each.name for each in bone.parent_recursive]
        if original(bone.name) in above and (original(bone.name) in flipped or original(line[0]) in flipped):
            line = [above[original(bone.name)] or "root"]
        return next((twin(each) for each in line if twin(each) in kept - {bone.name}), "root")

    parents = {bone.name: parent_of(bone) if bone.parent else "root" for bone in rig.data.bones if bone.name in kept}
    for owner in (rig, rig.data):
        owner.animation_data_clear()
    for bone in rig.pose.bones:
        for step in list(bone.constraints):
            bone.constraints.remove(step)
    with editing(rig) as edited:
        for bone in list(edited):
            bone.use_connect, bone.parent = False, None
            if bone.name not in kept:
                edited.remove(bone)
            elif original(bone.name) in flipped:
                bone.head, bone.tail = bone.tail.copy(), bone.head.copy()
        for name in kept - {"root"}:
            edited[name].parent = edited[parents[name]]
    rig.data = rig.data  # makes Blender drop the removed bones' poses
    return {part: twin(bone) for part, bone in bones.items() if twin(bone) in kept}
