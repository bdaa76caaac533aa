"""Random numbers for a batch, one for each picture, on its device."""

import torch
from torch import Tensor


class Chance:
    """Each draw is [pictures, 1, 1, 1] unless a shape is given, to broadcast over [pictures, layers, rows, columns]."""

    def __init__(self, pictures: Tensor) -> None:
        self.count, self.device = len(pictures), pictures.device

    def uniform(self, low: float, high: float, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        return torch.empty(self.count, *shape, device=self.device).uniform_(low, high)

    def normal(self, mean: float, spread: float, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        return torch.empty(self.count, *shape, device=self.device).normal_(mean, spread)

    def share(self, share: float, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        return self.uniform(0, 1, shape) < share
