"""Clean crops as poor footage would show them."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from .chance import Chance


def degrade(colours: Tensor) -> Tensor:
    """[pictures, 3, n, n] from 0 to 1."""
    chance, grey = Chance(colours), colours.mean(1, keepdim=True)
    colours = (grey + (colours - grey) * chance.uniform(0.5, 1.4) * chance.share(0.95)).clamp(min=0)
    gain = (chance.normal(-0.07, 0.2) + chance.normal(0, 0.045, (3, 1, 1))).exp()
    dapples = _resized(chance.normal(0, 0.5, (1, 7, 7)) * chance.share(0.25), colours.shape[-1]).exp()
    colours = _blurred(colours ** chance.normal(0.05, 0.27).exp() * gain * dapples + chance.uniform(-0.03, 0.07))
    order, size = torch.randperm(len(colours), device=colours.device), colours.shape[-1]
    coarse = []
    for group, (low, high) in zip(order.tensor_split(4), ((1, 1), (0.7, 1), (0.45, 0.8), (0.22, 0.5)), strict=True):
        if len(group):
            small = _resized(colours[group], 8 * round(size * (low + (high - low) * float(torch.rand(()))) / 8))
            small = small + torch.randn_like(small) * Chance(small).uniform(0, 0.015)
            coarse.append(_resized(_compressed(small.clamp(0, 1)), size))
    return torch.cat(coarse)[order.argsort()].clamp(0, 1)


def _resized(pictures: Tensor, size: int) -> Tensor:
    return functional.interpolate(pictures, size, mode="bilinear", antialias=size < pictures.shape[-1])


def _blurred(colours: Tensor) -> Tensor:
    """Along a line, mostly level, as by a moving camera."""
    chance, taps = Chance(colours), torch.arange(-4.0, 5, device=colours.device)
    angle, length = chance.normal(0, 0.5), 0.2 + chance.uniform(0, 2.5) * chance.share(0.25)
    along, across = taps * angle.cos() + taps[:, None] * angle.sin(), taps[:, None] * angle.cos() - taps * angle.sin()
    kernels = (-((along / length) ** 2 + (across / length.clamp(max=0.6)) ** 2) / 2).flatten(1).softmax(1)
    padded = functional.pad(colours, (4, 4, 4, 4), mode="replicate").transpose(0, 1)
    return functional.conv2d(padded, kernels.view(-1, 1, 9, 9), groups=len(colours)).transpose(0, 1)


@cache
def _block_transform(device: torch.device) -> tuple[Tensor, Tensor]:
    """The [64, 64] cosine transform of an 8 x 8 block, and how coarsely a codec keeps each frequency."""
    index = torch.arange(8.0, device=device)
    cosines = functional.normalize((math.pi * index[:, None] * (index + 0.5) / 8).cos(), dim=1)
    return torch.kron(cosines, cosines), (1 + 0.6 * (index + index[:, None])).flatten()


def _compressed(colours: Tensor) -> Tensor:
    """Quantised as JPEG and video are, colour more coarsely than brightness."""
    cosines, coarseness = _block_transform(colours.device)
    grey = colours.mean(1, keepdim=True)
    blocks = functional.pixel_unshuffle(torch.cat([grey, (colours - grey) / 1.5], 1)[:, :, None], 8).movedim(2, -1)
    steps = coarseness * Chance(colours).uniform(-6, -2.9, (1, 1, 1, 1)).exp()
    planes = functional.pixel_shuffle((((blocks @ cosines.T / steps).round() * steps) @ cosines).movedim(-1, 2), 8)
    return planes[:, :1, 0] + 1.5 * planes[:, 1:, 0]
