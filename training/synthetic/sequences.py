"""Labelled motion without pictures, cheap enough to draw while a network trains."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .actions import planned, random_action, telling_time_s
from .fits import Fit, replayed
from .plan import SKELETON_LEGS, Plan, solve

FITTED_SHARE = 0.2
"""Of sequences, where there are fits that last long enough."""


@dataclass(frozen=True)
class Sequence:
    """In withers heights over the floor z = 0, timed as for a horse of 1.6 m. It starts above the origin."""

    action: str
    """One of `actions.ACTIONS`, or "fit"."""
    angles: Tensor
    """[frames, freedoms] Radians."""
    pelvis_positions: Tensor
    """[frames, 3]"""
    contacts: Tensor
    """[frames, 4] True where the toe of each of `skeleton.LEGS` is planted."""

    def at(self, frame: float) -> tuple[Tensor, Tensor]:
        """The angles and the pelvis's position, between frames too."""
        before, share = neighbour(frame, len(self.angles))
        angles, position = (
            torch.lerp(of[before], of[min(before + 1, len(of) - 1)], share)
            for of in (self.angles, self.pelvis_positions)
        )
        return angles, position


def neighbour(frame: float, frames: int) -> tuple[int, float]:
    """The whole frame before this one, and the share of the way to the next. Outside the clip, its nearer end."""
    before, share = divmod(min(max(frame, 0), frames - 1), 1)
    return int(before), float(share)


def random_sequence(
    rest_joints: Tensor,
    times_s: np.ndarray | Tensor,
    rng: np.random.Generator,
    action: str | None = None,
    fits: Iterable[Fit] = (),
) -> Sequence:
    """However short the times are, they hold a telling part of the action, such as a jump's leap.

    With no action named, some sequences replay one of the `fits`.
    """
    times_s = np.asarray(times_s, np.float64)
    long_enough = [fit for fit in fits if fit.times_s[-1] >= times_s[-1] - times_s[0]]
    if not action and long_enough and rng.random() < FITTED_SHARE:
        lengths_s = np.array([fit.times_s[-1] for fit in long_enough])
        fit = long_enough[rng.choice(len(long_enough), p=lengths_s / lengths_s.sum())]
        return sequence_of("fit", replayed(fit, rest_joints, times_s, rng))
    action = action or random_action(rng)
    moment_s = times_s[0] + rng.uniform(0.3, 0.7) * (times_s[-1] - times_s[0])
    return sequence_of(action, planned(action, rest_joints, times_s - moment_s + telling_time_s(action, rng), rng))


def sequence_of(action: str, plan: Plan) -> Sequence:
    angles, contacts = solve(plan)
    positions = plan.pelvis_positions - plan.pelvis_positions[0] * (1, 1, 0)
    return Sequence(
        action,
        torch.from_numpy(angles).float(),
        torch.from_numpy(positions).float(),
        torch.from_numpy(contacts[:, SKELETON_LEGS]),
    )
