"""The network that moves canonical Gaussians through a short time."""

import torch
from torch import Tensor, nn

from .changes import SIZE

WIDTH, FEATURES = 48, 16
FINEST_WAVE = 0.35
"""In withers heights."""


class Deformation(nn.Module):
    """Over position and video time. At time 0, which is the canonical Gaussians' keyframe, it changes nothing."""

    def __init__(self) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(0)
        waves = torch.randn(3, FEATURES, generator=generator) * torch.logspace(-1, 0, FEATURES)
        self.waves = nn.Buffer(2 * torch.pi / FINEST_WAVE * waves)
        self.layers = nn.ModuleList(
            nn.Linear(*sizes) for sizes in ((2 * FEATURES + 1, WIDTH), (WIDTH, WIDTH), (WIDTH, 3 + SIZE))
        )
        for name, weights in self.layers.named_parameters():
            nn.init.normal_(weights, std=0.2 * (not name.startswith("2")), generator=generator)

    def forward(self, positions: Tensor, time: float) -> tuple[Tensor, Tensor]:
        """[n, 3] in withers heights and a time from -1 to 1 -> [n, 3] steps and [n, SIZE] changes, all from -1 to 1."""
        phases = positions @ self.waves
        values = torch.cat([phases.sin(), phases.cos(), torch.full_like(phases[:, :1], 4 * time)], dim=1)
        for layer in self.layers[:-1]:
            values = layer(values).relu()
        values = abs(time) * (0.1 * self.layers[-1](values)).tanh()
        return values[:, :3], values[:, 3:]
