"""The body model, and the step between it and a result's plain arrays."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import roma
import torch
from torch import Tensor

from ..result import Horse, Motion, Strands
from .kinematics import PosedSkeleton, dense_weights, joint_rotations, pose_skeleton, skin
from .skeleton import FREEDOMS, JOINT_NAMES, PARENTS, PUBLIC_LANDMARKS

OUR_HORSE = Path(__file__).with_name("horse.npz")


@dataclass(frozen=True)
class Body:
    """A family of horses at rest, in units of withers height. `docs/body.md` describes each array."""

    template: Tensor
    faces: Tensor
    face_uvs: Tensor
    part: Tensor
    mirror: Tensor
    joints: Tensor
    skin_joints: Tensor
    skin_weights: Tensor
    shape_names: tuple[str, ...]
    shape_vertices: Tensor
    shape_joints: Tensor
    breed_names: tuple[str, ...]
    breed_shapes: Tensor
    landmark_names: tuple[str, ...]
    landmark_vertices: Tensor
    withers_vertex: Tensor

    def vertices_of(self, shape: Tensor) -> Tensor:
        return self.template + torch.tensordot(shape, self.shape_vertices, 1)

    def joints_of(self, shape: Tensor) -> Tensor:
        return self.joints + torch.tensordot(shape, self.shape_joints, 1)

    def horse(self, shape: Tensor, withers_height: float) -> Horse:
        """One horse of this family, in metres."""
        return Horse(
            vertices=(self.vertices_of(shape) * withers_height).numpy(),
            faces=self.faces.int().numpy(),
            face_uvs=self.face_uvs.numpy(),
            part=self.part.byte().numpy(),
            skin_joints=self.skin_joints.byte().numpy(),
            skin_weights=self.skin_weights.numpy(),
            joints=(self.joints_of(shape) * withers_height).numpy(),
            joint_names=np.array(JOINT_NAMES),
            parents=np.array(PARENTS),
            landmark_names=np.array(PUBLIC_LANDMARKS),
            landmark_vertices=self.landmark_vertices[: len(PUBLIC_LANDMARKS)].int().numpy(),
            withers_vertex=int(self.withers_vertex),
        )


@cache
def load_body() -> Body:
    def field(array: np.ndarray) -> Tensor | tuple[str, ...]:
        if array.dtype.kind == "U":
            return tuple(array.tolist())
        return torch.from_numpy(array.astype(np.float32 if array.dtype.kind == "f" else np.int64))

    with np.load(OUR_HORSE) as arrays:
        return Body(**{name: field(arrays[name]) for name in Body.__annotations__})  # pyright: ignore[reportArgumentType]


def motion_of(angles: Tensor, pelvis_positions: Tensor, confidence: np.ndarray) -> Motion:
    """A result's motion from [frames, freedoms] radians."""
    return Motion(pelvis_positions.float().numpy(), quats_of(joint_rotations(angles)), confidence)


def angles_of(motion: Motion) -> Tensor:
    """[frames, freedoms] The inverse of `motion_of`."""
    quats, angles = roma.quat_wxyz_to_xyzw(torch.tensor(motion.quats_parent_joint)), []
    for joint, name in enumerate(JOINT_NAMES):
        axes = "".join("XYZ"[freedom.axis] for freedom in FREEDOMS if freedom.joint == name)
        order = axes + "".join(axis for axis in "XYZ" if axis not in axes)
        angles += roma.unitquat_to_euler(order, quats[:, joint].double(), as_tuple=True)[: len(axes)]
    return torch.stack(angles, dim=1).float()


def posed_vertices(horse: Horse, motion: Motion, rows: slice | list[int] | np.ndarray) -> np.ndarray:
    """[rows, vertices, 3] in the world, with the hair's bones, and muscles where the horse and the motion have them."""
    skeleton, rest, muscles = posed_skeleton(horse, motion, rows), torch.tensor(horse.vertices), None
    if horse.pose_offsets is not None and motion.offset_weights is not None:
        muscles = torch.from_numpy(np.tensordot(motion.offset_weights[rows], horse.pose_offsets, 1))

    def carried(bones: PosedSkeleton, chosen: Tensor | slice, weights: Tensor) -> Tensor:
        points = skin(bones, rest[chosen], weights).contiguous()
        if muscles is not None:
            for axis in range(3):
                points += weights @ bones.Rs_world_joint[..., axis] * muscles[:, chosen, axis, None]
        return points

    weights = dense_weights(torch.tensor(horse.skin_joints), torch.tensor(horse.skin_weights))
    vertices = carried(skeleton, slice(None), weights)
    if horse.hair:
        chosen, weights = torch.tensor(horse.hair.vertices).long(), torch.tensor(horse.hair.weights).flatten(1)
        loose = carried(_posed_strands(horse.hair.strands, skeleton, motion, rows), chosen, weights)
        vertices[:, chosen] = loose + (1 - weights.sum(1, keepdim=True)) * vertices[:, chosen]
    return vertices.numpy()


def posed_skeleton(horse: Horse, motion: Motion, rows: slice | list[int] | np.ndarray) -> PosedSkeleton:
    rotations = rotations_of(motion.quats_parent_joint[rows])
    return pose_skeleton(torch.tensor(horse.joints), rotations, torch.tensor(motion.pelvis_positions[rows]))


def _posed_strands(
    strands: Strands, body: PosedSkeleton, motion: Motion, rows: slice | list[int] | np.ndarray
) -> PosedSkeleton:
    rest, parents = torch.tensor(strands.points), body.Ts_world_rest[:, torch.tensor(strands.parents)]
    roots, turns = rest[:, 0], torch.eye(3).expand(1, 1, rest.shape[1] - 1, 3, 3)
    if motion.hair_quats is not None and motion.hair_shifts is not None:
        roots, turns = roots + torch.tensor(motion.hair_shifts[rows]), rotations_of(motion.hair_quats[rows])
    rotations, heads = [parents[..., :3]], [(parents[..., :3] @ roots[..., None])[..., 0] + parents[..., 3]]
    for turn, bone in zip(turns.unbind(2), rest.diff(dim=1).unbind(1), strict=True):
        rotations.append(rotations[-1] @ turn)
        heads.append(heads[-1] + (rotations[-1] @ bone[..., None])[..., 0])
    return PosedSkeleton(
        rest[:, :-1].flatten(0, 1),
        torch.stack(heads[:-1], 2).flatten(1, 2),
        torch.stack(rotations[1:], 2).flatten(1, 2),
    )


def rotations_of(quats: np.ndarray) -> Tensor:
    return roma.unitquat_to_rotmat(roma.quat_wxyz_to_xyzw(torch.tensor(quats)))


def quats_of(rotations: Tensor) -> np.ndarray:
    """Of [frames, ..., 3, 3]. Neighbouring frames' lie in one hemisphere."""
    quats = roma.quat_xyzw_to_wxyz(roma.rotmat_to_unitquat(rotations))
    flips = torch.cat([quats[:1, ..., 0], (quats[1:] * quats[:-1]).sum(-1)]) < 0
    return (quats * (1 - 2 * flips).cumprod(0)[..., None]).float().numpy()
