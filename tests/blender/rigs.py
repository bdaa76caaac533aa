"""Strangers' rigs, made to order, and measures of how they move that owe nothing to the retargeting."""

from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector

from hoofprint.core.body.skeleton import LEGS
from hoofprint.scene.rig import editing

SEGMENTS = ("scapula", "upper", "lower", "cannon", "pastern", "hoof")
FORE = [(0.45, 1.4), (0.68, 1.1), (0.52, 0.88), (0.52, 0.47), (0.51, 0.19), (0.57, 0.07), (0.6, 0)]
HIND = [None, (-0.6, 1.28), (-0.47, 0.93), (-0.7, 0.55), (-0.7, 0.19), (-0.64, 0.07), (-0.61, 0)]
"""Each joint's place forward and up, and the sole's."""
LEFT_OUT = {6: (), 5: ("scapula",), 4: ("scapula", "pastern"), 3: ("scapula", "pastern", "hoof")}


@dataclass
class Stranger:
    rig: bpy.types.Object
    names: dict
    """From the maker's name of each bone to the random one that it has."""
    soles: list
    """For each leg, its last bone and [points, 3] in the armature's space."""

    def sole_tracks(self, frames):
        """[4, frames, points, 3]"""
        poses = bone_poses(self.rig, [bone for bone, _ in self.soles], frames)
        rests = [np.linalg.inv(self.rig.data.bones[bone].matrix_local) for bone, _ in self.soles]
        points = [np.c_[points, np.ones(len(points))] for _, points in self.soles]
        return [(points[leg] @ (poses[:, leg] @ rests[leg]).swapaxes(1, 2))[..., :3] for leg in range(4)]


def make_rig(legs=1.0, bones=6, twists=False, extras=False, hooves="chained", root=True, posed=False, **looks):
    """`hooves` hang from the legs, are "loose" children of the root, or are chained and have "ik" or idle "targets"."""
    joints, helpers = _joints(legs, bones, twists, extras, hooves, root)
    feet = [[name for name in (f"{leg}_{each}" for each in SEGMENTS) if name in joints][-1] for leg in LEGS]
    corners = np.array([(x, y, z) for x in (-0.05, 0.05) for y in (-0.04, 0.04) for z in (0, 0.05)]) * min(legs, 1)
    skin = {name: np.array([(head + tail) / 2]) for name, (_, head, tail) in joints.items() if name not in helpers}
    skin |= {foot: joints[foot][2] + corners for foot in feet}
    if posed:
        _pose(joints, skin)
    return _build(joints, helpers, skin, feet, hooves == "ik", **looks)


def _joints(legs, bones, twists, extras, hooves, root):
    joints, helpers, rise = {}, set(), 1.3 * (legs - 1)

    def chain(parent, names, points, y=0.0, up=rise, helper=False):
        places = [np.array([x, y, z + up]) for x, z in points]
        for name, head, tail in zip(names, places, places[1:], strict=False):
            joints[name], parent = (parent, head, tail), name
        helpers.update(names if helper else ())

    if root:
        chain(None, ["root"], [(0, 0), (0.4, 0)], up=0, helper=True)
    top = "root" if root else None
    chain(top, ["hips", "back", "chest"], [(-0.55, 1.38), (-0.15, 1.35), (0.25, 1.3), (0.62, 1.3)])
    chain("chest", ["neck", "neck2", "head"], [(0.62, 1.3), (0.85, 1.55), (1.12, 1.75), (1.5, 1.45)])
    chain("hips", ["tail", "tail2", "tail_tip"], [(-0.78, 1.42), (-1.05, 1.4), (-1.3, 1.3), (-1.5, 1.2)])
    for leg in LEGS:
        y, places = 0.15 if leg[0] == "L" else -0.15, FORE if leg[1] == "F" else HIND
        kept = [(name, at) for name, at in zip(SEGMENTS, places, strict=False) if at and name not in LEFT_OUT[bones]]
        names, points = (
            [f"{leg}_{name}" for name, _ in kept],
            [(x, z * legs) for x, z in [*dict(kept).values(), places[-1]]],
        )
        for name in (f"{leg}_upper", f"{leg}_lower") if twists else ():
            row = names.index(name) + 1
            names.insert(row, f"{name}_twist"), points.insert(row, np.mean(points[row - 1 : row + 1], 0))
        chain("chest" if leg[1] == "F" else "hips", names, points, y, 0)
        if hooves == "loose":
            joints[names[-1]] = (top, *joints[names[-1]][1:])
        if hooves in ("ik", "targets"):
            chain(top, [f"{leg}_ik"], points[-2:], y, 0, helper=True)
        if extras:
            chain(names[-1], [f"{leg}_end"], [points[-1], (points[-1][0] + 0.05, 0)], y, 0, helper=True)
            chain(
                top, [f"{leg}_pole"], [(points[1][0] + 0.7, 0.6 * legs), (points[1][0] + 0.8, 0.6 * legs)], y, 0, True
            )
    if extras:
        chain("back", ["saddle"], [(0.1, 1.6), (0.1, 1.7)])
        for side, y in (("L", 1), ("R", -1)):
            chain("head", [f"{side}_ear"], [(1.15, 1.86), (1.17, 2.0)], 0.07 * y)
            chain("saddle", [f"{side}_strap{n}" for n in range(3)], [(0.1, z) for z in (1.5, 1.1, 0.75, 0.65)], 0.3 * y)
            chain(
                "head", [f"{side}_line{n}" for n in range(3)], [(1.4, 1.45), (1, 1.3), (0.6, 1.5), (0.2, 1.6)], 0.1 * y
            )
    return joints, helpers


def _pose(joints, skin):
    """Model it in mid-stride, with splayed legs, a lifted hoof, a lowered neck and a raised tail."""
    turns = {"LF_lower": (0, -1.1, 0), "LF_cannon": (0, 1.5, 0), "RF_upper": (-0.35, 0.2, 0), "neck": (0, 1.0, 0.2)}
    turns |= {"LB_upper": (0.35, 0.4, 0), "RB_upper": (-0.1, -0.45, 0), "RB_cannon": (0, -0.4, 0), "tail": (0, 0.9, 0)}
    for bone, angles in turns.items():
        pivot, turn, moving = joints[bone][1], np.array(Euler(angles).to_matrix()), {bone}
        for name, (parent, head, tail) in joints.items():
            if name in moving or parent in moving:
                moving.add(name)
                joints[name] = (parent, *(np.array([head, tail]) - pivot) @ turn.T + pivot)
                skin |= {name: (skin[name] - pivot) @ turn.T + pivot} if name in skin else {}


def _build(joints, helpers, skin, feet, ik, space=None, placement=None, mesh=True, tails=True, mode="QUATERNION"):
    """`space` is the armature's own, and `placement` puts the whole animal elsewhere."""
    rng, space = np.random.default_rng(0), space or Matrix()
    names = {name: f"b{number}" for name, number in zip(joints, rng.permutation(len(joints)), strict=True)}
    rig = bpy.data.objects.new("Stranger", bpy.data.armatures.new("Stranger"))
    rig.matrix_world = (placement or Matrix()) @ space
    bpy.context.scene.collection.objects.link(rig)
    with editing(rig) as bones:
        for name, (parent, head, tail) in joints.items():
            bone = bones.new(names[name])
            tail = tail if tails else head + 0.15 * rng.normal(size=3)
            bone.head, bone.tail = space.inverted() @ Vector(head), space.inverted() @ Vector(tail)
            bone.roll, bone.use_deform = rng.uniform(-3, 3), name not in helpers
            bone.parent = bones[names[parent]] if parent else None
    rig.data = rig.data
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    for leg in LEGS if ik else ():
        for bone, kind in (("pastern", "IK"), ("hoof", "COPY_ROTATION")):
            step = rig.pose.bones[names[f"{leg}_{bone}"]].constraints.new(kind)
            step.target, step.subtarget = rig, names[f"{leg}_ik"]
        rig.pose.bones[names[f"{leg}_pastern"]].constraints[0].chain_count = 4
    with editing(rig) as bones:
        for leg in LEGS if ik else ():
            bones[names[f"{leg}_ik"]].matrix = bones[names[f"{leg}_hoof"]].matrix
    skin = {name: np.array([space.inverted() @ Vector(point) for point in points]) for name, points in skin.items()}
    if mesh:
        body = bpy.data.objects.new("Hide", bpy.data.meshes.new("Hide"))
        body.data.from_pydata(np.concatenate(list(skin.values())).tolist(), [], [(0, 1, 2)])
        body.parent, body.modifiers.new("Armature", "ARMATURE").object = rig, rig
        bpy.context.scene.collection.objects.link(body)
        for name, stop in zip(skin, np.cumsum([len(points) for points in skin.values()]).tolist(), strict=True):
            body.vertex_groups.new(name=names[name]).add(range(stop - len(skin[name]), stop), 1, "REPLACE")
    return Stranger(rig, names, [(names[foot], skin[foot] if mesh else skin[foot][::2].mean(0)[None]) for foot in feet])


def bone_poses(rig, bones, frames):
    """[frames, bones, 4, 4] In the world, as the scene plays them."""
    poses = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        poses.append([rig.matrix_world @ rig.pose.bones[bone].matrix for bone in bones])
    return np.array(poses)


def slide_cm_s(soles, fps, height=0.025):
    """The mean speed of each hoof's stillest point among those that are on the floor."""
    speeds = [
        np.linalg.norm((after - before)[low, :2], axis=1).min()
        for sole in soles
        for before, after in zip(sole, sole[1:], strict=False)
        if (low := np.maximum(before[:, 2], after[:, 2]) < height).any()
    ]
    assert len(speeds) > len(soles[0]) / 2, "the hooves hardly touch the floor"
    return 100 * fps * np.mean(speeds)
