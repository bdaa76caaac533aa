"""What horses usually do. `training/priors` makes the file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..body.skeleton import FREEDOM_INDEX
from .banded import NormalEquations
from .estimate import ANGLES, HIGHEST, LOWEST, PER_FRAME, POSE, SHAPE, Estimate

PRIORS = Path(__file__).with_name("priors.npz")
HOCK_PER_STIFLE, HOCK_SLACK = 1.15, 0.14
_STIFLES, _HOCKS = ([ANGLES.start + FREEDOM_INDEX[f"{side}BLeg{n}.pitch"] for side in "LR"] for n in (2, 3))
LIMIT_STIFFNESS = 1e6


@dataclass(frozen=True)
class Priors:
    shape_mean: Tensor
    shape_precision: Tensor
    shape_limits: Tensor
    """[2, directions] Beyond them the mesh breaks."""
    pose_means: Tensor
    """[kinds, angles] A mixture of Gaussians. The first is one broad Gaussian over all poses."""
    pose_precisions: Tensor
    pose_costs: Tensor
    """[kinds] Minus the log of each one's share and normaliser."""

    def pose_kinds(self, estimate: Estimate) -> Tensor:
        """[frames, kinds] How much each Gaussian accounts for each pose."""
        offsets = estimate.values[:, POSE] - self.pose_means[:, None]
        costs = ((offsets @ self.pose_precisions) * offsets).sum(2).T / 2 + self.pose_costs
        return (-costs / 2).softmax(1)

    def add_pose(self, equations: NormalEquations, estimate: Estimate, kinds: Tensor) -> None:
        offsets = estimate.values[:, POSE] - self.pose_means[:, None]
        equations.bands[0, :, POSE, POSE] += torch.tensordot(kinds, self.pose_precisions, 1)
        equations.gradient[:, POSE] += (kinds.T[..., None] * (offsets @ self.pose_precisions)).sum(0)

    def add_shape(self, equations: NormalEquations, estimate: Estimate, weight: float) -> None:
        equations.corner[SHAPE, SHAPE] += weight * self.shape_precision
        equations.shared_gradient[SHAPE] += weight * self.shape_precision @ (estimate.shape - self.shape_mean)


@cache
def load_priors() -> Priors:
    with np.load(PRIORS) as arrays:
        return Priors(**{name: torch.from_numpy(array).float() for name, array in arrays.items()})


def add_stifle_and_hock(equations: NormalEquations, estimate: Estimate) -> None:
    """Tendons tie the two, so that neither bends without the other."""
    ties = torch.zeros(2, PER_FRAME)
    ties[range(2), _STIFLES], ties[range(2), _HOCKS] = HOCK_PER_STIFLE / HOCK_SLACK, 1 / HOCK_SLACK
    equations.bands[0] += ties.T @ ties
    equations.gradient += estimate.values @ ties.T @ ties


def hold_limits(equations: NormalEquations, estimate: Estimate) -> None:
    """Freeze each joint that the other terms press against its limit."""
    angles, gradient = estimate.values[:, ANGLES], equations.gradient[:, ANGLES]
    pressed = ((angles <= LOWEST) & (gradient > 0)) | ((angles >= HIGHEST) & (gradient < 0))
    equations.diagonal()[:, ANGLES] += LIMIT_STIFFNESS * pressed
