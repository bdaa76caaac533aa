"""The solver's unknowns. Lengths are in withers heights."""

from dataclasses import dataclass, replace

import roma
import torch
from torch import Tensor

from ..body.skeleton import FREEDOMS

PELVIS = slice(0, 3)
ANGLES = slice(3, 3 + len(FREEDOMS))
CAMERA = slice(ANGLES.stop, ANGLES.stop + 3)
TILT = slice(CAMERA.stop, CAMERA.stop + 2)
"""A turn of the camera about the world's X and Y, on top of what the background showed."""
PER_FRAME = TILT.stop

LOWEST, HIGHEST = torch.tensor([(freedom.lowest, freedom.highest) for freedom in FREEDOMS]).deg2rad().T


@dataclass(frozen=True)
class Estimate:
    values: Tensor
    """[frames, PER_FRAME]"""
    shape: Tensor
    zoom: float
    """The focal length, as a multiple of `first_focal_px`. It follows the shape among the shared unknowns."""
    first_focal_px: Tensor
    """[frames, 1, 1]"""
    Rs_world_untilted: Tensor
    """[frames, 3, 3]"""

    @property
    def focal_px(self) -> Tensor:
        return self.zoom * self.first_focal_px

    @property
    def Rs_world_camera(self) -> Tensor:
        return roma.rotvec_to_rotmat(torch.nn.functional.pad(self.values[:, TILT], (0, 1))) @ self.Rs_world_untilted

    def of_frames(self, frames: slice) -> "Estimate":
        return replace(
            self,
            values=self.values[frames],
            first_focal_px=self.first_focal_px[frames],
            Rs_world_untilted=self.Rs_world_untilted[frames],
        )

    def moved(self, offsets: Tensor) -> "Estimate":
        """Horse and camera together, which changes no picture."""
        values = self.values.clone()
        values[:, PELVIS] += offsets
        values[:, CAMERA] += offsets
        return replace(self, values=values)

    def stepped(self, steps: Tensor, shared: Tensor, shape_limits: Tensor) -> "Estimate":
        values = self.values + steps
        values[:, ANGLES] = values[:, ANGLES].clamp(LOWEST, HIGHEST)
        shape = (self.shape + shared[:-1]).clamp(*shape_limits)
        return replace(self, values=values, shape=shape, zoom=max(self.zoom + float(shared[-1]), 0.3))
