"""The horse's landmarks in many poses and shapes at once, in a few large operations and with no loop over joints."""

import roma
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.body.kinematics import FREEDOM_JOINTS, dense_weights
from ...core.body.model import load_body
from ...core.body.skeleton import FREEDOMS, PARENTS


class Puppet(nn.Module):
    """Skinning is linear in the joints' rotations and in the shape, so all that is left to do is the rotations."""

    axes: Tensor
    ancestors: Tensor
    """[rounds, freedoms + 1] The freedom 1, 2, 4, ... links up the chain. The last is the world, its own parent."""
    last_freedoms: Tensor
    product: Tensor
    """[16, 4] From the outer product of two xyzw quaternions to their product."""
    to_matrix: Tensor
    """[16, 9] From a unit quaternion's outer square to its rotation."""
    levers: Tensor
    """[1 + shapes, 3 * joints, landmarks] What each joint's rotation turns, on the way to each landmark."""

    def __init__(self) -> None:
        super().__init__()
        world = len(FREEDOMS)
        last, above = {-1: world}, []
        for index, joint in enumerate(FREEDOM_JOINTS):
            above.append(last.get(joint, last[PARENTS[joint]]))
            last[joint] = index
        ancestors = [torch.tensor([*above, world])]
        while ((further := ancestors[-1][ancestors[-1]]) != world).any():
            ancestors.append(further)

        units = torch.eye(4)
        left, right = units.repeat_interleave(4, 0), units.repeat(4, 1)
        sandwiches = [
            roma.quat_product(roma.quat_product(left, axis.expand(16, 4)), roma.quat_conjugation(right))[:, :3]
            for axis in units[:3]
        ]
        buffers = {
            "axes": torch.eye(3)[[*(int(freedom.axis) for freedom in FREEDOMS), 0]],
            "ancestors": torch.stack(ancestors),
            "last_freedoms": torch.tensor([last[joint] for joint in range(len(PARENTS))]),
            "product": roma.quat_product(left, right),
            "to_matrix": torch.stack(sandwiches, dim=2).flatten(1),
            "levers": _levers(),
        }
        for name, values in buffers.items():
            self.register_buffer(name, values)

    def forward(self, angles: Tensor, shapes: Tensor) -> Tensor:
        """[windows, frames, freedoms] and [windows, shapes] -> [windows, frames, landmarks, 3] from the pelvis."""
        halves = functional.pad(angles, (0, 1))[..., None] / 2
        quats = torch.cat([halves.sin() * self.axes, halves.cos()], dim=3)
        for ancestors in self.ancestors:
            quats = _outer(quats.index_select(2, ancestors), quats) @ self.product
        quats = quats.index_select(2, self.last_freedoms)
        rows = (_outer(quats, quats) @ self.to_matrix).unflatten(3, (3, 3)).transpose(2, 3).flatten(3)
        levers = torch.tensordot(functional.pad(shapes, (1, 0), value=1.0), self.levers, 1)
        return (rows.flatten(1, 2) @ levers).unflatten(1, (-1, 3)).mT


def _outer(left: Tensor, right: Tensor) -> Tensor:
    return (left[..., :, None] * right[..., None, :]).flatten(-2)


def _levers() -> Tensor:
    body = load_body()
    weights = dense_weights(body.skin_joints, body.skin_weights)[body.landmark_vertices].mean(1).T
    points = torch.cat([body.template[None], body.shape_vertices])[:, body.landmark_vertices].mean(2)
    joints = torch.cat([body.joints[None], body.shape_joints])[:, :, None]
    levers, carried = weights[..., None] * (points[:, None] - joints), weights.clone()
    for joint in reversed(range(1, len(PARENTS))):
        parent = PARENTS[joint]
        levers[:, parent] += carried[joint, :, None] * (joints[:, joint] - joints[:, parent])
        carried[parent] += carried[joint]
    return levers.mT.flatten(1, 2)
