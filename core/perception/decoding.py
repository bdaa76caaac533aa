"""From heatmaps to points.

A left and a right leg look alike, so each one's heatmap often has a peak on both. Taking each map's best peak would
put both landmarks on one leg. A pair is therefore read together: where the two legs are, and then which is which.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..body.skeleton import MIRRORED_LANDMARKS
from .head import HEATMAP_PX

PEAK_CELLS = 5
SECOND_LEG_MASS = 0.3
"""Of the 2 that a pair's maps hold together. A weaker second peak is not a leg."""


class Landmarks(NamedTuple):
    points: Tensor
    """[crops, landmarks, 2] From 0 to 1 across the crop."""
    sharpness: Tensor
    """[crops, landmarks] The share of the heat that lies at the point."""
    side_odds: Tensor
    """[crops, landmarks] Log odds that a pair is the right way round; 0 where its points coincide."""


def locate_landmarks(logits: Tensor) -> Landmarks:
    own = logits.softmax(-1).unflatten(-1, (HEATMAP_PX, HEATMAP_PX))
    twin = own[:, MIRRORED_LANDMARKS]
    paired = torch.tensor([index != mirrored for index, mirrored in enumerate(MIRRORED_LANDMARKS)], device=own.device)
    both = own + twin
    first = _peak(both)
    second = _peak(both * ~first) & ~first
    parted = paired & (_mass(both, second) > SECOND_LEG_MASS)
    odds = (_mass(own, first) * _mass(twin, second)).log() - (_mass(own, second) * _mass(twin, first)).log()
    leg = torch.where((odds > 0)[..., None, None], first, second)
    heat = torch.where(parted[..., None, None], both * leg, own * _peak(own))

    weights, cells = heat**2, (torch.arange(HEATMAP_PX).to(own) + 0.5) / HEATMAP_PX
    points = torch.stack([weights.sum(-2) @ cells, weights.sum(-1) @ cells], -1) / weights.sum((-1, -2))[..., None]
    return Landmarks(points, heat.sum((-1, -2)).clamp(max=1), odds.abs() * parted)


def _mass(maps: Tensor, where: Tensor) -> Tensor:
    return (maps * where).sum((-1, -2)) + 1e-3


def _peak(maps: Tensor) -> Tensor:
    """True in a small square around each map's highest point."""
    best = functional.avg_pool2d(maps, 3, 1, 1).flatten(-2).argmax(-1)[..., None]
    cells = torch.arange(HEATMAP_PX, device=maps.device)
    rows, columns = ((cells - centre).abs() <= PEAK_CELLS // 2 for centre in (best // HEATMAP_PX, best % HEATMAP_PX))
    return rows[..., None] & columns[..., None, :]
