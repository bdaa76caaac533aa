"""Which of the solver's freedoms belong to which part of the horse. Each is a [freedoms] mask."""

from collections.abc import Collection

import torch
from torch import Tensor

from ..body.skeleton import FREEDOMS, JOINT_NAMES, LEGS, Axis


def freedoms_of(joints: Collection[str]) -> Tensor:
    return torch.tensor([freedom.joint in joints for freedom in FREEDOMS])


def _starting(*prefixes: str) -> Tensor:
    return freedoms_of([name for name in JOINT_NAMES if name.startswith(prefixes)])


TRUNK, TAIL = _starting("Pelvis", "Spine"), _starting("Tail")
EACH_LEG = torch.stack([_starting(leg, leg.replace("F", "Scapula")) for leg in LEGS])
"""[legs, freedoms]"""
ALL_LEGS = EACH_LEG.any(0)
SWINGS = torch.tensor([freedom.axis == Axis.PITCH for freedom in FREEDOMS])
