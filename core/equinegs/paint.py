"""How the network's answer and the footage's detail make a colour. Colours are mixed as their square roots."""

from typing import NamedTuple

import torch
from torch import Tensor


class Paint(NamedTuple):
    """A row for each vertex. They are interpolated side by side, as `columns`."""

    own: Tensor
    """[1] How far the detail that was filmed here is kept."""
    twin: Tensor
    """[1] How far the other side's detail fills what is left."""
    twin_gain: Tensor
    """[3]"""
    twin_shift: Tensor
    """[1]"""
    base: Tensor
    """[3] What fills the rest."""
    albedo_gain: Tensor
    """[3] With the shift, it takes out the light that the coat still holds."""
    albedo_shift: Tensor
    """[1]"""

    @property
    def columns(self) -> Tensor:
        return torch.cat(self, dim=1)


WIDTHS = [1, 1, 3, 1, 3, 3, 1]


def coat_roots(columns: Tensor, own: Tensor, twin: Tensor) -> tuple[Tensor, Tensor]:
    """Roots of the [sites, 3] colour and albedo, given [sites, 4] linear detail times its coverage, and coverage."""
    paint = Paint(*columns.split(WIDTHS, dim=1))
    own_root, twin_root = ((detail[:, :3] / (detail[:, 3:] + 1e-6)).sqrt() for detail in (own, twin))
    hidden = torch.lerp(paint.base, twin_root * paint.twin_gain + paint.twin_shift, paint.twin * twin[:, 3:])
    colour = torch.lerp(hidden, own_root, paint.own * own[:, 3:])
    return colour, colour * paint.albedo_gain + paint.albedo_shift
