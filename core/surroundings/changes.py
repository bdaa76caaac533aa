"""What the fit may change about a flat Gaussian, as ten numbers that start at 0 and have about the same effect."""

import torch
from torch import Tensor
from torch.nn import functional

from ..result import Splats
from ..splatting import Gaussians
from .drawing import as_gaussians

SLIDE, RECEDE, STRETCH, TWIST, OPACITY, COLOUR = slice(0, 2), 2, slice(3, 5), 5, 6, slice(7, 10)
SIZE = 10
GAMMA, BLACK = 2.2, 0.002


class Canonical:
    """Gaussians in the form in which changes are quickly applied. They stay in their planes, unless they recede."""

    def __init__(self, splats: Splats, sights: Tensor, device: str) -> None:
        """`sights` is [n, 3]: the step that a change of 1 in `RECEDE` makes."""
        start = as_gaussians(splats)
        w, x, y, z = start.quats.unbind(1)
        first = torch.stack([1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)], dim=1)
        second = torch.stack([2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)], dim=1)
        steps = first * start.scales[:, :1], second * start.scales[:, 1:2], sights
        looks = start.opacities[:, None].logit(1e-3), (start.colours + BLACK) ** (1 / GAMMA)
        self.table = torch.cat(
            [start.means, *steps, start.quats, torch.stack([-z, y, -x, w], 1), start.scales, *looks], 1
        ).to(device)

    def changed(self, changes: Tensor, chosen: Tensor | slice = slice(None)) -> Gaussians:
        """[chosen, SIZE]"""
        # The Gaussians' axis is last throughout: torch is slow over short inner axes.
        columns, change = self.table[chosen].T.contiguous(), changes.T.contiguous()
        means, first, second, sights, quats, twisted, scales, odds, colours = columns.split([3, 3, 3, 3, 4, 4, 3, 1, 3])
        across, along = change[SLIDE]
        means = means + across * first + along * second + change[RECEDE] * sights
        quats = quats + change[TWIST] * (scales[0] / scales[1]) * twisted
        scales = scales * functional.pad(1.2 * (0.6 * change[STRETCH]).tanh(), (0, 0, 0, 1)).exp()
        colours = (colours + 0.2 * change[COLOUR]).clamp(min=BLACK ** (1 / GAMMA)) ** GAMMA - BLACK
        return Gaussians(means.T, quats.T, scales.T, colours.T, (odds[0] + 3 * change[OPACITY]).sigmoid())


def stored(gaussians: Gaussians, confidence: Tensor) -> Splats:
    colours = torch.cat([gaussians.colours.clamp(min=0), gaussians.opacities[:, None]], dim=1)
    tensors = gaussians.means, functional.normalize(gaussians.quats), gaussians.scales, colours, confidence
    return Splats(*(each.detach().float().cpu().contiguous().numpy() for each in tensors))


def mismatch(picture: Tensor, target: Tensor, tolerance: float) -> Tensor:
    """[height, width] Of a linear picture from one that is gamma encoded. It grows slowly beyond the tolerance."""
    errors = (encoded(picture) - target).square().sum(-1)
    return (errors / (3 * tolerance**2)).log1p()


def encoded(linear: Tensor) -> Tensor:
    return (linear.clamp(min=0) + BLACK).sqrt()
