"""A Gaussian as a point on the product of position, rotation, positive scale, opacity and colour.

Each belongs to a cell of a keyframe. Its position is a step across the picture and the logarithm of its depth over
the cell's reference. Its rotation is in the camera's level frame, and its scales are in cells at its depth.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

POSITION, ROTATION, SCALE, OPACITY, COLOUR = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 11), slice(11, 14)
STEP, DEPTH, FRACTIONS = slice(0, 2), 2, slice(10, 14)
SIZE = 14
STEP_CELLS = 4
"""The unit of a step."""


class Riemannian:
    """A sphere of wxyz quaternions; and flat in position, and in the logarithms of scales and of fractions' odds."""

    def chart(self, points: Tensor) -> Tensor:
        """Coordinates of about unit size, in which all factors but the sphere have straight geodesics."""
        flat = points[..., SCALE].log(), points[..., FRACTIONS].logit(1e-6) / 2
        return torch.cat([points[..., : ROTATION.stop], *flat], dim=-1)

    def point(self, coordinates: Tensor) -> Tensor:
        """The inverse of `chart`, for any numbers."""
        quats, bounded = normalize(coordinates[..., ROTATION], dim=-1), coordinates.clamp(-6, 6)
        rest = bounded[..., SCALE].exp(), (2 * bounded[..., FRACTIONS]).sigmoid()
        return torch.cat([coordinates[..., POSITION], quats, *rest], dim=-1)

    def log(self, start: Tensor, end: Tensor) -> Tensor:
        """The velocity that reaches `end` in unit time. A quaternion and its negative are one rotation."""
        here, there = start[..., ROTATION], end[..., ROTATION]
        cosine = (here * there).sum(-1, keepdim=True)
        sideways = (there - cosine * here) * torch.where(cosine < 0, -1, 1)
        sine = (sideways.square().sum(-1, keepdim=True) + 1e-12).sqrt()
        return _with_rotation(self.chart(end) - self.chart(start), sideways * torch.atan2(sine, cosine.abs()) / sine)

    def exp(self, start: Tensor, velocity: Tensor) -> Tensor:
        """Where the geodesic with this velocity is after unit time."""
        turn = velocity[..., ROTATION]
        angle = turn.norm(dim=-1, keepdim=True)
        quats = angle.cos() * start[..., ROTATION] + torch.sinc(angle / torch.pi) * turn
        return self.point(_with_rotation(self.chart(start) + velocity, quats))

    def noise(self, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
        """Where trajectories start: uniform on the sphere, and normal in the rest of the chart."""
        return self.point(0.5 * torch.randn(*shape, SIZE, generator=generator))


def is_valid(points: Tensor) -> Tensor:
    unit = (points[..., ROTATION].norm(dim=-1) - 1).abs() < 0.01
    within = ((points[..., FRACTIONS] >= 0) & (points[..., FRACTIONS] <= 1)).all(-1)
    return unit & within & (points[..., SCALE] > 0).all(-1) & points.isfinite().all(-1)


def _with_rotation(values: Tensor, rotation: Tensor) -> Tensor:
    return torch.cat([values[..., POSITION], rotation, values[..., ROTATION.stop :]], dim=-1)
