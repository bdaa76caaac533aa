"""Forward kinematics and linear blend skinning, over a batch of frames."""

from dataclasses import dataclass

import roma
import torch
from torch import Tensor

from .chain import chained
from .skeleton import FREEDOMS, JOINT_NAMES, PARENTS

FREEDOM_JOINTS = tuple(JOINT_NAMES.index(freedom.joint) for freedom in FREEDOMS)


@dataclass(frozen=True)
class PosedSkeleton:
    rest_joints: Tensor
    """[joints, 3]"""
    joints: Tensor
    """[frames, joints, 3] In the world."""
    Rs_world_joint: Tensor
    """[frames, joints, 3, 3]"""

    @property
    def Ts_world_rest(self) -> Tensor:
        """[frames, joints, 3, 4] Where each bone takes a point of the resting horse."""
        offsets = self.joints - torch.einsum("fjab,jb->fja", self.Rs_world_joint, self.rest_joints)
        return torch.cat([self.Rs_world_joint, offsets[..., None]], dim=-1)


def turns_of(angles: Tensor) -> Tensor:
    """[frames, freedoms] radians -> [frames, freedoms, 3, 3], each about its own axis."""
    axes = torch.eye(3).to(angles)[[int(freedom.axis) for freedom in FREEDOMS]]
    return roma.rotvec_to_rotmat(angles[..., None] * axes)


def joint_rotations(angles: Tensor) -> Tensor:
    """[frames, freedoms] radians -> [frames, joints, 3, 3], each relative to its parent."""
    rotations: dict[int, Tensor] = {}
    for joint, turn in zip(FREEDOM_JOINTS, turns_of(angles).unbind(1), strict=True):
        rotations[joint] = rotations[joint] @ turn if joint in rotations else turn
    return torch.stack([rotations[joint] for joint in range(len(PARENTS))], dim=1)


def pose_skeleton(rest_joints: Tensor, Rs_parent_joint: Tensor, pelvis_positions: Tensor) -> PosedSkeleton:
    positions, rotations = chained(rest_joints, Rs_parent_joint, pelvis_positions)
    return PosedSkeleton(rest_joints, torch.stack(positions, dim=1), torch.stack(rotations, dim=1))


def skin(skeleton: PosedSkeleton, rest_points: Tensor, weights: Tensor) -> Tensor:
    """Pose [points, 3] by their [points, joints] weights -> [frames, points, 3]."""
    homogeneous = torch.nn.functional.pad(rest_points, (0, 1), value=1.0)
    weighted = (weights[:, :, None] * homogeneous[:, None]).flatten(1)
    return (skeleton.Ts_world_rest.transpose(1, 2).flatten(2) @ weighted.T).transpose(1, 2)


def dense_weights(skin_joints: Tensor, skin_weights: Tensor) -> Tensor:
    """[vertices, n] joints and weights -> [vertices, joints]."""
    return skin_weights.new_zeros(len(skin_weights), len(PARENTS)).scatter_add(1, skin_joints.long(), skin_weights)
