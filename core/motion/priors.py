"""What horses and cameras usually do. `training/priors` makes the file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from .banded import NormalEquations
from .estimate import ANGLES, CAMERA, HIGHEST, LOWEST, PER_FRAME, TILT, Estimate
from .robust import cauchy

PRIORS = Path(__file__).with_name("priors.npz")
POSE = slice(ANGLES.start + 1, ANGLES.stop)
"""All angles but the heading."""
CAMERA_HEIGHT, CAMERA_HEIGHT_SPREAD = 0.95, 0.3
CAMERA_ROLL_SPREAD = 0.03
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
    example_poses: Tensor
    """[examples, angles] To start a fit from."""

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
        equations.corner[:-1, :-1] += weight * self.shape_precision
        equations.shared_gradient[:-1] += weight * self.shape_precision @ (estimate.shape - self.shape_mean)

    def hold_limits(self, equations: NormalEquations, estimate: Estimate) -> None:
        """Freeze each joint and shape direction that the other terms press against its limit."""
        for values, (lowest, highest), gradient, diagonal in (
            (
                estimate.values[:, ANGLES],
                (LOWEST, HIGHEST),
                equations.gradient[:, ANGLES],
                equations.diagonal()[:, ANGLES],
            ),
            (estimate.shape, self.shape_limits, equations.shared_gradient[:-1], equations.corner.diagonal()[:-1]),
        ):
            diagonal += LIMIT_STIFFNESS * (
                ((values <= lowest) & (gradient > 0)) | ((values >= highest) & (gradient < 0))
            )


@cache
def load_priors() -> Priors:
    with np.load(PRIORS) as arrays:
        return Priors(**{name: torch.from_numpy(array).float() for name, array in arrays.items()})


def add_camera(equations: NormalEquations, estimate: Estimate, zoom_weight: float) -> None:
    """It is held level, mostly at eye height, with about the lens that was first assumed."""
    right, heights = estimate.Rs_world_camera[:, :, 0], estimate.values[:, CAMERA][:, 2] - CAMERA_HEIGHT
    jacobian = torch.zeros(len(right), 2, PER_FRAME + len(equations.corner))
    jacobian[:, 0, TILT] = torch.stack([right[:, 1], -right[:, 0]], dim=1)
    jacobian[:, 1, CAMERA.stop - 1] = 1
    height_weights = torch.where(heights > 0, cauchy(heights, 2 * CAMERA_HEIGHT_SPREAD), 1) / CAMERA_HEIGHT_SPREAD**2
    weights = torch.stack([cauchy(right[:, 2], 2 * CAMERA_ROLL_SPREAD) / CAMERA_ROLL_SPREAD**2, height_weights], dim=1)
    equations.add(slice(None), jacobian, torch.stack([right[:, 2], heights], dim=1), weights)
    equations.corner[-1, -1] += zoom_weight / estimate.zoom**2
    equations.shared_gradient[-1] += zoom_weight * np.log(estimate.zoom) / estimate.zoom
