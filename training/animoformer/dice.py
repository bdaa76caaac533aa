"""Random numbers for a batch of windows, drawn on its device."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Dice:
    """A draw is [windows, 1, *shape]: one for each window. One that varies in time is [windows, frames, *shape]."""

    windows: int
    frames: int
    device: torch.device

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(self.windows, 1, *shape, device=self.device).uniform_(low, high)

    def log_uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return self.uniform(math.log(low), math.log(high), *shape).exp()

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(self.windows, 1, *shape, device=self.device)

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < probability

    def jitter(self, *shape: int) -> Tensor:
        """Standard normal, and new in each frame."""
        return torch.randn(self.windows, self.frames, *shape, device=self.device)

    def drift(self, clock: Tensor, *shape: int) -> Tensor:
        """Standard normal, and smooth over about one unit of a [windows, frames] clock."""
        phases = clock[..., None] * self.normal(3)
        waves = torch.cat([phases.sin(), phases.cos()], dim=2) / math.sqrt(3)
        return (waves @ self.normal(6, math.prod(shape))[:, 0]).view(self.windows, self.frames, *shape)
