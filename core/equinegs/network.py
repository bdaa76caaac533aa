"""An image stream and a point stream, the decoder, and the heads for the coat and for each Gaussian."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import roma
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from .anchors import ANCHORS, POSITION_FEATURES, load_anchors
from .decoder import WIDTH, DualStreamBlock, mlp
from .paint import WIDTHS, Paint

WEIGHTS = Path(__file__).with_name("equinegs.safetensors")
PICTURES, PICTURE_PX = 4, 96
BLOCKS, VERTEX_WIDTH, FORM_WIDTH = 3, 48, 8
SEEN_FEATURES, POOLED_FEATURES = 11, 14
MOST_OFFSET, MOST_TURN, MOST_GROWTH = 1.0, 0.5, 0.3
"""In a splat's lesser width; in radians; and as a logarithm. Limbs bend further than any training picture shows."""


class Inputs(NamedTuple):
    """Colours are square roots. All but the pictures have a row for each vertex."""

    pictures: Tensor
    """[pictures, 7, PICTURE_PX, PICTURE_PX] Trusted colour, trust, and the canonical coordinates of the fitted mesh."""
    template_vertex: Tensor
    mirror: Tensor
    projected: Tensor
    """[3] The colour at the vertex's own projection, whether it is hidden there or not."""
    filled: Tensor
    """[3] A smooth fill from what was seen."""
    support: Tensor
    """[1]"""
    symmetry: Tensor
    """[1] 0 where the other side was seen to differ."""
    shading: Tensor
    """[2] The light's factor and gloss under which it was seen."""
    solid: Tensor
    """[1] 0 for the eyes, which keep their filled colour."""


class Change(NamedTuple):
    """To each splat, in its own frame, from -1 to 1."""

    offsets: Tensor
    turns: Tensor
    growths: Tensor
    opacities: Tensor

    def applied(self, offsets: Tensor, quats: Tensor, scales: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Offsets, quaternions, scales and opacities, as an `Avatar` has them."""
        turns = functional.normalize(functional.pad(MOST_TURN / 2 * self.turns, (0, 1), value=1))
        quats = roma.quat_xyzw_to_wxyz(roma.quat_product(roma.quat_wxyz_to_xyzw(quats), turns))
        offsets = offsets + MOST_OFFSET * scales[:, 1:2] * self.offsets
        return offsets, quats, scales * (MOST_GROWTH * self.growths).exp(), (4 + 4 * self.opacities[:, 0]).sigmoid()


class EquineGS(nn.Module):
    def __init__(self, block: Callable[[], nn.Module] = DualStreamBlock) -> None:
        super().__init__()
        self.image_stream = nn.Sequential(
            nn.Conv2d(7, 24, 3, 3), nn.GELU(), nn.Conv2d(24, 48, 4, 2, 1), nn.GELU(), nn.Conv2d(48, WIDTH, 4, 2, 1)
        )
        self.context = nn.Sequential(nn.LayerNorm(WIDTH), mlp(WIDTH, WIDTH, WIDTH))
        self.point_stream = mlp(POSITION_FEATURES + 2 * POOLED_FEATURES + 3, 2 * WIDTH, WIDTH)
        self.blocks = nn.ModuleList(block() for _ in range(BLOCKS))
        self.from_anchors = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VERTEX_WIDTH))
        self.from_vertex = nn.Linear(POSITION_FEATURES + 2 * SEEN_FEATURES, VERTEX_WIDTH)
        self.coat_head = mlp(VERTEX_WIDTH, VERTEX_WIDTH, sum(WIDTHS) + 1 + FORM_WIDTH)
        self.gaussian_head = mlp(FORM_WIDTH + 2, 16, 10)
        for head in (self.coat_head, self.gaussian_head):
            for parameter in head[-1].parameters():
                parameter.data *= 0.05

    def forward(self, inputs: Inputs) -> tuple[Paint, Tensor]:
        """The coat, and the [vertices, FORM_WIDTH] features that `change` takes."""
        anchors, at = load_anchors(inputs.pictures.device), inputs.template_vertex
        typical = (inputs.support * inputs.projected).sum(0) / (inputs.support.sum() + 1e-6)
        contrast = 0.5 * typical.mean() + 0.1
        projected, filled = ((colours - typical) / contrast for colours in (inputs.projected, inputs.filled))
        support, nearest = inputs.support, anchors.nearest[at]

        pooled = [_pooled(nearest[:, 0], support[side], projected[side], filled[side]) for side in (..., inputs.mirror)]
        described = [anchors.positions[anchors.vertex], *pooled, 4 * (typical - 0.35).expand(ANCHORS, 3)]
        points = self.point_stream(torch.cat(described, dim=1))
        image = self.image_stream(2 * inputs.pictures).permute(0, 2, 3, 1).flatten(0, 2)
        context = self.context(image.mean(0))
        for block in self.blocks:
            points, image = block(points, image, context)

        seen = torch.cat([projected, filled, support, support.sqrt(), inputs.symmetry, inputs.shading], dim=1)
        features = functional.embedding_bag(
            nearest, self.from_anchors(points), mode="sum", per_sample_weights=anchors.weights[at]
        ) + self.from_vertex(torch.cat([anchors.positions[at], seen, seen[inputs.mirror]], dim=1))
        answers = self.coat_head(functional.gelu(features)) * inputs.solid
        own, twin, twin_gain, twin_shift, base, albedo_gain, albedo_shift, through, form = answers.split(
            [*WIDTHS, 1, FORM_WIDTH], dim=1
        )
        paint = Paint(
            own=(3 * own + 3).sigmoid() * inputs.solid,
            twin=(3 * twin + 5 * inputs.symmetry - 3).sigmoid() * inputs.solid,
            twin_gain=1 + 0.5 * twin_gain,
            twin_shift=0.5 * contrast * twin_shift,
            base=inputs.filled + through * (inputs.projected - inputs.filled) + 0.5 * contrast * base,
            albedo_gain=1 + 0.5 * albedo_gain,
            albedo_shift=0.5 * contrast * albedo_shift,
        )
        return paint, form

    def change(self, form: Tensor, scales: Tensor) -> Change:
        """From each splat's interpolated features, and its scales in withers heights."""
        answers = self.gaussian_head(torch.cat([form, (200 * scales[:, :2]).log()], dim=1))
        return Change(*answers.tanh().split(3, dim=1))


def _pooled(anchor: Tensor, support: Tensor, projected: Tensor, filled: Tensor) -> Tensor:
    """[ANCHORS, POOLED_FEATURES] The mean and spread of what was seen around each, and the means of the guesses."""
    columns = support * projected, support * projected**2, support, projected, filled, torch.ones_like(support)
    sums = support.new_zeros(ANCHORS, POOLED_FEATURES).index_add_(0, anchor, torch.cat(columns, dim=1))
    means = sums / (sums[:, -1:] + 1e-6)
    seen, squares, share, guesses = means[:, :-1].split([3, 3, 1, 6], dim=1)
    seen, squares = seen / (share + 0.01), squares / (share + 0.01)
    return torch.cat([seen, (squares - seen**2).clamp(min=0).sqrt(), share, share.sqrt(), guesses], dim=1)


@cache
def load_equinegs(device: str) -> EquineGS:
    network = EquineGS()
    network.load_state_dict(load_file(WEIGHTS))
    return network.to(device).eval().requires_grad_(False)
