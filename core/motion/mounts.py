"""The fit's camera terms: how far it may depart from what the background showed, and how cameras are held."""

from dataclasses import dataclass
from math import log
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..camera.path import CameraPath
from .banded import NormalEquations
from .estimate import CAMERA, PELVIS, PER_FRAME, TILT, TRAVEL, ZOOM, Estimate
from .robust import cauchy
from .timeline import Timeline

CAMERA_HEIGHT, CAMERA_HEIGHT_SPREAD = 0.95, 0.3
CAMERA_ROLL_SPREAD = 0.03
FREE_ZOOM, FIXED_ZOOM = 0.25, 1e-4
"""How far the log of the focal length may stray."""
PATH_ERRORS = (0.15, 0.15, 0.03, 0, 0)
"""Of the speed along a surveyed path, whose scale drifts."""
GROUND_ERROR = 0.3
"""Of the camera's height, for each frame."""
DISTANCE_ERROR = 0.03
"""Likewise, of the path's scale. Hooves that land on soft ground would have the camera travel too little."""
PINNED = 1e14


class Mount(NamedTuple):
    """For x, y, height and the two tilts."""

    speeds: Tensor
    accelerations: Tensor


STEADY = Mount(torch.tensor([1e-3, 1e-3, 1e-3, 3e-4, 3e-4]), torch.tensor([7e-3, 7e-3, 7e-3, 2e-3, 2e-3]))
"""It keeps to the background, so that the floor does not drift over the footage."""
TRAVELLING = Mount(torch.tensor([10, 10, 0.03, 0.004, 0.004]), torch.tensor([0.6, 0.6, 0.1, 0.03, 0.03]))
"""For a camera whose travel the background did not show. The hooves do."""
ROAMING = Mount(torch.tensor([10, 10, 1.0, 0.3, 0.3]), torch.tensor([4.0, 4, 2, 1.5, 1.5]))
"""For footage that no steady camera over a level floor explains, as on a hillside. The horse stays on the floor."""


@dataclass(frozen=True)
class CameraTerms:
    mount: Mount | None
    """None for the user's own track, which is kept."""
    sure: Tensor
    """[frames, 1] False where the background did not show the camera's step, so that it may have gone anywhere."""
    focal_known: bool
    heights: Tensor | None
    """[frames] Above the ground that the background's parallax showed, in the survey's units."""
    hoof_nearness: Tensor | None = None

    @classmethod
    def of(cls, path: CameraPath) -> "CameraTerms":
        heights = (
            None if path.ground is None else torch.tensor(path.positions @ path.ground[:3] + path.ground[3]).float()
        )
        nearness = None if path.hoof_nearness is None else torch.tensor(path.hoof_nearness).float()
        mount = None if path.tracked else STEADY
        return cls(mount, torch.tensor(path.sure)[:, None], path.focal_known, heights, nearness)

    def add_to(self, equations: NormalEquations, estimate: Estimate, timeline: Timeline, views: float) -> None:
        zoom_weight = views / (FIXED_ZOOM if self.focal_known else FREE_ZOOM) ** 2
        equations.corner[ZOOM, ZOOM] += zoom_weight / estimate.zoom**2
        equations.shared_gradient[ZOOM] += zoom_weight * log(estimate.zoom) / estimate.zoom
        # Only damping: a camera without a path leaves its scale open.
        equations.corner[TRAVEL, TRAVEL] += 1e-9 + 0.1 * estimate.survey.positions.square().sum()
        if self.mount is None:
            equations.diagonal()[:, CAMERA.start :] += PINNED
            return
        _add_level_at_eye_height(equations, estimate)
        if self.heights is not None:
            _add_surveyed_height(equations, estimate, self.heights)
        if self.hoof_nearness is not None:
            _add_surveyed_distance(equations, estimate, self.hoof_nearness)
        if len(self.sure) == 1:
            return
        pace = timeline.blur(timeline.velocity(estimate.travel * estimate.path).norm(dim=1, keepdim=True), 0.3)
        slack = pace * torch.tensor(PATH_ERRORS) * self._drift(estimate)
        speeds = torch.where(self.sure, self.mount.speeds + slack, ROAMING.speeds)[1:]
        accelerations = torch.where(self.sure, self.mount.accelerations + 2 * slack, ROAMING.accelerations)[1:-1]
        for stencil, spreads in ((timeline.velocity_stencil, speeds), (timeline.acceleration_stencil, accelerations)):
            equations.add_differences(estimate.values, stencil, functional.pad(spreads**-2, (CAMERA.start, 0)))

    def _drift(self, estimate: Estimate) -> float:
        """The share of `PATH_ERRORS` to expect: little, along a path that is short beside the horse's distance."""
        if self.hoof_nearness is None:
            return 1.0
        extent = 2 * estimate.path.norm(dim=1).max() * self.hoof_nearness.nanmedian()
        return float(extent.clamp(0.2, 1))


def _add_level_at_eye_height(equations: NormalEquations, estimate: Estimate) -> None:
    right, path = estimate.Rs_world_camera[:, :, 0], estimate.path
    heights = estimate.camera_positions[:, 2] - CAMERA_HEIGHT
    jacobian = torch.zeros(len(right), 2, PER_FRAME + len(equations.corner))
    raised = torch.stack([right, estimate.travel * path], dim=1)
    jacobian[..., TILT] = torch.stack([raised[..., 1], -raised[..., 0]], dim=2)
    jacobian[:, 1, CAMERA.stop - 1], jacobian[:, 1, TRAVEL] = 1, path[:, 2]
    height_weights = torch.where(heights > 0, cauchy(heights, 2 * CAMERA_HEIGHT_SPREAD), 1) / CAMERA_HEIGHT_SPREAD**2
    weights = torch.stack([cauchy(right[:, 2], 2 * CAMERA_ROLL_SPREAD) / CAMERA_ROLL_SPREAD**2, height_weights], dim=1)
    equations.add(slice(None), jacobian, torch.stack([right[:, 2], heights], dim=1), weights)


def _add_surveyed_height(equations: NormalEquations, estimate: Estimate, heights: Tensor) -> None:
    """The surveyed ground is the floor, which ties the path's scale to the horse's."""
    heights, ours = heights / estimate.zoom, estimate.camera_positions[:, 2]
    misses, spreads = ours - estimate.travel * heights, GROUND_ERROR * ours.clamp(min=0.3)
    jacobian = torch.zeros(len(ours), 1, PER_FRAME + len(equations.corner))
    jacobian[:, 0, CAMERA.stop - 1], jacobian[:, 0, TRAVEL] = 1, estimate.path[:, 2] - heights
    jacobian[:, 0, ZOOM] = estimate.travel * heights / estimate.zoom
    equations.add(slice(None), jacobian, misses[:, None], (cauchy(misses, spreads) / spreads**2)[:, None])


def _add_surveyed_distance(equations: NormalEquations, estimate: Estimate, nearness: Tensor) -> None:
    """The ground at the hooves is as far away as the horse. The path's scale follows, and the horse is not pulled."""
    depths = ((estimate.values[:, PELVIS] - estimate.camera_positions) * estimate.Rs_world_camera[:, :, 2]).sum(1)
    scales = (nearness * depths)[nearness * depths > 0]
    if len(scales):
        weight = len(scales) / (DISTANCE_ERROR * float(scales.median())) ** 2
        equations.corner[TRAVEL, TRAVEL] += weight
        equations.shared_gradient[TRAVEL] += weight * (estimate.travel - float(scales.median()))
