"""From a keyframe's cues to a few numbers for each cell, which condition the flow. It runs once for a keyframe."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...perception.backbone import FEATURES
from ..cues import Cue

WIDTH, FINE_WIDTH = 64, 32
CONTEXT = 1 + FINE_WIDTH + len(Cue)
"""The first is a guess of the Gaussian's depth coordinate."""


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Dropout(0.25), nn.Linear(FEATURES, WIDTH))
        self.summarise = nn.Conv2d(len(Cue), WIDTH, 2, 2)
        self.coarse = nn.ModuleList(_block(WIDTH, dilation) for dilation in ((1, 1), (2, 3), (1, 6)))
        self.up, self.fine = nn.Conv2d(WIDTH, 4 * FINE_WIDTH, 1), nn.Conv2d(len(Cue), FINE_WIDTH, 1)
        self.contacts = nn.Sequential(nn.GELU(), nn.Conv2d(FINE_WIDTH, 3, 3, padding=1))
        self.footing, self.along = nn.Conv2d(2, FINE_WIDTH, (1, 9), padding=(0, 4)), _block(FINE_WIDTH, (1, 3))
        self.guess = nn.Sequential(nn.GELU(), nn.Conv2d(FINE_WIDTH, 3, 1))

    def forward(self, features: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        """Batches of `Cues`' arrays -> [batch, rows, columns, CONTEXT], and each cell's log odds of being ground."""
        cues = cells.permute(0, 3, 1, 2)
        maps = self.embed(features).permute(0, 3, 1, 2) + self.summarise(cues)
        for block in self.coarse:
            maps = maps + block(maps)
        maps = functional.pixel_shuffle(self.up(maps), 2) + self.fine(cues)
        odds, nudges, steps = self.contacts(maps).unbind(1)
        stood = _stood_on_ground(cells[..., Cue.GROUND], odds.sigmoid(), 0.1 * nudges, functional.softplus(steps - 3))
        relative = stood - cells[..., Cue.REFERENCE]
        maps = maps + self.footing(torch.stack([relative, stood], dim=1))
        maps = maps + self.along(maps)
        trust, change, measured = self.guess(maps).unbind(1)
        guess = torch.lerp(-cells[..., Cue.REFERENCE], relative, (trust + 2).sigmoid()) + change
        parallax, share = cells[..., Cue.PARALLAX_DEPTH], cells[..., Cue.DEPTH_TRUST]
        guess = guess + measured.sigmoid() * (parallax - share * guess)
        return torch.cat([guess[..., None], maps.permute(0, 2, 3, 1), cells], dim=-1), odds


def _stood_on_ground(floor: Tensor, is_ground: Tensor, nudges: Tensor, steps: Tensor) -> Tensor:
    """Up each column, a cell lies on the floor, or else above the cell below it and perhaps a step behind."""
    depths = [floor[:, -1]]
    for row in reversed(range(floor.shape[1])):
        depths.append(torch.lerp(depths[-1] + steps[:, row], floor[:, row] + nudges[:, row], is_ground[:, row]))
    return torch.stack(depths[:0:-1], dim=1)


def _block(width: int, dilation: tuple[int, int]) -> nn.Module:
    spread = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
    return nn.Sequential(nn.GroupNorm(1, width), spread, nn.GELU(), nn.Conv2d(width, width, 1))
