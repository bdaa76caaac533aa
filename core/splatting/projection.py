"""Gaussians in the world -> their footprints in the picture, by the projection's Jacobian at each mean."""

import torch
from torch import Tensor

from ..raster import NEAREST_DEPTH
from .gaussians import Gaussians

WIDEST_VIEW = 1.3
"""In picture sizes. Further out the Jacobian is that of this limit, or it would smear Gaussians into view."""


def project(
    gaussians: Gaussians, T_camera_world: Tensor, focal_px: float, size: tuple[int, int], blur_px2: float
) -> tuple[Tensor, Tensor]:
    """[n, 6] footprints and [n] depths.

    A footprint is pixel x and y, the inverse covariance's xx, xy and yy, and the opacity, which is 0 behind the camera.
    """
    # The Gaussians' axis is last throughout: torch is slow over short inner axes.
    R_camera_world, picture = T_camera_world[:3, :3], T_camera_world.new_tensor(size)[:, None]
    local = R_camera_world @ gaussians.means.T + T_camera_world[:3, 3:]
    in_front = local[2] >= NEAREST_DEPTH
    depths = torch.where(in_front, local[2], 1.0)
    slopes, limit = local[:2] / depths, WIDEST_VIEW * picture / (2 * focal_px)

    axes = _rotations(gaussians.quats.T.contiguous()) * (gaussians.scales.T.contiguous() * (focal_px / depths))
    sideways, forwards = torch.tensordot(R_camera_world, axes, 1).split(2)
    across, down = sideways - slopes.clamp(-limit, limit)[:, None] * forwards
    xx, xy, yy = (across * across).sum(0) + blur_px2, (across * down).sum(0), (down * down).sum(0) + blur_px2
    determinants = (xx * yy - xy * xy).clamp(min=1e-12)
    x, y = focal_px * slopes + picture / 2
    columns = x, y, yy / determinants, -xy / determinants, xx / determinants, gaussians.opacities * in_front
    return torch.stack(columns, dim=1), depths.detach()


def _rotations(quats: Tensor) -> Tensor:
    """[4, n] -> [3, 3, n]"""
    w, x, y, z = quats * (2 / (quats * quats).sum(0)).sqrt()
    xx, yy, zz, xy, xz, yz, wx, wy, wz = x * x, y * y, z * z, x * y, x * z, y * z, w * x, w * y, w * z
    entries = 1 - yy - zz, xy - wz, xz + wy, xy + wz, 1 - xx - zz, yz - wx, xz - wy, yz + wx, 1 - xx - yy
    return torch.stack(entries).unflatten(0, (3, 3))
