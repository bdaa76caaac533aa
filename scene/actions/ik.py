"""The bones, constraints and drivers of IK hooves.

Blender's solver starts from the keyed pose, which so tells it which way each joint bends: there are no poles.
"""

from dataclasses import replace

import bpy
import numpy as np

from ...core.body.skeleton import FREEDOM_INDEX, FREEDOMS, LEGS
from ..rig import ROOT, editing
from ..rig_looks import set_shape, sort_bone
from .clip import IK, Clip
from .skeleton import LEG_PARTS, ROTATION, UNPOSED, skeleton_of

TARGETS = {leg: f"{leg}HoofIK" for leg in LEGS}
"""What the animator moves. Each has the world's axes, and turns about the toe."""
GOALS = {leg: f"{leg}HoofGoal" for leg in LEGS}
"""Their hidden children, which lie as the hooves' bones do."""
SWITCH = "ik"
"""The custom property of each target: 0 for FK, 1 for IK."""
CONSTRAINT, COLLECTIONS = "Hoof IK", ("IK Hooves", "IK Goals")
SIDEWAYS_STIFFNESS, FETLOCK_STIFFNESS = 0.99, 0.5
LIMIT_MARGIN_DEG = 15


def has_ik_bones(armature: bpy.types.Object) -> bool:
    return all(name in armature.data.bones for name in TARGETS.values())


def ik_bones(armature: bpy.types.Object) -> list[bpy.types.PoseBone]:
    return [bone for bone in armature.pose.bones if bone.name in (*TARGETS.values(), *GOALS.values())]


def add_ik_bones(armature: bpy.types.Object) -> None:
    """They move nothing until an action asks for them."""
    with editing(armature) as bones:
        for leg in LEGS:
            toe, target, goal = bones[f"{leg}Toe"], bones.new(TARGETS[leg]), bones.new(GOALS[leg])
            target.head, target.tail, target.parent = toe.tail, np.add(toe.tail, (0, toe.length, 0)), bones[ROOT]
            goal.head, goal.tail, goal.roll, goal.parent = toe.head, toe.tail, toe.roll, target
            target.use_deform = goal.use_deform = False
    armature.data = armature.data  # makes Blender give the new bones their poses
    bones = armature.pose.bones
    for leg in LEGS:
        target, toe = bones[TARGETS[leg]], bones[f"{leg}Toe"]
        target[SWITCH] = 1.0
        target.id_properties_ui(SWITCH).update(min=0.0, max=1.0, description="0 for FK, 1 for IK")
        set_shape(target, "Shoe", np.full(3, 2 * toe.bone.length), 3)
        target.custom_shape_translation = (*(toe.bone.head_local - toe.bone.tail_local).xy, 0)
        sort_bone(target, COLLECTIONS[0])
        sort_bone(bones[GOALS[leg]], COLLECTIONS[1]).is_visible = False
        _constrain(bones[f"{leg}Leg4"], "IK", leg).chain_count = len(LEG_PARTS) - 1
        _constrain(toe, "COPY_ROTATION", leg)
        for part in LEG_PARTS[1:-1]:
            _make_hinge(bones[leg + part])
        bones[f"{leg}Leg4"].ik_stiffness_x = FETLOCK_STIFFNESS


def remove_ik_bones(armature: bpy.types.Object) -> None:
    for bone in armature.pose.bones:
        if constraint := bone.constraints.get(CONSTRAINT):
            constraint.driver_remove("influence")
            bone.constraints.remove(constraint)
    names = [bone.name for bone in ik_bones(armature)]
    with editing(armature) as bones:
        for name in names:
            bones.remove(bones[name])
    armature.data = armature.data
    for collection in filter(None, map(armature.data.collections.get, COLLECTIONS)):
        armature.data.collections.remove(collection)


def with_targets(clip: Clip, armature: bpy.types.Object) -> Clip:
    """With the armature's targets where the hooves are. The clip may be from before it had them."""
    skeleton = skeleton_of(armature)
    values = np.tile(UNPOSED, (len(clip.frames), len(skeleton.names), 1))
    for name in set(skeleton.names) & set(clip.skeleton.names) - set(GOALS.values()):
        values[:, skeleton.index(name)] = clip.values[:, clip.skeleton.index(name)]
    poses = skeleton.poses(values)
    toes, targets = skeleton.legs[:, -1], [skeleton.index(TARGETS[leg]) for leg in LEGS]
    poses[:, targets] = poses[:, toes] @ np.linalg.solve(skeleton.rests[toes], skeleton.rests[targets])
    values[:, targets] = skeleton.values(poses)[:, targets]
    keyed = {(name, channel) for name in TARGETS.values() for channel in ("location", "rotation_quaternion")}
    return replace(clip, skeleton=skeleton, values=values, keyed=clip.keyed | keyed, has_ik=True)


def widen_limits(armature: bpy.types.Object, clip: Clip) -> None:
    """So that the solver leaves this clip as it is, also where it bends a joint further than a horse can."""
    for index in clip.skeleton.legs[:, 1:-1].ravel():
        bone, (w, x) = armature.pose.bones[clip.skeleton.names[index]], clip.values[:, index, ROTATION][:, :2].T
        bends, margin = 2 * np.arctan2(x * np.sign(w), np.abs(w)), np.radians(LIMIT_MARGIN_DEG)
        bone.ik_min_x, bone.ik_max_x = (
            min(bone.ik_min_x, bends.min() - margin),
            max(bone.ik_max_x, bends.max() + margin),
        )


def _constrain(bone: bpy.types.PoseBone, kind: str, leg: str) -> bpy.types.Constraint:
    """A keyed influence would keep its last value under an action that does not key it, so a driver asks the action.

    Under the NLA alone there is no action to ask, and none is needed: it resets what a strip does not key.
    """
    armature, constraint = bone.id_data, bone.constraints.new(kind)
    constraint.name, constraint.target, constraint.subtarget = CONSTRAINT, armature, GOALS[leg]
    driver = constraint.driver_add("influence").driver
    for name, path, fallback in (
        ("switch", armature.pose.bones[TARGETS[leg]].path_from_id(f'["{SWITCH}"]'), 0),
        ("has_targets", f'animation_data.action["{IK}"]', 0),
        ("no_action", "animation_data.action.is_empty", 1),
    ):
        variable = driver.variables.new()
        variable.name, (source,) = name, variable.targets
        source.id, source.data_path, source.use_fallback_value, source.fallback_value = armature, path, True, fallback
    driver.expression = "switch * max(has_targets, no_action)"  # simple enough to need no Python
    return constraint


def _make_hinge(bone: bpy.types.PoseBone) -> None:
    """Stiff rather than locked, as a lock would also straighten the keyed pose."""
    freedom = FREEDOMS[FREEDOM_INDEX[f"{bone.name}.pitch"]]
    bone.ik_stiffness_y = bone.ik_stiffness_z = SIDEWAYS_STIFFNESS
    bone.use_ik_limit_x = True
    bone.ik_min_x, bone.ik_max_x = np.radians([freedom.lowest - LIMIT_MARGIN_DEG, freedom.highest + LIMIT_MARGIN_DEG])
