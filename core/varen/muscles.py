"""From the solver's horse to VAREN's own: its rest pose, and its muscles as a few keyed directions."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np
import roma
import torch
from torch import Tensor

from ..body.skeleton import PARENTS
from ..result import Horse, Motion
from .body import body_of
from .files import MUSCLE_BETAS, Varen

TOLERANCE_M = 0.001
CHUNK = 64
"""Frames whose offsets are held at once."""


def add_muscles(varen: Varen, shape: Tensor, horse: Horse, motion: Motion) -> tuple[Horse, Motion]:
    """`horse` and `motion` are of the body that `fit_varen` gave. Every bone stays where it is in every frame.

    The result is VAREN's own forward pass to within `TOLERANCE_M`: its quaternions are VAREN's pose parameters.
    """
    body = body_of(varen)
    metres = float(horse.joints.std() / body.standing.joints_of(shape).std(correction=0))
    stance = roma.rotmat_to_unitquat(body.Rs_stance)
    parents = torch.cat([roma.identity_quat(1), stance[list(PARENTS[1:])]])
    quats = roma.quat_wxyz_to_xyzw(torch.tensor(motion.quats_parent_joint))
    quats = roma.quat_composition([part.expand_as(quats) for part in (parents, quats, roma.quat_conjugation(stance))])

    betas, height = body.betas_of(shape)
    basis = torch.from_numpy(varen.offsets).flatten(1) * (metres / height)
    weights, directions = _fewest_directions(_features(varen, quats[:, 1:], betas), basis)
    offsets = np.array([body.blend @ direction.view(-1, 3).numpy() for direction in directions], np.float32)
    return (
        replace(
            body.resting.horse(shape, metres),
            pose_offsets=offsets if len(offsets) else None,
            stance_quats=roma.quat_xyzw_to_wxyz(stance).numpy(),
        ),
        replace(
            motion,
            quats_parent_joint=roma.quat_xyzw_to_wxyz(quats).numpy(),
            offset_weights=weights.numpy() if len(offsets) else None,
        ),
    )


def _features(varen: Varen, quats: Tensor, betas: Tensor) -> Tensor:
    if not varen.has_muscles:
        return (roma.unitquat_to_rotmat(quats) - torch.eye(3)).flatten(1)
    quats = roma.quat_xyzw_to_wxyz(quats * torch.where(quats[..., 3:] < 0, -1, 1))  # muscles tell q from -q
    return torch.cat([quats.flatten(1), betas[:MUSCLE_BETAS].expand(len(quats), -1)], 1)


def _fewest_directions(features: Tensor, basis: Tensor) -> tuple[Tensor, Tensor]:
    """`features @ basis` as weights from -1 to 1 and its leading singular directions.

    Skinning lengthens no offset, so what holds at rest holds in the pose.
    """
    squares, axes = torch.linalg.eigh((basis @ basis.T).double())
    left = torch.linalg.svd(features.double() @ axes * squares.clamp(min=0).sqrt(), full_matrices=False)[0].float()
    mixes = left.T @ features

    def suffices(count: int) -> bool:
        chunks = (features - left[:, :count] @ mixes[:count]).split(CHUNK)
        return all((chunk @ basis).view(-1, 3).norm(dim=1).max() < TOLERANCE_M for chunk in chunks)

    count = bisect_left(range(len(mixes)), True, key=suffices)
    peaks = left[:, :count].abs().amax(0)
    return left[:, :count] / peaks, peaks[:, None] * mixes[:count] @ basis
