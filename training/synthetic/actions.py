"""Seeded motion by name. Every action starts near the origin, facing +X, over the floor z = 0."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from .gaits import GAITS
from .jumping import TAKEOFF_S, jump
from .lying import GET_UP_S, LIE_DOWN_S, get_up, lie, lie_down
from .plan import Plan, solve
from .postures import REAR_S, idle, rear, stand
from .travel import CHANGE_S, change_gait, circle, start_or_halt, travel, uneven_trot

ACTIONS: dict[str, Callable[[Plan, np.random.Generator], None]] = {
    "stand": stand,
    **{name: partial(travel, name=name) for name in GAITS},
    "canter_left": partial(travel, name="canter", side=1),
    "canter_right": partial(travel, name="canter", side=-1),
    "uneven_trot": uneven_trot,
    "circle": circle,
    "transition": change_gait,
    "start": partial(start_or_halt, starting=True),
    "halt": partial(start_or_halt, starting=False),
    "jump": jump,
    "idle": idle,
    "rear": rear,
    "lie": lie,
    "lie_down": lie_down,
    "get_up": get_up,
}
SHARES = {
    "stand": 0.11,
    "idle": 0.06,
    "walk": 0.14,
    "stroll": 0.05,
    "trot": 0.11,
    "canter": 0.09,
    "gallop": 0.05,
    "pace": 0.01,
    "tolt": 0.015,
    "circle": 0.07,
    "transition": 0.06,
    "start": 0.025,
    "halt": 0.025,
    "pivot": 0.025,
    "back": 0.01,
    "graze": 0.055,
    "jump": 0.055,
    "rear": 0.015,
    "lie": 0.013,
    "lie_down": 0.006,
    "get_up": 0.006,
}
_TELLING_TIMES_S = {
    **dict.fromkeys(("transition", "start", "halt"), (0, CHANGE_S)),
    "jump": (TAKEOFF_S - 0.3, TAKEOFF_S + 0.75),
    "idle": (-0.6, 0.6),
    "rear": (0.2 * REAR_S, 0.8 * REAR_S),
    "lie_down": (0.2 * LIE_DOWN_S, 0.8 * LIE_DOWN_S),
    "get_up": (0.2 * GET_UP_S, 0.8 * GET_UP_S),
}


def planned(
    action: str, rest_joints: Tensor, times_s: Sequence[float] | np.ndarray | Tensor, rng: np.random.Generator
) -> Plan:
    if action not in ACTIONS:
        raise ValueError(f"There is no action {action!r}: choose one of {', '.join(ACTIONS)}.")
    plan = Plan.empty(np.asarray(rest_joints, np.float64), np.asarray(times_s, np.float64))
    ACTIONS[action](plan, rng)
    return plan


def animate(
    action: str, rest_joints: Tensor, times_s: Sequence[float] | np.ndarray | Tensor, rng: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """[frames, freedoms] radians and [frames, 3] pelvis positions. A seed gives one motion, however it is sampled."""
    plan = planned(action, rest_joints, times_s, rng)
    return torch.from_numpy(solve(plan)[0]).float(), torch.from_numpy(plan.pelvis_positions).float()


def random_action(rng: np.random.Generator) -> str:
    return str(rng.choice(list(SHARES), p=list(SHARES.values())))


def telling_time_s(action: str, rng: np.random.Generator) -> float:
    """A moment at which the action shows what sets it apart."""
    return rng.uniform(*_TELLING_TIMES_S.get(action, (0, 0)))


def random_pose(rest_joints: Tensor, rng: np.random.Generator, action: str | None = None) -> tuple[Tensor, Tensor]:
    """[freedoms] radians and the pelvis's [3] position at a random moment, above the origin and facing about +X."""
    action = action or random_action(rng)
    angles, pelvis_positions = animate(action, rest_joints, [telling_time_s(action, rng)], rng)
    return angles[0], pelvis_positions[0] * torch.tensor([0, 0, 1])
