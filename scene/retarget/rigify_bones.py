"""A rig that Rigify generated. Its ORG bones are the metarig's, so they are the ones that a map names."""

import re

import bpy

ORIGINAL, DEFORMING = "ORG-", "DEF-"


def is_generated(rig: bpy.types.Object) -> bool:
    """Its properties outlast an export, and its constraints do not."""
    driven = any(bone.constraints for bone in rig.pose.bones if bone.name.startswith(ORIGINAL))
    return driven and "rig_id" in rig.data and "root" in rig.data.bones


def original(bone: str) -> str:
    return ORIGINAL + bone.removeprefix(DEFORMING).removeprefix(ORIGINAL)


def control(bone: str, suffix: str = "") -> str:
    """ORG-forefoot.L and _ik give forefoot_ik.L."""
    return re.sub(r"([._-][LlRr])?(\.\d+)?$", rf"{suffix}\g<0>", bone.removeprefix(ORIGINAL), count=1)


def reversed_bones(rig: bpy.types.Object) -> list[str]:
    """Generating turns the bones of a tail that is connected to the spine end for end, but not their controls."""
    bones = rig.data.bones
    pairs = ((bone, bones.get(control(bone.name))) for bone in bones if bone.name.startswith(ORIGINAL))
    return [
        bone.name
        for bone, twin in pairs
        if twin and (twin.tail_local - bone.head_local).length + (twin.head_local - bone.tail_local).length < 1e-5
    ]


def anatomy(rig: bpy.types.Object) -> dict[str, str | None]:
    """Each ORG bone's parent as the metarig had it. The spine's hang from controls, but their DEF twins do not."""
    bones = rig.data.bones
    names = [bone.name for bone in bones if bone.name.startswith(ORIGINAL)]
    parents: dict[str, str | None] = {"root": None}
    flipped = reversed_bones(rig)
    for name in names:
        bone = bones[name]
        if name in flipped:
            above = (original(each.name) for each in bones[control(name)].parent_recursive)
            parents[name] = next((twin for twin in above if twin in bones), "root")
            continue
        if not (bone.parent and bone.parent.name.startswith(ORIGINAL)):
            bone = bones.get(DEFORMING + control(name), bone)
        above = [each.name for each in bone.parent_recursive]
        if bone.name == name:  # one with no twin may hang from another's FK control
            above = [ORIGINAL + each.replace("_fk", "") if "_fk" in each else each for each in above]
        twins = (original(each) for each in above if each.startswith((ORIGINAL, DEFORMING)))
        parents[name] = next((twin for twin in twins if twin in bones and twin not in (name, *flipped)), "root")
    return parents


def generate_horse() -> bpy.types.Object:
    """Add Rigify's horse to the scene, and enable Rigify if need be. The metarig stays, hidden, for later edits."""
    context = bpy.context
    if "rigify" not in context.preferences.addons:
        bpy.ops.preferences.addon_enable(module="rigify")
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.armature_horse_metarig_add()
    metarig = context.view_layer.objects.active
    metarig.location = 0, 0, 0
    bpy.ops.pose.rigify_generate()
    metarig.hide_set(True)
    return metarig.data.rigify_target_rig
