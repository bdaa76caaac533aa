"""Stored Gaussians through the rasteriser."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..camera.pinhole import Pinhole
from ..raster import NEAREST_DEPTH
from ..result import Splats, rows_of
from ..splatting import Gaussians, render
from .ground import FARTHEST_M

BLUR_PX2 = 0.05
"""With this, the rasteriser comes nearest to Cycles."""


def drawn(splats: Splats, camera: Pinhole, values: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """[height, width, channels] Their colours or these [splats, channels], not premultiplied, and their alpha."""
    shown = in_view(splats, camera)
    gaussians = as_gaussians(rows_of(splats, shown))
    if values is not None:
        gaussians = replace(gaussians, colours=torch.tensor(values[shown], dtype=torch.float32))
    picture, alpha = draw(gaussians, camera)
    return (picture / alpha[..., None].clamp(min=1e-6)).contiguous().numpy(), alpha.contiguous().numpy()


def drawn_with_depths(splats: Splats, camera: Pinhole, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Like `drawn`, and then their depths. Inverse ones are blended, or a trace of sky would carry a fence far away."""
    depths = (splats.means - camera.eye) @ camera.T_world_camera[:3, 2]
    picture, alpha = drawn(splats, camera, np.c_[values, 1 / depths.clip(NEAREST_DEPTH)])
    return picture[..., :-1], alpha, 1 / picture[..., -1].clip(0.1 / FARTHEST_M)


def in_view(splats: Splats, camera: Pinhole) -> np.ndarray:
    """The indices of those that may reach into the picture."""
    return np.flatnonzero(camera.sees(splats.means, 3 * splats.scales[:, 0] + splats.scales[:, 1]))


def draw(gaussians: Gaussians, camera: Pinhole) -> tuple[Tensor, Tensor]:
    return render(gaussians, torch.tensor(camera.T_world_camera), camera.focal_px, camera.size, BLUR_PX2)


def as_gaussians(splats: Splats) -> Gaussians:
    arrays = splats.means, splats.quats, splats.scales, splats.colours[:, :3], splats.colours[:, 3]
    return Gaussians(*(torch.tensor(array, dtype=torch.float32) for array in arrays))
