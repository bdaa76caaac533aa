"""The fit's terms over time. A galloping horse may move abruptly; a standing one may not."""

import torch
from torch import Tensor

from ..body.skeleton import FREEDOM_INDEX, FREEDOMS, Axis, Freedom
from .banded import NormalEquations
from .estimate import ANGLES, PELVIS, PER_FRAME, Estimate
from .timeline import Timeline

_LEG_SWINGS = [FREEDOM_INDEX[f"{leg}.pitch"] for leg in ("LFLeg2", "RFLeg2", "LBLeg1", "RBLeg1")]
STIFFNESS = 2.5
"""Masks flicker from frame to frame, and the outline would pass that on."""
TROT_SWING = 2.2
"""The usual speed of the upper legs at a trot, in radians per second."""


def _acceleration(freedom: Freedom) -> tuple[float, float]:
    """Radians per second squared: what a joint does on a standing horse, and what a trot adds."""
    swings = freedom.axis == Axis.PITCH
    if freedom.joint.endswith(("Leg3", "Leg4", "Toe")):
        return 15, 220
    if "Leg" in freedom.joint:
        return (6, 90) if swings else (2, 8)
    if "Scapula" in freedom.joint:
        return 3, 35
    if freedom.joint.startswith("Tail"):
        return 10, 15
    if freedom.joint.startswith(("Neck", "Head")):
        return (4, 12) if swings else (3, 2)
    return (1, 10) if swings else (1, 2)


_AT_REST, _PER_TROT = torch.tensor([_acceleration(freedom) for freedom in FREEDOMS]).T


def liveliness(estimate: Estimate, timeline: Timeline) -> Tensor:
    """[frames, 1] 0 for a standing horse, and about 1 for a trot."""
    swings = timeline.velocity(timeline.blur(estimate.values[:, ANGLES][:, _LEG_SWINGS], 0.03))
    return (timeline.blur(swings.square().mean(1, keepdim=True), 0.35).sqrt() / TROT_SWING).clamp(max=2)


def add_smoothness(equations: NormalEquations, estimate: Estimate, timeline: Timeline, lively: Tensor) -> None:
    accelerations = torch.full((len(lively), PER_FRAME), torch.inf)
    accelerations[:, PELVIS] = 0.7 + lively * torch.tensor([1.8, 1.8, 7.0])
    accelerations[:, ANGLES] = _AT_REST + lively * _PER_TROT
    equations.add_differences(estimate.values, timeline.acceleration_stencil, STIFFNESS * accelerations[1:-1] ** -2)

    speeds = accelerations / 5
    speeds[:, PELVIS], speeds[:, ANGLES.start] = 50, 1.5
    equations.add_differences(estimate.values, timeline.velocity_stencil, speeds[1:] ** -2)
