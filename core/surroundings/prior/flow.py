"""The prior itself: trajectories from noise to Gaussians, along geodesics, and the confidence that they give."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ..cues import Cues
from .field import Field
from .manifold import DEPTH, Riemannian
from .reader import Reader

WEIGHTS = Path(__file__).with_name("prior.safetensors")
TRAJECTORIES, STEPS = 10, 6
LEAST_SPREAD = 0.005


class Prior(nn.Module):
    space = Riemannian()

    def __init__(self) -> None:
        super().__init__()
        self.reader, self.field = Reader(), Field()
        self.calibration = nn.Buffer(torch.tensor([-1.5, -3.5]))

    @torch.no_grad()
    def sample(self, cues: Cues, times_s: tuple[float, ...] = (0.0,), cells: Tensor | slice = slice(None)) -> Tensor:
        """[times, TRAJECTORIES, cells, SIZE] What the cells show so long after the keyframe, from the same noise."""
        arrays = (torch.from_numpy(each)[None].to(self.calibration) for each in (cues.features, cues.cells))
        context = self.reader(*arrays)[0].flatten(1, 2)[:, cells].expand(TRAJECTORIES, -1, -1)
        noise = self._even_noise(context.shape[1]).to(context)
        return torch.stack([self.follow(noise, context, context.new_full((TRAJECTORIES,), t)) for t in times_s]).cpu()

    def follow(self, points: Tensor, context: Tensor, times_s: Tensor) -> Tensor:
        """Euler's method, with the exponential map for each step."""
        for step in range(STEPS):
            end = self.heading(points, context, torch.full_like(times_s, step / STEPS), times_s)
            points = self.space.exp(points, self.space.log(points, end) / (STEPS - step))
        return points

    def heading(self, points: Tensor, context: Tensor, progress: Tensor, times_s: Tensor) -> Tensor:
        return self.space.point(self.field(self.space.chart(points), context, progress, times_s))

    def confidence(self, spreads: Tensor) -> Tensor:
        """From the deviation of the trajectories' logarithms of depth."""
        slope, offset = self.calibration.tolist()
        return (slope * (spreads + LEAST_SPREAD).log() + offset).sigmoid()

    def _even_noise(self, count: int) -> Tensor:
        """Each cell starts from the same ten quantiles of depth, in an order of its own: its median is then steady."""
        generator = torch.Generator().manual_seed(0)
        noise = self.space.noise((TRAJECTORIES, count), generator)
        ranks = noise[..., DEPTH].argsort(0)
        noise[..., DEPTH] = 0.5 * torch.special.ndtri((ranks + 0.5) / TRAJECTORIES)
        return noise


def load_prior(device: str = "cpu") -> Prior:
    prior = Prior()
    prior.load_state_dict(load_file(WEIGHTS))
    return prior.to(device).eval().requires_grad_(False)
