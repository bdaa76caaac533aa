"""What the rasteriser draws, and an avatar's splats in that form."""

from dataclasses import dataclass

import roma
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..result import Avatar, Horse


@dataclass(frozen=True)
class Gaussians:
    """In the world, as float32 on one device."""

    means: Tensor
    """[n, 3]"""
    quats: Tensor
    """[n, 4] wxyz, of any length but zero."""
    scales: Tensor
    """[n, 3] Standard deviations."""
    colours: Tensor
    """[n, channels] Linear light, or anything else that is to be blended."""
    opacities: Tensor
    """[n] 0 to 1."""

    def to(self, device: torch.device | str) -> "Gaussians":
        return Gaussians(**{name: tensor.to(device) for name, tensor in vars(self).items()})


def posed_gaussians(horse: Horse, avatar: Avatar, vertices: Tensor) -> Gaussians:
    """The avatar's splats on the horse's posed [vertices, 3], with gradients to those."""
    barycentrics, offsets, quats, scales, colours = (
        vertices.new_tensor(getattr(avatar, f"splat_{name}"))
        for name in ("barycentrics", "offsets", "quats", "scales", "colours")
    )
    corners = vertices[torch.tensor(horse.faces[avatar.splat_faces], device=vertices.device).long()]
    return Gaussians(*on_faces(corners, barycentrics, offsets, quats), scales, colours[:, :3], colours[:, 3])


def on_faces(corners: Tensor, barycentrics: Tensor, offsets: Tensor, quats: Tensor) -> tuple[Tensor, Tensor]:
    """The means and quaternions of splats that are bound to faces with these [splats, 3, 3] corners."""
    a, b, c = corners.unbind(1)
    x, z = normalize(b - a), normalize(torch.linalg.cross(b - a, c - a))
    Rs_world_face = torch.stack([x, torch.linalg.cross(z, x), z], dim=2)
    means = (barycentrics[..., None] * corners).sum(1) + (Rs_world_face * offsets[:, None]).sum(2)
    turns = roma.quat_product(roma.rotmat_to_unitquat(Rs_world_face), roma.quat_wxyz_to_xyzw(quats))
    return means, roma.quat_xyzw_to_wxyz(turns)
