"""The temporal transformer, and the decoder that reads the horse and its camera from it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ..body.model import load_body
from ..body.skeleton import FREEDOMS, LEGS
from ..perception.backbone import Block
from ..perception.head import HEADINGS
from .inputs import FEATURES, SLOW, Inputs, heading_bins, homogeneous

WEIGHTS = Path(__file__).with_name("weights.safetensors")
WINDOW = 16
WIDTH, HIDDEN, HEADS, DEPTH = 192, 448, 6, 5
POSE_ANGLES = len(FREEDOMS) - 1


class Prediction(NamedTuple):
    """[windows, frames, ...] As in `predict.Guess`, but for these."""

    pose: Tensor
    pose_spreads: Tensor
    headings: Tensor
    """[HEADINGS] Logits, since a horse that comes and one that goes can look alike."""
    ups: Tensor
    pelvis_in_camera: Tensor
    pelvis_heights: Tensor
    velocities: Tensor
    contacts: Tensor
    """Logits."""
    shape: Tensor
    """The same in all of a window's frames."""


class AniMoFormer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(FEATURES, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))
        self.positions = nn.Parameter(0.1 * torch.randn(WINDOW, WIDTH))
        self.neighbours = nn.Parameter(0.1 * torch.randn(DEPTH, 2, WIDTH))
        self.blocks = nn.ModuleList(Block(WIDTH, HEADS, HIDDEN) for _ in range(DEPTH))
        self.shape_query = nn.Parameter(0.1 * torch.randn(1, 1, WIDTH))
        self.decoder = Block(WIDTH, HEADS, HIDDEN)
        self.norm = nn.LayerNorm(WIDTH)
        self.widths = [POSE_ANGLES, POSE_ANGLES, HEADINGS, 3, 2, 1, 1, 2, len(LEGS)]
        self.per_frame = nn.Linear(WIDTH, sum(self.widths))
        self.shape = nn.Linear(WIDTH, len(load_body().shape_names))

    def forward(self, inputs: Inputs) -> Prediction:
        """Takes windows of up to `WINDOW` frames. On a GPU the transformer runs in bfloat16."""
        features = inputs.features
        with torch.autocast("cuda", torch.bfloat16, enabled=features.is_cuda):
            tokens = self.embed(features) + self.positions[: features.shape[1]]
            for (before, after), block in zip(self.neighbours, self.blocks, strict=True):
                padded = functional.pad(tokens, (0, 0, 1, 1))
                tokens = block(tokens.addcmul(before, padded[:, :-2]).addcmul(after, padded[:, 2:]))
            tokens = self.decoder(torch.cat([self.shape_query.expand(len(tokens), -1, -1), tokens], dim=1))
        tokens = self.norm(tokens.float())
        outputs = self.per_frame(tokens[:, 1:]).split(self.widths, dim=2)
        pose, spreads, headings, tilts, offsets, distances, heights, velocities, contacts = outputs

        sizes, to_camera = inputs.sizes[..., None], inputs.Rs_camera_view
        x, y, z = (0.1 * tilts).unbind(2)
        ups = functional.normalize(torch.stack([x, y - 1, z], dim=2), dim=2)
        pelvis = homogeneous(0.15 * offsets * sizes) * 2 * (0.15 * distances).exp() / sizes
        return Prediction(
            pose=0.2 * pose,
            pose_spreads=0.004 + 0.1 * spreads.clamp(max=3).exp(),
            headings=2 * headings,
            ups=(to_camera * ups[:, :, None]).sum(3),
            pelvis_in_camera=(to_camera * pelvis[:, :, None]).sum(3),
            pelvis_heights=0.85 + 0.1 * heights[..., 0],
            velocities=SLOW * velocities.clamp(-6, 6).sinh(),
            contacts=2 * contacts,
            shape=self.shape(tokens[:, :1]).expand(-1, features.shape[1], -1) / 2,
        )


def heading_near(probabilities: Tensor, roughly: Tensor) -> Tensor:
    """The mean of that peak of [..., HEADINGS] which lies at about these angles."""
    offsets = heading_bins(roughly.device) - roughly[..., None]
    weights = (probabilities + 1e-4) * (4 * offsets.cos() - 2).clamp(0, 1)
    return roughly + torch.atan2((weights * offsets.sin()).sum(-1), (weights * offsets.cos()).sum(-1))


@cache
def load_animoformer(path: Path = WEIGHTS) -> AniMoFormer:
    network = AniMoFormer()
    network.load_state_dict(load_file(path))
    return network.eval().requires_grad_(False)
