"""A solved motion, as the armature's keys."""

from collections.abc import Iterator
from typing import NamedTuple

import bpy
import numpy as np

from ..core.body.skeleton import LEGS
from ..core.result import Horse, Motion
from .keys import CONSTANT, LINEAR, Keys, without_flips
from .rig import ROOT


class Channel(NamedTuple):
    """One keyed property of the armature or of a bone."""

    part: bpy.types.bpy_struct
    name: str
    values: np.ndarray
    """[frames] or [frames, components]"""
    interpolation: int = LINEAR


def animate_armature(armature: bpy.types.Object, horse: Horse, motion: Motion, frames: np.ndarray) -> None:
    """In a new action. Confidence and contacts are keyed custom properties, and filled-in frames have red keys."""
    for name, values in _measures(motion).items():
        armature[name] = values[0].item()
        if values.dtype != bool:
            armature.id_properties_ui(name).update(min=0.0, max=1.0)
    keys = Keys(armature)
    for part, name, values, interpolation in channels_of(armature, horse, motion):
        keys.add(part, name, frames, values, interpolation)
    keys.mark(motion.confidence == 0)


def channels_of(armature: bpy.types.Object, horse: Horse, motion: Motion) -> Iterator[Channel]:
    """The root bone carries the travel over the floor, and the pelvis the height and the heading."""
    bones, travel = armature.pose.bones, motion.pelvis_positions - horse.joints[0]
    yield Channel(bones[ROOT], "location", travel * [1, 1, 0])
    for joint, name in enumerate(horse.joint_names.tolist()):
        R_rest_bone = np.array(bones[name].bone.matrix_local)[:3, :3]
        if joint == 0:
            yield Channel(bones[name], "location", (travel * [0, 0, 1]) @ R_rest_bone)
        quats = without_flips(motion.quats_parent_joint[:, joint])
        yield Channel(bones[name], "rotation_quaternion", np.c_[quats[:, 0], quats[:, 1:] @ R_rest_bone])
    for name, values in _measures(motion).items():
        yield Channel(armature, f'["{name}"]', values, CONSTANT)


def _measures(motion: Motion) -> dict[str, np.ndarray]:
    measures = {"confidence": motion.confidence.astype(float)}
    for name, values, kind in (("confidence", motion.leg_confidence, float), ("contact", motion.contacts, bool)):
        if values is not None:
            measures |= {f"{name}_{leg}": column.astype(kind) for leg, column in zip(LEGS, values.T, strict=True)}
    return measures
