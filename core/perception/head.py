"""Our network on top of the backbone. It describes the horse at the centre of a crop, and marks any horse in it."""

from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from ..body.skeleton import LANDMARKS
from .backbone import FEATURES, GRID, Block

WEIGHTS = Path(__file__).with_name("head.safetensors")
WIDTH, FINE_WIDTH, FINEST_WIDTH = 160, 48, 16
HEATMAP_PX, MASK_PX = 2 * GRID, 4 * GRID
HEADINGS = 24


class Prediction(NamedTuple):
    """Logits, but for the depths. The first axis is the crop."""

    present: Tensor
    """[] Whether the crop is centred on a horse."""
    any_horse: Tensor
    """[GRID, GRID]"""
    mask: Tensor
    """[MASK_PX, MASK_PX]"""
    hidden: Tensor
    """[MASK_PX, MASK_PX] Where the horse goes on behind a rider, a fence or another horse."""
    heatmaps: Tensor
    """[landmarks, HEATMAP_PX ** 2]"""
    in_picture: Tensor
    """[landmarks]"""
    depths: Tensor
    """[landmarks] Withers heights behind the horse's centre."""
    headings: Tensor
    """[HEADINGS]"""


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.standardise = nn.BatchNorm1d(FEATURES, affine=False)
        self.embed = nn.Linear(FEATURES, WIDTH)
        self.positions = nn.Parameter(0.02 * torch.randn(GRID * GRID, WIDTH))
        self.neighbours = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 5, padding=2, groups=WIDTH) for _ in range(2))
        self.blocks = nn.ModuleList(Block(WIDTH, 4, 2 * WIDTH) for _ in range(2))
        self.norm = nn.LayerNorm(WIDTH)
        self.any_horse = nn.Linear(WIDTH, 1)
        self.pools = nn.Linear(WIDTH, 4)
        self.whole = nn.Sequential(
            nn.Linear(4 * WIDTH, 256), nn.GELU(), nn.Linear(256, 1 + HEADINGS + 2 * len(LANDMARKS))
        )
        # Patches are wider than a leg, so edges come from the pixels.
        self.edges = nn.Sequential(convolution(3, FINEST_WIDTH, 4, 2), convolution(FINEST_WIDTH, FINEST_WIDTH))
        self.edges_down = convolution(FINEST_WIDTH, FINE_WIDTH, 2, 2)
        self.up = nn.Conv2d(WIDTH, 4 * FINE_WIDTH, 1)
        self.fine = convolution(FINE_WIDTH, FINE_WIDTH)
        self.coarse_maps = nn.Conv2d(WIDTH, len(LANDMARKS) + 1, 1)
        self.fine_maps = nn.Conv2d(FINE_WIDTH, len(LANDMARKS) + FINEST_WIDTH, 1)
        self.outline = nn.Sequential(convolution(FINEST_WIDTH, FINEST_WIDTH), nn.Conv2d(FINEST_WIDTH, 1, 1))
        self.hidden = nn.Conv2d(WIDTH, 4, 1)
        self.depth_maps = nn.Conv2d(WIDTH, len(LANDMARKS), 1)

    def forward(self, features: Tensor, crops: Tensor) -> Prediction:
        """From the backbone's features, and the [crops, 280, 280, 3] uint8 pixels that they came from."""
        tokens = self.embed(self.standardise(features.flatten(0, 1)).view_as(features)) + self.positions
        for neighbours, block in zip(self.neighbours, self.blocks, strict=True):
            tokens = block(tokens + neighbours(as_grid(tokens)).flatten(2).transpose(1, 2))
        tokens = self.norm(tokens)
        pooled = self.pools(tokens).softmax(1).transpose(1, 2) @ tokens
        present, headings, in_picture, depths = self.whole(pooled.flatten(1)).split(
            [1, HEADINGS, *2 * [len(LANDMARKS)]], 1
        )

        grid = as_grid(tokens)
        pixels = resize(crops.permute(0, 3, 1, 2) / 255, 2 * MASK_PX).sqrt()
        edges = self.edges(pixels - 0.6)
        fine = self.fine(functional.pixel_shuffle(self.up(grid), 2) + self.edges_down(edges))
        coarse_heatmaps, coarse_mask = self.coarse_maps(grid).split([len(LANDMARKS), 1], 1)
        fine_heatmaps, outline = self.fine_maps(fine).split([len(LANDMARKS), FINEST_WIDTH], 1)
        mask = self.outline(resize(outline, MASK_PX) + edges) + resize(coarse_mask, MASK_PX)
        heatmaps = 2 * (resize(coarse_heatmaps, HEATMAP_PX) + fine_heatmaps).flatten(2)
        depths = depths + (heatmaps.detach().softmax(2) * resize(self.depth_maps(grid), HEATMAP_PX).flatten(2)).sum(2)
        return Prediction(
            present=present[:, 0],
            any_horse=self.any_horse(tokens).view(-1, GRID, GRID),
            mask=2 * mask[:, 0],
            hidden=2 * resize(functional.pixel_shuffle(self.hidden(grid), 2), MASK_PX)[:, 0],
            heatmaps=heatmaps,
            in_picture=in_picture,
            depths=0.3 * depths,
            headings=headings,
        )


def as_grid(tokens: Tensor) -> Tensor:
    return tokens.unflatten(1, (GRID, GRID)).permute(0, 3, 1, 2)


def resize(maps: Tensor, size: int) -> Tensor:
    return functional.interpolate(maps.contiguous(memory_format=torch.channels_last), (size, size), mode="bilinear")


def load_head(path: Path = WEIGHTS) -> Head:
    head = Head()
    head.load_state_dict(load_file(path))
    return head.eval().requires_grad_(False)
