"""The camera as the background showed it, and how that reading changes with the lens."""

from typing import NamedTuple

import roma
import torch
from torch import Tensor
from torch.nn import functional


class Survey(NamedTuple):
    """Each is [frames, ...], in a world that is about level."""

    focal_px: Tensor
    """[frames, 1, 1]"""
    rotations: Tensor
    positions: Tensor
    """At an unknown scale."""
    spins: Tensor
    shifts: Tensor
    """Through a lens k times as long, the same background means a camera turned by 1 - 1 / k times the rotation
    vectors `spins`, and moved by as many `shifts`: its steps across the picture are k times smaller."""

    @classmethod
    def of(cls, focal_px: Tensor, rotations: Tensor, positions: Tensor) -> "Survey":
        forward, moves = rotations[1:, :, 2], positions.diff(dim=0)

        def across(steps: Tensor) -> Tensor:
            return steps - forward * (forward * steps).sum(1, keepdim=True)

        spins = _centred_sum(-across(roma.rotmat_to_rotvec(rotations[1:] @ rotations[:-1].mT)))
        shifts = _centred_sum(torch.linalg.cross(spins[1:], moves) - across(moves))
        return cls(focal_px.view(-1, 1, 1), rotations, positions, spins, shifts)


def _centred_sum(steps: Tensor) -> Tensor:
    sums = functional.pad(steps.cumsum(0), (0, 0, 1, 0))
    return sums - sums.mean(0)
