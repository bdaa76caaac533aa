"""Copies of a horse's parts, freed from all that moves them in the user's scene."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from mathutils import Matrix

from ..rig import ROOT, editing

Names = dict[bpy.types.ID, str]


@contextmanager
def lent_names(blocks: list[bpy.types.ID | None]) -> Iterator[Names]:
    """Exporters name things as Blender does, which would call each copy "Horse.001"."""
    names = {block: block.name for block in blocks if block}
    lenders = [block for block in names if not block.library]
    try:
        for block in lenders:
            block.name = "Lent"
        yield names
    finally:
        for block in lenders:
            block.name = names[block]


def named_copy(original: bpy.types.ID, names: Names) -> bpy.types.ID:
    copy = original.copy()
    copy.name = names[original]
    return copy


def plain_copy(original: bpy.types.Object, collection: bpy.types.Collection, names: Names) -> bpy.types.Object:
    """At the origin, and moved by nothing."""
    copy = named_copy(original, names)
    copy.data, copy.parent, copy.hide_viewport, copy.hide_render = named_copy(original.data, names), None, False, False
    copy.delta_location, copy.delta_scale = (0, 0, 0), (1, 1, 1)
    copy.delta_rotation_euler, copy.delta_rotation_quaternion = (0, 0, 0), (1, 0, 0, 0)
    copy.matrix_world = Matrix()
    copy.constraints.clear()
    copy.animation_data_clear()
    collection.objects.link(copy)
    return copy


def strip_rig(rig: bpy.types.Object, size: float) -> None:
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


def placement(body: bpy.types.Object, armature: bpy.types.Object) -> Matrix:
    """Blender does not keep the world matrix of a hidden object up to date."""
    if body.parent == armature:
        return body.matrix_parent_inverse @ body.matrix_basis
    return armature.matrix_world.inverted() @ body.matrix_world


def bind(skin: bpy.types.Object, rig: bpy.types.Object, T_rig_mesh: Matrix) -> None:
    skin.parent, skin.matrix_parent_inverse = rig, Matrix()
    skin.data.transform(T_rig_mesh, shape_keys=True)
    if skin.data.shape_keys:
        skin.data.shape_keys.animation_data_clear()
    for modifier in skin.modifiers:
        if modifier.type == "ARMATURE":
            modifier.object, modifier.show_viewport, modifier.show_render = rig, True, True
