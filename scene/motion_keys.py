"""A solved motion, as the armature's keys."""

import bpy
import numpy as np

from ..core.body.skeleton import LEGS
from ..core.result import Horse, Motion
from .keys import CONSTANT, Keys, without_flips
from .rig import ROOT


def animate_armature(armature: bpy.types.Object, horse: Horse, motion: Motion, frames: np.ndarray) -> None:
    """The root bone carries the travel over the floor, and the pelvis the height and the heading.

    Confidence and contacts are keyed custom properties, and the keys of filled-in frames are red.
    """
    keys, bones = Keys(armature), armature.pose.bones
    travel = motion.pelvis_positions - horse.joints[0]
    keys.add(bones[ROOT], "location", frames, travel * [1, 1, 0])
    for joint, name in enumerate(horse.joint_names.tolist()):
        R_rest_bone = np.array(bones[name].bone.matrix_local)[:3, :3]
        if joint == 0:
            keys.add(bones[name], "location", frames, (travel * [0, 0, 1]) @ R_rest_bone)
        quats = without_flips(motion.quats_parent_joint[:, joint])
        keys.add(bones[name], "rotation_quaternion", frames, np.c_[quats[:, 0], quats[:, 1:] @ R_rest_bone])
    for name, values in _measures(motion).items():
        armature[name] = values[0].item()
        if values.dtype != bool:
            armature.id_properties_ui(name).update(min=0.0, max=1.0)
        keys.add(armature, f'["{name}"]', frames, values, CONSTANT)
    keys.mark(motion.confidence == 0)


def _measures(motion: Motion) -> dict[str, np.ndarray]:
    measures = {"confidence": motion.confidence.astype(float)}
    for name, values, kind in (("confidence", motion.leg_confidence, float), ("contact", motion.contacts, bool)):
        if values is not None:
            measures |= {f"{name}_{leg}": column.astype(kind) for leg, column in zip(LEGS, values.T, strict=True)}
    return measures
