"""Between the values that bones are keyed with and the poses that these give, for all frames at once."""

from dataclasses import dataclass

import bpy
import numpy as np

from ...core.body.skeleton import JOINT_NAMES, LEGS
from ...core.errors import HoofprintError
from ..keys import without_flips
from ..poses import at_rest
from ..rig import ROOT

LOCATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
CHANNELS = {"location": LOCATION, "rotation_quaternion": ROTATION, "scale": SCALE}
"""Where each property of a bone lies among its ten values."""
UNPOSED = np.array([0.0, 0, 0, 1, 0, 0, 0, 1, 1, 1])
LEG_PARTS = ("Leg1", "Leg2", "Leg3", "Leg4", "Toe")
LEG_BONES = [leg + part for leg in LEGS for part in LEG_PARTS]


@dataclass(frozen=True)
class Skeleton:
    """Bones that follow their parents in Blender's default way. A parent comes before its children."""

    names: list[str]
    parents: np.ndarray
    """[bones] -1 for none."""
    rests: np.ndarray
    """[bones, 4, 4] In the armature's own space, like all poses here."""
    lengths: np.ndarray
    """[bones]"""

    def index(self, name: str) -> int:
        return self.names.index(name)

    @property
    def legs(self) -> np.ndarray:
        """[legs, parts] Their bones, down to the hoof."""
        return np.reshape([self.index(name) for name in LEG_BONES], (len(LEGS), -1))

    @property
    def offsets(self) -> np.ndarray:
        """[bones, 4, 4] Each at rest, from its parent."""
        return np.linalg.inv(self._parents_of(self.rests)) @ self.rests

    @property
    def ancestry(self) -> np.ndarray:
        """[bones, bones] Whether the first is the second or hangs from it."""
        hangs = np.eye(len(self.names), dtype=bool)
        for bone in np.flatnonzero(self.parents >= 0):
            hangs[bone] |= hangs[self.parents[bone]]
        return hangs

    def poses(self, values: np.ndarray) -> np.ndarray:
        """[frames, bones, 10] -> [frames, bones, 4, 4]"""
        poses = self.offsets @ composed(values)
        for bone in np.flatnonzero(self.parents >= 0):
            poses[:, bone] = poses[:, self.parents[bone]] @ poses[:, bone]
        return poses

    def values(self, poses: np.ndarray) -> np.ndarray:
        """[frames, bones, 4, 4] -> [frames, bones, 10]"""
        return decomposed(np.linalg.solve(self._parents_of(poses) @ self.offsets, poses))

    def tips(self, poses: np.ndarray) -> np.ndarray:
        """[..., bones, 3]"""
        return poses[..., :3, 3] + poses[..., :3, 1] * self.lengths[:, None]

    def _parents_of(self, poses: np.ndarray) -> np.ndarray:
        return np.where(self.parents[:, None, None] >= 0, poses[..., self.parents, :, :], np.eye(4))


def skeleton_of(armature: bpy.types.Object) -> Skeleton:
    bones = armature.data.bones
    names = bones.keys()
    if missing := [name for name in (ROOT, *JOINT_NAMES) if name not in names]:
        raise HoofprintError(f"{armature.name} has lost its bone {missing[0]}. Give it that name again, or undo.")
    parents = [names.index(bone.parent.name) if bone.parent else -1 for bone in bones]
    return Skeleton(names, np.array(parents), at_rest(armature, names), np.array([bone.length for bone in bones]))


def composed(values: np.ndarray) -> np.ndarray:
    """[..., 10] -> [..., 4, 4]"""
    quats = values[..., ROTATION] / np.linalg.norm(values[..., ROTATION], axis=-1, keepdims=True)
    cross = np.cross(np.eye(3), quats[..., None, 1:])
    matrices = np.zeros((*values.shape[:-1], 4, 4))
    matrices[..., :3, :3] = (np.eye(3) + 2 * (quats[..., :1, None] * cross + cross @ cross)) * values[..., None, SCALE]
    matrices[..., :3, 3], matrices[..., 3, 3] = values[..., LOCATION], 1
    return matrices


def decomposed(matrices: np.ndarray) -> np.ndarray:
    """[frames, ..., 4, 4] -> [frames, ..., 10], turning the short way from frame to frame."""
    linear = matrices[..., :3, :3]
    scales = np.linalg.norm(linear, axis=-2) * np.sign(np.linalg.det(linear))[..., None]
    R = linear / scales[..., None, :]
    trace = np.einsum("...ii", R)
    # Each row of this is a multiple of the quaternion. The longest is the most exact.
    outer = np.empty(matrices.shape)
    outer[..., 0, 0] = 1 + trace
    outer[..., 0, 1:] = outer[..., 1:, 0] = (R - R.swapaxes(-1, -2))[..., (2, 0, 1), (1, 2, 0)]
    outer[..., 1:, 1:] = R + R.swapaxes(-1, -2) + (1 - trace)[..., None, None] * np.eye(3)
    quats = np.take_along_axis(outer, np.einsum("...ii->...i", outer).argmax(-1)[..., None, None], -2)[..., 0, :]
    quats /= np.copysign(np.linalg.norm(quats, axis=-1, keepdims=True), quats[..., :1])
    return np.concatenate([matrices[..., :3, 3], without_flips(quats), scales], -1)
