"""The solver's unknowns. Lengths are in withers heights."""

from dataclasses import dataclass, replace
from functools import cached_property

import roma
import torch
from torch import Tensor

from ..body.skeleton import FREEDOMS
from .survey import Survey

PELVIS = slice(0, 3)
ANGLES = slice(3, 3 + len(FREEDOMS))
POSE = slice(ANGLES.start + 1, ANGLES.stop)
"""All angles but the heading."""
CAMERA = slice(ANGLES.stop, ANGLES.stop + 3)
"""Where the origin of the camera's path lies. It moves only as far as the background's account falls short."""
TILT = slice(CAMERA.stop, CAMERA.stop + 2)
"""A turn of the camera and its path about the world's X and Y."""
PER_FRAME = TILT.stop
SHAPE, TRAVEL, ZOOM = slice(0, -2), -2, -1
"""Among the unknowns that all frames share. A Jacobian ends with those."""

LOWEST, HIGHEST = torch.tensor([(freedom.lowest, freedom.highest) for freedom in FREEDOMS]).deg2rad().T


@dataclass(frozen=True)
class Estimate:
    values: Tensor
    """[frames, PER_FRAME]"""
    contacts: Tensor
    """[frames, 4] How surely each hoof is planted. A finished fit has only 0 and 1."""
    shape: Tensor
    travel: float
    """The length of one unit of the survey's positions."""
    zoom: float
    """The focal length, as a multiple of the survey's."""
    survey: Survey

    @property
    def focal_px(self) -> Tensor:
        return self.zoom * self.survey.focal_px

    @cached_property
    def _tilts(self) -> Tensor:
        return roma.rotvec_to_rotmat(torch.nn.functional.pad(self.values[:, TILT], (0, 1)))

    def tilted(self, vectors: Tensor) -> Tensor:
        """[frames, 3] From the survey's world into ours."""
        return (self._tilts @ vectors[..., None])[..., 0]

    @cached_property
    def Rs_world_camera(self) -> Tensor:
        return self._tilts @ roma.rotvec_to_rotmat((1 - 1 / self.zoom) * self.survey.spins) @ self.survey.rotations

    @property
    def path(self) -> Tensor:
        return self.tilted(self.survey.positions + (1 - 1 / self.zoom) * self.survey.shifts)

    @property
    def camera_positions(self) -> Tensor:
        return self.values[:, CAMERA] + self.travel * self.path

    def of_frames(self, frames: slice) -> "Estimate":
        survey = Survey(*(values[frames] for values in self.survey))
        return replace(self, values=self.values[frames], contacts=self.contacts[frames], survey=survey)

    def moved(self, offsets: Tensor) -> "Estimate":
        """Horse and camera together, which changes no picture."""
        values = self.values.clone()
        values[:, PELVIS] += offsets
        values[:, CAMERA] += offsets
        return replace(self, values=values)

    def shared_step_limits(self, shape_limits: Tensor) -> Tensor:
        """[2, shared] The shape stays within its limits, and no scale more than halves."""
        scales = torch.tensor([[-self.travel / 2, -self.zoom / 2], [torch.inf, torch.inf]])
        return torch.cat([shape_limits - self.shape, scales], dim=1)

    def stepped(self, steps: Tensor, shared: Tensor) -> "Estimate":
        values = self.values + steps
        values[:, ANGLES] = values[:, ANGLES].clamp(LOWEST, HIGHEST)
        travel, zoom = self.travel + float(shared[TRAVEL]), self.zoom + float(shared[ZOOM])
        return replace(self, values=values, shape=self.shape + shared[SHAPE], travel=travel, zoom=zoom)
