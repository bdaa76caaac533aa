"""A clip's true timing. Frames may be unevenly spaced."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..result import Footage


@dataclass(frozen=True)
class Timeline:
    steps_s: Tensor
    """[frames - 1, 1]"""
    fps: float

    @classmethod
    def of(cls, footage: Footage) -> "Timeline":
        fps = footage.fps * footage.slowdown
        steps = torch.tensor(np.diff(footage.times_s) / footage.slowdown, dtype=torch.float32).clamp(min=0.25 / fps)
        return cls(steps[:, None], fps)

    def frames_in(self, seconds: float) -> int:
        """An odd number, for a window."""
        return int(min(seconds * self.fps, len(self.steps_s))) // 2 * 2 + 1

    def blur(self, values: Tensor, seconds: float) -> Tensor:
        return torch.from_numpy(ndimage.gaussian_filter1d(values.numpy(), seconds * self.fps, axis=0, mode="nearest"))

    def velocity(self, values: Tensor) -> Tensor:
        """Per frame, the mean of the rates before and after it. Needs two frames."""
        rates = (values.flatten(1).diff(dim=0) / self.steps_s).unflatten(1, values.shape[1:])
        return (torch.cat([rates[:1], rates]) + torch.cat([rates, rates[-1:]])) / 2

    @property
    def velocity_stencil(self) -> Tensor:
        return torch.cat([-1 / self.steps_s, 1 / self.steps_s], dim=1)

    @property
    def acceleration_stencil(self) -> Tensor:
        before, after = self.steps_s[:-1], self.steps_s[1:]
        taps = torch.cat([1 / before, -1 / before - 1 / after, 1 / after], dim=1)
        return taps * 2 / (before + after)
