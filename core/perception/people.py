"""A second, small head, which finds people. The first takes a rider's leg and seat for part of the horse."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from .backbone import FEATURES
from .head import MASK_PX, as_grid, convolution, resize

WEIGHTS = Path(__file__).with_name("people.safetensors")
WIDTH, FINE_WIDTH = 48, 8
CAUTION = 0.5
"""Added to the logits: a speck of rider in the coat is worse than a speck of coat unseen."""
BRIDGED_CELLS = 15
"""The widest part of a person behind which the horse is taken to go on."""


class PeopleHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, WIDTH)
        self.context = nn.Sequential(nn.BatchNorm2d(WIDTH), nn.Dropout2d(0.1), convolution(WIDTH, WIDTH))
        self.up = nn.Conv2d(WIDTH, 4 * (1 + FINE_WIDTH), 1)
        self.edges = convolution(3, FINE_WIDTH, 4, 2)
        self.fine = nn.Sequential(convolution(2 * FINE_WIDTH, 2 * FINE_WIDTH), nn.Conv2d(2 * FINE_WIDTH, 1, 1))

    def forward(self, features: Tensor, crops: Tensor) -> Tensor:
        """[crops, MASK_PX, MASK_PX] logits, from what `Head` takes."""
        grid = as_grid(self.embed(features))
        maps = resize(functional.pixel_shuffle(self.up(grid + self.context(grid)), 2), MASK_PX)
        edges = self.edges(resize(crops.permute(0, 3, 1, 2) / 255, 2 * MASK_PX).sqrt() - 0.6)
        return 2 * (maps[:, :1] + self.fine(torch.cat([maps[:, 1:], edges], dim=1)))[:, 0]


def load_people_head() -> PeopleHead:
    head = PeopleHead()
    head.load_state_dict(load_file(WEIGHTS))
    return head.eval().requires_grad_(False)


def without_people(mask: Tensor, hidden: Tensor, people_logits: Tensor) -> tuple[Tensor, Tensor]:
    """The [crops, n, n] chances anew. What the mask loses is hidden where there is horse on both sides of it."""
    people = (people_logits + CAUTION).sigmoid()
    kept = mask * (1 - people)
    spanned = -_grown(-_grown(kept + hidden * (1 - people)))
    return kept, (hidden + (mask - kept) * spanned.clamp(max=1)).clamp(max=1)


def _grown(maps: Tensor) -> Tensor:
    for kernel in ((BRIDGED_CELLS, 1), (1, BRIDGED_CELLS)):
        maps = functional.max_pool2d(maps, kernel, 1, (kernel[0] // 2, kernel[1] // 2))
    return maps
