"""The armature."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from ..core.result import Horse, Strands
from .rig_looks import dress
from .roles import Role, add_part

ROOT = "Root"
CONTINUED_BY = {"Pelvis": "Spine", "Spine2": "Neck"}
"""Where the skeleton branches, the child that a bone points to."""
SHORTEST_BONE_M = 0.005
"""Blender deletes a bone of no length."""
FORWARD, LEFT = np.array([1.0, 0.0, 0.0]), np.array([0.0, 1.0, 0.0])


def add_armature(horse: Horse, collection: bpy.types.Collection) -> bpy.types.Object:
    """The skeleton at rest. Every bone's X axis points to the horse's left, so bending is a turn about X."""
    armature = add_part(collection, Role.ARMATURE, bpy.data.armatures.new(collection.name))
    with editing(armature) as bones:
        _add_bones(bones, horse)
        if horse.hair:
            _add_hair_bones(bones, horse.hair.strands, horse.joint_names)
    dress(armature, horse, ROOT)
    return armature


@contextmanager
def editing(armature: bpy.types.Object) -> Iterator[bpy.types.ArmatureEditBones]:
    """Bones are made in Edit Mode. A stand-in in a scene of its own keeps that from the user's selection and mode."""
    workshop, stand_in = bpy.data.scenes.new("Workshop"), bpy.data.objects.new("Workshop", armature.data)
    workshop.collection.objects.link(stand_in)
    layer = workshop.view_layers[0]
    layer.objects.active = stand_in
    try:
        with bpy.context.temp_override(scene=workshop, view_layer=layer, active_object=stand_in, object=stand_in):
            bpy.ops.object.mode_set(mode="EDIT")
            try:
                yield armature.data.edit_bones
            finally:
                bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        bpy.data.batch_remove([workshop, stand_in])


def hair_bones(strands: Strands) -> np.ndarray:
    """[strands, bones] Their names, such as "LMane2_1"."""
    return np.array([[f"{name}_{bone}" for bone in range(1, strands.points.shape[1])] for name in strands.names])


def _add_bones(bones: bpy.types.ArmatureEditBones, horse: Horse) -> None:
    root = bones.new(ROOT)
    root.tail, root.use_deform = (0, horse.joints[0, 2] / 2, 0), False
    names = horse.joint_names.tolist()
    for joint, (name, parent) in enumerate(zip(names, horse.parents.tolist(), strict=True)):
        bone, head = bones.new(name), horse.joints[joint]
        reach = _tail(horse, joint) - head
        if np.linalg.norm(reach) < SHORTEST_BONE_M:
            reach = FORWARD * SHORTEST_BONE_M
        bone.head, bone.tail = head, head + reach
        bone.align_roll(np.cross(LEFT, reach))
        bone.parent = bones[names[parent]] if parent >= 0 else root
        bone.use_connect = parent >= 0 and (bone.parent.tail - bone.head).length < 1e-6


def _add_hair_bones(bones: bpy.types.ArmatureEditBones, strands: Strands, joint_names: np.ndarray) -> None:
    parents = joint_names[strands.parents].tolist()
    for names, points, parent in zip(hair_bones(strands).tolist(), strands.points, parents, strict=True):
        for name, above, head, tail in zip(names, [parent, *names], points, points[1:], strict=False):
            bone = bones.new(name)
            bone.head, bone.tail, bone.parent = head, tail, bones[above]
            bone.align_roll(np.cross(LEFT, tail - head))
            bone.use_connect = above != parent


def _tail(horse: Horse, joint: int) -> np.ndarray:
    """The next joint; at the end of a chain, the far end of the skin that the bone moves."""
    names, head = horse.joint_names.tolist(), horse.joints[joint]
    if names[joint] in CONTINUED_BY:
        return horse.joints[names.index(CONTINUED_BY[names[joint]])]
    children = np.flatnonzero(horse.parents == joint)
    if len(children) == 1:
        return horse.joints[children[0]]
    skin = horse.vertices[((horse.skin_joints == joint) & (horse.skin_weights > 0.5)).any(1)] - head
    if not len(skin):
        return head
    distances = np.linalg.norm(skin, axis=1)
    return head + skin[distances >= 0.8 * distances.max()].mean(0)
