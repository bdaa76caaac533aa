"""What the plate and the depth pass both draw."""

from dataclasses import replace

import numpy as np
import torch

from ..camera.pinhole import Pinhole
from ..raster import rasterise
from ..result import Splats, Surroundings, rows_of
from ..splatting import render
from ..surroundings.moments import as_gaussians, joined, moving_at, static_at
from .frames import Frame

BLUR_PX2 = 0.05
"""With this, the rasteriser comes nearest to Cycles."""


def camera_of(frame: Frame) -> Pinhole:
    return Pinhole(frame.T_world_camera, float(frame.focal_px), (int(frame.size[0]), int(frame.size[1])))


def splats_of(surroundings: Surroundings, frame: Frame, hide_below: float) -> Splats:
    """All that show, without the horse's shadow."""
    moving = zip(frame.moving_parts.tolist(), frame.moving_rows, frame.Ts_world_moving, strict=True)
    parts = [moving_at(vars(surroundings)[part], row, T_world_part) for part, row, T_world_part in moving]
    splats = joined([static_at(surroundings, frame.row), *parts])
    return rows_of(splats, splats.confidence >= hide_below) if hide_below else splats


def drawn(splats: Splats, camera: Pinhole, values: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """[height, width, channels] Their colours or these [splats, channels], not premultiplied, and their alpha."""
    gaussians = as_gaussians(splats)
    if values is not None:
        gaussians = replace(gaussians, colours=torch.tensor(values, dtype=torch.float32))
    colour, alpha = render(gaussians, torch.tensor(camera.T_world_camera), camera.focal_px, camera.size, BLUR_PX2)
    return (colour / alpha[..., None].clamp(min=1e-6)).contiguous().numpy(), alpha.numpy()


def mesh_depths(vertices: np.ndarray, faces: np.ndarray, camera: Pinhole) -> np.ndarray:
    """[height, width] Infinite beside the mesh."""
    nearest, _, depths = rasterise(camera.project(vertices), faces, *camera.size)
    return np.where(nearest >= 0, depths, np.float32(np.inf))
