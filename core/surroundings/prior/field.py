"""The flow's vector field over a set of Gaussians: a Perceiver encodes the set, and cross-attention decodes it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...perception.backbone import Block
from ..cues import Cue
from .manifold import DEPTH, SIZE, STEP
from .reader import CONTEXT

WIDTH, HEADS, LATENTS = 64, 2, 16
_FLOWS = slice(CONTEXT - len(Cue) + Cue.FLOW_BEFORE_X, CONTEXT - len(Cue) + Cue.FLOW_AFTER_Y + 1)


class CrossAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH // 2))
        self.key_value = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH))
        self.out = nn.Linear(WIDTH // 2, WIDTH)

    def forward(self, tokens: Tensor, others: Tensor) -> Tensor:
        query = self.query(tokens).unflatten(-1, (HEADS, -1)).transpose(1, 2)
        key, value = self.key_value(others).unflatten(-1, (2, HEADS, -1)).permute(2, 0, 3, 1, 4)
        return tokens + self.out(functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2))


class Field(nn.Module):
    """It names the point that each Gaussian is heading for. The velocity is that of the geodesic which gets there."""

    def __init__(self) -> None:
        super().__init__()
        self.encode = _perceptron(SIZE + CONTEXT + 10, WIDTH, WIDTH)
        self.latents = nn.Parameter(torch.randn(1, LATENTS, WIDTH))
        self.gather, self.think, self.scatter = CrossAttention(), Block(WIDTH, HEADS, 2 * WIDTH), CrossAttention()
        self.decode = _perceptron(WIDTH, 2 * WIDTH, 2 * SIZE + 1)

    def forward(self, coordinates: Tensor, context: Tensor, progress: Tensor, times_s: Tensor) -> Tensor:
        """[sets, n, SIZE] in the chart and [sets, n, CONTEXT]; for each set, flow time and time from the keyframe."""
        progress, times_s = (each[:, None, None].expand(*coordinates.shape[:2], 1) for each in (progress, times_s))
        before, after = context[..., _FLOWS].split(2, dim=-1)
        drift, guess = 2.5 * times_s * torch.where(times_s < 0, before, after), context[..., :1]
        astray = (coordinates[..., DEPTH, None] - progress * guess) / (1.1 - progress)
        phases = torch.pi * torch.cat([progress, 2 * times_s], dim=-1)
        inputs = [
            coordinates,
            context,
            astray,
            drift,
            progress,
            5 * times_s.abs(),
            phases.sin(),
            phases.cos(),
            guess.abs(),
        ]
        tokens = self.encode(torch.cat(inputs, dim=-1))
        latents = self.think(self.gather(self.latents.expand(len(tokens), -1, -1), tokens))
        end, keep, moves = self.decode(self.scatter(tokens, latents)).split(SIZE, dim=-1)
        end = end + functional.pad(torch.cat([moves.sigmoid() * drift, guess], dim=-1), (0, SIZE - STEP.stop - 1))
        # Late on the way, a Gaussian is mostly where it will end.
        return torch.lerp(end, coordinates / progress.clamp(min=0.3), progress * (keep + 4 * progress - 2).sigmoid())


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(0.0), nn.Linear(hidden, outputs))
