"""Labelled motion without pictures, cheap enough to draw while a network trains."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...core.body import skeleton
from .actions import planned, random_action, telling_time_s
from .plan import LEGS, Plan, solve

_SKELETON_ORDER = [LEGS.index(leg) for leg in skeleton.LEGS]


@dataclass(frozen=True)
class Sequence:
    """In withers heights over the floor z = 0, timed as for a horse of 1.6 m. It starts above the origin."""

    action: str
    angles: Tensor
    """[frames, freedoms] Radians."""
    pelvis_positions: Tensor
    """[frames, 3]"""
    contacts: Tensor
    """[frames, 4] True where the toe of each of `skeleton.LEGS` is planted."""


def random_sequence(
    rest_joints: Tensor, times_s: np.ndarray | Tensor, rng: np.random.Generator, action: str | None = None
) -> Sequence:
    """One of `actions.ACTIONS`. However short the times are, they hold a telling part of it, such as a jump's leap."""
    action, times_s = action or random_action(rng), np.asarray(times_s, np.float64)
    moment_s = times_s[0] + rng.uniform(0.3, 0.7) * (times_s[-1] - times_s[0])
    return sequence_of(action, planned(action, rest_joints, times_s - moment_s + telling_time_s(action, rng), rng))


def sequence_of(action: str, plan: Plan) -> Sequence:
    angles, contacts = solve(plan)
    positions = plan.pelvis_positions - plan.pelvis_positions[0] * (1, 1, 0)
    return Sequence(
        action,
        torch.from_numpy(angles).float(),
        torch.from_numpy(positions).float(),
        torch.from_numpy(contacts[:, _SKELETON_ORDER]),
    )
